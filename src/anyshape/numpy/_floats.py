"""The parts of a float, and its neighbours."""

import numpy as np

from anyshape.core import Array, dtypes
from anyshape.ops import choice, transcendental
from anyshape.ops.conform import broadcast_together
from anyshape.ops.elementwise import FLOAT

from ._promotion import ArrayLike, operand, promote_inexact
from ._ufunc import ufunc


def frexp(x: ArrayLike, /) -> tuple[Array, Array]:
    """A fraction of magnitude from 1/2 up to 1, and the int32 exponent of two that makes it `x`."""
    (x,) = promote_inexact(x)
    exponent = transcendental.exponent(x)
    return transcendental.ldexp(x, -exponent), choice.convert(exponent, np.dtype(np.int32))


def ldexp(x: ArrayLike, exponent: ArrayLike, /) -> Array:
    """`x * 2 ** exponent` for an integer exponent, even where the power alone would overflow."""
    (x,), exponent = promote_inexact(x), operand(exponent)
    if exponent.dtype.kind not in "biu":
        raise TypeError(f"ldexp needs an integer exponent, not {dtypes.describe(exponent.dtype)}.")
    doublings = choice.convert(exponent, x.dtype, weak=True)
    return transcendental.ldexp(*broadcast_together("ldexp", [x, doublings], keep_scalars=True))


@ufunc(promote_inexact, FLOAT)
def nextafter(x: Array, y: Array, /) -> Array:
    """The float next to `x` in the direction of `y`."""
    return transcendental.nextafter(x, y)


@ufunc(promote_inexact, FLOAT)
def spacing(x: Array, /) -> Array:
    """The step from `x` to the next float away from 0."""
    return transcendental.nextafter(x, choice.where(x < 0, -np.inf, np.inf, like=x)) - x
