"""The normal distribution of vectors, which lie along the last axis."""

import math

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._replay import replayed
from anyshape.ops.conform import cast_shape
from anyshape.scipy import linalg
from anyshape.typing import ArrayLike

from . import norm

__all__ = ["logpdf", "pdf"]


@replayed
def logpdf(x: ArrayLike, mean: ArrayLike, cov: ArrayLike, allow_singular: bool | None = None) -> Array:
    """The logarithm of the density. A scalar `cov` is a multiple of the identity.

    A `cov` that is not positive definite gives NaN, and `allow_singular` cannot be set.
    """
    if allow_singular:
        raise NotImplementedError("multivariate_normal cannot take allow_singular: cov must be definite.")
    x, mean, cov = promote_inexact(x, mean, cov)
    if not cov.shape:
        each = norm.logpdf(x, mean, xp.sqrt(cov))
        return xp.sum(each, -1) if mean.shape else each
    problem = f"multivariate_normal cannot use a cov of shape {cov.shape} with {x.shape} and {mean.shape}"
    deviation = x - mean
    if cov.ndim < 2 or not deviation.shape:
        raise ShapeError(f"{problem}.")
    size = deviation.shape[-1]
    factor = xp.linalg.cholesky(cast_shape(cov, (*cov.shape[:-2], size, size), problem))
    if factor.ndim == 2:  # One solve serves all the points.
        columns = deviation.reshape(math.prod(deviation.shape[:-1]), size).T
        white = linalg.solve_triangular(factor, columns, lower=True).T.reshape(deviation.shape)
    else:
        white = linalg.solve_triangular(factor, deviation[..., None], lower=True)[..., 0]
    return xp.sum(norm.logpdf(white), -1) - xp.sum(xp.log(xp.diagonal(factor, 0, -2, -1)), -1)


def pdf(x: ArrayLike, mean: ArrayLike, cov: ArrayLike) -> Array:
    """The density."""
    return xp.exp(logpdf(x, mean, cov))
