"""The error function and the normal distribution."""

from anyshape.core import Array
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._ufunc import ufunc
from anyshape.ops import special
from anyshape.ops.elementwise import FLOAT


@ufunc(promote_inexact, FLOAT)
def erf(x: Array) -> Array:
    """The error function."""
    return special.erf(x)


@ufunc(promote_inexact, FLOAT)
def erfc(x: Array) -> Array:
    """`1 - erf(x)`, accurate in the tail."""
    return special.erfc(x)


@ufunc(promote_inexact, FLOAT)
def erfcx(x: Array) -> Array:
    """`exp(x ** 2) * erfc(x)`, which does not underflow."""
    return special.erfcx(x)


@ufunc(promote_inexact, FLOAT)
def erfinv(x: Array) -> Array:
    """The inverse of `erf`."""
    return special.erfinv(x)


@ufunc(promote_inexact, FLOAT)
def ndtr(x: Array) -> Array:
    """The distribution function of the standard normal distribution."""
    return special.ndtr(x)


@ufunc(promote_inexact, FLOAT)
def log_ndtr(x: Array) -> Array:
    """`log(ndtr(x))`, accurate in both tails."""
    return special.log_ndtr(x)


@ufunc(promote_inexact, FLOAT)
def ndtri(p: Array) -> Array:
    """The inverse of `ndtr`."""
    return special.ndtri(p)
