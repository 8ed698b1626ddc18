"""Grids of coordinates, and ranges that are not evenly spaced."""

from collections.abc import Callable, Sequence
from typing import Any

from anyshape.core import Array, as_shape
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import indexmap

from ._arithmetic import sign
from ._creation import arange, asarray, linspace
from ._elementary import exp, log, power
from ._joining import column_stack, concatenate, stack
from ._logic import where
from ._nonzero import flatnonzero
from ._promotion import ArrayLike, DTypeLike, dtype_or, operand, promote, promote_inexact
from ._shape import atleast_1d, broadcast_arrays, moveaxis, ravel, with_size


def _spread(lines: Sequence[Array], sparse: bool) -> list[Array]:
    """Each vector along an axis of its own."""
    shape = [line.size for line in lines]
    return [
        indexmap.broadcast(line, with_size([1] * len(shape), axis, line.size) if sparse else shape, [axis])
        for axis, line in enumerate(lines)
    ]


def _first_two_swapped(arrays: list[Array]) -> list[Array]:
    return [*arrays[1::-1], *arrays[2:]]


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    """The coordinates of the grid that the vectors span. With "xy", the first varies along a row."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}.")
    lines = [ravel(x) for x in xi]
    if indexing == "ij":
        return tuple(_spread(lines, sparse))
    return tuple(_first_two_swapped(_spread(_first_two_swapped(lines), sparse)))


def indices(dimensions: Sequence[Dim], dtype: DTypeLike = None, sparse: bool = False) -> Any:
    """For each axis of this shape, each element's position along it: stacked, or if `sparse` as a tuple."""
    grids = _spread([arange(size, dtype=dtype_or(dtype, int)) for size in as_shape(dimensions)], sparse)
    return tuple(grids) if sparse else stack(grids) if grids else arange(0, dtype=dtype)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """The index of the block that has the positions in one vector along each axis."""
    lines = [operand(x) for x in args]
    if any(line.ndim != 1 for line in lines):
        raise ShapeError(f"ix_ takes vectors, not the shapes {[line.shape for line in lines]}.")
    lines = [
        flatnonzero(x) if x.dtype.kind == "b" else asarray(x, int if x.size == 0 else None) for x in lines
    ]
    return tuple(_spread(lines, sparse=True))


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: Dim = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Array:
    """`base` to the powers that `linspace` gives."""
    first, last, base = broadcast_arrays(*promote_inexact(start, stop, base))
    return _finished(power(base, linspace(first, last, num, endpoint)), dtype, axis)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: Dim = 50,
    endpoint: bool = True,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Array:
    """`num` values from `start` to `stop`, each the same multiple of the one before."""
    first, last = broadcast_arrays(*promote_inexact(start, stop))
    values = first * exp(linspace(0, log(last / sign(first)) - log(abs(first)), num, endpoint))
    if endpoint:
        position = indexmap.iota(values.shape)
        values = where((position > 0) & (position == values.shape[0] - 1), last, values)
    return _finished(values, dtype, axis)


def _finished(values: Array, dtype: DTypeLike, axis: int) -> Array:
    return asarray(moveaxis(values, 0, axis), dtype_or(dtype, values.dtype))


def _range_of(bounds: slice) -> Array:
    """`start:stop:step`, in which an imaginary step is a number of points, and includes `stop`."""
    start = 0 if bounds.start is None else bounds.start
    if isinstance(bounds.step, complex):
        return asarray(linspace(start, bounds.stop, int(abs(bounds.step))))
    return arange(start, bounds.stop, bounds.step)


class _Grid:
    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, ranges: slice | tuple[slice, ...]) -> Any:
        if isinstance(ranges, slice):
            return _range_of(ranges)
        grids = _spread(promote(*map(_range_of, ranges)), self.sparse)
        return grids if self.sparse else stack(grids)


class _Joiner:
    def __init__(self, join: Callable[[list[Any]], Array]) -> None:
        self.join = join

    def __getitem__(self, parts: Any) -> Array:
        items = parts if isinstance(parts, tuple) else (parts,)
        if any(isinstance(item, str) for item in items):
            raise TypeError("r_ and c_ take no directives. Use concatenate or stack.")
        return self.join([_range_of(item) if isinstance(item, slice) else item for item in items])


mgrid, ogrid = _Grid(sparse=False), _Grid(sparse=True)
r_, c_ = _Joiner(lambda parts: concatenate(map(atleast_1d, parts))), _Joiner(column_stack)
