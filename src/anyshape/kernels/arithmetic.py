"""The arithmetic that takes more than one instruction to give NumPy's results."""

import math

from anyshape import loops
from anyshape.loops import (
    Complex,
    Scalar,
    Value,
    copysign,
    floor,
    fma,
    is_nan,
    repeat_while,
    routine,
    trunc,
    variable,
)
from anyshape.loops.arithmetic import convert, eq, ne, select

from .math import complex as complex_math
from .math.floats import exponent, format_of, ldexp
from .math.power import hypot


def sign(x: Value) -> Value:
    unit = convert(x > 0, x.dtype) - convert(x < 0, x.dtype)
    return select(is_nan(x), x, unit)


def _short_remainder(x: Value, y: Value) -> Value:
    """`x % y` for positive numbers, exact if a float holds every digit of the quotient."""
    rest = fma(-trunc(x / y), y, x)
    return select(x < y, x, select(rest < 0, rest + y, rest))


@routine
def fmod(x: Value, y: Value) -> Value:
    """C's remainder, by long division with digits as wide as a float. One digit is nearly always enough."""
    digit_bits, divisor, rest = format_of(x).fraction_bits - 1, abs(y), variable(abs(x))

    def is_long(dividend: Value) -> Value:
        return (dividend > divisor * 2.0 ** (digit_bits + 1)) & (dividend < math.inf) & (divisor > 0)

    goes_on = variable(is_long(rest.value))
    with repeat_while(goes_on):
        multiple = ldexp(divisor, exponent(rest.value) - exponent(divisor) - digit_bits)
        rest.value = _short_remainder(rest.value, multiple)
        goes_on.value = is_long(rest.value)
    return copysign(_short_remainder(rest.value, divisor), x)


@routine
def _float_remainder(x: Value, y: Value) -> Value:
    rest = fmod(x, y)
    return select(eq(rest, 0), copysign(rest, y), select(ne(rest < 0, y < 0), rest + y, rest))


@routine
def _float_floor_divide(x: Value, y: Value) -> Value:
    rest = fmod(x, y)
    quotient = (x - rest) / y - convert(ne(rest, 0) & ne(rest < 0, y < 0), x.dtype)
    nearest = floor(quotient) + convert(quotient - floor(quotient) > 0.5, x.dtype)
    return select(eq(y, 0), x / y, select(eq(quotient, 0), copysign(quotient, x / y), nearest))


def remainder(x: Value, y: Value) -> Value:
    return _float_remainder(x, y) if x.dtype.kind == "f" else x % y


def floor_divide(x: Value, y: Value) -> Value:
    return _float_floor_divide(x, y) if x.dtype.kind == "f" else x // y


def absolute(x: Scalar) -> Scalar:
    return hypot(x.real, x.imag) if isinstance(x, Complex) else abs(x)


def sqrt(x: Scalar) -> Scalar:
    return complex_math.sqrt(x) if isinstance(x, Complex) else loops.sqrt(x)
