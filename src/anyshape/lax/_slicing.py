"""Windows of an array: at fixed positions, which are checked, or at traced ones, which are clamped."""

import operator
from collections.abc import Sequence
from typing import Any

from anyshape import dims
from anyshape import numpy as xp
from anyshape.core import Array, as_axis, as_shape, as_size, require
from anyshape.dims import Dim, Poly, Shape
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import ArrayLike, as_dtype
from anyshape.numpy._shape import with_size
from anyshape.numpy._ufunc import is_eager
from anyshape.ops import indexing, indexmap
from anyshape.ops.update import update_slice


def slice(
    operand: ArrayLike,
    start_indices: Sequence[Dim],
    limit_indices: Sequence[Dim],
    strides: Sequence[int] | None = None,
) -> Array:
    """`operand[start:limit:stride]` on each axis, where `0 <= start <= limit <= size`."""
    x = xp.asarray(operand)
    starts, limits = list(map(as_size, start_indices)), list(map(as_size, limit_indices))
    steps = [1] * x.ndim if strides is None else list(map(operator.index, strides))
    problem = f"Cannot slice the shape {x.shape} from {starts} to {limits} in steps of {steps}"
    if {len(starts), len(limits), len(steps)} != {x.ndim} or any(step < 1 for step in steps):
        raise ShapeError(f"{problem}.")
    for start, limit, size in zip(starts, limits, x.shape):
        for lower, upper in ((0, start), (start, limit), (limit, size)):
            require(lower, "<=", upper, f"{problem}: {{0}} is above {{1}}.")
    shape = [(limit - start + step - 1) // step for start, limit, step in zip(starts, limits, steps)]
    return indexmap.strided_slice(x, starts, shape, steps)


def slice_in_dim(
    operand: ArrayLike, start_index: Dim | None, limit_index: Dim | None, stride: int = 1, axis: int = 0
) -> Array:
    """`slice` along one axis. A negative constant counts from the end."""
    shape = xp.shape(operand)
    axis = as_axis(axis, len(shape))
    bounds = 0 if start_index is None else start_index, shape[axis] if limit_index is None else limit_index
    start, limit = (b if isinstance(b, Poly) or b >= 0 else b + shape[axis] for b in bounds)
    steps = [stride if k == axis else 1 for k in range(len(shape))]
    return slice(operand, with_size([0] * len(shape), axis, start), with_size(shape, axis, limit), steps)


def index_in_dim(operand: ArrayLike, index: Dim, axis: int = 0, keepdims: bool = True) -> Array:
    """The slice at one position along `axis`."""
    row = xp.moveaxis(operand, axis, 0)[as_size(index)]
    return xp.expand_dims(row, axis) if keepdims else row


def _clamped(name: str, x: Array, starts: Any, window: Shape, wraps: bool | Sequence[bool]) -> list[Any]:
    """For each axis, a size or an int64 scalar from which the window fits."""
    if len(starts) != x.ndim or len(window) != x.ndim:
        raise ShapeError(f"{name} needs a start and a size for each axis of {x.shape}.")
    clamped: list[Any] = []
    all_wraps = [wraps] * x.ndim if isinstance(wraps, bool) else wraps
    too_large = f"{name} cannot fit the window {window} in {x.shape}: {{0}} is above {{1}}."
    for start, length, size, wrap in zip(starts, window, x.shape, all_wraps, strict=True):
        require(length, "<=", size, too_large)
        index = xp.asarray(start)
        if index.shape or index.dtype.kind not in "iu":
            raise TypeError(f"The starts of {name} must be integer scalars, not {index.type}.")
        if length == size:
            clamped.append(0)
        elif isinstance(start, int) or is_eager(index):
            position = int(start) + (size if wrap and int(start) < 0 else 0)
            clamped.append(dims.minimum(dims.positive(position), size - length))
        else:
            index = indexing.as_index(index)
            clamped.append(xp.clip(indexing.from_end(index, size) if wrap else index, 0, size - length))
    return clamped


def _window_indices(x: Array, starts: Sequence[Any], window: Shape) -> list[Array]:
    """Indices for the leading axes, up to the last one that the window does not cover whole."""
    count = 1 + max(axis for axis in range(x.ndim) if window[axis] != x.shape[axis])
    lines = [start + indexmap.iota([length]) for start, length in zip(starts, window[:count])]
    return [indexmap.broadcast(line, window[:count], [axis]) for axis, line in enumerate(lines)]


def dynamic_slice(
    operand: ArrayLike,
    start_indices: Any,
    slice_sizes: Sequence[Dim],
    *,
    allow_negative_indices: bool | Sequence[bool] = True,
) -> Array:
    """A window of fixed size at a traced position, which is clamped so that the window fits."""
    x, window = xp.asarray(operand), as_shape(slice_sizes)
    starts = _clamped("dynamic_slice", x, start_indices, window, allow_negative_indices)
    if not any(isinstance(start, Array) for start in starts):
        return indexmap.strided_slice(x, starts, window)
    return indexing.gather(x, _window_indices(x, starts, window), unique=True)


def dynamic_update_slice(
    operand: ArrayLike,
    update: ArrayLike,
    start_indices: Any,
    *,
    allow_negative_indices: bool | Sequence[bool] = True,
) -> Array:
    """`operand` with `update` written at a traced position, which is clamped so that it fits."""
    x = xp.asarray(operand)
    piece = as_dtype(update, x.dtype, x.weak_type)
    starts = _clamped("dynamic_update_slice", x, start_indices, piece.shape, allow_negative_indices)
    if not any(isinstance(start, Array) for start in starts):
        return update_slice(x, piece, starts)
    return indexing.scatter(x, _window_indices(x, starts, piece.shape), piece, unique=True)


def _start_along(operand: ArrayLike, start: ArrayLike, axis: int) -> list[Any]:
    rank = xp.ndim(operand)
    return [start if k == as_axis(axis, rank) else 0 for k in range(rank)]


def dynamic_slice_in_dim(
    operand: ArrayLike,
    start_index: ArrayLike,
    slice_size: Dim,
    axis: int = 0,
    *,
    allow_negative_indices: bool = True,
) -> Array:
    """`dynamic_slice` along one axis."""
    shape = xp.shape(operand)
    window = with_size(shape, as_axis(axis, len(shape)), slice_size)
    starts = _start_along(operand, start_index, axis)
    return dynamic_slice(operand, starts, window, allow_negative_indices=allow_negative_indices)


def dynamic_index_in_dim(
    operand: ArrayLike,
    index: ArrayLike,
    axis: int = 0,
    keepdims: bool = True,
    *,
    allow_negative_indices: bool = True,
) -> Array:
    """The slice at one traced position along `axis`, which is clamped."""
    row = dynamic_slice_in_dim(operand, index, 1, axis, allow_negative_indices=allow_negative_indices)
    return row if keepdims else xp.squeeze(row, axis)


def dynamic_update_slice_in_dim(
    operand: ArrayLike,
    update: ArrayLike,
    start_index: ArrayLike,
    axis: int,
    *,
    allow_negative_indices: bool = True,
) -> Array:
    """`dynamic_update_slice` along one axis."""
    starts = _start_along(operand, start_index, axis)
    return dynamic_update_slice(operand, update, starts, allow_negative_indices=allow_negative_indices)


def dynamic_update_index_in_dim(
    operand: ArrayLike, update: ArrayLike, index: ArrayLike, axis: int, *, allow_negative_indices: bool = True
) -> Array:
    """`operand` with the slice at one traced position along `axis` replaced. `update` may lack that axis."""
    row = update if xp.ndim(update) == xp.ndim(operand) else xp.expand_dims(update, axis)
    return dynamic_update_slice_in_dim(
        operand, row, index, axis, allow_negative_indices=allow_negative_indices
    )
