"""The normal distribution of mean `loc` and standard deviation `scale`."""

import math

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.typing import ArrayLike

from ._common import standardized

__all__ = ["logpdf", "pdf"]


def logpdf(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The logarithm of the density."""
    z, width = standardized(x, loc, scale)
    return -0.5 * z**2 - (xp.log(width) + math.log(2 * math.pi) / 2)


def pdf(x: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Array:
    """The density."""
    return xp.exp(logpdf(x, loc, scale))
