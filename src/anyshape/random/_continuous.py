"""Continuous distributions that are closed forms of uniform draws, and so differentiable."""

import math

from anyshape import numpy as xp
from anyshape.core import Array, DType, dtypes
from anyshape.numpy._replay import replayed
from anyshape.ops.choice import convert
from anyshape.ops.elementwise import make_complex
from anyshape.scipy import special
from anyshape.typing import ArrayLike, DTypeLike

from ._draw import Draw, open_unit
from ._keys import ShapeLike, branch, stream

# Beyond this, the normal distribution function is about to underflow.
_FAR_TAIL = -35.0


def standard_normal(words: Array, dtype: DType) -> Array:
    return math.sqrt(2) * special.erfinv(2 * open_unit(words, dtype) - 1)


def _standard_exponential(draw: Draw) -> Array:
    return -xp.log(1 - draw.open_unit())  # The difference is exact.


@replayed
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


@replayed
def normal(
    key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None, *, mode: str | None = None
) -> Array:
    """Normal draws of mean 0 and variance 1, real or circular complex.

    In float32 they end at 5.3, unless `mode` is "high", which draws in float64 and rounds.
    """
    draw = Draw("normal", key, shape, dtype, kinds="fc", mode=mode)
    if draw.dtype.kind == "f":
        return convert(standard_normal(draw.words, draw.working_dtype), draw.dtype)
    parts = (standard_normal(stream(branch(draw.seed, k), draw.shape), draw.working_dtype) for k in range(2))
    return convert(make_complex(*(part * math.sqrt(0.5) for part in parts)), draw.dtype)


@replayed
def truncated_normal(
    key: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    mode: str | None = None,
) -> Array:
    """Standard normal draws, given that they lie between `lower` and `upper`, which may be far in a tail."""
    draw = Draw("truncated_normal", key, shape, dtype, lower, upper, mode=mode)
    low, high, level = (convert(x, dtypes.FLOAT64) for x in (*draw.parameters, draw.open_unit()))
    # Probabilities are accurate only in the left tail, so an interval on the right is mirrored.
    is_mirrored = low > -high
    far, near = xp.where(is_mirrored, -high, low), xp.where(is_mirrored, -low, high)
    level = xp.where(is_mirrored, 1 - level, level)
    x = special.ndtri((1 - level) * special.ndtr(far) + level * special.ndtr(near))
    # Far out, the distribution function is exp(-x ** 2 / 2) times a factor that hardly changes.
    share = level + (1 - level) * xp.exp((near - far) * (near + far) / 2)
    x = xp.where(near < _FAR_TAIL, -xp.sqrt(near**2 - 2 * xp.log(share)), x)
    return xp.clip(convert(xp.where(is_mirrored, -x, x), draw.dtype), draw.parameters[0], draw.parameters[1])


def lognormal(
    key: ArrayLike, sigma: ArrayLike = 1.0, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """Draws whose logarithm is normal, of mean 0 and standard deviation `sigma`."""
    draw = Draw("lognormal", key, shape, dtype, sigma)
    return xp.exp(draw.parameters[0] * standard_normal(draw.words, draw.dtype))


@replayed
def exponential(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """Draws of density `exp(-x)` above 0."""
    return _standard_exponential(Draw("exponential", key, shape, dtype))


@replayed
def gumbel(
    key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None, mode: str | None = None
) -> Array:
    """Draws of density `exp(-x - exp(-x))`. In float32 they end at 16.6, unless `mode` is "high"."""
    draw = Draw("gumbel", key, shape, dtype, mode=mode)
    return convert(-xp.log(-xp.log(draw.open_unit())), draw.dtype)


def laplace(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """Draws of density `exp(-abs(x)) / 2`."""
    signed = 2 * Draw("laplace", key, shape, dtype).open_unit() - 1
    return xp.sign(signed) * xp.log1p(-abs(signed))


def logistic(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """Draws whose distribution function is the sigmoid."""
    return special.logit(Draw("logistic", key, shape, dtype).open_unit())


def cauchy(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """Draws of density `1 / (pi * (1 + x ** 2))`."""
    return xp.tan(math.pi * (Draw("cauchy", key, shape, dtype).open_unit() - 0.5))


def pareto(
    key: ArrayLike, b: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """Draws of density `b / x ** (b + 1)` above 1."""
    draw = Draw("pareto", key, shape, dtype, b)
    return xp.exp(_standard_exponential(draw) / draw.parameters[0])


def rayleigh(
    key: ArrayLike, scale: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """The lengths of normal vectors in the plane, whose coordinates have standard deviation `scale`."""
    draw = Draw("rayleigh", key, shape, dtype, scale)
    return draw.parameters[0] * xp.sqrt(-2 * xp.log(draw.open_unit()))


def maxwell(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """The lengths of standard normal vectors in space."""
    draw = Draw("maxwell", key, shape, dtype)
    return xp.sqrt(2 * _standard_exponential(draw) + standard_normal(branch(draw.words, 0), draw.dtype) ** 2)


def weibull_min(
    key: ArrayLike,
    scale: ArrayLike,
    concentration: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
) -> Array:
    """Draws that exceed `x` with probability `exp(-(x / scale) ** concentration)`."""
    draw = Draw("weibull_min", key, shape, dtype, scale, concentration)
    width, power = draw.parameters
    return width * _standard_exponential(draw) ** (1 / power)


def triangular(
    key: ArrayLike,
    left: ArrayLike,
    mode: ArrayLike,
    right: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
) -> Array:
    """Draws whose density rises in a line from `left` to `mode`, and falls in a line to `right`."""
    draw = Draw("triangular", key, shape, dtype, left, mode, right)
    (low, peak, high), level = draw.parameters, draw.open_unit()
    below, above = level * (high - low), (1 - level) * (high - low)
    rising, falling = low + xp.sqrt(below * (peak - low)), high - xp.sqrt(above * (high - peak))
    return xp.where(below < peak - low, rising, falling)


def wald(
    key: ArrayLike, mean: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """Inverse Gaussian draws of this `mean` and shape 1, by the method of Michael, Schucany and Haas."""
    draw = Draw("wald", key, shape, dtype, mean)
    half = draw.parameters[0] * standard_normal(branch(draw.words, 0), draw.dtype) ** 2 / 2
    ratio = 1 + half + xp.sqrt(half * (half + 2))
    return draw.parameters[0] * xp.where(draw.unit() * (1 + ratio) < 1, ratio, 1 / ratio)
