"""Arrays as sampled functions: differences, integrals, interpolation and convolution."""

import itertools
import math
from typing import Any

import numpy as np

from anyshape import dims
from anyshape.core import Array, Concrete, as_axes, as_axis, quietly, require
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import indexing, indexmap, update
from anyshape.ops.conform import cast_shape

from . import _reductions
from ._arithmetic import clip, conjugate, minimum
from ._joining import concatenate
from ._logic import where
from ._products import factors
from ._promotion import ArrayLike, Axes, DTypeLike, operand, promote_inexact
from ._replay import replayed
from ._shape import broadcast_to, flip, moveaxis, ndim, ravel, with_size
from ._sorting import argsort, searchsorted
from ._ufunc import is_eager


def _neighbours(x: Array, axis: int) -> tuple[Array, Array]:
    """Each element along `axis` but the last, and the one after it."""
    count = dims.positive(x.shape[axis] - 1)
    return indexmap.slice_axis(x, axis, 0, count), indexmap.slice_axis(x, axis, 1, count)


@replayed
def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """The differences between neighbours along `axis`, taken `n` times, after joining values to the ends."""
    x = operand(a)
    axis = as_axis(axis, x.ndim)
    if n < 0:
        raise ValueError(f"The order of diff cannot be negative, as {n} is.")
    if n and not (prepend is None and append is None):
        parts, one_slice = [v for v in (prepend, x, append) if v is not None], with_size(x.shape, axis, 1)
        x = concatenate([part if ndim(part) else broadcast_to(part, one_slice) for part in parts], axis)
    for _ in range(n):
        earlier, later = _neighbours(x, axis)
        x = later != earlier if x.dtype.kind == "b" else later - earlier
    return x


def ediff1d(ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None) -> Array:
    """The differences of the flattened array, with values joined to their ends."""
    steps = diff(ravel(ary))
    return concatenate([part for part in (to_begin, steps, to_end) if part is not None], None, steps.dtype)


def _slopes(y: Array, spacing: Array, edge_order: int) -> Array:
    """The derivative along the last axis, from parabolas through three neighbours."""
    count = y.shape[-1]
    require(edge_order + 1, "<=", count, "gradient needs {0} elements along each axis, not {1}.")
    if spacing.shape:
        problem = f"gradient needs {count} coordinates, not {spacing.shape}"
        spacing = diff(cast_shape(spacing, [count], problem))
    rises = diff(y)
    steps = broadcast_to(spacing, rises.shape[-1:])
    chords = rises / steps
    (before, after), (left, right) = _neighbours(steps, 0), _neighbours(chords, y.ndim - 1)
    bends = (right - left) / (before + after)
    first, last = chords[..., 0], chords[..., -1]
    if edge_order == 2:
        first, last = first - steps[0] * bends[..., 0], last + steps[-1] * bends[..., -1]
    joined = concatenate([first[..., None], left + before * bends, last[..., None]], -1)
    return cast_shape(joined, y.shape, "gradient lost elements")


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int | None = None) -> Any:
    """The numerical derivative along each of `axis`. `varargs` give a spacing, or coordinates, for each."""
    y, *spacings = promote_inexact(f, *(varargs or [1]))
    axes = as_axes(axis, y.ndim)
    if len(spacings) not in (1, len(axes)) or edge_order not in (None, 1, 2):
        raise ValueError(f"gradient needs one spacing or {len(axes)}, and an edge_order of 1 or 2.")
    results = [
        moveaxis(_slopes(moveaxis(y, k, -1), spacing, edge_order or 1), -1, k)
        for k, spacing in zip(axes, itertools.cycle(spacings))
    ]
    return results[0] if len(results) == 1 else results


@replayed
def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """The integral along `axis` of samples at the points `x`, or `dx` apart, joined by straight lines."""
    values = moveaxis(promote_inexact(y)[0], axis, -1)
    steps = dx if x is None else diff(x if ndim(x) == 1 else moveaxis(x, axis, -1))
    left, right = _neighbours(values, values.ndim - 1)
    return _reductions.sum((left + right) * steps, -1) / 2


