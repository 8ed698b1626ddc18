"""Elementwise arithmetic."""

import math
from typing import cast

from anyshape.core import Array, dtypes
from anyshape.ops import arithmetic, elementwise
from anyshape.ops.choice import where
from anyshape.ops.elementwise import FLOAT, INEXACT, NUMBER, ORDERED, REAL
from anyshape.ops.indexmap import zeros

from ._logic import copysign, signbit
from ._promotion import ArrayLike, operand, promote_inexact, promote_numeric, reject_out
from ._ufunc import ufunc


@ufunc(kinds=NUMBER + "b")
def add(x: Array, y: Array, /) -> Array:
    """`x + y`, which for bools is "or"."""
    return arithmetic.bitwise_or(x, y) if x.dtype.kind == "b" else elementwise.add(x, y)


@ufunc(kinds=NUMBER)
def subtract(x: Array, y: Array, /) -> Array:
    """`x - y`."""
    return elementwise.sub(x, y)


@ufunc(kinds=NUMBER + "b")
def multiply(x: Array, y: Array, /) -> Array:
    """`x * y`, which for bools is "and"."""
    return arithmetic.bitwise_and(x, y) if x.dtype.kind == "b" else elementwise.mul(x, y)


@ufunc(promote_inexact, INEXACT)
def divide(x: Array, y: Array, /) -> Array:
    """`x / y`."""
    return arithmetic.div(x, y)


@ufunc(promote_numeric, REAL)
def floor_divide(x: Array, y: Array, /) -> Array:
    """`x // y`. For integers, `x // 0` is 0."""
    return arithmetic.floor_divide(x, y)


@ufunc(promote_numeric, REAL)
def remainder(x: Array, y: Array, /) -> Array:
    """`x % y`, which has the sign of `y`."""
    return arithmetic.remainder(x, y)


@ufunc(promote_numeric, REAL)
def fmod(x: Array, y: Array, /) -> Array:
    """The remainder that has the sign of `x`, as in C."""
    if x.dtype.kind == "f":
        rest = abs(x) % abs(y)
        return where(signbit(x), -rest, rest)
    rest = x % y
    return where((rest != 0) & ((x < 0) != (y < 0)), rest - y, rest)


def divmod(x: ArrayLike, y: ArrayLike, /) -> tuple[Array, Array]:
    """`(x // y, x % y)`."""
    return floor_divide(x, y), remainder(x, y)


@ufunc(kinds=NUMBER)
def negative(x: Array, /) -> Array:
    """`-x`."""
    return elementwise.neg(x)


@ufunc(kinds=NUMBER)
def positive(x: Array, /) -> Array:
    """`+x`."""
    return x


@ufunc(kinds=NUMBER + "b")
def absolute(x: Array, /) -> Array:
    """`abs(x)`. Its slope at 0 is 1."""
    return x if x.dtype.kind in "bu" else arithmetic.absolute(x)


@ufunc(promote_inexact, FLOAT)
def fabs(x: Array, /) -> Array:
    """`abs(x)`, as a float."""
    return arithmetic.absolute(x)


@ufunc(kinds=NUMBER)
def sign(x: Array, /) -> Array:
    """-1, 0 or 1. For a complex number, `x / abs(x)`."""
    return x / where(x == 0, 1, abs(x)) if x.dtype.kind == "c" else arithmetic.sign(x)


@ufunc(promote_numeric, NUMBER)
def square(x: Array, /) -> Array:
    """`x * x`."""
    return arithmetic.integer_power(x, 2)


@ufunc(promote_inexact, INEXACT)
def sqrt(x: Array, /) -> Array:
    """The principal square root."""
    return arithmetic.sqrt(x)


@ufunc(promote_inexact, INEXACT)
def reciprocal(x: Array, /) -> Array:
    """`1 / x`."""
    return 1 / x


@ufunc(kinds=ORDERED + "c")
def maximum(x: Array, y: Array, /) -> Array:
    """The larger of each pair, or NaN if either is. A tie splits the derivative evenly."""
    return where((x > y) | (x != x), x, y) if x.dtype.kind == "c" else arithmetic.maximum(x, y)


@ufunc(kinds=ORDERED + "c")
def minimum(x: Array, y: Array, /) -> Array:
    """The smaller of each pair, or NaN if either is. A tie splits the derivative evenly."""
    return where((x < y) | (x != x), x, y) if x.dtype.kind == "c" else arithmetic.minimum(x, y)


