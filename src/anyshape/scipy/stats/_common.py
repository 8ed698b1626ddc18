"""What the distributions share. As in SciPy, a parameter out of its range gives NaN."""

from collections.abc import Callable

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.numpy._promotion import promote_inexact
from anyshape.typing import ArrayLike


def standardized(x: ArrayLike, loc: ArrayLike, scale: ArrayLike, *positive: ArrayLike) -> list[Array]:
    """`(x - loc) / scale`, the scale and the `positive` parameters, in one dtype."""
    point, centre, width, *shapes = promote_inexact(x, loc, scale, *positive)
    for parameter in (width, *shapes):
        width = xp.where(parameter > 0, width, xp.nan)
    return [(point - centre) / width, width, *shapes]


def unstandardized(
    quantile: Callable[[Array], Array], q: ArrayLike, loc: ArrayLike, scale: ArrayLike
) -> Array:
    """The point below which lies the share `q`, from the `quantile` function of the standard form."""
    share, centre, width = promote_inexact(q, loc, scale)
    return xp.where((share >= 0) & (share <= 1) & (width > 0), quantile(share) * width + centre, xp.nan)


def log_of(probability: Array, complement: Array) -> Array:
    """`log(probability)`, accurate near 1 too."""
    return xp.where(complement < 0.5, xp.log1p(-complement), xp.log(probability))


def held(x: Array, low: float, high: float = xp.inf) -> Array:
    """`x` clipped to a support. Its slope at either end is the one from inside."""
    return xp.where(x < low, low, xp.where(x > high, high, x))
