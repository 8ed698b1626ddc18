"""Joining arrays, and splitting them."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from anyshape import dims
from anyshape.api.vmap import vmap
from anyshape.core import Array, as_axis, as_size, require
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import indexmap, update
from anyshape.ops.conform import cast_shape, common_size

from ._creation import asarray
from ._promotion import ArrayLike, DTypeLike, operand, promote, reject_out
from ._shape import atleast_1d, atleast_2d, atleast_3d, expand_dims, is_sequence, ravel, with_size


def _pieces(name: str, arrays: Any, dtype: DTypeLike) -> list[Array]:
    """The arrays, of one dtype."""
    items = list(arrays)
    if not items:
        raise ValueError(f"{name} needs at least one array.")
    pieces = promote(*items) if dtype is None else [asarray(x, dtype) for x in items]
    return pieces


def _cannot_join(name: str, pieces: Sequence[Array]) -> str:
    return f"{name} cannot join the shapes {' and '.join(dict.fromkeys(str(x.shape) for x in pieces))}"


def one_shape(name: str, pieces: list[Array], free_axis: int | None = None) -> list[Array]:
    """The pieces with equal sizes on every axis but `free_axis`."""
    if len({x.ndim for x in pieces}) > 1:
        raise ShapeError(f"{_cannot_join(name, pieces)}.")
    shape = [common_size(sizes) for sizes in zip(*(x.shape for x in pieces))]
    wanted = [
        tuple(shape) if free_axis is None else with_size(shape, free_axis, x.shape[free_axis]) for x in pieces
    ]
    if wanted == [x.shape for x in pieces]:
        return pieces
    problem = _cannot_join(name, pieces)
    return [cast_shape(x, sizes, problem) for x, sizes in zip(pieces, wanted)]


def concatenate(arrays: Any, axis: int | None = 0, dtype: DTypeLike = None) -> Array:
    """The arrays joined along an axis that they have. `axis=None` flattens them first."""
    if isinstance(arrays, Array) and arrays.ndim > 1:
        # The rows of one array, whose number may be a run-time size.
        x = asarray(arrays, dtype)
        if axis is None:
            return ravel(x)
        axis = as_axis(axis, x.ndim - 1)
        sizes = with_size(x.shape[1:], axis, x.shape[0] * x.shape[axis + 1])
        return indexmap.reshape(indexmap.move_axis(x, 0, axis), sizes)
    pieces = _pieces("concatenate", map(ravel, arrays) if axis is None else arrays, dtype)
    if pieces[0].ndim == 0:
        raise ShapeError("concatenate cannot join arrays that have no axes. Use stack.")
    axis = as_axis(axis or 0, pieces[0].ndim)
    return update.concatenate(one_shape("concatenate", pieces, axis), axis)


def stack(arrays: Any, axis: int = 0, out: None = None, dtype: DTypeLike = None) -> Array:
    """Arrays of one shape, joined along a new axis."""
    reject_out("stack", out)
    if isinstance(arrays, Array):
        return indexmap.move_axis(asarray(arrays, dtype), 0, as_axis(axis, arrays.ndim))
    pieces = one_shape("stack", _pieces("stack", arrays, dtype))
    axis = as_axis(axis, pieces[0].ndim + 1)
    return update.concatenate([expand_dims(x, axis) for x in pieces], axis)


def _each(function: Callable[[Array], Array], arrays: Any) -> Any:
    """`function` of each of several arrays, or of the rows of one, whose number may be a run-time size."""
    return vmap(function)(arrays) if isinstance(arrays, Array) else [function(operand(x)) for x in arrays]


def vstack(tup: Any, dtype: DTypeLike = None) -> Array:
    """The arrays joined along the first axis. Vectors become rows."""
    return concatenate(_each(atleast_2d, tup), 0, dtype)


def hstack(tup: Any, dtype: DTypeLike = None) -> Array:
    """The arrays joined along the second axis, or vectors end to end."""
    pieces = _each(atleast_1d, tup)
    are_vectors = pieces.ndim == 2 if isinstance(pieces, Array) else all(x.ndim == 1 for x in pieces[:1])
    return concatenate(pieces, int(not are_vectors), dtype)


def dstack(tup: Any, dtype: DTypeLike = None) -> Array:
    """The arrays joined along the third axis."""
    return concatenate(_each(atleast_3d, tup), 2, dtype)


def column_stack(tup: Any) -> Array:
    """The arrays joined along the second axis. Vectors become columns."""
    return concatenate(_each(lambda x: x if x.ndim > 1 else indexmap.reshape(x, (x.size, 1)), tup), 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """`values` joined to the end of `arr`. `axis=None` flattens both first."""
    return concatenate([arr, values], axis)


def block(arrays: Any) -> Array:
    """An array assembled from nested lists of blocks. The innermost lists run along the last axis."""

    def assemble(nested: Any) -> tuple[Array, int]:
        if isinstance(nested, tuple):
            raise TypeError("block takes nested lists, not tuples.")
        if not isinstance(nested, list):
            return operand(nested), 0
        parts = [assemble(item) for item in nested]
        depths = {depth + 1 for _, depth in parts}
        if len(depths) != 1:
            raise ValueError("The lists given to block must not be empty, and must be nested to one depth.")
        rank = max(*depths, *(x.ndim for x, _ in parts))
        (depth,) = depths
        return concatenate([expand_dims(x, range(rank - x.ndim)) for x, _ in parts], -depth), depth

    return assemble(arrays)[0]


def _split(name: str, x: Array, cuts: Any, axis: int, may_differ: bool = False) -> list[Array]:
    axis = as_axis(axis, x.ndim)
    length = x.shape[axis]
    if is_sequence(cuts):
        bounds = itertools.pairwise([None, *map(as_size, cuts), None])
        return [indexmap.slice_axis(x, axis, *dims.slice_extent(slice(*ends), length)) for ends in bounds]
    count = int(cuts)
    if count <= 0:
        raise ValueError(f"{name} needs a positive number of sections, not {count}.")
    if not may_differ:
        message = f"{name} cannot cut axis {axis} of {x.shape} into {count} equal parts."
        require(length % count, "==", 0, message)
    sizes: list[Dim] = [(length + may_differ * (count - 1 - part)) // count for part in range(count)]
    starts = itertools.accumulate(sizes, initial=0)
    return [indexmap.slice_axis(x, axis, start, size) for start, size in zip(starts, sizes)]


def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """`ary` cut into a number of equal parts, or at the positions in a sequence."""
    return _split("split", operand(ary), indices_or_sections, axis)


def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """`split`, in which the first parts may be one longer than the rest."""
    return _split("array_split", operand(ary), indices_or_sections, axis, may_differ=True)


def vsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` along the first axis."""
    return _split("vsplit", operand(ary), indices_or_sections, 0)


def hsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` along the second axis, or along a vector."""
    x = operand(ary)
    return _split("hsplit", x, indices_or_sections, int(x.ndim > 1))


def dsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` along the third axis."""
    return _split("dsplit", operand(ary), indices_or_sections, 2)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices along `axis`, whose size must be a constant."""
    x = operand(x)
    return tuple(indexmap.move_axis(x, as_axis(axis, x.ndim), 0))


concat = concatenate
