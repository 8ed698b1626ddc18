"""The elementary functions."""

import numpy as np

from anyshape.core import Array
from anyshape.ops import arithmetic, transcendental
from anyshape.ops.elementwise import FLOAT, INEXACT, NUMBER

from ._arithmetic import square
from ._promotion import ArrayLike, promote_inexact, promote_numeric
from ._ufunc import ufunc


@ufunc(promote_inexact, INEXACT)
def exp(x: Array, /) -> Array:
    """`e ** x`."""
    return transcendental.exp(x)


@ufunc(promote_inexact, INEXACT)
def expm1(x: Array, /) -> Array:
    """`exp(x) - 1`, accurate near 0."""
    return transcendental.expm1(x)


@ufunc(promote_inexact, INEXACT)
def log(x: Array, /) -> Array:
    """The natural logarithm."""
    return transcendental.log(x)


@ufunc(promote_inexact, INEXACT)
def log1p(x: Array, /) -> Array:
    """`log(1 + x)`, accurate near 0."""
    return transcendental.log1p(x)


@ufunc(promote_inexact, FLOAT)
def logaddexp(x: Array, y: Array, /) -> Array:
    """`log(exp(x) + exp(y))`, without overflow."""
    return transcendental.logaddexp(x, y)


@ufunc(promote_inexact, INEXACT)
def sin(x: Array, /) -> Array:
    """The sine of an angle in radians."""
    return transcendental.sin(x)


@ufunc(promote_inexact, INEXACT)
def cos(x: Array, /) -> Array:
    """The cosine of an angle in radians."""
    return transcendental.cos(x)


@ufunc(promote_inexact, INEXACT)
def tanh(x: Array, /) -> Array:
    """The hyperbolic tangent."""
    return transcendental.tanh(x)


@ufunc(promote_numeric, NUMBER)
def _power(x: Array, y: Array, /) -> Array:
    return transcendental.power(x, y)


def power(x: ArrayLike, y: ArrayLike, /) -> Array:
    """`x ** y`. A constant integer exponent takes only multiplications."""
    if isinstance(y, int | np.integer):
        return square(x) if y == 2 else arithmetic.integer_power(promote_numeric(x)[0], int(y))
    return _power(x, y)


pow = power
