"""The gamma distribution, and those that are made from it. All are differentiable in their parameters."""

import math

from anyshape import numpy as xp
from anyshape.api.autodiff import jvp
from anyshape.api.custom import custom_jvp
from anyshape.core import Array, as_shape
from anyshape.core.dtypes import FLOAT64
from anyshape.errors import ShapeError
from anyshape.ops.choice import convert
from anyshape.ops.elementwise import scale
from anyshape.scipy import special
from anyshape.typing import ArrayLike, DTypeLike

from ._continuous import standard_normal
from ._draw import Draw, check_method, open_unit
from ._keys import ShapeLike, branch
from ._rejection import first_accepted, for_each_element

_NEGLIGIBLE_LOG = -37.0


def _one_log_gamma(word: Array, a: Array) -> Array:
    """Marsaglia and Tsang's method. Below 1, it draws for `a + 1` and multiplies by `uniform ** (1 / a)`."""
    d = xp.where(a < 1, a + 1, a) - 1 / 3

    def propose(first: Array, second: Array) -> tuple[Array, Array]:
        z = standard_normal(first, FLOAT64)
        step = z / xp.sqrt(9 * d)
        log_cube = 3 * xp.log1p(step)
        bound = z**2 / 2 + d * (log_cube - step * (3 + step * (3 + step)))
        return log_cube, (step <= -1) | (xp.log(open_unit(second, FLOAT64)) >= bound)

    boost = xp.where(a < 1, xp.log(open_unit(word, FLOAT64)) / a, 0)
    return xp.where(a >= 0, xp.log(d) + first_accepted(word, propose) + boost, xp.nan)


_log_gammas = for_each_element(_one_log_gamma, parameters=1)


@custom_jvp
def _differentiable_log_gammas(words: Array, a: Array) -> Array:
    return _log_gammas(words, a)


@_differentiable_log_gammas.defjvp
def _implicit_derivative(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    """A draw moves with `a` so as to keep its quantile (Figurnov, Mohamed and Mnih, 2018)."""
    log_x, a = _differentiable_log_gammas(*primals), primals[1]
    x = xp.exp(log_x)
    quantile_slope = jvp(lambda a: special.gammainc(a, x), [a], [xp.ones_like(a)])[1]
    slope = -quantile_slope * xp.exp(special.gammaln(a) + x - a * log_x)
    # Where x underflows, or nearly, its quantile is x ** a / gamma(a + 1).
    slope = xp.where(log_x < _NEGLIGIBLE_LOG, (special.digamma(a + 1) - log_x) / a, slope)
    return log_x, scale(tangents[1], slope)


def _log_gamma(draw: Draw, a: Array, number: int = 0) -> Array:
    """In float64, which large parameters need. Draws with different `number` are independent."""
    result: Array = _differentiable_log_gammas(branch(draw.words, number), convert(a, FLOAT64))
    return result


def loggamma(
    key: ArrayLike,
    a: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    method: str = "exact",
) -> Array:
    """The logarithms of what `gamma` draws. They do not underflow when `a` is small."""
    check_method(method)
    draw = Draw("loggamma", key, shape, dtype, a)
    return convert(_log_gamma(draw, draw.parameters[0]), draw.dtype)


def gamma(
    key: ArrayLike,
    a: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    method: str = "exact",
) -> Array:
    """Draws of density proportional to `x ** (a - 1) * exp(-x)`. A negative `a` gives NaN."""
    check_method(method)
    draw = Draw("gamma", key, shape, dtype, a)
    return convert(xp.exp(_log_gamma(draw, draw.parameters[0])), draw.dtype)


def chisquare(
    key: ArrayLike,
    df: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    method: str = "exact",
) -> Array:
    """Chi-squared draws with `df` degrees of freedom."""
    check_method(method)
    draw = Draw("chisquare", key, shape, dtype, df)
    return convert(2 * xp.exp(_log_gamma(draw, draw.parameters[0] / 2)), draw.dtype)


def beta(
    key: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    method: str = "exact",
) -> Array:
    """Draws of density proportional to `x ** (a - 1) * (1 - x) ** (b - 1)`."""
    check_method(method)
    draw = Draw("beta", key, shape, dtype, a, b)
    first, second = (_log_gamma(draw, parameter, k) for k, parameter in enumerate(draw.parameters))
    return convert(special.expit(first - second), draw.dtype)


def dirichlet(
    key: ArrayLike, alpha: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """Probability vectors with concentrations `alpha[..., :]`. `shape` is that of the batch."""
    if not (given := xp.shape(alpha)):
        raise ShapeError("random.dirichlet needs an alpha with at least one axis.")
    draw = Draw("dirichlet", key, given if shape is None else (*as_shape(shape), given[-1]), dtype, alpha)
    return convert(special.softmax(_log_gamma(draw, draw.parameters[0]), -1), draw.dtype)


def _log_mean_square(draw: Draw, df: Array, number: int) -> Array:
    """The logarithm of a chi-squared draw over its degrees of freedom."""
    half = convert(df, FLOAT64) / 2
    return xp.where(half == math.inf, 0, _log_gamma(draw, half, number) - xp.log(half))


def t(key: ArrayLike, df: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None) -> Array:
    """Draws from Student's t distribution with `df` degrees of freedom."""
    draw = Draw("t", key, shape, dtype, df)
    width = xp.exp(-_log_mean_square(draw, draw.parameters[0], 0) / 2)
    return convert(standard_normal(draw.words, FLOAT64) * width, draw.dtype)


def f(
    key: ArrayLike,
    dfnum: ArrayLike,
    dfden: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
) -> Array:
    """Draws from Fisher's F distribution with these degrees of freedom."""
    draw = Draw("f", key, shape, dtype, dfnum, dfden)
    above, below = (_log_mean_square(draw, df, k) for k, df in enumerate(draw.parameters))
    return convert(xp.exp(above - below), draw.dtype)


def generalized_normal(
    key: ArrayLike, p: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """Draws of density proportional to `exp(-abs(x) ** p)`."""
    draw = Draw("generalized_normal", key, shape, dtype, p)
    size = xp.exp(_log_gamma(draw, 1 / draw.parameters[0]) / draw.parameters[0])
    return convert(xp.where(draw.unit() < 0.5, -size, size), draw.dtype)
