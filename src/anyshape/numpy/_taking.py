"""Indexing, spelled as functions. An index out of range raises, unless `mode` says otherwise."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape import dims
from anyshape.core import Array, Concrete, as_shape, dtypes, size_value
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import choice, indexing, indexmap, reduction
from anyshape.ops.conform import broadcast_shapes, broadcast_to, broadcast_together, cast_shape

from ._creation import ShapeLike, array
from ._index import on_axis
from ._indexing import as_mode, getitem, implied_mode, read
from ._joining import stack
from ._nonzero import coordinates_of, true_positions
from ._promotion import ArrayLike, as_dtype, operand, promote, promote_numeric, reject_out
from ._replay import replayed
from ._shape import along, ravel, with_size
from ._sorting import argsort
from ._updating import write


def _as_indices(indices: ArrayLike) -> Array:
    """As int64. An empty list has no dtype of its own."""
    index = operand(indices)
    return as_dtype(index, dtypes.INT64) if index.size == 0 else indexing.as_index(index)


def _by_numpy_mode(index: Array, size: Dim, mode: str | None) -> tuple[Array, str]:
    """NumPy's modes in terms of those of `at`. Its "clip" does not count from the end."""
    if mode == "wrap":
        return index % size, "raise"
    return choice.where(index < 0, 0, index) if mode == "clip" else index, as_mode(mode)


def reject_inplace(name: str, inplace: bool) -> None:
    if inplace:
        raise ValueError(f"Arrays are immutable, so {name} needs inplace=False, and returns a new array.")


@replayed
def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: None = None,
    mode: str | None = None,
    unique_indices: bool = False,
    indices_are_sorted: bool = False,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The slices along `axis` at `indices`. `mode` may be "clip", "wrap" or "fill"."""
    reject_out("take", out)
    x, axis = along(a, axis)
    index, chosen = _by_numpy_mode(_as_indices(indices), x.shape[axis], implied_mode(mode, fill_value))
    if chosen == "raise" and not unique_indices:
        return getitem(x, on_axis(index, axis))
    return read(x, on_axis(index, axis), chosen, fill_value, unique_indices and mode != "wrap")


def _aligned(name: str, x: Array, indices: ArrayLike, axis: int) -> tuple[Array, Array]:
    """An array and indices for one of its axes, broadcast together along the others."""
    index = _as_indices(indices)
    problem = f"{name} cannot match the shape {x.shape} with indices of shape {index.shape} along axis {axis}"
    if index.ndim != x.ndim:
        raise ShapeError(f"{problem}.")
    others = broadcast_shapes(with_size(x.shape, axis, 1), with_size(index.shape, axis, 1))
    x, index = (broadcast_to(y, with_size(others, axis, y.shape[axis]), problem) for y in (x, index))
    return x, index


def _with_other_axes(index: Array, axis: int) -> tuple[Array, ...]:
    return tuple(index if k == axis else indexmap.iota(index.shape, k) for k in range(index.ndim))


@replayed
def take_along_axis(
    arr: ArrayLike,
    indices: ArrayLike,
    axis: int | None = -1,
    mode: str | None = None,
    fill_value: ArrayLike | None = None,
    *,
    wrap_negative_indices: bool = True,
) -> Array:
    """From each line along `axis`, the elements at the indices in the matching line of `indices`."""
    x, axis = along(arr, axis)
    x, index = _aligned("take_along_axis", x, indices, axis)
    chosen = as_mode(implied_mode(mode, fill_value))
    if chosen == "raise" and wrap_negative_indices:
        return indexing.take_along(x, indexing.checked_index(index, x.shape[axis], axis), axis)
    return read(x, _with_other_axes(index, axis), chosen, fill_value, wraps=wrap_negative_indices)


@replayed
def put_along_axis(
    arr: ArrayLike,
    indices: ArrayLike,
    values: ArrayLike,
    axis: int | None,
    inplace: bool = True,
    *,
    mode: str | None = None,
) -> Array:
    """`arr` with `values` at the places that `take_along_axis` would read."""
    reject_inplace("put_along_axis", inplace)
    given = operand(arr)
    x, k = along(given, axis)
    index = _as_indices(indices)
    problem = f"put_along_axis cannot match the shape {x.shape} with indices of shape {index.shape}"
    if index.ndim != x.ndim:
        raise ShapeError(f"{problem}.")
    index = broadcast_to(index, with_size(x.shape, k, index.shape[k]), problem)
    return indexmap.reshape(write(x, _with_other_axes(index, k), values, "set", as_mode(mode)), given.shape)


@replayed
def put(
    a: ArrayLike, ind: ArrayLike, v: ArrayLike, mode: str | None = None, *, inplace: bool = True
) -> Array:
    """`a` with the values `v`, repeated as needed, at the positions `ind` of its flattened form."""
    reject_inplace("put", inplace)
    x = operand(a)
    index, chosen = _by_numpy_mode(ravel(_as_indices(ind)), x.size, mode)
    values = take(v, indexmap.iota(index.shape), mode="wrap")
    return indexmap.reshape(write(ravel(x), index, values, "set", chosen), x.shape)


@replayed
def place(arr: ArrayLike, mask: ArrayLike, vals: ArrayLike, *, inplace: bool = True) -> Array:
    """`arr` with the values `vals`, in turn and repeated as needed, where `mask` is true."""
    reject_inplace("place", inplace)
    x, flags = operand(arr), ravel(mask) != 0
    flags = cast_shape(flags, [x.size], f"place needs a mask with as many elements as the shape {x.shape}")
    values = take(vals, reduction.prefix(as_dtype(flags, dtypes.INT64), "sum", 0) - 1, mode="wrap")
    return indexmap.reshape(choice.select(flags, as_dtype(values, x.dtype), ravel(x)), x.shape)


def _position(index: Array, size: Dim, axis: int, mode: str) -> Array:
    """A position in `range(size)` by one of NumPy's modes, in which "raise" does not count from the end."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}.")
    if mode == "clip":
        return indexing.clipped_index(index, size, axis)
    index = index % size if mode == "wrap" else index
    message = f"Index {{0}} is out of bounds for axis {axis} with size {{1}}."
    return choice.check(index, (index >= 0) & (index < size), [index, size_value(size)], ValueError, message)


