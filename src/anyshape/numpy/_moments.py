"""Means, variances and covariances."""

from typing import Any

from anyshape.core import Array, as_axes, dtypes
from anyshape.errors import ShapeError
from anyshape.ops import elementwise, indexmap
from anyshape.ops.conform import can_be_equal, cast_shape

from . import _reductions
from ._arithmetic import clip, conjugate, imag, maximum, real, sqrt, square
from ._joining import concatenate
from ._products import matmul
from ._promotion import ArrayLike, Axes, DTypeLike, as_dtype, dtype_or, promote_inexact, reject_out
from ._ragged import or_method_of_ragged
from ._replay import replayed
from ._shape import atleast_2d, broadcast_to, size, squeeze, transpose


def _count(name: str, x: Array, axis: Axes, keepdims: bool, where: ArrayLike | None) -> Array:
    """The number of elements that a reduction takes in, as a float."""
    if where is None:
        return as_dtype(size(x, axis), dtypes.real_of(x.dtype), weak=True)
    taken = _reductions.sum(_reductions.selection(name, x, where), axis, keepdims=keepdims)
    return as_dtype(taken, dtypes.real_of(x.dtype), weak=True)


def _inexact(a: ArrayLike, dtype: DTypeLike) -> Array:
    """`a` in `dtype` where that can hold it, and otherwise as it comes in a division."""
    (x,) = promote_inexact(a)
    wanted = dtype_or(dtype, x.dtype)
    if dtype is None or not dtypes.is_inexact(wanted):
        return x
    return as_dtype(a, dtypes.complex_of(wanted) if x.dtype.kind == "c" else wanted)


def _mean(x: Array, axis: Axes, keepdims: bool, where: ArrayLike | None) -> Array:
    return _reductions.sum(x, axis, keepdims=keepdims, where=where) / _count("mean", x, axis, keepdims, where)


@replayed
@or_method_of_ragged
def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Array:
    """The mean along `axis`. That of no elements is NaN."""
    reject_out("mean", out)
    result = _mean(_inexact(a, dtype), axis, keepdims, where)
    return result if dtype is None else as_dtype(result, dtypes.canonical(dtype))


@replayed
@or_method_of_ragged
def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: ArrayLike = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    correction: ArrayLike | None = None,
) -> Array:
    """The sum of squared deviations along `axis`, over the count less `ddof` (also called `correction`)."""
    reject_out("var", out)
    if correction is not None and not (isinstance(ddof, int) and ddof == 0):
        raise ValueError("Give ddof or correction, not both.")
    x = _inexact(a, dtype)
    deviation = x - (_mean(x, axis, True, where) if mean is None else as_dtype(mean, x.dtype))
    squares = square(real(deviation)) + square(imag(deviation)) if x.dtype.kind == "c" else square(deviation)
    count = _count("var", x, axis, keepdims, where)
    freedom = maximum(count - as_dtype(ddof if correction is None else correction, count.dtype, weak=True), 0)
    result = _reductions.sum(squares, axis, keepdims=keepdims, where=where) / freedom
    return result if dtype is None else as_dtype(result, dtypes.canonical(dtype))


@replayed
@or_method_of_ragged
def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: ArrayLike = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    correction: ArrayLike | None = None,
) -> Array:
    """The square root of `var`."""
    reject_out("std", out)
    return sqrt(var(a, axis, dtype, None, ddof, keepdims, where=where, mean=mean, correction=correction))


def _weights_along(x: Array, weights: Array, axis: Axes) -> Array:
    """Weights of the shape of `x`, from those or from one for each position along `axis`."""
    axes = as_axes(None if can_be_equal(weights.shape, x.shape) else axis, x.ndim)
    problem = f"average cannot weigh the shape {x.shape} by {weights.shape} with axis={axis}"
    weights = cast_shape(weights, [x.shape[k] for k in axes], problem)
    ordered = indexmap.transpose(weights, sorted(range(len(axes)), key=axes.__getitem__))
    return indexmap.broadcast(ordered, x.shape, sorted(axes))


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    keepdims: bool = False,
) -> Any:
    """The weighted mean along `axis`, and with `returned` the sum of the weights too."""
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        total = as_dtype(size(a, axis), result.dtype)
    else:
        x, given = promote_inexact(a, weights)
        full = _weights_along(x, given, axis)
        total = _reductions.sum(full, axis, keepdims=keepdims)
        result = _reductions.sum(x * full, axis, keepdims=keepdims) / total
    return (result, broadcast_to(total, result.shape)) if returned else result


@replayed
def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    dtype: DTypeLike = None,
) -> Array:
    """The covariances of variables that are rows, or without `rowvar` columns. One gives a scalar."""
    tables = [_inexact(x, dtype) for x in ([m] if y is None else [m, y])]
    if any(x.ndim > 2 for x in tables):
        raise ShapeError(f"cov takes vectors and matrices, not the shapes {[x.shape for x in tables]}.")
    x = concatenate([atleast_2d(table if rowvar else transpose(table)) for table in tables])
    problem = f"cov needs one weight for each of its {x.shape[1]} observations"
    ones = indexmap.full(x.shape[1:], 1, dtypes.real_of(x.dtype))
    counts, trust = (
        ones if w is None else cast_shape(as_dtype(w, ones.dtype), ones.shape, problem)
        for w in (fweights, aweights)
    )
    weights = counts * trust
    total = _reductions.sum(weights)
    lost = (int(not bias) if ddof is None else ddof) * _reductions.sum(weights * trust) / total
    centred = x - _reductions.sum(x * weights, 1, keepdims=True) / total
    result = matmul(centred, transpose(conjugate(centred * weights))) / maximum(total - lost, 0)
    return squeeze(result)


@replayed
def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, dtype: DTypeLike = None) -> Array:
    """The correlation matrix of variables that are rows, or without `rowvar` columns."""
    covariance = cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    variable = indexmap.iota(covariance.shape[:1])
    spread = sqrt(real(covariance[variable, variable]))
    result = covariance / spread[:, None] / spread
    if result.dtype.kind == "c":
        return elementwise.make_complex(clip(real(result), -1, 1), clip(imag(result), -1, 1))
    return clip(result, -1, 1)
