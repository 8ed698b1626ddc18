"""Modified Bessel functions of the first kind."""

from anyshape.core import Array
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._ufunc import ufunc
from anyshape.ops import special
from anyshape.ops.elementwise import FLOAT


@ufunc(promote_inexact, FLOAT)
def i0e(x: Array) -> Array:
    """`exp(-abs(x)) * i0(x)`."""
    return special.i0e(x)


@ufunc(promote_inexact, FLOAT)
def i1e(x: Array) -> Array:
    """`exp(-abs(x)) * i1(x)`."""
    return special.i1e(x)


@ufunc(promote_inexact, FLOAT)
def i1(x: Array) -> Array:
    """The modified Bessel function of the first kind and order 1."""
    return special.unscaled_bessel(x, 1)
