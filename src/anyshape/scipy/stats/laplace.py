"""The Laplace distribution, whose density falls off from `loc` as `exp(-distance / scale)`."""

import math

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.numpy._replay import replayed
from anyshape.typing import ArrayLike

from ._common import standardized

__all__ = ["cdf", "logcdf", "logpdf", "logsf", "pdf", "sf"]


def _below(z: Array) -> Array:
    tail = xp.exp(-abs(z)) / 2
    return xp.where(z < 0, tail, 1 - tail)


def _log_below(z: Array) -> Array:
    return xp.where(z < 0, z - math.log(2), xp.log1p(-xp.exp(-z) / 2))


@replayed
def logpdf(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of the density."""
    z, width = standardized(x, loc, scale)
    return -abs(z) - xp.log(2 * width)


def pdf(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The density."""
    return xp.exp(logpdf(x, loc, scale))


def cdf(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The probability of at most `x`."""
    return _below(standardized(x, loc, scale)[0])


def logcdf(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of `cdf`."""
    return _log_below(standardized(x, loc, scale)[0])


def sf(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The probability of more than `x`, accurate where it is small."""
    return _below(-standardized(x, loc, scale)[0])


def logsf(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of `sf`."""
    return _log_below(-standardized(x, loc, scale)[0])
