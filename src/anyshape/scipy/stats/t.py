"""Student's t distribution with `df` degrees of freedom, which may be infinite."""

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.core.dtypes import FLOAT64
from anyshape.numpy._replay import replayed
from anyshape.ops.choice import convert
from anyshape.ops.elementwise import scale as times
from anyshape.ops.elementwise import stop_gradient
from anyshape.ops.gamma import beta_density
from anyshape.scipy import special
from anyshape.typing import ArrayLike

from . import norm
from ._common import log_of, standardized

__all__ = ["cdf", "logcdf", "logpdf", "logsf", "pdf", "sf"]

_LINEAR_WITHIN = 1e-8
_NORMAL_FROM = 1e12


def _log_density(z: Array, df: Array) -> Array:
    finite = -(df + 1) / 2 * xp.log1p(z**2 / df) - (special.betaln(df / 2, 0.5) + xp.log(df) / 2)
    return xp.where(df == xp.inf, norm.logpdf(z), finite)


def _below(z: Array, df: Array) -> Array:
    dtype, (z, df) = z.dtype, xp.broadcast_arrays(convert(z, FLOAT64), convert(df, FLOAT64))
    # The incomplete beta function gives the mass within z of 0, or else the mass beyond.
    is_central, ratio = abs(z) < 1, z**2 / df
    a, b = xp.where(is_central, 0.5, df / 2), xp.where(is_central, df / 2, 0.5)
    point = xp.where(is_central, ratio, 1) / (1 + ratio)
    # With a large df, the mass beyond is steep enough for the rounding of a point near 1 to show.
    rounding = xp.where(is_central | (ratio > 1), 0, (1 - point) - ratio / (1 + ratio))
    mass = special.betainc(a, b, point) + stop_gradient(times(beta_density(a, b, point), rounding))
    tail = xp.where(is_central, 1 - mass, mass) / 2
    # Squaring z would lose the slope at 0.
    line = 0.5 + z * xp.exp(_log_density(z, df))
    finite = xp.where(abs(z) < _LINEAR_WITHIN, line, xp.where(z < 0, tail, 1 - tail))
    return convert(xp.where(df > _NORMAL_FROM, special.ndtr(z), finite), dtype)


@replayed
def logpdf(x: ArrayLike, df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of the density."""
    z, width, df = standardized(x, loc, scale, df)
    return _log_density(z, df) - xp.log(width)


def pdf(x: ArrayLike, df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The density."""
    return xp.exp(logpdf(x, df, loc, scale))


def cdf(x: ArrayLike, df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The probability of at most `x`."""
    z, _, df = standardized(x, loc, scale, df)
    return _below(z, df)


def logcdf(x: ArrayLike, df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of `cdf`."""
    return log_of(cdf(x, df, loc, scale), sf(x, df, loc, scale))


def sf(x: ArrayLike, df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The probability of more than `x`, accurate where it is small."""
    z, _, df = standardized(x, loc, scale, df)
    return _below(-z, df)


def logsf(x: ArrayLike, df: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of `sf`."""
    return log_of(sf(x, df, loc, scale), cdf(x, df, loc, scale))
