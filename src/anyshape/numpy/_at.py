"""`x.at[index]`: reads with a choice of what happens out of range, and updates that return a new array."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from anyshape.core import Array
from anyshape.dims import Dim
from anyshape.ops import indexmap
from anyshape.ops.choice import convert

from . import _reductions
from ._arithmetic import divide, negative
from ._elementary import power
from ._index import entries_of, is_mask, resolve
from ._indexing import as_mode, implied_mode, read
from ._logic import where
from ._promotion import ArrayLike, as_dtype, operand, promote
from ._updating import as_update, write


class At:
    """`x.at[index]` reads or updates a part of `x`: see `Indexed`."""

    __slots__ = ("array",)

    def __init__(self, array: Array) -> None:
        self.array = array

    def __getitem__(self, index: Any) -> "Indexed":
        return Indexed(self.array, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.array[index] = value  # It raises, with the remedy.


class Indexed:
    """What `x.at[index]` is. An element that is named several times gets each of its updates, in order.

    Every method takes these keywords. An index out of range raises `IndexError`, unless `mode` is "clip",
    "fill" or "drop". `unique_indices` promises that no element is named twice. With `wrap_negative_indices`
    off, -1 is out of range. `indices_are_sorted` is a hint that has no effect.
    """

    __slots__ = ("array", "index")

    def __init__(self, array: Array, index: Any) -> None:
        self.array, self.index = array, index

    def get(self, *, mode: str | None = None, fill_value: ArrayLike | None = None, **options: Any) -> Array:
        """`x[index]`. With `mode="fill"`, an element out of range is `fill_value`, by default NaN."""
        settings = _settings(mode=implied_mode(mode, fill_value), **options)
        return read(self.array, self.index, fill_value=fill_value, **settings)

    def set(self, values: ArrayLike, **options: Any) -> Array:
        """`x` after `x[index] = values`."""
        return write(self.array, self.index, values, "set", **_settings(**options))

    def add(self, values: ArrayLike, **options: Any) -> Array:
        """`x` after `x[index] += values`."""
        return write(self.array, self.index, values, "sum", **_settings(**options))

    def subtract(self, values: ArrayLike, **options: Any) -> Array:
        """`x` after `x[index] -= values`."""
        return self.add(negative(as_update(values, self.array, "sum")), **options)

    def multiply(self, values: ArrayLike, **options: Any) -> Array:
        """`x` after `x[index] *= values`."""
        return write(self.array, self.index, values, "prod", **_settings(**options))

    def divide(self, values: ArrayLike, **options: Any) -> Array:
        """`x` after `x[index] /= values`."""
        return self._changed(divide, self._products(values, options), options)

    def power(self, values: ArrayLike, **options: Any) -> Array:
        """`x` after `x[index] **= values`."""
        return self._changed(power, self._products(values, options), options)

    def min(self, values: ArrayLike, **options: Any) -> Array:
        """`x` after `x[index] = minimum(x[index], values)`."""
        return write(self.array, self.index, values, "min", **_settings(**options))

    def max(self, values: ArrayLike, **options: Any) -> Array:
        """`x` after `x[index] = maximum(x[index], values)`."""
        return write(self.array, self.index, values, "max", **_settings(**options))

    def apply(self, func: Callable[[Array], Array], **options: Any) -> Array:
        """`x` after applying the elementwise `func` to `x[index]`, once for each time an element is named."""
        # Imported here because control flow is built on this package.
        from anyshape.lax import fori_loop

        def repeated(x: Array, times: Array) -> Array:
            step = lambda done, x: where(times > done, as_dtype(func(x), x.dtype), x)
            return operand(fori_loop(0, _reductions.max(times, initial=0), step, x))

        counts = Indexed(indexmap.full(self.array.shape, 0, np.dtype(np.int32)), self.index).add(1, **options)
        return self._changed(repeated, counts, options)

    def _changed(self, function: Callable[[Array, Array], Array], amounts: Array, options: Any) -> Array:
        """`function(x, amounts)`, which changes only the elements that are named."""
        x = self.array
        entries = entries_of(self.index, x.shape, keeps_integers=False)
        if any(map(is_mask, entries)) or not _is_small_part(
            math.prod(resolve(entries, x.shape).shape), x.size
        ):
            return function(x, amounts)
        # What stands in for an element out of range is dropped, but must not make `function` raise.
        harmless: dict[str, Any] = {"fill_value": 1} if as_mode(options.get("mode")) == "fill" else {}
        part = function(*(Indexed(y, self.index).get(**options, **harmless) for y in (x, amounts)))
        return Indexed(convert(x, part.dtype, part.weak_type), self.index).set(part, **options)

    def _products(self, values: ArrayLike, options: dict[str, Any]) -> Array:
        """For each element of `x`, the product of the values that are meant for it."""
        _, values = promote(self.array, values)
        ones = indexmap.full(self.array.shape, 1, values.dtype, self.array.weak_type)
        return Indexed(ones, self.index).multiply(values, **options)

    mul = multiply


def _is_small_part(part: Dim, whole: Dim) -> bool:
    return isinstance(part, int) and (not isinstance(whole, int) or 8 * part < whole)


def _settings(
    *,
    mode: str | None = None,
    unique_indices: bool = False,
    wrap_negative_indices: bool = True,
    indices_are_sorted: bool = False,
) -> dict[str, Any]:
    return {"mode": as_mode(mode), "unique": bool(unique_indices), "wraps": bool(wrap_negative_indices)}
