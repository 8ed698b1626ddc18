"""Reductions by a given function: over sliding windows, as in pooling, or over whole axes."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from anyshape import dims
from anyshape import numpy as xp
from anyshape.core import Array, as_axes, pytrees, require
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.numpy._joining import one_shape
from anyshape.numpy._promotion import ArrayLike, as_dtype, promote_inexact
from anyshape.ops import indexing, indexmap, reduction

from ._control import scan
from ._elementwise import mul
from ._structure import collapse, pad

_Combine = Callable[[Any, Any], Any]
_MOST_UNROLLED = 8
_COMMUTING: dict[Any, str] = {
    xp.add: "sum",
    xp.multiply: "prod",
    mul: "prod",
    xp.maximum: "max",
    xp.minimum: "min",
}
_LONGEST_UNROLLED = 8


def margins(size: Dim, span: Dim, stride: int, padding: str) -> tuple[Dim, Dim]:
    if padding == "VALID":
        return 0, 0
    if padding not in ("SAME", "SAME_LOWER"):
        raise ValueError(f"padding must be 'VALID', 'SAME', 'SAME_LOWER' or pairs of sizes, not {padding!r}.")
    total = dims.positive(((size + stride - 1) // stride - 1) * stride + span - size)
    return (total // 2, total - total // 2) if padding == "SAME" else (total - total // 2, total // 2)


def _fold_first_axis(
    x: Array, computation: _Combine, count: Dim, window: Dim, stride: int, gap: int
) -> Array:
    if isinstance(window, int) and window <= _LONGEST_UNROLLED:
        shifted = [indexmap.slice_axis(x, 0, tap * gap, count, stride) for tap in range(window)]
        return functools.reduce(computation, shifted)
    positions = stride * indexmap.iota((count, window), 0) + gap * indexmap.iota((count, window), 1)
    return reduction.reduce(indexing.gather(x, [positions]), _COMMUTING[computation], [1])


def reduce_window(
    operand: ArrayLike,
    init_value: ArrayLike,
    computation: _Combine,
    window_dimensions: Sequence[Dim],
    window_strides: Sequence[int] | None = None,
    padding: Any = "VALID",
    base_dilation: Sequence[int] | None = None,
    window_dilation: Sequence[int] | None = None,
) -> Array:
    """The elementwise `computation`, folded over each window. Its identity `init_value` also pads."""
    x = xp.asarray(operand)
    start = as_dtype(init_value, x.dtype)
    strides, spreads, gaps = (
        [1] * x.ndim if v is None else v for v in (window_strides, base_dilation, window_dilation)
    )
    if len(window_dimensions) != x.ndim or any(
        len(v) != x.ndim or min(v, default=1) < 1 for v in (strides, spreads, gaps)
    ):
        raise ShapeError(
            f"reduce_window needs a window, and a positive stride and dilation, for each axis of {x.shape}."
        )
    for size in window_dimensions:
        require(1, "<=", size, "A window of reduce_window cannot have {1} elements along an axis.")
    spans = [(size - 1) * gap + 1 for size, gap in zip(window_dimensions, gaps)]
    if isinstance(padding, str):
        padding = [margins(*axis, padding.upper()) for axis in zip(x.shape, spans, strides)]
    x = pad(x, start, [(*ends, spread - 1) for ends, spread in zip(padding, spreads, strict=True)])
    shape = [
        dims.positive((size - span) // stride + 1) for size, span, stride in zip(x.shape, spans, strides)
    ]
    if computation not in _COMMUTING or x.dtype.kind == "b":
        corners = itertools.product(*(range(0, span, gap) for span, gap in zip(spans, gaps)))
        shifted = (indexmap.strided_slice(x, corner, shape, strides) for corner in corners)
        return functools.reduce(computation, shifted, start)
    # Folding an axis at a time takes the sum of the window's sizes in place of their product.
    for axis, geometry in enumerate(zip(shape, window_dimensions, strides, gaps)):
        x = xp.moveaxis(_fold_first_axis(xp.moveaxis(x, axis, 0), computation, *geometry), 0, axis)
    return xp.asarray(computation(start, x))


def reduce(operands: Any, init_values: Any, computation: _Combine, dimensions: Sequence[int]) -> Any:
    """The elementwise `computation`, folded over the axes `dimensions` of a pytree from `init_values`."""
    leaves, structure = pytrees.flatten(operands)
    arrays = one_shape("reduce", [xp.asarray(leaf) for leaf in leaves])
    starts = [as_dtype(start, x.dtype) for start, x in zip(structure.flatten_up_to(init_values), arrays)]
    axes = as_axes(dimensions, arrays[0].ndim)
    if computation in _COMMUTING and arrays[0].dtype.kind != "b":
        return computation(starts[0], reduction.reduce(arrays[0], _COMMUTING[computation], axes))
    rows = [collapse(xp.moveaxis(x, axes, range(len(axes))), 0, len(axes)) for x in arrays]
    first = structure.unflatten([xp.full(rows[0].shape[1:], start) for start in starts])
    if isinstance(count := rows[0].shape[0], int) and count <= _MOST_UNROLLED:
        return functools.reduce(
            computation, (structure.unflatten([x[k] for x in rows]) for k in range(count)), first
        )
    return scan(lambda total, row: (computation(total, row), None), first, structure.unflatten(rows))[0]


def cumlogsumexp(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """The logarithm of the running sum of exponentials along `axis`, from the end if `reverse`."""
    rows = xp.moveaxis(promote_inexact(operand)[0], axis, 0)
    nothing = xp.full(rows.shape[1:], -xp.inf, rows.dtype)
    totals = scan(lambda total, row: (xp.logaddexp(total, row),) * 2, nothing, rows, reverse=reverse)[1]
    return xp.moveaxis(totals, 0, axis)
