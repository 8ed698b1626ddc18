"""The distribution that is `loc + 1` with probability `p`, and otherwise `loc`."""

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._replay import replayed
from anyshape.typing import ArrayLike

from ._common import log_of

__all__ = ["cdf", "logcdf", "logpmf", "logsf", "pmf", "sf"]


def _count_and_chance(k: ArrayLike, p: ArrayLike, loc: ArrayLike) -> tuple[Array, Array]:
    k, p, loc = promote_inexact(k, p, loc)
    return xp.where((p >= 0) & (p <= 1), k - loc, xp.nan), p


def _or_nan(count: Array, value: Array) -> Array:
    return xp.where(xp.isnan(count), xp.nan, value)


@replayed
def logpmf(k: ArrayLike, p: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The logarithm of the probability of `k`."""
    count, p = _count_and_chance(k, p, loc)
    return _or_nan(count, xp.where(count == 1, xp.log(p), xp.where(count == 0, xp.log1p(-p), -xp.inf)))


def pmf(k: ArrayLike, p: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The probability of `k`."""
    count, p = _count_and_chance(k, p, loc)
    return _or_nan(count, xp.where(count == 1, p, xp.where(count == 0, 1 - p, 0)))


def cdf(k: ArrayLike, p: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The probability of at most `k`."""
    count, p = _count_and_chance(k, p, loc)
    return _or_nan(count, xp.where(count < 0, 0, xp.where(count < 1, 1 - p, 1)))


def logcdf(k: ArrayLike, p: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The logarithm of `cdf`."""
    return log_of(cdf(k, p, loc), sf(k, p, loc))


def sf(k: ArrayLike, p: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The probability of more than `k`, accurate where it is small."""
    count, p = _count_and_chance(k, p, loc)
    return _or_nan(count, xp.where(count < 0, 1, xp.where(count < 1, p, 0)))


def logsf(k: ArrayLike, p: ArrayLike, loc: ArrayLike = 0) -> Array:
    """The logarithm of `sf`."""
    return log_of(sf(k, p, loc), cdf(k, p, loc))
