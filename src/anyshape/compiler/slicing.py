"""Rewrites that spare the work on what a slice cuts off."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from anyshape import dims
from anyshape.core import Array, size_value
from anyshape.dims import Dim, Shape
from anyshape.ops import indexing, sorting, update
from anyshape.ops.indexmap import slice_p, strided_slice

from .lower_scatter import scatter_inside_p

if TYPE_CHECKING:
    from .simplify import Simplifier

# Of a sorted axis, the largest share that is found apart, and the most elements if its length is not known.
_SMALL_SHARE, _FEW = 16, 256
_MOST_UPDATES_FOR_AN_ELEMENT = 8


def _without_spare(trace: Simplifier, x: Array, shape: Shape) -> Array | None:
    """The first part of `x`, if `x` appends the rest to it, or is a scatter with a spare element."""
    if (made := trace.made_by(x, update.concatenate_p)) and made[0][0].shape == shape:
        return made[0][0]
    if not (made := trace.made_by(x, indexing.scatter_p)):
        return None
    (base, updates, *indices), params = made
    cut = [old - new for old, new in zip(x.shape, shape)]
    if any(size not in (0, 1) for size in cut) or any(size != 0 for size in cut[len(indices) :]):
        return None
    # A spare element costs a copy of the array, and doing without it a branch for each update.
    if dims.is_nonnegative(updates.size - _MOST_UPDATES_FOR_AN_ELEMENT * x.size):
        return None
    result: Array = scatter_inside_p.bind(
        strided_slice(base, [0] * x.ndim, shape), updates, *indices, **params
    )
    return result


def _end_of_order(key: Array, descending: bool, start: Dim, count: Dim, step: int) -> Array | None:
    """Some of the positions that sort `key`, if they lie near one end."""
    *rows, length = key.shape
    most, firsts = length // _SMALL_SHARE if isinstance(length, int) else _FEW, [0] * len(rows)
    for is_mirrored, first, stride in ((False, start, step), (True, length - 1 - start, -step)):
        needed = first + (count if stride > 0 else 1)
        if (
            dims.is_nonnegative(most - needed)
            and (wanted := dims.minimum(dims.positive(needed), length)) != length
        ):
            steps = [1] * len(rows)
            key = strided_slice(key, [*firsts, length - 1], key.shape, [*steps, -1]) if is_mirrored else key
            order = sorting.argsort([key], descending != is_mirrored, wanted)
            part = strided_slice(order, [*firsts, first], (*rows, count), [*steps, stride])
            return size_value(length - 1) - part if is_mirrored else part
    return None


def _few_of_sorted(trace: Simplifier, x: Array, starts: Shape, shape: Shape, steps: Any) -> Array | None:
    made = trace.made_by(x, sorting.sort_p) or trace.made_by(x, sorting.argsort_p)
    has_all_rows = shape[:-1] == x.shape[:-1] and all(step == 1 for step in steps[:-1])
    if not made or not has_all_rows or abs(steps[-1]) != 1 or len(made[0]) > 1 or made[0][0].shape != x.shape:
        return None
    (key,), params = made
    order = _end_of_order(key, params.get("descending", False), starts[-1], shape[-1], steps[-1])
    return order if order is None or params else indexing.take_along(key, order, x.ndim - 1, unique=True)


def simpler_slice(trace: Simplifier, x: Array, *, starts: Shape, shape: Shape, steps: Any) -> Array | None:
    if made := trace.made_by(x, slice_p):
        (source,), inner = made
        firsts = [outer * step + first for outer, step, first in zip(starts, inner["steps"], inner["starts"])]
        return strided_slice(source, firsts, shape, [a * b for a, b in zip(steps, inner["steps"])])
    is_first_part = all(start == 0 for start in starts) and all(step == 1 for step in steps)
    simpler = _without_spare(trace, x, shape) if is_first_part else None
    return _few_of_sorted(trace, x, starts, shape, steps) if simpler is None else simpler
