"""The Poisson distribution of mean `mu`, shifted by `loc`."""

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._replay import replayed
from anyshape.scipy import special
from anyshape.typing import ArrayLike

from ._common import log_of

__all__ = ["cdf", "logcdf", "logpmf", "logsf", "pmf", "sf"]


def _count_and_mean(k: ArrayLike, mu: ArrayLike, loc: ArrayLike) -> tuple[Array, Array]:
    k, mu, loc = promote_inexact(k, mu, loc)
    return xp.where(mu >= 0, k - loc, xp.nan), mu


@replayed
def logpmf(k: ArrayLike, mu: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The logarithm of the probability of `k`."""
    count, mu = _count_and_mean(k, mu, loc)
    inside = special.xlogy(count, mu) - mu - special.gammaln(count + 1)
    return xp.where((count < 0) | (count > xp.floor(count)) | (count == xp.inf), -xp.inf, inside)


def pmf(k: ArrayLike, mu: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The probability of `k`."""
    return xp.exp(logpmf(k, mu, loc))


def cdf(k: ArrayLike, mu: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The probability of at most `k`."""
    count, mu = _count_and_mean(k, mu, loc)
    inside = special.gammaincc(xp.floor(count) + 1, mu)
    return xp.where(count < 0, 0, xp.where(count == xp.inf, 1, inside))


def logcdf(k: ArrayLike, mu: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The logarithm of `cdf`."""
    return log_of(cdf(k, mu, loc), sf(k, mu, loc))


def sf(k: ArrayLike, mu: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The probability of more than `k`, accurate where it is small."""
    count, mu = _count_and_mean(k, mu, loc)
    inside = special.gammainc(xp.floor(count) + 1, mu)
    return xp.where(count < 0, 1, xp.where(count == xp.inf, 0, inside))


def logsf(k: ArrayLike, mu: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The logarithm of `sf`."""
    return log_of(sf(k, mu, loc), cdf(k, mu, loc))
