"""Medians and quantiles."""

import math
from collections.abc import Callable

from anyshape import dims
from anyshape.core import Array, as_axes, dtypes
from anyshape.ops import indexing, indexmap, reduction
from anyshape.ops.choice import convert, where

from ._arithmetic import ceil, clip, floor, maximum, rint
from ._indexing import with_spare_element
from ._promotion import ArrayLike, Axes, as_dtype, promote_inexact, reject_out
from ._replay import replayed
from ._shape import broadcast_to
from ._sorting import argsort, sort

_METHODS = ("linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf")


def _rows(x: Array, axes: tuple[int, ...]) -> Array:
    """The elements along `axes` as one last axis."""
    others = [axis for axis in range(x.ndim) if axis not in axes]
    shape = (*(x.shape[axis] for axis in others), math.prod(x.shape[axis] for axis in axes))
    return indexmap.reshape(indexmap.transpose(x, [*others, *axes]), shape)


def _interpolated(low: Array, high: Array, weight: Array) -> Array:
    """Exact at both ends, and between equal infinities."""
    between = where(weight < 0.5, low + (high - low) * weight, high - (high - low) * (1 - weight))
    return where((weight == 0) | ((low == high) & (abs(low) == math.inf)), low, between)


def _first_to_reach(rows: Array, weights: Array, fractions: Array) -> Array:
    """The position in each sorted row at which the running weight reaches each of the `fractions`."""
    ordered = indexing.take_along(where(rows == rows, weights, 0), argsort(rows), rows.ndim - 1, unique=True)
    totals = reduction.prefix(ordered, "sum", rows.ndim - 1)
    shares = totals / reduction.reduce(totals, "max", [rows.ndim - 1])[..., None]
    falls_short = (shares < fractions[..., None]) | (shares == 0)
    return reduction.reduce(convert(falls_short, dtypes.INT64), "sum", [fractions.ndim])


def _quantile(
    name: str,
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes,
    out: None,
    method: str,
    keepdims: bool,
    weights: ArrayLike = None,
) -> Array:
    reject_out(name, out)
    if method not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(_METHODS)}, not {method!r}.")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"With weights, {name} needs method='inverted_cdf', not {method!r}.")
    (x,), fractions = promote_inexact(a), as_dtype(q, dtypes.FLOAT64)
    if x.dtype.kind != "f":
        raise TypeError(f"{name} does not take {x.dtype}.")
    axes = as_axes(axis, x.ndim)
    rows = sort(_rows(x, axes))
    *others, length = rows.shape
    shape = (*fractions.shape, *others)
    numbers = reduction.reduce(convert(rows == rows, dtypes.INT64), "sum", [len(others)])
    count = indexmap.broadcast(numbers, shape)
    fractions = indexmap.broadcast(fractions, shape, range(fractions.ndim))
    position, last = fractions * (count - 1), maximum(count - 1, 0)
    if not dims.is_nonnegative(length - 1):
        rows = with_spare_element(rows, len(others))

    def at(whole: Array) -> Array:
        row = [indexmap.iota(shape, k) for k in range(len(shape) - len(others), len(shape))]
        return indexing.gather(rows, [*row, clip(convert(whole, dtypes.INT64), 0, last)])

    if weights is not None:
        spread = broadcast_to(as_dtype(weights, dtypes.FLOAT64), x.shape)
        result = at(_first_to_reach(_rows(x, axes), _rows(spread, axes), fractions))
    elif method == "inverted_cdf":
        result = at(ceil(fractions * count) - 1)
    elif method == "linear":
        weight = convert(position - floor(position), x.dtype)
        result = _interpolated(at(floor(position)), at(ceil(position)), weight)
    elif method == "midpoint":
        result = at(floor(position)) / 2 + at(ceil(position)) / 2
    else:
        result = at({"lower": floor, "higher": ceil, "nearest": rint}[method](position))
    has_answer = (count > 0) & (fractions >= 0) & (fractions <= 1)
    result = where(has_answer if name.startswith("nan") else has_answer & (count == length), result, math.nan)
    kept = [1 if axis in axes else size for axis, size in enumerate(x.shape)] if keepdims else others
    return indexmap.reshape(result, (*shape[: len(shape) - len(others)], *kept))


def _quantile_function(name: str, whole: int, summary: str) -> Callable[..., Array]:
    def function(
        a: ArrayLike,
        q: ArrayLike,
        axis: Axes = None,
        out: None = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: ArrayLike | None = None,
    ) -> Array:
        return _quantile(name, a, as_dtype(q, dtypes.FLOAT64) / whole, axis, out, method, keepdims, weights)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"""{summary}

    The axes of `q` come first. The result is NaN for no elements, or for a `q` outside 0 to {whole}.
    `weights` broadcast against `a`, and need the method "inverted_cdf".
    """
    return replayed(function)


quantile = _quantile_function("quantile", 1, "The values below which the fractions `q` of the elements lie.")
percentile = _quantile_function("percentile", 100, "`quantile`, with `q` in hundredths.")
nanquantile = _quantile_function("nanquantile", 1, "`quantile` of the elements that are not NaN.")
nanpercentile = _quantile_function("nanpercentile", 100, "`percentile` of the elements that are not NaN.")


@replayed
def median(
    a: ArrayLike, axis: Axes = None, out: None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Array:
    """The middle element along `axis`, or the mean of the middle two."""
    return _quantile("median", a, 0.5, axis, out, "midpoint", keepdims)


def nanmedian(
    a: ArrayLike, axis: Axes = None, out: None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Array:
    """`median` of the elements that are not NaN."""
    return _quantile("nanmedian", a, 0.5, axis, out, "midpoint", keepdims)
