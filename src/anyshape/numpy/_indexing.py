"""`x[index]`, and the updates of `x.at[index]`. Every position is checked or clipped before it is used."""

import functools
import operator
from typing import Any

import numpy as np

from anyshape import dims
from anyshape.core import Array, Concrete, DType, dtypes, size_value
from anyshape.core.values import SCALAR_KINDS
from anyshape.ops import choice, indexing, indexmap, update
from anyshape.ops.conform import broadcast_to

from . import _arithmetic
from ._index import Selection, entries_of, fit_mask, is_mask, is_whole, resolve
from ._promotion import ArrayLike, as_dtype, operand
from ._shape import with_size
from ._ufunc import is_eager

_MODES = {
    None: "raise",
    "raise": "raise",
    "promise_in_bounds": "raise",
    "clip": "clip",
    "fill": "fill",
    "drop": "fill",
}
_PAIRWISE = {
    "sum": _arithmetic.add,
    "prod": _arithmetic.multiply,
    "max": _arithmetic.maximum,
    "min": _arithmetic.minimum,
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


def _positions(selection: Selection, mode: str, wraps: bool) -> tuple[dict[int, Array], Array | None]:
    """The index arrays at one shape, and for "fill" which elements are in range.

    In that mode the others point just past the end of their axis.
    """
    positions, inside = {}, []
    for axis, index in selection.arrays.items():
        size = selection.sizes[axis]
        if mode == "raise":
            index = indexing.checked_index(
                index if wraps else choice.where(index < 0, size, index), size, axis
            )
        else:
            index = indexing.from_end(index, size) if wraps else index
            if mode == "clip":
                index = indexing.clipped_index(index, size, axis)
            else:
                inside.append((index >= 0) & (index < size))
                index = choice.where(inside[-1], index, size)
        positions[axis] = _spread(index, selection)
    return positions, _spread(functools.reduce(operator.and_, inside), selection) if inside else None


def _numpy_index(index: Any) -> Any:
    """`index` for NumPy, or `None` if NumPy might read it otherwise than we do."""
    entries = []
    for entry in index if type(index) is tuple else (index,):
        if type(entry) is Concrete and entry.dtype.kind in "bi":
            entry = entry.data
        elif not (entry is None or entry is ... or type(entry) in (int, slice)):
            return None
        entries.append(entry)
    return tuple(entries)


def getitem(x: Array, index: Any) -> Array:
    """`x[index]`."""
    if is_eager(x) and (entries := _numpy_index(index)) is not None:
        try:
            return Concrete(np.asarray(x.concrete("indexing")[entries]), x.weak_type)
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
    positions, inside = _positions(selection, mode, wraps)
    for axis in positions if inside is not None else ():
        if dims.is_nonnegative(x.shape[axis] - 1):
            positions[axis] = _arithmetic.minimum(positions[axis], x.shape[axis] - 1)
        else:
            x = with_spare_element(x, axis)
    others = [axis for axis in range(x.ndim) if axis not in positions]
    rows = indexing.gather(
        indexmap.transpose(x, [*positions, *others]), list(positions.values()), unique and mode == "raise"
    )
    rows, count = indexmap.reshape(rows, (*selection.picked, *sliced)), len(selection.picked)
    if inside is not None:
        fill = as_dtype(default_fill(x.dtype) if fill_value is None else fill_value, x.dtype, x.weak_type)
        rows = choice.select(indexmap.broadcast(inside, rows.shape, range(count)), rows, fill)
    moved = count + selection.position
    rows = indexmap.transpose(rows, [*range(count, moved), *range(count), *range(moved, rows.ndim)])
    return indexmap.reshape(rows, selection.shape)


def as_update(values: ArrayLike, x: Array, combine: str) -> Array:
    """`values` in the dtype of `x`. As in NumPy, only an assignment may cut off fractions."""
    values = values if type(values) in SCALAR_KINDS else operand(values)
    kind = SCALAR_KINDS.get(type(values)) or values.dtype.kind
    if (kind == "c" and x.dtype.kind != "c") or (kind == "f" and combine != "set" and x.dtype.kind in "biu"):
        raise TypeError(f"An update of {x.dtype} would lose part of its values. Convert with astype first.")
    return as_dtype(values, x.dtype, x.weak_type)


def _updates(values: Array, selection: Selection) -> Array:
    problem = f"Cannot write values of shape {values.shape} to a selection of shape {selection.shape}"
    while values.ndim > len(selection.shape) and values.shape[0] == 1:
        values = indexmap.reshape(values, values.shape[1:])
    return broadcast_to(values, selection.shape, problem)


def _write_window(x: Array, selection: Selection, values: Array, combine: str) -> Array:
    piece = indexmap.reshape(values, selection.sizes)
    if combine not in ("set", "sum"):
        piece = _PAIRWISE[combine](
            indexmap.strided_slice(x, selection.starts, piece.shape, selection.steps), piece
        )
    return update.update_slice(x, piece, selection.starts, selection.steps, adds=combine == "sum")


def _scatter(
    x: Array, selection: Selection, positions: dict[int, Array], values: Array, combine: str, unique: bool
) -> Array:
    """Slices become index arrays too, so that `x` is updated where it lies, with no transposition."""
    covered = {k for k in selection.sliced if (selection.sizes[k], selection.steps[k]) == (x.shape[k], 1)}
    indexed = 1 + max(set(range(x.ndim)) - covered)
    sliced, first = [axis for axis in selection.sliced if axis < indexed], selection.position
    owners: list[int | None] = [*sliced[:first], *[None] * len(selection.picked), *sliced[first:]]
    sizes = [selection.sizes[axis] for axis in sliced]
    shape = (*sizes[:first], *selection.picked, *sizes[first:])

    def index_of(axis: int) -> Array:
        if axis in positions:
            return indexmap.broadcast(positions[axis], shape, range(first, first + len(selection.picked)))
        start, step = selection.starts[axis], selection.steps[axis]
        if axis not in sliced:
            return indexmap.broadcast(size_value(start), shape)
        line = indexmap.iota([selection.sizes[axis]])
        return indexmap.broadcast(
            line if (start, step) == (0, 1) else start + step * line, shape, [owners.index(axis)]
        )

    updates = indexmap.reshape(values, (*shape, *x.shape[indexed:]))
    return indexing.scatter(x, [index_of(axis) for axis in range(indexed)], updates, combine, unique)


def _write_under_mask(x: Array, entries: list[Any], values: Array, combine: str) -> Array | None:
    """An update of one value under one mask is a choice, so the mask may be traced."""
    picks = [k for k, entry in enumerate(entries) if not (entry is ... or is_whole(entry))]
    if values.shape or len(picks) != 1 or not is_mask(mask := entries[picks[0]]):
        return None
    first = sum(entry is not ... for entry in entries[: picks[0]])
    sizes = x.shape[first : first + mask.ndim]
    mask = indexmap.broadcast(fit_mask(mask, sizes), x.shape, range(first, first + mask.ndim))
    return choice.select(mask, values if combine == "set" else _PAIRWISE[combine](x, values), x)


def write(
    x: Array,
    index: Any,
    values: ArrayLike,
    combine: str,
    mode: str = "raise",
    unique: bool = False,
    wraps: bool = True,
) -> Array:
    """`x` with `values` combined into `x[index]` by "set", "sum", "prod", "min" or "max"."""
    values = as_update(values, x, combine)
    if x.dtype.kind == "b":
        combine = {"sum": "max", "prod": "min"}.get(combine, combine)
    entries = entries_of(index, x.shape, keeps_integers=mode == "raise" and wraps)
    if (result := _write_under_mask(x, entries, values, combine)) is not None:
        return result
    selection = resolve(entries, x.shape)
    values = _updates(values, selection)
    if not selection.arrays:
        return x if selection.picked == (0,) else _write_window(x, selection, values, combine)
    positions, _ = _positions(selection, mode, wraps)
    if mode != "fill":
        return _scatter(x, selection, positions, values, combine, unique and mode == "raise")
    # Updates out of range land in a spare element, which is then cut off.
    result = _scatter(
        functools.reduce(with_spare_element, positions, x), selection, positions, values, combine, False
    )
    return indexmap.strided_slice(result, [0] * x.ndim, x.shape)
