"""Repeating and rotating the elements of an array."""

import math
from typing import Any

import numpy as np

from anyshape import dims
from anyshape.core import Array, as_axis, as_shape, dtypes
from anyshape.dims import Dim, Poly
from anyshape.errors import ShapeError
from anyshape.ops import choice, indexing, indexmap, reduction, update
from anyshape.ops.conform import broadcast_to

from ._creation import ShapeLike, array
from ._index import on_axis
from ._indexing import read, take_unchecked
from ._promotion import ArrayLike, operand
from ._replay import replayed
from ._shape import along, is_sequence, ravel, with_size


@replayed
def tile(A: ArrayLike, reps: ShapeLike) -> Array:
    """The whole of `A`, repeated `reps` times along its last axes."""
    counts = as_shape(reps)
    x = array(A, ndmin=len(counts))
    pairs = list(zip((1,) * (x.ndim - len(counts)) + counts, x.shape))
    copies = indexmap.broadcast(x, [size for pair in pairs for size in pair], range(1, 2 * x.ndim, 2))
    return indexmap.reshape(copies, [count * size for count, size in pairs])


@replayed
def repeat(
    a: ArrayLike, repeats: ArrayLike, axis: int | None = None, *, total_repeat_length: Dim | None = None
) -> Array:
    """Each element along `axis`, repeated as often as `repeats` says.

    Traced counts need `total_repeat_length`, to which the result is cut, or padded with the last element.
    """
    x, axis = along(a, axis)
    length = x.shape[axis]
    if total_repeat_length is None and isinstance(repeats, int | np.integer | Poly):
        (count,) = as_shape(repeats)
        axes = [k for k in range(x.ndim + 1) if k != axis + 1]
        copies = indexmap.broadcast(x, with_size(x.shape, axis, length, count), axes)
        return indexmap.reshape(copies, with_size(x.shape, axis, length * count))
    given = operand(repeats)
    if total_repeat_length is None:
        known = given.concrete("the size of the result of repeat; pass total_repeat_length=")
        total_repeat_length = known.item() * length if known.size == 1 else int(known.sum())
    problem = f"repeat has {given.shape} counts for {length} elements"
    counts = broadcast_to(indexing.as_index(given), [length], problem)
    counts = choice.check(counts, counts >= 0, [counts], ValueError, "repeat cannot make {0} copies.")
    ends = reduction.prefix(counts, "sum", 0)
    steps = indexmap.full(as_shape(total_repeat_length), 0, dtypes.INT64).at[ends].add(1, mode="drop")
    return read(x, on_axis(reduction.prefix(steps, "sum", 0), axis), "clip")


@replayed
def resize(a: ArrayLike, new_shape: ShapeLike) -> Array:
    """The elements of `a`, repeated in turn to fill `new_shape`. If it has none, zeros."""
    x, shape = ravel(a), as_shape(new_shape)
    return indexmap.reshape(read(x, indexmap.iota([math.prod(shape)]) % x.size, "fill", 0), shape)


def _rolled(x: Array, shift: Any, axis: int) -> Array:
    size = x.shape[axis]
    if isinstance(shift, int) and (isinstance(size, int) or abs(shift) <= 1):
        moved = abs(shift) % max(size, 1) if isinstance(size, int) else dims.minimum(size, abs(shift))
        wrapped = moved if shift >= 0 else size - moved
        parts = (
            indexmap.slice_axis(x, axis, size - wrapped, wrapped),
            indexmap.slice_axis(x, axis, 0, size - wrapped),
        )
        return update.concatenate(parts, axis)
    distance = indexing.as_index(operand(shift))
    if distance.shape:
        raise ShapeError(f"Each shift of roll must be a scalar, not of shape {distance.shape}.")
    sources = indexing.from_end(indexmap.iota([size]) - distance % size, size)
    return take_unchecked(x, sources, axis, unique=True)


@replayed
def roll(a: ArrayLike, shift: Any, axis: Any = None) -> Array:
    """`a` rotated by `shift`, which may be traced, along `axis`. By default, as if flattened."""
    x = operand(a)
    if axis is None:
        return indexmap.reshape(roll(ravel(x), shift, 0), x.shape)
    shifts, axes = (list(given) if is_sequence(given) else [given] for given in (shift, axis))
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"roll needs one shift, or one for each axis, not {len(shifts)} for {len(axes)}.")
    for k in range(len(axes) if len(shifts) == 1 else len(shifts)):
        x = _rolled(x, shifts[k % len(shifts)], as_axis(axes[k % len(axes)], x.ndim))
    return x