@replayed
def choose(a: ArrayLike, choices: Any, out: None = None, mode: str = "raise") -> Array:
    """For each element, that of the array in `choices` whose number `a` gives."""
    reject_out("choose", out)
    options = (
        choices if isinstance(choices, Array) else stack(broadcast_together("choose", promote(*choices)))
    )
    index = _position(_as_indices(*promote_numeric(a)), options.shape[0], 0, mode)
    return getitem(options, (index, *(indexmap.iota(options.shape[1:], k) for k in range(options.ndim - 1))))


@replayed
def unravel_index(indices: ArrayLike, shape: ShapeLike) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are at `indices` in the flattened array."""
    sizes = as_shape(shape)
    return tuple(coordinates_of(indexing.checked_index(_as_indices(indices), math.prod(sizes), 0), sizes))


@replayed
def ravel_multi_index(
    multi_index: Sequence[ArrayLike], dims: ShapeLike, mode: str = "raise", order: str = "C"
) -> Array:
    """The positions in the flattened array of the elements at `multi_index` in the shape `dims`."""
    sizes = as_shape(dims)
    if len(multi_index) != len(sizes) or order not in ("C", "F"):
        raise ValueError(f"ravel_multi_index needs an index for each axis of {sizes}, and order 'C' or 'F'.")
    flat = as_dtype(0, dtypes.INT64)
    for axis in range(len(sizes))[:: 1 if order == "C" else -1]:
        flat = flat * sizes[axis] + _position(_as_indices(multi_index[axis]), sizes[axis], axis, mode)
    return flat


@replayed
def delete(arr: ArrayLike, obj: Any, axis: int | None = None, assume_unique_indices: bool = False) -> Array:
    """`arr` without the slices along `axis` that `obj` names. Traced indices must be declared unique."""
    x, axis = along(arr, axis)
    length, size = x.shape[axis], None
    if isinstance(obj, slice):
        size = length - dims.slice_extent(obj, length)[1]
    elif (obj := operand(obj)).dtype.kind != "b":
        if isinstance(obj, Concrete) and isinstance(length, int) and obj.size:
            size = length - len(np.unique(obj.data.astype(np.int64) % max(length, 1)))
        elif assume_unique_indices or obj.size in (0, 1):
            size = length - obj.size
        obj = _as_indices(obj)
    remains = write(indexmap.full([length], True, dtypes.BOOL), obj, False, "set")
    if size is None:
        remains.concrete("the size of the result of delete; pass assume_unique_indices=True")
    return getitem(x, on_axis(true_positions("delete", remains, size), axis))


@replayed
def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """`arr` with `values` put in before the positions `obj` along `axis`."""
    x, axis = along(arr, axis)
    length, new = x.shape[axis], array(values, x.dtype, ndmin=x.ndim)
    index = indexmap.iota([length])[obj] if isinstance(obj, slice) else _as_indices(obj)
    if index.ndim > 1:
        raise ShapeError(f"The positions of insert must be a scalar or a vector, not of shape {index.shape}.")
    if index.ndim == 0:
        new = indexmap.move_axis(new, 0, axis)
    if index.size == 1:
        index = indexmap.broadcast(indexmap.reshape(index, ()), [new.shape[axis]])
    before = _position(indexing.from_end(index, length), length + 1, axis, "raise")
    targets = before + argsort(argsort(before))
    total = length + index.size
    is_old = write(indexmap.full([total], True, dtypes.BOOL), targets, False, "set")
    old = reduction.prefix(as_dtype(is_old, dtypes.INT64), "sum", 0) - 1
    return write(read(x, on_axis(old, axis), "fill", 0), on_axis(targets, axis), new, "set")
