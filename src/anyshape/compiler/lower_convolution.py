"""Convolution as a matrix product that reads its patches in place, or as plain loops if filters are few."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from anyshape.core import Equation
from anyshape.core.dtypes import INT64
from anyshape.kernels.matmul import matmul
from anyshape.kernels.tiles import size_bound
from anyshape.loops import (
    Dense,
    Index,
    Scalar,
    Value,
    View,
    array,
    ceil_divide,
    const,
    eq,
    fill,
    loop,
    maximum,
    parallel,
    product,
    reduce_over,
    when,
)
from anyshape.ops.convolution import Axis, convolution_p, padding_plan

from .scope import Scope, lowers
from .tensors import Lazy, Tensor, contiguous, copy_of, rereadable, temporary

_FEWEST_FILTERS_FOR_TILES = 4


def _count(extents: Sequence[Value]) -> Value:
    return math.prod(extents, start=const(1))


def _padded(x: Tensor, w: Tensor, axes: Sequence[Axis]) -> Dense:
    shape, firsts, counts, places, steps = padding_plan(x.shape, w.shape, axes, maximum)
    if shape == counts == x.shape and isinstance(x, Dense):
        return x
    padded = temporary(x.dtype, shape, x.memory_order)
    if shape != counts:
        fill(padded, lambda _: 0)
    spread = lambda index: [entry * step + place for entry, step, place in zip(index, steps, places)]
    inside = padded.mapped(counts, spread, x.memory_order)
    fill(inside, lambda index: x[[entry + first for entry, first in zip(index, firsts)]])
    return padded


def _direct(x: Dense, w: Tensor, axes: Sequence[Axis], shape: Sequence[Value]) -> Dense:
    """Lanes can run along the groups or the pixels, as a depthwise convolution or a filter needs."""
    order, last = x.memory_order, len(shape) - 1
    summed = [axis for axis in order if axis > 1]
    w = copy_of(w, [last, *(max(axis - 1, 0) for axis in order if axis != 1)])

    def total(index: Index, chosen: dict[int, Value]) -> Scalar:
        if len(chosen) < len(summed):
            axis = summed[len(chosen)]
            return reduce_over(w.shape[axis - 1], lambda k: total(index, {**chosen, axis: k}), x.dtype)
        *taps, channel = (chosen[axis] for axis in sorted(chosen))
        pixel = [p * axis.stride + k * axis.gap for p, k, axis in zip(index[2:], taps, axes)]
        return product(x[*index[:2], *pixel, channel], w[index[0], *taps, channel, index[-1]])

    result = temporary(x.dtype, shape, [last, *(axis for axis in order if axis != last)])
    fill(result, lambda index: total(index, {}))
    return result


def _offsets(extents: Sequence[Value], steps: Sequence[Value]) -> Callable[[Value], Value]:
    """From a position among `extents`, taken as one axis, to the sum of its coordinates times `steps`."""
    table = array(INT64, extents)
    fill(table, lambda index: sum((entry * step for entry, step in zip(index, steps)), const(0)))
    return table.reshaped([_count(extents)]).__getitem__


def _tiled(scope: Scope, x: Dense, w: Tensor, axes: Sequence[Axis], shape: Sequence[Value]) -> Dense:
    """An element of the matrix of patches lies at the sum of an offset for its row and one for its column."""
    order, last = x.memory_order, len(shape) - 1
    pitch = {axis: _count([x.shape[k] for k in order[place + 1 :]]) for place, axis in enumerate(order)}
    strides, gaps = [1, 1, *(a.stride for a in axes)], [1, 1, *(a.gap for a in axes), 1]
    outer, inner = [axis for axis in order if 0 < axis < last], [axis for axis in order if axis > 1]
    rows, columns = [shape[axis] for axis in outer], [w.shape[axis - 1] for axis in inner]
    row_offset = _offsets(rows, [pitch[axis] * strides[axis] for axis in outer])
    column_offset = _offsets(columns, [pitch[axis] * gaps[axis] for axis in inner])

    groups, height, depth, filters = shape[0], _count(rows), _count(columns), shape[last]
    pixels = x.transposed(order).reshaped([_count(x.shape)])
    weights = contiguous(w.transposed([0, *(axis - 1 for axis in inner), last]))
    weights = weights.reshaped([groups, depth, filters])
    result = temporary(x.dtype, shape, [0, *outer, last])
    products = result.transposed(result.memory_order).reshaped([groups, height, filters])
    for group in parallel(groups, lanes=1):
        element = lambda at, start=group * pitch[0]: pixels[start + row_offset(at[0]) + column_offset(at[1])]
        patches = Lazy(x.dtype, (height, depth), element, (0, 1))
        if gpu := scope.context.gpu:
            gpu.matmul(products.item(group), patches, weights.item(group), False)
        else:
            matmul(products.item(group), patches, weights.item(group), False, scope.context.target)
    return result


def _plain(scope: Scope, x: Tensor, w: Tensor, axes: Sequence[Any]) -> Dense:
    shape, padded = (*x.shape[:2], *(axis.size for axis in axes), w.shape[-1]), _padded(x, w, axes)
    if size_bound(w.shape[-1]) < _FEWEST_FILTERS_FOR_TILES:
        return _direct(padded, w, axes, shape)
    return _tiled(scope, padded, w, axes, shape)


def _every_few(x: Any, axis: int, start: Value, step: int) -> Any:
    shape = [*x.shape[:axis], ceil_divide(x.shape[axis] - start, step), *x.shape[axis + 1 :]]
    source = lambda index: [*index[:axis], start + step * index[axis], *index[axis + 1 :]]
    return x.mapped(shape, source, x.memory_order)


def _by_phases(scope: Scope, x: Tensor, w: Tensor, axes: Sequence[Any], result: View, axis: int = 0) -> None:
    """Spread input meets only every few taps, so every few results are a convolution without its zeros."""
    if axis == len(axes):
        return fill(result, _plain(scope, x, w, axes).__getitem__)
    _, low, stride, gap, spread = axes[axis]
    if spread == 1:
        return _by_phases(scope, x, w, axes, result, axis + 1)

    results_apart, taps_apart = (spread // math.gcd(step, spread) for step in (stride, gap))
    if taps_apart < spread:
        fill(result, lambda _: 0)  # Some results meet no input at all.
    for first in loop(results_apart):
        for tap in loop(taps_apart):
            start = first * stride + tap * gap - low
            with when(eq(start % spread, 0)):
                part = _every_few(result, axis + 2, first, results_apart)
                steps = stride * results_apart // spread, gap * taps_apart // spread
                simpler = [
                    *axes[:axis],
                    Axis(part.shape[axis + 2], -start // spread, *steps, 1),
                    *axes[axis + 1 :],
                ]
                _by_phases(scope, x, _every_few(w, axis + 1, tap, taps_apart), simpler, part, axis + 1)


@lowers(convolution_p)
def _convolution(scope: Scope, equation: Equation, x: Tensor, w: Tensor, *, axes: Any) -> Tensor:
    evaluated: Any = [(scope.size(size), scope.size(low), *steps) for size, low, *steps in axes]
    axes = [Axis(*axis) for axis in evaluated]
    if scope.context.gpu or all(axis.spread == 1 for axis in axes):
        return _plain(scope, x, w, axes)
    result = temporary(x.dtype, scope.shape(equation.outputs[0].type), x.memory_order)
    _by_phases(scope, rereadable(x), w, axes, result)
    return result
