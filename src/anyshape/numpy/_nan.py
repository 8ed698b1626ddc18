"""Reductions that leave out NaN."""

import math
from collections.abc import Callable
from typing import Any

from anyshape.core import Array, dtypes
from anyshape.ops import choice

from . import _moments, _reductions
from ._promotion import ArrayLike, Axes, DTypeLike, operand


def _replaced(a: ArrayLike, value: float) -> Array:
    x = operand(a)
    return choice.where(x != x, value, x) if dtypes.is_inexact(x.dtype) else x


def _counted(name: str, a: ArrayLike, where: ArrayLike | None) -> Array:
    """The `where` of a reduction, without the elements that are NaN."""
    x = operand(a)
    return x == x if where is None else (x == x) & _reductions.selection(name, x, where)


def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    """`sum`, with 0 for NaN."""
    return _reductions.sum(_replaced(a, 0), axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    """`prod`, with 1 for NaN."""
    return _reductions.prod(_replaced(a, 1), axis, dtype, out, keepdims, initial, where)


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """`cumsum`, with 0 for NaN."""
    return _reductions.cumsum(_replaced(a, 0), axis, dtype, out)


def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """`cumprod`, with 1 for NaN."""
    return _reductions.cumprod(_replaced(a, 1), axis, dtype, out)


def _extreme(
    reduce: Callable[..., Array], loser: float, x: Array, axis: Axes, keepdims: bool, **options: Any
) -> Array:
    result = reduce(_replaced(x, loser), axis, keepdims=keepdims, **options)
    if x.dtype.kind != "f" or options["initial"] is not None:
        return result
    return choice.where(_reductions.any(x == x, axis, keepdims=keepdims), result, math.nan)


def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    """`max` of the elements that are not NaN, or NaN if there are no others."""
    return _extreme(
        _reductions.max, -math.inf, operand(a), axis, keepdims, out=out, initial=initial, where=where
    )


def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    """`min` of the elements that are not NaN, or NaN if there are no others."""
    return _extreme(
        _reductions.min, math.inf, operand(a), axis, keepdims, out=out, initial=initial, where=where
    )


def _first(is_extreme: Array, axis: int | None, out: None, keepdims: bool | None) -> Array:
    is_found = _reductions.any(is_extreme, axis, keepdims=bool(keepdims))
    return choice.where(is_found, _reductions.argmax(is_extreme, axis, out, keepdims), -1)


def nanargmax(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """`argmax` of the elements that are not NaN. As in JAX, it is -1 if there are no others."""
    return _first(nanmax(a, axis, keepdims=True) == a, axis, out, keepdims)


def nanargmin(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """`argmin` of the elements that are not NaN. As in JAX, it is -1 if there are no others."""
    return _first(nanmin(a, axis, keepdims=True) == a, axis, out, keepdims)


def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    where: ArrayLike | None = None,
) -> Array:
    """`mean` of the elements that are not NaN."""
    return _moments.mean(a, axis, dtype, out, keepdims, where=_counted("nanmean", a, where))


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: ArrayLike = 0,
    keepdims: bool = False,
    where: ArrayLike | None = None,
) -> Array:
    """`var` of the elements that are not NaN."""
    return _moments.var(a, axis, dtype, out, ddof, keepdims, where=_counted("nanvar", a, where))


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: ArrayLike = 0,
    keepdims: bool = False,
    where: ArrayLike | None = None,
) -> Array:
    """`std` of the elements that are not NaN."""
    return _moments.std(a, axis, dtype, out, ddof, keepdims, where=_counted("nanstd", a, where))
