"""Counting elements into bins."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

from anyshape import dims
from anyshape.core import Array, as_shape, dtypes
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import choice, indexing, indexmap
from anyshape.ops.conform import cast_shape

from . import _reductions
from ._creation import linspace
from ._grids import meshgrid
from ._joining import stack
from ._logic import where
from ._promotion import ArrayLike, as_dtype, operand, promote, promote_inexact, promote_numeric
from ._sequences import diff
from ._shape import is_sequence, ravel
from ._sorting import searchsorted
from ._updating import write


def _weights(name: str, weights: ArrayLike | None, like: Array) -> Array:
    if weights is None:
        return indexmap.full(like.shape, 1, dtypes.INT64)
    (given,) = promote_numeric(weights)
    return cast_shape(given, like.shape, f"{name} needs weights of the shape {like.shape}, not {given.shape}")


def _totals(shape: Sequence[Dim], bins: tuple[Array, ...], weights: Array) -> Array:
    zeros = indexmap.full(shape, 0, weights.dtype)
    return write(zeros, bins, weights, "sum", "fill", wraps=False)


def bincount(
    x: ArrayLike, weights: ArrayLike | None = None, minlength: Dim = 0, *, length: Dim | None = None
) -> Array:
    """How often each of 0, 1, ... occurs in `x`. Tracing needs `length`, and drops what is beyond it."""
    (values,) = promote_numeric(x)
    if values.ndim != 1 or values.dtype.kind not in "iu":
        raise TypeError(f"bincount counts a vector of integers, not {values.type}.")
    if length is None:
        known = operand(x).concrete("the size of the result of bincount; pass length=")
        length = int(known.max()) + 1 if known.size else 0
    values = indexing.as_index(values)
    values = choice.check(values, values >= 0, [values], ValueError, "bincount got the negative value {0}.")
    bins = dims.maximum(*as_shape((length, minlength)))
    return _totals([bins], (values,), _weights("bincount", weights, values))


def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: Any = None, weights: ArrayLike | None = None
) -> Array:
    """`bins` if it is a vector, or else the edges of so many equal bins, which weights do not move."""
    (x,) = promote_inexact(a)
    if isinstance(bins, str):
        raise ValueError(f"bins must be a count or a vector of edges, not the rule {bins!r}.")
    if is_sequence(bins):
        return ravel(promote_inexact(bins)[0])
    if range is None:
        low, high = _reductions.min(x, initial=math.inf), _reductions.max(x, initial=-math.inf)
        range = where(low > high, 0, low), where(low > high, 1, high)
    low, high = (as_dtype(end, x.dtype) for end in range)
    margin = as_dtype(low == high, x.dtype) / 2
    edges: Array = linspace(low - margin, high + margin, as_shape(bins)[0] + 1)
    return edges


def _histogram(columns: Sequence[Array], edges: Sequence[Array], weights: Array, density: bool) -> Array:
    def bin_of(x: Array, edge: Array) -> Array:
        return searchsorted(edge, x, "right") - 1 - (x == edge[-1])

    counts = _totals([edge[1:].size for edge in edges], tuple(map(bin_of, columns, edges)), weights)
    if not density:
        return counts
    widths = meshgrid(*(diff(edge) for edge in edges), sparse=True, indexing="ij")
    return counts / functools.reduce(operator.mul, widths) / _reductions.sum(counts)


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    weights: ArrayLike | None = None,
    density: bool | None = None,
) -> tuple[Array, Array]:
    """The count, weight or density in each bin, and the edges. Only the last bin includes its right edge."""
    x, edges = operand(a), histogram_bin_edges(a, bins, range)
    return _histogram([ravel(x)], [edges], ravel(_weights("histogram", weights, x)), bool(density)), edges


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    weights: ArrayLike | None = None,
    density: bool | None = None,
) -> tuple[Array, list[Array]]:
    """`histogram` of the rows of `sample` as points. `bins` and `range` may have an entry for each column."""
    (points,) = promote_inexact(sample)
    if points.ndim != 2:
        raise ShapeError(f"histogramdd needs a row for each point, not the shape {points.shape}.")
    columns = list(indexmap.transpose(points, (1, 0)))
    all_bins, ranges = bins if is_sequence(bins) else [bins] * len(columns), range or [None] * len(columns)
    edges = [histogram_bin_edges(*entry) for entry in zip(columns, all_bins, ranges, strict=True)]
    amounts = _weights("histogramdd", weights, columns[0])
    return _histogram(columns, edges, promote(amounts, points)[0], bool(density)), edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    weights: ArrayLike | None = None,
    density: bool | None = None,
) -> tuple[Array, Array, Array]:
    """`histogramdd` of points in the plane, with the edges along `x` and along `y`."""
    per_axis = [bins, bins] if is_sequence(bins) and len(bins) != 2 else bins
    counts, edges = histogramdd(stack([x, y], 1), per_axis, range, weights, density)
    return counts, edges[0], edges[1]
