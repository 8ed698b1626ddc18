"""Continuous distributions that are a closed form of uniform draws, and so differentiable in their parameters."""

import math

from anyshape import numpy as xp
from anyshape.core import Array, DType, dtypes
from anyshape.ops.elementwise import make_complex
from anyshape.typing import ArrayLike, DTypeLike

from ._draw import Draw, open_unit
from ._keys import ShapeLike, branch, stream


def standard_normal(words: Array, dtype: DType) -> Array:
    return xp.sqrt(-2 * xp.log(open_unit(words, dtype))) * xp.cos(
        2 * math.pi * open_unit(branch(words, 0), dtype)
    )


def uniform(
    key: ArrayLike,
    shape: ShapeLike = (),
    dtype: DTypeLike | None = None,
    minval: ArrayLike = 0.0,
    maxval: ArrayLike = 1.0,
) -> Array:
    """Uniform draws from `minval` up to `maxval`."""
    draw = Draw("uniform", key, shape, dtype, minval, maxval)
    low, high = draw.parameters
    return draw.unit() * (high - low) + low


def normal(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """Normal draws of mean 0 and variance 1, real or circular complex."""
    draw = Draw("normal", key, shape, dtype, kinds="fc")
    if draw.dtype.kind == "f":
        return standard_normal(draw.words, draw.dtype)
    real = dtypes.real_of(draw.dtype)
    parts = (standard_normal(stream(branch(draw.seed, k), draw.shape), real) for k in range(2))
    return make_complex(*(part * math.sqrt(0.5) for part in parts))


def gumbel(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """Draws of density `exp(-x - exp(-x))`."""
    return -xp.log(-xp.log(Draw("gumbel", key, shape, dtype).open_unit()))
