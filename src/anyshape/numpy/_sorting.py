"""Sorting, and searching what is sorted."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape import dims
from anyshape.api.jit import jit
from anyshape.core import Array, Concrete, as_axis, as_size, dtypes, require, size_value, state
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import elementwise, indexing, indexmap, reduction, sorting
from anyshape.ops.choice import convert, where

from ._indexing import with_spare_element
from ._joining import one_shape
from ._promotion import ArrayLike, DTypeLike, dtype_or, operand, promote
from ._shape import along, flip
from ._ufunc import is_eager

# From this many elements, an eager call is several times faster through our kernel than through NumPy's.
_FEWEST_COMPILED = 1 << 17
# More keys than this are taken in a loop, to keep the program short.
_MOST_KEYS = 8


@functools.cache
def _kernel(descending: bool, is_whole: bool) -> Callable[..., Array]:
    order = lambda keys, like: sorting.argsort(keys, descending, None if is_whole else like.shape[0])
    return jit(order, shapes=["(m, n)", "(k, 0)"])


def _by_kernel(keys: Sequence[Array], descending: bool, count: Dim | None) -> Array:
    """It is compiled once for all sizes."""
    *batch, length = keys[0].shape
    rows = [indexmap.reshape(key, (math.prod(batch), length)) for key in keys]
    order = _kernel(descending, count is None)(rows, np.empty((int(count or 0), 0)))
    return indexmap.reshape(order, (*batch, order.shape[1]))


def sorting_order(
    keys: Sequence[Array], axis: int, descending: bool = False, count: Dim | None = None
) -> Array:
    """The positions along `axis` that sort by the first key, then by the next. Ties keep their order."""
    last = keys[0].ndim - 1
    parts = [
        (elementwise.real(key), elementwise.imag(key)) if key.dtype.kind == "c" else (key,) for key in keys
    ]
    rows = [indexmap.move_axis(part, axis, last) for both in parts for part in both]
    is_worth_compiling = is_eager(rows[0]) and rows[0].size >= _FEWEST_COMPILED and not state.jit_is_disabled
    order = (_by_kernel if is_worth_compiling else sorting.argsort)(rows, bool(descending), count)
    return indexmap.move_axis(order, last, axis)


def order_by_rows(keys: Array, axis: int) -> Array:
    """`sorting_order` for keys that are the rows of one array, of which there may be any number."""
    # Imported here because `lax` is built on this package.
    from anyshape.lax import scan

    if isinstance(count := keys.shape[0], int) and count > 0 and (is_eager(keys) or count <= _MOST_KEYS):
        return sorting_order(list(keys), axis)

    def refine(order: Array, key: Array) -> tuple[Array, None]:
        moves = sorting_order([indexing.take_along(key, order, axis)], axis)
        return indexing.take_along(order, moves, axis), None

    order: Array = scan(
        refine, indexmap.iota(keys.shape[1:], axis), elementwise.stop_gradient(keys), reverse=True
    )[0]
    return order


def _check_options(kind: str | None, order: None) -> None:
    if kind not in (None, "stable", "quicksort", "mergesort", "heapsort") or order is not None:
        raise ValueError(
            f"Every sort is stable and by value, so kind={kind!r} and order={order!r} mean nothing."
        )


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool = True,
    descending: bool = False,
) -> Array:
    """`a` sorted along `axis`, with NaN as the largest. It is stable whatever `kind` and `stable` allow."""
    _check_options(kind, order)
    x, axis = along(a, axis)
    if x.dtype.kind == "c":
        return indexing.take_along(x, sorting_order([x], axis, descending), axis, unique=True)
    rows = indexmap.move_axis(x, axis, x.ndim - 1)
    rows = flip(sorting.sort(flip(rows, -1)), -1) if descending else sorting.sort(rows)
    return indexmap.move_axis(rows, x.ndim - 1, axis)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool = True,
    descending: bool = False,
    dtype: DTypeLike = None,
) -> Array:
    """The positions along `axis` that `sort` would take its elements from."""
    _check_options(kind, order)
    x, axis = along(a, axis)
    wanted = dtype_or(dtype, int)
    if wanted.itemsize < 8:
        require(x.shape[axis] - 1, "<=", np.iinfo(wanted).max, f"{wanted} cannot hold the position {{0}}.")
    return convert(sorting_order([x], axis, descending), wanted)


def lexsort(keys: Any, axis: int = -1, *, batch_size: int = 16) -> Array:
    """The positions that sort by the last key, then by the one before it. `batch_size` is a hint."""
    if isinstance(keys, Array) and keys.ndim > 1:
        require(1, "<=", keys.shape[0], "lexsort needs at least one key.")
        return order_by_rows(flip(keys, 0), as_axis(axis, keys.ndim - 1))
    arrays = [operand(key) for key in keys]
    if not arrays:
        raise TypeError("lexsort needs at least one key.")
    return sorting_order(one_shape("lexsort", arrays)[::-1], as_axis(axis, arrays[0].ndim))


def sort_complex(a: ArrayLike) -> Array:
    """`a` as complex numbers, sorted by the real part and then by the imaginary part."""
    x = sort(a)
    return convert(x, dtypes.complex_of(x.dtype))


def _partitioned(a: ArrayLike, kth: Dim, axis: int | None) -> tuple[Array, int]:
    x, axis = along(a, axis)
    kth = as_size(kth)
    for reach in (kth + 1, -kth):
        require(reach, "<=", x.shape[axis], f"kth is {kth}, but axis {axis} has {{1}} elements.")
    return x, axis


def partition(a: ArrayLike, kth: Dim, axis: int | None = -1) -> Array:
    """`a` with its `kth` element in sorted position, and no larger one before it. It sorts the whole axis."""
    return sort(*_partitioned(a, kth, axis))


def argpartition(a: ArrayLike, kth: Dim, axis: int | None = -1) -> Array:
    """The positions along `axis` that `partition` would take its elements from."""
    return argsort(*_partitioned(a, kth, axis))


def _bisect(table: Array, values: Array, side: str) -> Array:
    """A search without branches, in which every value takes the same number of steps."""
    # Imported here because `lax` is built on this package.
    from anyshape.lax import while_loop

    (count,) = table.shape
    if not dims.is_nonnegative(count - 1):
        table = with_spare_element(table, 0)

    def goes_right(position: Array) -> Array:
        entry = indexing.gather(table, [position])
        return ~(values <= entry) & (entry == entry) if side == "left" else entry <= values

    def halve(search: tuple[Array, Any]) -> tuple[Array, Any]:
        first, length = search
        middle = first + length // 2
        return where(goes_right(middle), middle, first), length - length // 2

    search: tuple[Array, Any] = indexmap.full(values.shape, 0, dtypes.INT64), count
    if isinstance(count, int):
        while search[1] > 1:
            search = halve(search)
    else:
        search = while_loop(lambda search: search[1] > 1, halve, search)
    found = search[0] + (goes_right(search[0]) & (size_value(count) > 0))
    return where(values == values, found, count) if side == "right" else found


def searchsorted(
    a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike | None = None, *, method: str = "scan"
) -> Array:
    """Where each of `v` would go in the sorted `a`, on this `side` of its equals. `method` is a hint."""
    table, values = (elementwise.stop_gradient(x) for x in promote(a, v))
    if table.ndim != 1:
        raise ShapeError(f"searchsorted searches a vector, not the shape {table.shape}.")
    if table.dtype.kind not in elementwise.ORDERED:
        raise TypeError(f"searchsorted does not take {dtypes.describe(table.dtype)}.")
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}.")
    if sorter is not None:
        table = table[operand(sorter)]
    if is_eager(table):
        found = np.searchsorted(table.concrete("a search"), values.concrete("a search"), side)  # type: ignore[call-overload]
        return Concrete(np.asarray(found, dtypes.INT64))
    return _bisect(table, values, side)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False, *, method: str = "scan") -> Array:
    """The number of the bin that each of `x` falls in, between edges that rise or fall."""
    edges, side = operand(bins), "left" if right else "right"
    if edges.ndim != 1:
        raise ShapeError(f"The bins of digitize must be a vector, not of shape {edges.shape}.")
    falls = reduction.reduce(edges[:1] > flip(edges)[:1], "max", [0])
    found = searchsorted(where(falls, flip(edges), edges), x, side)
    return where(falls, edges.shape[0] - found, found)
