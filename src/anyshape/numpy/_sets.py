"""Distinct values, and vectors as sets. When traced they need `size`, and are padded to it."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from anyshape import dims
from anyshape.core import Array, dtypes
from anyshape.dims import Dim
from anyshape.ops import choice, indexing, indexmap, reduction, update

from ._indexing import read
from ._joining import concatenate
from ._nonzero import true_positions
from ._promotion import ArrayLike, as_dtype, operand, promote
from ._shape import along, broadcast_to, ravel, shape, transpose
from ._sorting import argsort, order_by_rows, searchsorted, sort

# Up to this many candidates, comparing with each is faster than a search.
_MOST_COMPARED = 32


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _starts_run(rows: Array, equal_nan: bool) -> Array:
    """Whether each row of a sorted array differs from the one before it."""
    later = rows[1:]
    earlier = indexmap.slice_axis(rows, 0, 0, later.shape[0])
    differs = later != earlier
    if equal_nan:
        differs &= (later == later) | (earlier == earlier)
    first = indexmap.full(rows.shape[:1], True, dtypes.BOOL)
    return update.update_slice(first, reduction.reduce(differs, "max", range(1, rows.ndim)), [1])


def _padded_rows(rows: Array, positions: Array, fill_value: ArrayLike) -> Array:
    """`rows[positions]`, in which a position past the end gives `fill_value`, or else the first row taken."""
    taken = read(rows, positions, "fill", 0)
    fill = read(taken, 0, "fill", 0) if fill_value is None else as_dtype(fill_value, rows.dtype)
    is_real = indexmap.broadcast(positions < rows.shape[0], taken.shape, [0])
    return choice.select(is_real, taken, broadcast_to(fill, taken.shape))


def _unique(
    ar: ArrayLike, axis: int | None, equal_nan: bool, size: Dim | None, fill_value: Any
) -> UniqueAllResult:
    x, k = along(ar, axis)
    x = indexmap.move_axis(x, k, 0)
    count, width = x.shape[0], math.prod(x.shape[1:])
    order = order_by_rows(transpose(indexmap.reshape(x, (count, width))), 0)
    rows = indexing.gather(x, [order], unique=True)
    is_start = _starts_run(rows, equal_nan)
    starts = true_positions("unique", is_start, size)
    run = reduction.prefix(choice.convert(is_start, dtypes.INT64), "sum", 0) - 1
    inverse = indexing.scatter(indexmap.zeros(run), [order], run, unique=True)
    return UniqueAllResult(
        indexmap.move_axis(_padded_rows(rows, starts, fill_value), 0, k),
        _padded_rows(order, starts, None),
        indexmap.reshape(inverse, shape(ar)) if axis is None else inverse,
        indexmap.zeros(starts).at[run].add(1, mode="drop"),
    )


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    size: Dim | None = None,
    fill_value: ArrayLike | None = None,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along `axis`, in order.

    The options add where each first occurs, which of them each element is, and how often each occurs.
    `fill_value`, by default the first, pads them to `size`.
    """
    values, *others = _unique(ar, axis, equal_nan, size, fill_value)
    extras = list(itertools.compress(others, (return_index, return_inverse, return_counts)))
    return (values, *extras) if extras else values


def unique_all(
    x: ArrayLike, /, *, size: Dim | None = None, fill_value: ArrayLike | None = None
) -> UniqueAllResult:
    """`unique` with all of its results. Each NaN is distinct."""
    return _unique(x, None, False, size, fill_value)


def unique_counts(
    x: ArrayLike, /, *, size: Dim | None = None, fill_value: ArrayLike | None = None
) -> UniqueCountsResult:
    """The values and the counts of `unique_all`."""
    values, _, _, counts = unique_all(x, size=size, fill_value=fill_value)
    return UniqueCountsResult(values, counts)


def unique_inverse(
    x: ArrayLike, /, *, size: Dim | None = None, fill_value: ArrayLike | None = None
) -> UniqueInverseResult:
    """The values and the inverse indices of `unique_all`."""
    values, _, inverse, _ = unique_all(x, size=size, fill_value=fill_value)
    return UniqueInverseResult(values, inverse)


def unique_values(x: ArrayLike, /, *, size: Dim | None = None, fill_value: ArrayLike | None = None) -> Array:
    """The values of `unique_all`."""
    return unique_all(x, size=size, fill_value=fill_value).values


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    method: str = "auto",
) -> Array:
    """Whether each element is among `test_elements`. `assume_unique` and `method` are hints."""
    x, candidates = promote(element, ravel(test_elements))
    if x.dtype.kind == "c" or any(dims.is_nonnegative(_MOST_COMPARED - y.size) for y in (x, candidates)):
        found = reduction.reduce(x[..., None] == candidates, "max", [x.ndim])
    else:
        table = sort(candidates)
        position = searchsorted(table, x)
        found = (position < table.size) & (read(table, position, "fill") == x)
    return ~found if invert else found


def _distinct(name: str, x: Array, keeps: Callable[[Array], Any], size: Dim | None, fill_value: Any) -> Array:
    values = sort(x, None)
    positions = true_positions(name, _starts_run(values, True) & keeps(values), size)
    return _padded_rows(values, positions, fill_value)


def union1d(
    ar1: ArrayLike, ar2: ArrayLike, *, size: Dim | None = None, fill_value: ArrayLike | None = None
) -> Array:
    """The distinct values that are in either array, in order."""
    return _distinct("union1d", concatenate([ar1, ar2], None), lambda _: True, size, fill_value)


def setdiff1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    *,
    size: Dim | None = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The distinct values in `ar1` but not in `ar2`: sorted, or with `assume_unique` as they come."""
    if assume_unique:
        values = ravel(ar1)
        return _padded_rows(values, true_positions("setdiff1d", ~isin(values, ar2), size), fill_value)
    return _distinct("setdiff1d", operand(ar1), lambda x: ~isin(x, ar2), size, fill_value)


def setxor1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    *,
    size: Dim | None = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The distinct values that are in only one of the arrays, in order."""
    in_one = lambda x: ~(isin(x, ar1) & isin(x, ar2))
    return _distinct("setxor1d", concatenate([ar1, ar2], None), in_one, size, fill_value)


def intersect1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    return_indices: bool = False,
    *,
    size: Dim | None = None,
    fill_value: ArrayLike | None = None,
) -> Any:
    """The distinct values that are in both arrays, in order, and if asked where each first occurs in them."""
    x, y = map(ravel, promote(ar1, ar2))
    common = _distinct("intersect1d", x, lambda values: isin(values, y), size, fill_value)

    def first_in(vector: Array) -> Array:
        order = argsort(vector)
        return read(order, searchsorted(vector, common, sorter=order), "fill", 0)

    return (common, first_in(x), first_in(y)) if return_indices else common
