"""The beta distribution of shapes `a` and `b`, from `loc` to `loc + scale`."""

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.numpy._replay import replayed
from anyshape.scipy import special
from anyshape.typing import ArrayLike

from ._common import held, log_of, standardized

__all__ = ["cdf", "logcdf", "logpdf", "logsf", "pdf", "sf"]


@replayed
def logpdf(x: ArrayLike, a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of the density."""
    z, width, a, b = standardized(x, loc, scale, a, b)
    inside = special.xlogy(a - 1, z) + special.xlog1py(b - 1, -z) - (special.betaln(a, b) + xp.log(width))
    return xp.where((z < 0) | (z > 1), -xp.inf, inside)


def pdf(x: ArrayLike, a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The density."""
    return xp.exp(logpdf(x, a, b, loc, scale))


def cdf(x: ArrayLike, a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The probability of at most `x`."""
    z, _, a, b = standardized(x, loc, scale, a, b)
    return special.betainc(a, b, held(z, 0, 1))


def logcdf(x: ArrayLike, a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of `cdf`."""
    return log_of(cdf(x, a, b, loc, scale), sf(x, a, b, loc, scale))


def sf(x: ArrayLike, a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The probability of more than `x`, accurate where it is small."""
    z, _, a, b = standardized(x, loc, scale, a, b)
    return special.betainc(b, a, 1 - held(z, 0, 1))


def logsf(x: ArrayLike, a: ArrayLike, b: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of `sf`."""
    return log_of(sf(x, a, b, loc, scale), cdf(x, a, b, loc, scale))
