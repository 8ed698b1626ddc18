"""The layout of floats, and what can be done with their bits."""

import math
from typing import NamedTuple

import numpy as np

from anyshape.core import DType
from anyshape.loops import Value, as_value, copysign, floor, rint, routine
from anyshape.loops.arithmetic import Number, bitcast, convert, eq, is_nan, ne, select


class Format(NamedTuple):
    bits: int
    fraction_bits: int
    bias: int
    unsigned: DType

    @property
    def epsilon(self) -> float:
        return 2.0**-self.fraction_bits

    @property
    def smallest_normal(self) -> float:
        return 2.0 ** (1 - self.bias)

    @property
    def rounder(self) -> float:
        """Adding this rounds a small float to a whole number, which the sum's low bits then hold."""
        return 1.5 * 2.0**self.fraction_bits

    @property
    def log_overflow(self) -> float:
        """A little more than the logarithm of the largest float."""
        return (self.bias + 3) * math.log(2)

    @property
    def log_underflow(self) -> float:
        """A little less than the logarithm of the smallest subnormal."""
        return -(self.bias + self.fraction_bits + 2) * math.log(2)

    def pattern(self, number: float) -> int:
        return int(np.array(number, f"f{self.bits // 8}").view(self.unsigned))


_FORMATS = {4: Format(32, 23, 127, np.dtype(np.uint32)), 8: Format(64, 52, 1023, np.dtype(np.uint64))}


def format_of(x: Value) -> Format:
    """The format of a float, or of the float whose bits the integer `x` holds."""
    return _FORMATS[x.dtype.itemsize]


def bits_of(x: Value) -> Value:
    return bitcast(x, format_of(x).unsigned)


def from_bits(bits: Value) -> Value:
    return bitcast(bits, np.dtype(f"f{bits.dtype.itemsize}"))


def with_exponent_field(field: Value) -> Value:
    """The power of two whose biased exponent is in the low bits of the integer `field`."""
    return from_bits(field << format_of(field).fraction_bits)


def power_of_two(exponent: Value) -> Value:
    """`2 ** exponent`, for a float that is a whole number in the normal range of exponents."""
    form = format_of(exponent)
    return with_exponent_field(bits_of(exponent + (form.rounder + form.bias)))


def exponent_field(bits: Value) -> Value:
    """The exponent in the bits of a positive float, plus the format's `bias` and `rounder`."""
    form = format_of(bits)
    return from_bits((bits >> form.fraction_bits) | form.pattern(form.rounder))


def without_subnormals(x: Value) -> tuple[Value, Value]:
    """A positive `x`, doubled until it is normal, and how many times that was."""
    form = format_of(x)
    is_subnormal = x < form.smallest_normal
    return select(is_subnormal, x * 2.0**form.bits, x), select(is_subnormal, as_value(form.bits, x), 0)


def at_most(x: Value, limit: Number) -> Value:
    """`min(x, limit)` in one instruction. A NaN `x` stays."""
    return select(x > limit, limit, x)


def at_least(x: Value, limit: Number) -> Value:
    return select(x < limit, limit, x)


def negated_if(condition: Value, x: Value) -> Value:
    return select(condition, -x, x)


def is_whole(x: Value) -> Value:
    return eq(floor(x), x)


def is_odd(x: Value) -> Value:
    return eq(abs(x - 2 * rint(0.5 * x)), 1)


def has_sign_bit(x: Value) -> Value:
    return ne(bits_of(x) >> (format_of(x).bits - 1), 0)


def _is_ordinary(x: Value) -> Value:
    return (abs(x) > 0) & (abs(x) < math.inf)


def _fraction(x: Value) -> Value:
    """The mantissa of an ordinary `x`, from 1/2 up to 1."""
    form = format_of(x)
    normal, _ = without_subnormals(abs(x))
    return copysign(from_bits(bits_of(normal) & (2**form.fraction_bits - 1) | form.pattern(0.5)), x)


@routine
def exponent(x: Value) -> Value:
    """The exponent that `frexp` gives, as a float."""
    form = format_of(x)
    normal, doublings = without_subnormals(abs(x))
    return select(
        _is_ordinary(x), exponent_field(bits_of(normal)) - (form.rounder + form.bias - 1) - doublings, 0
    )


@routine
def ldexp(x: Value, doublings: Value) -> Value:
    """`x * 2 ** doublings` for any whole number, rounded once."""
    limit = format_of(x).bias + format_of(x).bits
    total = at_least(at_most(exponent(x) + doublings, limit), -limit)
    half = floor(0.5 * total)
    return select(_is_ordinary(x), _fraction(x) * power_of_two(half) * power_of_two(total - half), x)


@routine
def nextafter(x: Value, towards: Value) -> Value:
    moves_out = eq(x < towards, x > 0)
    neighbour = from_bits(bits_of(x) + 2 * convert(moves_out, format_of(x).unsigned) - 1)
    smallest = copysign(format_of(x).smallest_normal * format_of(x).epsilon, towards)
    result = select(eq(x, towards), towards, select(eq(x, 0), smallest, neighbour))
    return select(is_nan(x) | is_nan(towards), math.nan, result)
