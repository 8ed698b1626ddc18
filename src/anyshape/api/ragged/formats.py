"""A `Ragged` to and from padded arrays, offsets and Arrow."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import anyshape.numpy as xp
from anyshape.core import (
    Array,
    Concrete,
    Data,
    Ragged,
    as_axes,
    as_shape,
    dtypes,
    require,
    size_value,
)
from anyshape.core.ragged import assemble, shape_of_item
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.numpy._ufunc import is_eager
from anyshape.ops.choice import check
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexing import as_index
from anyshape.ops.indexmap import iota, reshape, strided_slice
from anyshape.ops.update import update_slice

from ..vmap import vmap


def row_shape(batch: Ragged) -> tuple[Any, ...]:
    """The fixed axes after the last ragged one. Each row of `values` has this shape."""
    tail = batch.item_shape[batch.ragged_axes[-1] + 1 :]
    return tail if 0 not in tail else ()


def rows_in_items(batch: Ragged, sizes: Sequence[Any]) -> Any:
    shape = shape_of_item(batch, sizes)
    return math.prod(shape[: len(shape) - len(row_shape(batch))])


def values(batch: Ragged) -> Array:
    """The items end to end. With one ragged axis, the first, this is their concatenation."""
    tail = row_shape(batch)
    return reshape(batch.elements, (batch.elements.size // math.prod(tail), *tail))


def offsets(batch: Ragged) -> Array:
    """Item `i` has the rows from `offsets[i]` up to `offsets[i + 1]` of `values`."""
    if "_offsets" in vars(batch):
        return vars(batch)["_offsets"]  # type: ignore[no-any-return]
    result: Array = xp.cumulative_sum(rows_in_items(batch, batch.sizes), include_initial=True)
    if isinstance(result, Concrete):
        vars(batch)["_offsets"] = result
    return result


def _integer_vector(given: Any, name: str) -> Array:
    vector = xp.asarray(given)
    if vector.ndim != 1 or (vector.dtype.kind not in "iu" and vector.size != 0):
        raise TypeError(f"The {name} must be a vector of integers, not {vector.type}.")
    return as_index(vector) if vector.dtype.kind in "iu" else vector.astype(dtypes.INT64)


def from_offsets(values: Any, offsets: Any) -> Ragged:
    """The batch whose item `i` is `values[offsets[i]:offsets[i + 1]]`.

    The offsets rise from 0 to `len(values)`.
    """
    rows, starts = xp.asarray(values), _integer_vector(offsets, "offsets")
    if not rows.ndim:
        raise ShapeError("The values of a Ragged need at least one axis.")
    require(1, "<=", starts.shape[0], "The offsets need one entry more than there are items.")
    first, last, length = starts[0], starts[-1], size_value(rows.shape[0])
    message = "The offsets must run from 0 to the number of values, {2}, not from {0} to {1}."
    check(first, (first == 0) & (last == length), [first, last, length], ShapeError, message)
    before, after = starts[:-1], starts[1:]
    message = "The offsets must not fall, but item {2} starts at {0} and ends at {1}."
    sizes = check(after - before, before <= after, [before, after, iota(before.shape)], ShapeError, message)
    return assemble(reshape(rows, [rows.size]), [sizes], (None, *rows.shape[1:]))


def sizes_only(sizes: Sequence[Array]) -> Ragged:
    """A batch with no elements.

    Mapped beside others, its items carry the sizes, as the start of their shape.
    """
    return assemble(xp.zeros(0), sizes, [*[None] * len(sizes), 0])


def _is_real(batch: Ragged, padded_shape: Sequence[Any]) -> Data:
    """Where the items lie in a padded array."""
    grid = np.ogrid[tuple(map(slice, padded_shape))]
    real = np.ones((), bool)
    for axis, sizes in zip(batch.ragged_axes, batch.sizes):
        real = real & (grid[axis + 1] < np.asarray(sizes)[grid[0]])
    return np.broadcast_to(real, padded_shape)


def _within(sizes: Array, capacity: Dim) -> Array:
    shown = [sizes, size_value(capacity), iota(sizes.shape)]
    message = "Item {2} has size {0}, outside the padded axis, 0 to {1}."
    return check(sizes, (sizes >= 0) & (sizes <= capacity), shown, ShapeError, message)


def from_padded(padded: Any, sizes: Any, axes: int | Sequence[int] = 0) -> Ragged:
    """The batch whose item `i` is `padded[i]`, cut to `sizes[i]` along the item's `axes`.

    For axes of different sizes, `sizes` has a column for each.
    """
    x, given = xp.asarray(padded), xp.asarray(sizes)
    varying = as_axes(axes, x.ndim - 1)
    if not varying or given.shape[1:] not in ((), (len(varying),)):
        raise ShapeError(
            f"For axes {varying}, sizes needs one entry or one row of {len(varying)} for each item."
        )
    problem = f"There are {x.shape[0]} padded items, but sizes has shape {given.shape}"
    columns = [
        cast_shape(_integer_vector(column, "sizes"), x.shape[:1], problem)
        for column in (given.T if given.ndim == 2 else [given])
    ]
    by_axis = dict(zip(varying, columns * len(varying)))
    for axis, column in by_axis.items():
        _within(column, x.shape[axis + 1])
    vectors = [by_axis[axis] for axis in sorted(varying)]
    layout = assemble(
        x, vectors, [None if axis in varying else size for axis, size in enumerate(x.shape[1:])]
    )
    if is_eager(x):
        return assemble(Concrete(np.asarray(x)[_is_real(layout, x.shape)]), vectors, layout.item_shape)
    cut = lambda item, carrier: strided_slice(item, [0] * item.ndim, shape_of_item(layout, carrier.shape))
    batch: Ragged = vmap(cut)(x, sizes_only(vectors))
    return batch


def to_padded(batch: Ragged, fill_value: Any = 0, capacity: Any = None) -> Array:
    """One array, with the items padded to `capacity`: a size, or one for each ragged axis.

    By default that is the largest size there is, which a compiled function cannot know ahead.
    """
    if capacity is None:
        purpose = "the padded shape; pass capacity="
        capacity = [int(sizes.concrete(purpose).max(initial=0)) for sizes in batch.sizes]
    capacities = as_shape(capacity)
    if len(capacities) not in (1, len(batch.sizes)):
        raise ShapeError(f"The batch has {len(batch.sizes)} ragged axes, but capacity is {capacity}.")
    shape = shape_of_item(batch, capacities * len(batch.sizes))
    for axis, sizes in zip(batch.ragged_axes, batch.sizes):
        _within(sizes, shape[axis])
    if is_eager(batch.elements):
        padded = np.array(xp.full((batch.shape[0], *shape), fill_value, batch.dtype))
        padded[_is_real(batch, padded.shape)] = batch.elements
        return Concrete(padded)
    pad = lambda item: update_slice(xp.full(shape, fill_value, batch.dtype), item, [0] * item.ndim)
    result: Array = vmap(pad)(batch)
    return result


def from_arrow(array: Any, axes: int | Sequence[int] = 0) -> Ragged:
    """The batch of an Arrow list array, whose entries are numbers or fixed-size lists of them."""
    import pyarrow

    lists = array.combine_chunks() if isinstance(array, pyarrow.ChunkedArray) else array
    if not hasattr(lists, "value_lengths") or np.ravel(axes).tolist() != [0]:
        raise TypeError(
            f"Expected an Arrow list array, ragged along axis 0, not {lists.type} with axes={axes}."
        )
    entries, shape, nulls = lists.flatten(), [], lists.null_count
    count = len(entries)
    while pyarrow.types.is_fixed_size_list(entries.type):
        shape.append(entries.type.list_size)
        nulls, entries = nulls + entries.null_count, entries.flatten()
    if nulls or entries.null_count:
        raise ValueError("A Ragged cannot hold nulls. Drop or fill them first.")
    lengths = lists.value_lengths().to_numpy()
    rows = entries.to_numpy(zero_copy_only=False).reshape(count, *shape)
    return from_offsets(rows, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))


def to_arrow(batch: Ragged) -> Any:
    """An Arrow large list array. Axes after the first become fixed-size lists."""
    import pyarrow

    if batch.ragged_axes != (0,):
        raise ShapeError(f"An Arrow list array is ragged along axis 0 alone, not {batch.ragged_axes}.")
    entries = pyarrow.array(np.asarray(batch.elements))
    for size in reversed(batch.item_shape[1:]):
        entries = pyarrow.FixedSizeListArray.from_arrays(entries, size)
    return pyarrow.LargeListArray.from_arrays(np.asarray(offsets(batch)), entries)
