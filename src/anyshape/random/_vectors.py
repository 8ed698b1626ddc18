"""Random vectors and matrices. `shape` is that of the batch."""

from typing import Literal

from anyshape import dims
from anyshape import numpy as xp
from anyshape.core import Array, as_shape
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.numpy import linalg
from anyshape.ops.conform import broadcast_shapes, broadcast_to, cast_shape
from anyshape.typing import ArrayLike, DTypeLike

from ._continuous import exponential, normal
from ._draw import checked_dtype
from ._gamma import generalized_normal
from ._keys import ShapeLike, split


def _square_root(cov: Array, method: str) -> Array:
    if method == "cholesky":
        return linalg.cholesky(cov)
    if method not in ("eigh", "svd"):
        raise ValueError(f"method must be 'cholesky', 'eigh' or 'svd', not {method!r}.")
    values, vectors = linalg.eigh(cov) if method == "eigh" else linalg.svd(cov)[1::-1]
    # Rounding can leave a zero eigenvalue slightly negative.
    return vectors * xp.sqrt(xp.maximum(values, 0))[..., None, :]


def multivariate_normal(
    key: ArrayLike,
    mean: ArrayLike,
    cov: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    method: Literal["cholesky", "eigh", "svd"] = "cholesky",
) -> Array:
    """Normal vectors of this mean and covariance. A singular `cov` needs the method "eigh" or "svd"."""
    dtype = checked_dtype(
        "random.multivariate_normal", xp.result_type(mean, cov, 1.0) if dtype is None else dtype
    )
    mean, cov = xp.asarray(mean, dtype), xp.asarray(cov, dtype)
    problem = f"random.multivariate_normal cannot use a mean of shape {mean.shape} and a cov of {cov.shape}"
    if mean.ndim < 1 or cov.ndim < 2:
        raise ShapeError(f"{problem}.")
    size = mean.shape[-1]
    cov = cast_shape(cov, (*cov.shape[:-2], size, size), problem)
    batch = broadcast_shapes(mean.shape[:-1], cov.shape[:-2]) if shape is None else as_shape(shape)
    noise = normal(key, (*batch, size), dtype)
    draws = mean + xp.einsum("...ij,...j->...i", _square_root(cov, method), noise)
    return broadcast_to(draws, noise.shape, f"{problem} for the shape {batch}")


def orthogonal(
    key: ArrayLike, n: Dim, shape: ShapeLike = (), dtype: DTypeLike | None = None, m: Dim | None = None
) -> Array:
    """Uniformly distributed `(n, m)` matrices with orthonormal columns, or rows if those are fewer."""
    rows, columns = as_shape((n, n if m is None else m))
    tall = dims.maximum(rows, columns), dims.minimum(rows, columns)
    q, r = linalg.qr(normal(key, (*as_shape(shape), *tall), dtype))
    q *= xp.sign(xp.diagonal(r, 0, -2, -1))[..., None, :]
    # Which way round it goes may be known only at run time.
    i, j = xp.indices((rows, columns))
    is_tall = xp.less_equal(columns, rows)
    return q[..., xp.where(is_tall, i, j), xp.where(is_tall, j, i)]


def ball(
    key: ArrayLike, d: Dim, p: float = 2, shape: ShapeLike = (), dtype: DTypeLike | None = None
) -> Array:
    """Uniform points in the unit ball of the `p`-norm in `d` dimensions (Barthe et al., 2005)."""
    (first, second), batch = split(key), as_shape(shape)
    points = generalized_normal(first, p, (*batch, d), dtype)
    total = xp.sum(abs(points) ** p, -1) + exponential(second, batch, dtype)
    return points / (total ** (1 / p))[..., None]