@replayed
def unwrap(
    p: ArrayLike, discont: ArrayLike | None = None, axis: int = -1, period: ArrayLike = 2 * math.pi
) -> Array:
    """`p` with whole periods added, so that no step along `axis` is over `discont` or half a period."""
    x, period = promote_inexact(p, period)
    axis, half = as_axis(axis, x.ndim), period / 2
    steps = diff(x, axis=axis)
    wrapped = (steps + half) % period - half
    wrapped = where((wrapped == -half) & (steps > 0), half, wrapped)
    shifts = where(abs(steps) < (half if discont is None else discont), 0, wrapped - steps)
    starts = with_size([0] * x.ndim, axis, 1)
    return update.update_slice(x, _reductions.cumsum(shifts, axis), starts, adds=True)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: ArrayLike | None = None,
) -> Array:
    """The straight lines through the points `(xp, fp)`, at `x`. `xp` must rise.

    Beyond the ends it is `left` or `right`: by default the nearest value, or a line for "extrapolate".
    """
    (at, knots), (values, _) = promote_inexact(x, xp), promote_inexact(fp, xp)
    if knots.ndim != 1:
        raise ShapeError(f"The xp of interp must be a vector, not of shape {knots.shape}.")
    values = cast_shape(values, knots.shape, f"interp has xp of shape {knots.shape} but fp of {values.shape}")
    require(1, "<=", knots.size, "interp needs at least one point.")
    if period is not None:
        period = abs(operand(period))
        order = argsort(knots % period)
        at, knots, values = at % period, (knots % period)[order], values[order]
        knots = concatenate([knots[-1] - period, knots, knots[0] + period], None)
        values = concatenate([values[-1], values, values[0]], None)
    upper = minimum(clip(searchsorted(knots, at, "right"), 1), knots.size - 1)
    lower = clip(upper - 1, 0)
    x0, x1, y0, y1 = (indexing.gather(table, [k]) for table in (knots, values) for k in (lower, upper))
    line = y0 + (at - x0) / (x1 - x0) * (y1 - y0)
    # The line is NaN beside an infinite value, and between knots that coincide.
    result = where(line == line, line, where((at == x1) | (x0 == x1), y1, where(at == x0, y0, line)))
    for is_beyond, outside, end in ((at < knots[0], left, 0), (at > knots[-1], right, -1)):
        if not isinstance(outside, str):
            result = where(is_beyond, values[end] if outside is None else outside, result)
        elif outside != "extrapolate":
            raise ValueError(f"left and right must be values or 'extrapolate', not {outside!r}.")
    return result


def _convolve(name: str, x: Array, kernel: Array, mode: str, lean: Dim) -> Array:
    """`lean` is 1 where the middle part that "same" keeps should be nearer to the end."""
    if x.ndim != 1 or kernel.ndim != 1:
        raise ShapeError(f"{name} takes vectors, not the shapes {x.shape} and {kernel.shape}.")
    for vector in (x, kernel):
        require(1, "<=", vector.size, f"{name} cannot take an empty vector.")
    short, long = dims.minimum(x.size, kernel.size), dims.maximum(x.size, kernel.size)
    parts = {
        "full": (0, short + long - 1),
        "same": ((short - 1 + lean) // 2, long),
        "valid": (short - 1, long - short + 1),
    }
    if mode not in parts:
        raise ValueError(f"mode must be 'full', 'same' or 'valid', not {mode!r}.")
    start, count = parts[mode]
    if is_eager(x):
        exact = quietly(np.convolve, x.concrete(name), kernel.concrete(name), mode.replace("same", "full"))
        return indexmap.slice_axis(Concrete(exact), 0, start if mode == "same" else 0, count)
    if dims.is_nonnegative(kernel.size - x.size):
        x, kernel = kernel, x
    margin, shape = kernel.size - 1, (count, kernel.size)
    padded = update.update_slice(indexmap.full([x.size + 2 * margin], 0, x.dtype), x, [margin])
    windows = indexing.gather(padded, [start + indexmap.iota(shape, 0) + indexmap.iota(shape, 1)])
    return _reductions.sum(windows * flip(kernel), 1, x.dtype)


@replayed
def convolve(
    a: ArrayLike,
    v: ArrayLike,
    mode: str = "full",
    *,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The convolution of two vectors. "same" keeps its middle, and "valid" where they overlap fully."""
    x, kernel = factors(a, v, dtype=preferred_element_type)
    return _convolve("convolve", x, kernel, mode, 0)


@replayed
def correlate(
    a: ArrayLike,
    v: ArrayLike,
    mode: str = "valid",
    *,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """`convolve` with `v` reversed and conjugated."""
    x, kernel = factors(a, v, dtype=preferred_element_type)
    kernel_is_longer = dims.minimum(dims.positive(kernel.size - x.size), 1)
    return _convolve("correlate", x, flip(conjugate(kernel)), mode, lean=kernel_is_longer)
