"""The elementary functions."""

import math

import numpy as np

from anyshape.core import Array
from anyshape.core.ragged import Ragged, with_elements
from anyshape.ops import arithmetic, choice, special, transcendental
from anyshape.ops.elementwise import FLOAT, INEXACT, NUMBER

from ._arithmetic import imag, real, square
from ._promotion import ArrayLike, promote_inexact, promote_numeric
from ._ufunc import ufunc


@ufunc(promote_inexact, INEXACT)
def exp(x: Array, /) -> Array:
    """`e ** x`."""
    return transcendental.exp(x)


@ufunc(promote_inexact, INEXACT)
def exp2(x: Array, /) -> Array:
    """`2 ** x`."""
    return transcendental.exp2(x)


@ufunc(promote_inexact, INEXACT)
def expm1(x: Array, /) -> Array:
    """`exp(x) - 1`, accurate near 0."""
    return transcendental.expm1(x)


@ufunc(promote_inexact, INEXACT)
def log(x: Array, /) -> Array:
    """The natural logarithm."""
    return transcendental.log(x)


@ufunc(promote_inexact, INEXACT)
def log2(x: Array, /) -> Array:
    """The logarithm to base 2."""
    return transcendental.log2(x)


@ufunc(promote_inexact, INEXACT)
def log10(x: Array, /) -> Array:
    """The logarithm to base 10."""
    return transcendental.log10(x)


@ufunc(promote_inexact, INEXACT)
def log1p(x: Array, /) -> Array:
    """`log(1 + x)`, accurate near 0."""
    return transcendental.log1p(x)


@ufunc(promote_inexact, FLOAT)
def logaddexp(x: Array, y: Array, /) -> Array:
    """`log(exp(x) + exp(y))`, without overflow."""
    return transcendental.logaddexp(x, y)


@ufunc(promote_inexact, FLOAT)
def logaddexp2(x: Array, y: Array, /) -> Array:
    """`log2(2 ** x + 2 ** y)`, without overflow."""
    larger, smaller = choice.select(x > y, x, y), choice.select(x > y, y, x)
    gap = choice.where((x == y) & (abs(x) == np.inf), 0, smaller - larger)
    return larger + transcendental.log1p(transcendental.exp2(gap)) / math.log(2)


@ufunc(promote_inexact, FLOAT)
def cbrt(x: Array, /) -> Array:
    """The real cube root."""
    return transcendental.cbrt(x)


@ufunc(promote_inexact, FLOAT)
def hypot(x: Array, y: Array, /) -> Array:
    """`sqrt(x ** 2 + y ** 2)`, without overflow or underflow."""
    return transcendental.hypot(x, y)


@ufunc(promote_inexact, INEXACT)
def sin(x: Array, /) -> Array:
    """The sine of an angle in radians."""
    return transcendental.sin(x)


@ufunc(promote_inexact, INEXACT)
def cos(x: Array, /) -> Array:
    """The cosine of an angle in radians."""
    return transcendental.cos(x)


@ufunc(promote_inexact, INEXACT)
def tan(x: Array, /) -> Array:
    """The tangent of an angle in radians."""
    return transcendental.tan(x)


@ufunc(promote_inexact, INEXACT)
def arcsin(x: Array, /) -> Array:
    """The inverse of `sin`, from `-pi / 2` to `pi / 2`."""
    return transcendental.arcsin(x)


@ufunc(promote_inexact, INEXACT)
def arccos(x: Array, /) -> Array:
    """The inverse of `cos`, from 0 to `pi`."""
    return transcendental.arccos(x)


@ufunc(promote_inexact, INEXACT)
def arctan(x: Array, /) -> Array:
    """The inverse of `tan`, from `-pi / 2` to `pi / 2`."""
    return transcendental.arctan(x)


@ufunc(promote_inexact, FLOAT)
def arctan2(y: Array, x: Array, /) -> Array:
    """The angle of the point `(x, y)`, from `-pi` to `pi`."""
    return transcendental.arctan2(y, x)


@ufunc(promote_inexact, INEXACT)
def sinh(x: Array, /) -> Array:
    """The hyperbolic sine."""
    return transcendental.sinh(x)


@ufunc(promote_inexact, INEXACT)
def cosh(x: Array, /) -> Array:
    """The hyperbolic cosine."""
    return transcendental.cosh(x)


@ufunc(promote_inexact, INEXACT)
def tanh(x: Array, /) -> Array:
    """The hyperbolic tangent."""
    return transcendental.tanh(x)


@ufunc(promote_inexact, INEXACT)
def arcsinh(x: Array, /) -> Array:
    """The inverse of `sinh`."""
    return transcendental.arcsinh(x)


@ufunc(promote_inexact, INEXACT)
def arccosh(x: Array, /) -> Array:
    """The inverse of `cosh` that is not negative."""
    return transcendental.arccosh(x)


@ufunc(promote_inexact, INEXACT)
def arctanh(x: Array, /) -> Array:
    """The inverse of `tanh`."""
    return transcendental.arctanh(x)


@ufunc(promote_inexact, INEXACT)
def sinc(x: Array, /) -> Array:
    """`sin(pi * x) / (pi * x)`, which is 1 at 0."""
    if x.dtype.kind == "f":
        return transcendental.sinc(x)
    angle = math.pi * x
    return choice.where(abs(x) < 1e-5, 1 - angle * angle / 6, transcendental.sin(angle) / angle)


@ufunc(promote_inexact, FLOAT)
def i0(x: Array, /) -> Array:
    """The modified Bessel function of the first kind and order 0."""
    return special.unscaled_bessel(x, 0)


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The angle of a complex number from the real axis, in radians or with `deg` in degrees."""
    radians = arctan2(imag(z), real(z))
    return radians * (180 / math.pi) if deg else radians


@ufunc(promote_numeric, NUMBER)
def _power(x: Array, y: Array, /) -> Array:
    if y.dtype.kind == "i":
        y = choice.check(y, y >= 0, [], ValueError, "Integers to negative integer powers are not allowed.")
    return transcendental.power(x, y)


def power(x: ArrayLike, y: ArrayLike, /) -> Array:
    """`x ** y`. A constant integer exponent takes only multiplications, and 0.5 takes a square root."""
    if isinstance(x, Ragged) and isinstance(y, int | float | np.integer):
        return with_elements(x, power(x.elements, y))  # type: ignore[return-value]
    if isinstance(y, int | np.integer):
        return square(x) if y == 2 else arithmetic.integer_power(promote_numeric(x)[0], int(y))
    if type(y) is float and y in (-1, 0.5, 1, 2):
        base = promote_inexact(x, y)[0]
        return arithmetic.sqrt(base) if y == 0.5 else arithmetic.integer_power(base, int(y))
    return _power(x, y)


def float_power(x: ArrayLike, y: ArrayLike, /) -> Array:
    """`x ** y`, with integers taken as floats."""
    return _power(*promote_inexact(x, y))


pow, asin, acos, atan, atan2 = power, arcsin, arccos, arctan, arctan2
asinh, acosh, atanh = arcsinh, arccosh, arctanh
