"""Shapes, and the functions that rearrange axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape.core import Array, as_axes, as_axis, as_shape, as_size, require
from anyshape.dims import Dim, Shape
from anyshape.errors import ShapeError
from anyshape.ops import conform, indexmap

from ._creation import ShapeLike
from ._promotion import ArrayLike, Axes, operand
from ._replay import replayed


def shape(a: ArrayLike) -> Shape:
    """The sizes of the axes."""
    return tuple(a.shape) if hasattr(a, "shape") else operand(a).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: Axes = None) -> Dim:
    """The number of elements, or of those along `axis`."""
    sizes = shape(a)
    return math.prod(sizes[k] for k in as_axes(axis, len(sizes)))


def is_sequence(value: Any) -> bool:
    """Whether an argument that may be one number or several is several."""
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _resolved_shape(x: Array, wanted: ShapeLike) -> Shape:
    """`wanted` with its -1 worked out, checked to have as many elements as `x`."""
    sizes = [as_size(size) for size in (wanted if is_sequence(wanted) else [wanted])]
    problem = f"Cannot reshape an array of shape {x.shape} to {tuple(sizes)}"
    free = [axis for axis, size in enumerate(sizes) if size == -1]
    known = math.prod(as_shape([size for size in sizes if size != -1]))
    if len(free) > 1 or (free and known == 0):
        raise ShapeError(f"{problem}: the other sizes do not settle the -1.")
    if free:
        sizes[free[0]] = x.size // known
    require(x.size, "==", math.prod(sizes), f"{problem}: it has {{0}} elements, not {{1}}.")
    return as_shape(sizes)


@replayed
def reshape(a: ArrayLike, shape: ShapeLike, order: str = "C", *, copy: bool | None = None) -> Array:
    """The same elements in a new shape. One size may be -1, which stands for what is left."""
    x = operand(a)
    sizes = _resolved_shape(x, shape)
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}.")
    if order == "F":
        return transpose(indexmap.reshape(transpose(x), sizes[::-1]))
    return indexmap.reshape(x, sizes)


def ravel(a: ArrayLike, order: str = "C") -> Array:
    """The elements as a vector."""
    x = operand(a)
    return indexmap.reshape(x, [x.size]) if order == "C" else reshape(x, x.size, order)


def along(a: ArrayLike, axis: int | None) -> tuple[Array, int]:
    """An array and one of its axes, for the functions in which `axis=None` flattens."""
    x = operand(a)
    return (ravel(x), 0) if axis is None else (x, as_axis(axis, x.ndim))


def with_size(sizes: Sequence[Dim], axis: int, *replacement: Dim) -> Shape:
    """`sizes` with the one at `axis` replaced by any number of others."""
    return (*sizes[:axis], *replacement, *sizes[axis + 1 :])


@replayed
def transpose(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """`a` with its axes in the order `axes`, by default reversed."""
    x = operand(a)
    order = range(x.ndim)[::-1] if axes is None else as_axes(axes, x.ndim)
    if len(order) != x.ndim:
        raise ShapeError(f"transpose needs an order for all the axes of {x.shape}, not {axes}.")
    return indexmap.transpose(x, order)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """`x` with its last two axes exchanged."""
    if ndim(x) < 2:
        raise ShapeError(f"matrix_transpose needs at least two axes, not the shape {shape(x)}.")
    return swapaxes(x, -1, -2)


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """`a` with two axes exchanged."""
    x = operand(a)
    order, first, second = list(range(x.ndim)), as_axis(axis1, x.ndim), as_axis(axis2, x.ndim)
    order[first], order[second] = second, first
    return indexmap.transpose(x, order)


def moveaxis(a: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """`a` with the axes `source` at `destination`, and the others in their order."""
    x = operand(a)
    sources, destinations = as_axes(source, x.ndim), as_axes(destination, x.ndim)
    if len(sources) != len(destinations):
        raise ValueError(f"moveaxis needs one destination for each source, not {destination} for {source}.")
    moved, others = dict(zip(destinations, sources)), (axis for axis in range(x.ndim) if axis not in sources)
    return indexmap.transpose(x, [moved[axis] if axis in moved else next(others) for axis in range(x.ndim)])


def expand_dims(a: ArrayLike, axis: int | Sequence[int] = 0) -> Array:
    """`a` with new axes of size 1, at the positions `axis` of the result."""
    x = operand(a)
    rank = x.ndim + (np.size(axis) if is_sequence(axis) else 1)
    added, sizes = as_axes(axis, rank), iter(x.shape)
    return indexmap.reshape(x, [1 if k in added else next(sizes) for k in range(rank)])


def squeeze(a: ArrayLike, axis: Axes = None) -> Array:
    """`a` without the axes `axis`, which must have size 1. By default, without all those that do."""
    x = operand(a)
    dropped = [k for k in range(x.ndim) if x.shape[k] == 1] if axis is None else as_axes(axis, x.ndim)
    for k, size in enumerate(x.shape):
        if k in dropped:
            require(size, "==", 1, f"Cannot squeeze axis {k} of {x.shape}: its size is {{0}}, not 1.")
        elif axis is None:
            message = f"The rank of squeeze cannot depend on a run-time size in {x.shape}. Give axis."
            require(size, "!=", 1, message)
    sizes = [1 if k in dropped else size for k, size in enumerate(x.shape)]
    x = indexmap.strided_slice(x, [0] * x.ndim, sizes)
    return indexmap.reshape(x, [size for k, size in enumerate(x.shape) if k not in dropped])


def _at_least(arrays: Sequence[ArrayLike], added_by_rank: Sequence[Sequence[int]]) -> Any:
    results = [
        expand_dims(x, added_by_rank[x.ndim]) if x.ndim < len(added_by_rank) else x
        for x in map(operand, arrays)
    ]
    return results[0] if len(results) == 1 else tuple(results)


def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array with at least one axis."""
    return _at_least(arys, [(0,)])


