"""Reductions that leave out NaN. Each takes the arguments of the reduction that it is named after."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any, ParamSpec

from anyshape.core import Array, dtypes
from anyshape.ops import choice

from . import _moments, _reductions
from ._promotion import ArrayLike, Axes, operand

_Parameters = ParamSpec("_Parameters")
_Reduction = Callable[..., Array]


def _nan_version(
    reduce: Callable[_Parameters, Array], rule: _Reduction, note: str
) -> Callable[_Parameters, Array]:
    """`rule(reduce, x, **options)` as a function with the signature of `reduce`."""
    signature = inspect.signature(reduce)
    # These take `where` and `mean` by position too.
    by_position = [p.replace(kind=p.POSITIONAL_OR_KEYWORD) for p in signature.parameters.values()]
    signature = signature.replace(parameters=by_position)

    @functools.wraps(reduce)
    def function(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> Array:
        options = signature.bind(*args, **kwargs).arguments
        return rule(reduce, operand(options.pop("a")), **options)

    function.__name__ = function.__qualname__ = f"nan{reduce.__name__}"
    function.__doc__, function.__module__ = f"`{reduce.__name__}` {note}.", __name__
    return function


def _replacing(value: float) -> _Reduction:
    def rule(reduce: _Reduction, x: Array, **options: Any) -> Array:
        return reduce(choice.where(x != x, value, x) if dtypes.is_inexact(x.dtype) else x, **options)

    return rule


def _skipping(reduce: _Reduction, x: Array, where: ArrayLike | None = None, **options: Any) -> Array:
    counted = x == x if where is None else (x == x) & _reductions.selection(reduce.__name__, x, where)
    return reduce(x, where=counted, **options)


def _extreme(
    reduce: _Reduction, x: Array, axis: Axes = None, keepdims: bool = False, **options: Any
) -> Array:
    loser = -math.inf if reduce is _reductions.max else math.inf
    result = _replacing(loser)(reduce, x, axis=axis, keepdims=keepdims, **options)
    if x.dtype.kind != "f" or options.get("initial") is not None:
        return result
    return choice.where(_reductions.any(x == x, axis, keepdims=keepdims), result, math.nan)


def _position(reduce: _Reduction, x: Array, axis: int | None = None, **options: Any) -> Array:
    is_extreme = x == (nanmax if reduce is _reductions.argmax else nanmin)(x, axis, keepdims=True)
    is_found = _reductions.any(is_extreme, axis, **options)
    return choice.where(is_found, _reductions.argmax(is_extreme, axis, **options), -1)


_OTHERS = "of the elements that are not NaN"

nansum = _nan_version(_reductions.sum, _replacing(0), "with 0 for NaN")
nanprod = _nan_version(_reductions.prod, _replacing(1), "with 1 for NaN")
nancumsum = _nan_version(_reductions.cumsum, _replacing(0), "with 0 for NaN")
nancumprod = _nan_version(_reductions.cumprod, _replacing(1), "with 1 for NaN")
nanmax = _nan_version(_reductions.max, _extreme, f"{_OTHERS}, or NaN if all are")
nanmin = _nan_version(_reductions.min, _extreme, f"{_OTHERS}, or NaN if all are")
nanargmax = _nan_version(_reductions.argmax, _position, f"{_OTHERS}, or as in JAX -1 if all are")
nanargmin = _nan_version(_reductions.argmin, _position, f"{_OTHERS}, or as in JAX -1 if all are")
nanmean = _nan_version(_moments.mean, _skipping, _OTHERS)
nanvar = _nan_version(_moments.var, _skipping, _OTHERS)
nanstd = _nan_version(_moments.std, _skipping, _OTHERS)
