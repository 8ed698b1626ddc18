"""Making, joining and rearranging arrays, under their `lax` names."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

from anyshape import dims
from anyshape import numpy as xp
from anyshape.core import Array, as_axes, as_axis, as_shape, as_size, require
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import ArrayLike, DTypeLike, as_dtype
from anyshape.ops import indexmap, update

broadcast_shapes, full, full_like = xp.broadcast_shapes, xp.full, xp.full_like
stack, unstack, tile = xp.stack, xp.unstack, xp.tile


def iota(dtype: DTypeLike, size: Dim) -> Array:
    """`0, 1, ..., size - 1`."""
    return broadcasted_iota(dtype, [size], 0)


def broadcasted_iota(dtype: DTypeLike, shape: Sequence[Dim], dimension: int) -> Array:
    """Each element's position along `dimension`."""
    return xp.astype(indexmap.iota(as_shape(shape), as_axis(dimension, len(shape))), dtype)


def broadcast(operand: ArrayLike, sizes: Sequence[Dim]) -> Array:
    """`operand` repeated along new leading axes of these sizes."""
    return xp.broadcast_to(operand, (*sizes, *xp.shape(operand)))


def broadcast_in_dim(operand: ArrayLike, shape: Sequence[Dim], broadcast_dimensions: Sequence[int]) -> Array:
    """`operand` repeated to fill `shape`, in which its own axes are `broadcast_dimensions`."""
    axes = as_axes(broadcast_dimensions, len(shape))
    ordered = xp.transpose(operand, sorted(range(len(axes)), key=axes.__getitem__))
    return xp.broadcast_to(xp.expand_dims(ordered, [k for k in range(len(shape)) if k not in axes]), shape)


def broadcast_to_rank(x: ArrayLike, rank: int) -> Array:
    """`x` with leading axes of size 1, up to `rank` axes."""
    return xp.array(x, ndmin=rank)


def reshape(operand: ArrayLike, new_sizes: Sequence[Dim], dimensions: Sequence[int] | None = None) -> Array:
    """The same elements in a new shape, after putting the axes in the order `dimensions`."""
    return xp.reshape(operand if dimensions is None else xp.transpose(operand, dimensions), new_sizes)


def collapse(operand: ArrayLike, start_dimension: int, stop_dimension: int | None = None) -> Array:
    """`operand` with a range of its axes merged into one."""
    shape = xp.shape(operand)
    start, stop, _ = slice(start_dimension, stop_dimension).indices(len(shape))
    return xp.reshape(operand, (*shape[:start], math.prod(shape[start:stop]), *shape[stop:]))


def transpose(operand: ArrayLike, permutation: Sequence[int]) -> Array:
    """`operand` with its axes in the order `permutation`."""
    return xp.transpose(operand, permutation)


def rev(operand: ArrayLike, dimensions: Sequence[int]) -> Array:
    """`operand` reversed along `dimensions`."""
    return xp.flip(operand, dimensions)


def squeeze(array: ArrayLike, dimensions: Sequence[int]) -> Array:
    """`array` without `dimensions`, which must have size 1."""
    return xp.squeeze(array, dimensions)


def expand_dims(array: ArrayLike, dimensions: Sequence[int]) -> Array:
    """`array` with new axes of size 1, at the positions `dimensions` of the result."""
    return xp.expand_dims(array, dimensions)


def concatenate(operands: Any, dimension: int) -> Array:
    """The arrays joined along `dimension`."""
    return xp.concatenate(operands, dimension)


def split(operand: ArrayLike, sizes: Sequence[Dim], axis: int = 0) -> list[Array]:
    """`operand` cut along `axis` into parts of these sizes."""
    x, lengths = xp.asarray(operand), as_shape(sizes)
    axis = as_axis(axis, x.ndim)
    require(sum(lengths), "==", x.shape[axis], "The sizes of split add up to {0}, but the axis has {1}.")
    starts = itertools.accumulate(lengths, initial=0)
    return [indexmap.slice_axis(x, axis, start, length) for start, length in zip(starts, lengths)]


def pad(operand: ArrayLike, padding_value: ArrayLike, padding_config: Sequence[Sequence[Any]]) -> Array:
    """`operand` with `(before, after, between)` copies of a scalar on each axis. A negative end cuts."""
    x = xp.asarray(operand)
    value = as_dtype(padding_value, x.dtype, x.weak_type)
    if len(padding_config) != x.ndim or value.shape:
        raise ShapeError(
            f"pad needs a scalar, and three numbers for each axis of {x.shape}, not {padding_config}."
        )
    befores, afters = ([as_size(row[end]) for row in padding_config] for end in (0, 1))
    steps = [operator.index(between) + 1 for _, _, between in padding_config]
    if any(step < 1 for step in steps):
        raise ValueError(f"The padding between elements cannot be negative, as it is in {padding_config}.")
    spread = [size + dims.positive(size - 1) * (step - 1) for size, step in zip(x.shape, steps)]
    shape = as_shape([sum(parts) for parts in zip(befores, spread, afters)])
    uncut = [
        dims.positive(before) + size + dims.positive(after)
        for before, size, after in zip(befores, spread, afters)
    ]
    starts = [dims.positive(before) for before in befores]
    padded = update.update_slice(indexmap.broadcast(value, uncut), x, starts, steps)
    return indexmap.strided_slice(padded, [dims.positive(-before) for before in befores], shape)
