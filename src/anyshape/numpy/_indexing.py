"""`x[index]`. Every position is checked or clipped before it is used."""

import enum
import functools
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from anyshape import dims
from anyshape.core import Array, Concrete, DType, dtypes
from anyshape.core.types import check_rank
from anyshape.ops import choice, indexing, indexmap, update
from anyshape.ops.conform import broadcast_to

from . import _arithmetic
from ._index import Selection, entries_of, resolve
from ._promotion import ArrayLike, as_dtype
from ._shape import with_size
from ._ufunc import is_eager


class GatherScatterMode(enum.StrEnum):
    """The modes of `x.at[index]` as constants. Each is the string of the same meaning."""

    CLIP = "clip"
    FILL_OR_DROP = "fill"
    PROMISE_IN_BOUNDS = "promise_in_bounds"


_MODES = {
    None: "raise",
    "raise": "raise",
    "promise_in_bounds": "raise",
    "clip": "clip",
    "fill": "fill",
    "drop": "fill",
}


def as_mode(mode: str | None) -> str:
    """What to do with an index out of range: "raise", "clip" or "fill". A promise is checked all the same."""
    if mode not in _MODES:
        raise ValueError(f"mode must be 'clip', 'fill', 'drop', 'promise_in_bounds' or None, not {mode!r}.")
    return _MODES[mode]


def implied_mode(mode: str | None, fill_value: ArrayLike) -> str | None:
    """In JAX "fill" is the default, so programs give `fill_value` alone."""
    if fill_value is not None and mode not in (None, "fill", "drop"):
        raise ValueError(f"With mode={mode!r} nothing is filled, so fill_value would have no effect.")
    return mode if fill_value is None else "fill"


def default_fill(dtype: DType) -> Any:
    """What JAX reads out of range: NaN, True, the lowest signed integer or the highest unsigned one."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).min if dtype.kind == "i" else np.iinfo(dtype).max
    return np.nan if dtypes.is_inexact(dtype) else True


def with_spare_element(x: Array, axis: int) -> Array:
    return update.concatenate([x, indexmap.full(with_size(x.shape, axis, 1), 0, x.dtype, x.weak_type)], axis)


def take_unchecked(x: Array, positions: Array, axis: int, unique: bool = False) -> Array:
    """The slices along `axis` at a vector of positions that are known to be in range."""
    return indexmap.move_axis(indexing.gather(indexmap.move_axis(x, axis, 0), [positions], unique), 0, axis)


def _spread(x: Array, selection: Selection) -> Array:
    return broadcast_to(x, selection.picked, "The index arrays do not broadcast")


def guarded_positions(selection: Selection, mode: str, wraps: bool) -> tuple[dict[int, Array], Array | None]:
    """The index arrays at one shape, and for "fill" which elements are in range.

    In that mode the others point just past the end of their axis.
    """
    positions, inside = {}, []
    for axis, index in selection.arrays.items():
        size = selection.sizes[axis]
        if mode == "raise":
            index = index if wraps else choice.where(index < 0, size, index)
            index = indexing.checked_index(index, size, axis)
        else:
            index = indexing.from_end(index, size) if wraps else index
            if mode == "clip":
                index = indexing.clipped_index(index, size, axis)
            else:
                inside.append((index >= 0) & (index < size))
                index = choice.where(inside[-1], index, size)
        positions[axis] = _spread(index, selection)
    return positions, _spread(functools.reduce(operator.and_, inside), selection) if inside else None


def have_elements(x: Array, axes: Iterable[int]) -> bool:
    return all(dims.is_nonnegative(x.shape[axis] - 1) for axis in axes)


def clipped(x: Array, positions: dict[int, Array]) -> dict[int, Array]:
    return {axis: _arithmetic.minimum(index, x.shape[axis] - 1) for axis, index in positions.items()}


def _numpy_index(index: Any) -> Any:
    """`index` for NumPy, or `None` if NumPy might read it otherwise than we do."""
    entries = []
    for entry in index if type(index) is tuple else (index,):
        if type(entry) in (Concrete, np.ndarray) and entry.dtype.kind in "bi":
            entry = entry.data if type(entry) is Concrete else entry
        elif not (entry is None or entry is ... or type(entry) in (int, slice)):
            return None
        entries.append(entry)
    return tuple(entries)


def getitem(x: Array, index: Any) -> Array:
    """`x[index]`."""
    if is_eager(x) and (entries := _numpy_index(index)) is not None:
        try:
            picked = np.asarray(x.concrete("indexing")[entries])
            check_rank(picked.ndim)
            return Concrete(picked, x.weak_type)
        except (IndexError, OverflowError):
            pass  # The general path words the error.
    return read(x, index)


def read(
    x: Array,
    index: Any,
    mode: str = "raise",
    fill_value: ArrayLike = None,
    unique: bool = False,
    wraps: bool = True,
) -> Array:
    """`x[index]`. `unique` promises that no element is read twice, and with `wraps` -1 is the last."""
    selection = resolve(entries_of(index, x.shape, keeps_integers=mode == "raise" and wraps), x.shape)
    x = indexmap.strided_slice(x, selection.starts, selection.sizes, selection.steps)
    sliced = [x.shape[axis] for axis in selection.sliced]
    if not selection.arrays:
        if selection.picked == (0,):
            return indexmap.full(selection.shape, 0, x.dtype, x.weak_type)
        return indexmap.reshape(x, selection.shape)
    positions, inside = guarded_positions(selection, mode, wraps)
    if inside is not None and have_elements(x, positions):
        positions = clipped(x, positions)
    elif inside is not None:
        x = functools.reduce(with_spare_element, positions, x)
    others = [axis for axis in range(x.ndim) if axis not in positions]
    x = indexmap.transpose(x, [*positions, *others])
    rows = indexing.gather(x, list(positions.values()), unique and mode == "raise")
    rows, count = indexmap.reshape(rows, (*selection.picked, *sliced)), len(selection.picked)
    if inside is not None:
        fill = as_dtype(default_fill(x.dtype) if fill_value is None else fill_value, x.dtype, x.weak_type)
        rows = choice.select(indexmap.broadcast(inside, rows.shape, range(count)), rows, fill)
    moved = count + selection.position
    rows = indexmap.transpose(rows, [*range(count, moved), *range(count), *range(moved, rows.ndim)])
    return indexmap.reshape(rows, selection.shape)
