"""The updates of `x.at[index]`, each of which gives a new array."""

import functools
from typing import Any

from anyshape.core import Array, dtypes, size_value
from anyshape.core.values import SCALAR_KINDS
from anyshape.ops import choice, indexing, indexmap, update
from anyshape.ops.conform import broadcast_to

from . import _arithmetic
from ._index import Selection, entries_of, fit_mask, is_mask, is_whole, resolve
from ._indexing import clipped, guarded_positions, have_elements, with_spare_element
from ._promotion import ArrayLike, as_dtype, operand

_PAIRWISE = {
    "sum": _arithmetic.add,
    "prod": _arithmetic.multiply,
    "max": _arithmetic.maximum,
    "min": _arithmetic.minimum,
}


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
        old = indexmap.strided_slice(x, selection.starts, piece.shape, selection.steps)
        piece = _PAIRWISE[combine](old, piece)
    return update.update_slice(x, piece, selection.starts, selection.steps, adds=combine == "sum")


def _scatter(
    x: Array,
    selection: Selection,
    positions: dict[int, Array],
    values: Array,
    combine: str,
    unique: bool = False,
    inside: Array | None = None,
) -> Array:
    """Slices become index arrays too, so that `x` is updated where it lies, with no transposition.

    An update that is not `inside` is replaced by one that changes nothing.
    """
    covered = {k for k in selection.sliced if (selection.sizes[k], selection.steps[k]) == (x.shape[k], 1)}
    indexed = 1 + max(set(range(x.ndim)) - covered)
    sliced, first = [axis for axis in selection.sliced if axis < indexed], selection.position
    owners: list[int | None] = [*sliced[:first], *[None] * len(selection.picked), *sliced[first:]]
    sizes = [selection.sizes[axis] for axis in sliced]
    shape = (*sizes[:first], *selection.picked, *sizes[first:])
    picked_axes = range(first, first + len(selection.picked))

    def index_of(axis: int) -> Array:
        if axis in positions:
            return indexmap.broadcast(positions[axis], shape, picked_axes)
        start, step = selection.starts[axis], selection.steps[axis]
        if axis not in sliced:
            return indexmap.broadcast(size_value(start), shape)
        line = indexmap.iota([selection.sizes[axis]])
        line = line if (start, step) == (0, 1) else start + step * line
        return indexmap.broadcast(line, shape, [owners.index(axis)])

    updates = indexmap.reshape(values, (*shape, *x.shape[indexed:]))
    indices = [index_of(axis) for axis in range(indexed)]
    if inside is not None:
        neutral = indexing.gather(x, indices) if combine == "set" else dtypes.identity(combine, x.dtype)
        updates = choice.where(indexmap.broadcast(inside, updates.shape, picked_axes), updates, neutral)
    return indexing.scatter(x, indices, updates, combine, unique or not selection.picked)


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
    positions, inside = guarded_positions(selection, mode, wraps)
    if inside is None:
        return _scatter(x, selection, positions, values, combine, unique and mode == "raise")
    # Writing an old value back could undo another of several assignments.
    if (combine != "set" or not selection.picked) and have_elements(x, positions):
        return _scatter(x, selection, clipped(x, positions), values, combine, inside=inside)
    # Updates out of range land in a spare element, which is then cut off.
    padded = functools.reduce(with_spare_element, positions, x)
    result = _scatter(padded, selection, positions, values, combine)
    return indexmap.strided_slice(result, [0] * x.ndim, x.shape)