def atleast_2d(*arys: ArrayLike) -> Any:
    """Each array with at least two axes. A vector becomes a row."""
    return _at_least(arys, [(0, 1), (0,)])


def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with at least three axes. A vector becomes `(1, n, 1)`, and a matrix `(m, n, 1)`."""
    return _at_least(arys, [(0, 1, 2), (0, 2), (2,)])


def checked_broadcast(shapes: Sequence[Shape], error: type[Exception] = ShapeError) -> Shape:
    result = conform.broadcast_shapes(*shapes)
    message = f"Cannot broadcast {' with '.join(map(str, shapes))}: the sizes {{0}} and {{1}} differ."
    for sizes in shapes:
        for size, wanted in zip(reversed(sizes), reversed(result)):
            if size != 1:
                require(size, "==", wanted, message, error)
    return result


def broadcast_shapes(*shapes: ShapeLike) -> Shape:
    """The shape to which all of `shapes` broadcast."""
    return checked_broadcast([as_shape(sizes) for sizes in shapes])


def broadcast_to(array: ArrayLike, shape: ShapeLike) -> Array:
    """`array` repeated along new leading axes, and along those of size 1, to fill `shape`."""
    x, sizes = operand(array), as_shape(shape)
    return conform.broadcast_to(x, sizes, f"Cannot broadcast {x.shape} to {sizes}")


def broadcast_arrays(*args: ArrayLike) -> tuple[Array, ...]:
    """The arrays, broadcast to one shape."""
    return tuple(conform.broadcast_together("broadcast_arrays", [operand(x) for x in args]))


def flip(m: ArrayLike, axis: Axes = None) -> Array:
    """`m` reversed along `axis`, by default along all."""
    x = operand(m)
    axes = as_axes(axis, x.ndim)
    starts = [size - 1 if k in axes else 0 for k, size in enumerate(x.shape)]
    return indexmap.strided_slice(x, starts, x.shape, [-1 if k in axes else 1 for k in range(x.ndim)])


def fliplr(m: ArrayLike) -> Array:
    """`m` reversed along its second axis."""
    return flip(m, 1)


def flipud(m: ArrayLike) -> Array:
    """`m` reversed along its first axis."""
    return flip(m, 0)


def rot90(m: ArrayLike, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """`m` turned by `k` right angles, from the first of `axes` towards the second."""
    x = operand(m)
    first, second = as_axes(axes, x.ndim)
    flipped = flip(x, [(), (second,), (first, second), (first,)][k % 4])
    return swapaxes(flipped, first, second) if k % 2 else flipped


permute_dims = transpose
