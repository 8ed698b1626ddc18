"""Selections whose size depends on the values. When traced they need `size`, and are padded to it."""

from typing import Any, overload

import numpy as np

from anyshape.core import Array, Concrete, as_shape, dtypes, require
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import choice, indexing, indexmap, reduction

from . import _logic
from ._index import on_axis
from ._indexing import read
from ._joining import stack
from ._promotion import ArrayLike, as_dtype, operand, reject_out, truths
from ._shape import along, atleast_1d, is_sequence, ravel


def true_positions(name: str, vector: Array, size: Dim | None) -> Array:
    """Where `vector` is true, in order. If there are fewer places than `size`, the rest are its length."""
    if size is None:
        return Concrete(np.flatnonzero(vector.concrete(f"the size of the result of {name}; pass size=")))
    (mask,), (count,) = truths(vector), as_shape(size)
    rank = reduction.prefix(choice.convert(mask, dtypes.INT64), "sum", 0) - 1
    # The places that are not wanted all go to one spare element.
    targets = choice.where(mask & (rank < count), rank, count)
    beyond = indexmap.broadcast(as_dtype(mask.shape[0], dtypes.INT64), [count + 1])
    return indexmap.slice_axis(indexing.scatter(beyond, [targets], indexmap.iota(mask.shape)), 0, 0, count)


def _coordinates(name: str, a: ArrayLike, size: Dim | None, fill_value: Any) -> tuple[Array, ...]:
    x = operand(a)
    if x.ndim == 0:
        raise ShapeError(f"{name} needs an array with at least one axis. Use atleast_1d.")
    if size is None:
        found = np.nonzero(x.concrete(f"the size of the result of {name}; pass size="))
        return tuple(Concrete(np.ascontiguousarray(positions)) for positions in found)
    fills = fill_value if is_sequence(fill_value) else [0 if fill_value is None else fill_value] * x.ndim
    if len(fills) != x.ndim:
        raise ValueError(f"The fill_value of {name} must be one number, or one for each of {x.ndim} axes.")
    flat = true_positions(name, ravel(x), size)
    return tuple(
        choice.select(flat < x.size, coordinate, as_dtype(fill, dtypes.INT64))
        for coordinate, fill in zip(coordinates_of(flat, x.shape), fills)
    )


def coordinates_of(flat: Array, shape: tuple[Dim, ...]) -> list[Array]:
    """The position along each axis of the elements that are at `flat` in C order."""
    coordinates = []
    for size in shape[:0:-1]:
        coordinates.append(flat % size)
        flat = flat // size
    return [flat, *coordinates[::-1]][: len(shape)]


def nonzero(a: ArrayLike, *, size: Dim | None = None, fill_value: Any = None) -> tuple[Array, ...]:
    """For each axis, the positions of the nonzero elements. `fill_value`, by default 0, pads to `size`."""
    return _coordinates("nonzero", a, size, fill_value)


def flatnonzero(a: ArrayLike, *, size: Dim | None = None, fill_value: Any = None) -> Array:
    """`nonzero` of the flattened array."""
    return _coordinates("flatnonzero", ravel(a), size, fill_value)[0]


def argwhere(a: ArrayLike, *, size: Dim | None = None, fill_value: Any = None) -> Array:
    """`nonzero`, as a matrix with a row for each element."""
    x = operand(a)
    rows = stack(_coordinates("argwhere", atleast_1d(x), size, fill_value), 1)
    return indexmap.slice_axis(rows, 1, 0, x.ndim)


@overload
def where(
    condition: ArrayLike, /, *, size: Dim | None = None, fill_value: Any = None
) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> Array: ...
def where(
    condition: ArrayLike,
    x: ArrayLike = None,
    y: ArrayLike = None,
    /,
    *,
    size: Dim | None = None,
    fill_value: Any = None,
) -> Array | tuple[Array, ...]:
    """`x` where `condition` holds and `y` elsewhere. With only a condition, it is `nonzero`."""
    if x is None and y is None:
        return _coordinates("where", condition, size, fill_value)
    if x is None or y is None or size is not None or fill_value is not None:
        raise TypeError("where takes a condition with two choices, or else with size and fill_value.")
    return _logic.where(condition, x, y)


def compress(
    condition: ArrayLike,
    a: ArrayLike,
    axis: int | None = None,
    out: None = None,
    *,
    size: Dim | None = None,
    fill_value: ArrayLike = 0,
) -> Array:
    """The slices along `axis` where the vector `condition` is true. `fill_value` pads them to `size`."""
    reject_out("compress", out)
    (x, axis), mask = along(a, axis), operand(condition)
    if mask.ndim != 1:
        raise ShapeError(f"The condition of compress must be a vector, not of shape {mask.shape}.")
    require(mask.size, "<=", x.shape[axis], "compress has {0} conditions for an axis of size {1}.")
    positions = true_positions("compress", mask, size)
    return read(indexmap.slice_axis(x, axis, 0, mask.shape[0]), on_axis(positions, axis), "fill", fill_value)


def extract(
    condition: ArrayLike, arr: ArrayLike, *, size: Dim | None = None, fill_value: ArrayLike = 0
) -> Array:
    """`compress` of the flattened arrays."""
    return compress(ravel(condition), arr, size=size, fill_value=fill_value)
