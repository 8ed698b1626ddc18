"""Picking items of a `Ragged`, and computing on all of them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import anyshape.numpy as xp
from anyshape.core import Array, Concrete, Ragged, as_axes, bind_size, state
from anyshape.core.ragged import assemble, shape_of_item, with_elements
from anyshape.errors import ShapeError
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexing import gather
from anyshape.ops.indexmap import iota, reshape, slice_axis

from ..ragged_checks import require_same_sizes
from ..vmap import vmap
from .formats import offsets, rows_in_items, sizes_only, values


def _item_from(batch: Ragged, start: Any, sizes: Sequence[Any]) -> Array:
    count = rows_in_items(batch, sizes)
    rows = values(batch)
    picked = (
        slice_axis(rows, 0, int(start), count)
        if isinstance(start, Concrete)
        else gather(rows, [iota([count]) + start], True)
    )
    return reshape(picked, shape_of_item(batch, sizes))


def getitem(batch: Ragged, index: Any) -> Any:
    """An integer gives an item. A slice, an array of integers or a mask gives a batch."""
    if isinstance(index, tuple) or index is None or index is Ellipsis:
        raise IndexError("A Ragged takes one index, which picks items. To index within each item, use vmap.")
    starts = offsets(batch)[:-1][index]
    picked = {id(sizes): sizes[index] for sizes in batch.sizes}
    if starts.ndim == 0:
        bound = {key: bind_size(size, "n") for key, size in picked.items()}
        return _item_from(batch, starts, [bound[id(sizes)] for sizes in batch.sizes])
    if starts.ndim > 1:
        raise IndexError(f"An index array for a Ragged must have one axis, not {starts.ndim}.")
    vectors = [picked[id(sizes)] for sizes in batch.sizes]
    if state.trace.is_staged or not isinstance(starts, Concrete):
        return vmap(lambda start, carrier: _item_from(batch, start, carrier.shape[:-1]))(
            starts, sizes_only(vectors)
        )
    counts = np.asarray(rows_in_items(batch, vectors))
    shifts = np.repeat(np.asarray(starts) - (np.cumsum(counts) - counts), counts)
    rows = values(batch)[shifts + np.arange(len(shifts))]
    return assemble(reshape(rows, [rows.size]), vectors, batch.item_shape)


def elementwise(function: Callable[..., Any], args: Sequence[Any]) -> Any:
    """Apply an elementwise `function`. An array broadcasts against the batch's `shape`, as in NumPy."""
    batch = next(x for x in args if isinstance(x, Ragged))
    operands: list[Any] = [
        x if isinstance(x, Ragged | int | float | complex) else xp.asarray(x) for x in args
    ]
    is_alike = lambda x: (
        x.item_shape == batch.item_shape if isinstance(x, Ragged) else not getattr(x, "shape", ())
    )
    if all(map(is_alike, operands)):
        problem = f"{function.__name__.lstrip('_')} needs batches whose items have the same shapes"
        for x in operands:
            if isinstance(x, Ragged):
                require_same_sizes(batch, x, problem)
        flat = [
            cast_shape(x.elements, batch.elements.shape, problem) if isinstance(x, Ragged) else x
            for x in operands
        ]
        result = function(*flat)
        return (
            tuple(with_elements(batch, x) for x in result)
            if isinstance(result, tuple)
            else with_elements(batch, result)
        )
    rank = max(x.ndim for x in operands if isinstance(x, Ragged))
    if any(x.ndim != rank if isinstance(x, Ragged) else getattr(x, "ndim", 0) > rank for x in operands):
        shapes = " with ".join(str(getattr(x, "shape", ())) for x in operands)
        raise ShapeError(f"Cannot broadcast {shapes}: the first axis of a Ragged must stay the first.")
    has_batch_axis = [len(getattr(x, "shape", ())) == rank for x in operands]
    is_mapped = [
        has and (isinstance(x, Ragged) or x.shape[0] != 1) for x, has in zip(operands, has_batch_axis)
    ]
    operands = [x[0] if has > mapped else x for x, has, mapped in zip(operands, has_batch_axis, is_mapped)]
    return vmap(function, tuple(0 if mapped else None for mapped in is_mapped))(*operands)


def reduction(function: Callable[..., Array]) -> Callable[..., Any]:
    def method(batch: Ragged, axis: Any = None, **options: Any) -> Any:
        if axis is None:
            return function(batch.elements, **options)
        axes = as_axes(axis, batch.ndim)
        if 0 in axes:
            raise ShapeError(
                f"{function.__name__} cannot run across items of different shapes. Use another axis, or None."
            )
        return vmap(lambda item: function(item, tuple(k - 1 for k in axes), **options))(batch)

    method.__doc__ = (
        f"`{function.__name__}` of all elements, or within each item along `axis`, where axis 0 is the batch."
    )
    return method


def astype(batch: Ragged, dtype: Any) -> Ragged:
    return with_elements(batch, batch.elements.astype(dtype))


def tolist(batch: Ragged) -> list[Any]:
    """The items as nested Python lists."""
    return [item.tolist() for item in batch]