@ufunc(kinds=ORDERED)
def fmax(x: Array, y: Array, /) -> Array:
    """The larger of each pair, ignoring NaN."""
    return where((x > y) | (y != y), x, y)


@ufunc(kinds=ORDERED)
def fmin(x: Array, y: Array, /) -> Array:
    """The smaller of each pair, ignoring NaN."""
    return where((x < y) | (y != y), x, y)


def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    """`x` limited to the range from `min` to `max`, which NumPy also calls `a_min` and `a_max`."""
    reject_out("clip", out)
    for limit, bounds in ((maximum, (min, a_min)), (minimum, (max, a_max))):
        if all(bound is not None for bound in bounds):
            raise TypeError("clip got one bound under both of its names.")
        for bound in bounds:
            x = x if bound is None else limit(x, bound)
    return operand(x) if all(bound is None for bound in (min, max, a_min, a_max)) else cast(Array, x)


@ufunc(kinds=ORDERED)
def floor(x: Array, /) -> Array:
    """The nearest whole number that is not above `x`."""
    return arithmetic.floor(x) if x.dtype.kind == "f" else x


@ufunc(kinds=ORDERED)
def ceil(x: Array, /) -> Array:
    """The nearest whole number that is not below `x`."""
    return arithmetic.ceil(x) if x.dtype.kind == "f" else x


@ufunc(kinds=ORDERED)
def trunc(x: Array, /) -> Array:
    """The nearest whole number towards zero."""
    return arithmetic.trunc(x) if x.dtype.kind == "f" else x


@ufunc(promote_inexact, INEXACT)
def rint(x: Array, /) -> Array:
    """The nearest whole number, as a float. A half goes to the even one."""
    if x.dtype.kind == "c":
        return elementwise.make_complex(rint(real(x)), rint(imag(x)))
    return arithmetic.rint(x)


def round(a: ArrayLike, decimals: int = 0, out: None = None) -> Array:
    """`a` rounded to `decimals` places. A half goes to the even digit."""
    reject_out("round", out)
    x = operand(a)
    if not dtypes.is_inexact(x.dtype):
        if decimals >= 0:
            return x
        unit: int = 10**-decimals
        units, rest = divmod(x, unit)
        return (units + ((rest > unit // 2) | ((rest == unit // 2) & (units % 2 == 1)))) * unit
    if decimals == 0:
        return rint(x)
    scale = 10.0 ** abs(decimals)
    return rint(x * scale) / scale if decimals > 0 else rint(x / scale) * scale


def modf(x: ArrayLike, /) -> tuple[Array, Array]:
    """The fractional and the whole part of `x`, both with its sign."""
    (x,) = promote_inexact(x)
    whole = trunc(x)
    fraction = x - whole
    return where((fraction == 0) | (abs(x) == math.inf), copysign(0, whole), fraction), whole


@ufunc(promote_inexact, FLOAT)
def heaviside(x: Array, at_zero: Array, /) -> Array:
    """0 where `x` is negative, 1 where it is positive, and `at_zero` where it is 0."""
    return where(x == 0, at_zero, where(x < 0, 0, where(x > 0, 1, x)))


@ufunc(promote_inexact, FLOAT)
def deg2rad(x: Array, /) -> Array:
    """Degrees as radians."""
    return x * (math.pi / 180)


@ufunc(promote_inexact, FLOAT)
def rad2deg(x: Array, /) -> Array:
    """Radians as degrees."""
    return x * (180 / math.pi)


@ufunc()
def real(x: Array, /) -> Array:
    """The real part."""
    return elementwise.real(x) if x.dtype.kind == "c" else x


@ufunc()
def imag(x: Array, /) -> Array:
    """The imaginary part."""
    return elementwise.imag(x) if x.dtype.kind == "c" else zeros(x)


@ufunc()
def conjugate(x: Array, /) -> Array:
    """The complex conjugate."""
    return elementwise.conj(x) if x.dtype.kind == "c" else x


true_divide, mod, conj, radians, degrees, around, fix = (
    divide,
    remainder,
    conjugate,
    deg2rad,
    rad2deg,
    round,
    trunc,
)
abs = absolute
