"""The layout of floats, and what can be done with their bits."""

import functools
import math
from typing import NamedTuple

import numpy as np

from anyshape.core import DType
from anyshape.loops.arithmetic import Number, bitcast, select
from anyshape.loops.ir import Value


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
        return (self.bias + 2) * math.log(2)

    @property
    def log_underflow(self) -> float:
        """A little less than the logarithm of the smallest subnormal."""
        return -(self.bias + self.fraction_bits + 2) * math.log(2)

    def pattern(self, number: float) -> int:
        return int(np.array(number, f"f{self.bits // 8}").view(self.unsigned))


@functools.cache
def _format(dtype: DType) -> Format:
    info = np.finfo(dtype)
    return Format(info.bits, info.nmant, info.maxexp - 1, np.dtype(f"u{dtype.itemsize}"))


def format_of(x: Value) -> Format:
    return _format(x.dtype)


def bits_of(x: Value) -> Value:
    return bitcast(x, format_of(x).unsigned)


def from_bits(bits: Value) -> Value:
    return bitcast(bits, np.dtype(f"f{bits.dtype.itemsize}"))


def with_exponent_field(field: Value) -> Value:
    """The power of two whose biased exponent is in the low bits of the integer `field`."""
    return from_bits(field << _format(np.dtype(f"f{field.dtype.itemsize}")).fraction_bits)


def power_of_two(exponent: Value) -> Value:
    """`2 ** exponent`, for a float that is a whole number in the normal range of exponents."""
    form = format_of(exponent)
    return with_exponent_field(bits_of(exponent + (form.rounder + form.bias)))


def at_most(x: Value, limit: Number) -> Value:
    """`min(x, limit)` in one instruction. A NaN `x` stays."""
    return select(x > limit, limit, x)


def at_least(x: Value, limit: Number) -> Value:
    return select(x < limit, limit, x)


def negated_if(condition: Value, x: Value) -> Value:
    return select(condition, -x, x)
