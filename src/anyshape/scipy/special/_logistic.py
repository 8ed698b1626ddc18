"""The logistic function, and the logarithms of information theory."""

import numpy as np

from anyshape.core import Array
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._ufunc import ufunc
from anyshape.ops import special, transcendental
from anyshape.ops.choice import where
from anyshape.ops.elementwise import FLOAT, INEXACT, scale
from anyshape.ops.indexmap import zeros
from anyshape.ops.transcendental import log, log1p


@ufunc(promote_inexact, FLOAT)
def expit(x: Array) -> Array:
    """`1 / (1 + exp(-x))`."""
    return transcendental.logistic(x)


@ufunc(promote_inexact, FLOAT)
def log_expit(x: Array) -> Array:
    """`log(expit(x))`, accurate in both tails."""
    return -transcendental.logaddexp(zeros(x), -x)


@ufunc(promote_inexact, FLOAT)
def logit(x: Array) -> Array:
    """`log(x / (1 - x))`, the inverse of `expit`."""
    return special.logit(x)


def _weighted(x: Array, y: Array, logarithm: Array) -> Array:
    """`x * logarithm`, which is 0 where `x` is 0 and `y` is not NaN."""
    return where((x == 0) & (y == y), scale(x, logarithm), x * logarithm)


@ufunc(promote_inexact, INEXACT)
def xlogy(x: Array, y: Array) -> Array:
    """`x * log(y)`, which is 0 where `x` is."""
    return _weighted(x, y, log(y))


@ufunc(promote_inexact, INEXACT)
def xlog1py(x: Array, y: Array) -> Array:
    """`x * log1p(y)`, which is 0 where `x` is."""
    return _weighted(x, y, log1p(y))


@ufunc(promote_inexact, FLOAT)
def entr(x: Array) -> Array:
    """`-x * log(x)`: 0 at 0, and `-inf` below."""
    return where(x < 0, -np.inf, _weighted(-x, x, log(x)))


@ufunc(promote_inexact, FLOAT)
def rel_entr(x: Array, y: Array) -> Array:
    """`x * log(x / y)`: 0 where `x` is 0, and infinite where either is negative."""
    ratio = x / y
    is_extreme = (ratio < np.finfo(x.dtype).tiny) | (ratio == np.inf)
    logarithm = where(is_extreme, log(x) - log(y), where(ratio > 0.5, log1p((x - y) / y), log(ratio)))
    return where(((x < 0) & (y == y)) | ((y < 0) & (x == x)), np.inf, _weighted(x, y, logarithm))


@ufunc(promote_inexact, FLOAT)
def kl_div(x: Array, y: Array) -> Array:
    """`rel_entr(x, y) - x + y`."""
    divergence = rel_entr(x, y)
    return where(divergence == np.inf, divergence, divergence + (y - x))
