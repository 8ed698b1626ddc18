"""Index maps, reductions, prefix scans, gathers and updates as loops."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from anyshape import loops
from anyshape.core import Atom, Equation, Failure, dtypes
from anyshape.core.sizes import define_p, guard_p, size_p
from anyshape.dims import Dim, Shape, Symbol, is_nonnegative
from anyshape.kernels import prefix
from anyshape.loops import Dense, Index, Value, View, fill, loop, nest, number, parallel, variable
from anyshape.loops.views import flat_position, is_tiny, loop_order
from anyshape.ops import indexing, indexmap, reduction

from .scope import PASSES_SINK, Scope, Sink, lowers
from .tensors import (
    Lazy,
    Tensor,
    as_lazy,
    combining,
    contiguous,
    copy_of,
    rereadable,
    scalar_tensor,
    temporary,
)

_RELATIONS: dict[str, Callable[[Value, Value], Value]] = {
    "==": loops.eq,
    "!=": loops.ne,
    "<=": lambda x, y: x <= y,
}


@lowers(size_p)
def _size(scope: Scope, equation: Equation, *, size: Dim) -> Tensor:
    return scalar_tensor(scope.size(size), dtypes.INT64)


@lowers(guard_p)
def _guard(
    scope: Scope, equation: Equation, *, left: Dim, relation: str, right: Dim, failure: Failure
) -> list[Tensor]:
    values = scope.size(left), scope.size(right)
    loops.check(_RELATIONS[relation](*values), failure, values)
    return []


@lowers(define_p)
def _define(scope: Scope, equation: Equation, value: Tensor, *, defines: Symbol) -> list[Tensor]:
    scope.sizes[defines] = value[()]
    return []


@lowers(indexmap.iota_p)
def _iota(scope: Scope, equation: Equation, *, size: Dim) -> Tensor:
    return Lazy(dtypes.INT64, (scope.size(size),), lambda index: index[0], (0,))


@lowers(indexmap.broadcast_p)
def _broadcast(scope: Scope, equation: Equation, x: Tensor, *, shape: Shape, axes: tuple[int, ...]) -> Tensor:
    adds_elements = any(size != 1 for axis, size in enumerate(shape) if axis not in axes)
    # What is computed from positions alone becomes constants where its axis is unrolled.
    tolerated_cost = 3 if all(map(is_tiny, x.shape)) and not as_lazy(x).reads else 1
    source = as_lazy(rereadable(x, tolerated_cost) if adds_elements else x)
    pick = lambda index: [index[axis] for axis in axes]
    extents, order = scope.shape(equation.outputs[0].type), list(range(len(shape)))
    # Pairs of points in space are laid out by coordinate, so that lanes can run along the points.
    if (
        len(shape) > 2
        and is_tiny(extents[-1])
        and all((size.known or math.inf) > 32 for size in extents[-3:-1])
    ):
        order[-2:] = order[:-3:-1]
        if axes == (len(shape) - 2, len(shape) - 1):
            source = as_lazy(copy_of(source, (1, 0)))
    result = source.mapped(extents, pick, order)
    return replace(result, streams=0) if adds_elements else result


def _transposed_sink(scope: Scope, equation: Equation, sink: Sink) -> Iterator[tuple[Atom, Sink]]:
    order = equation.params["order"]
    if sink.adds:
        yield (
            equation.inputs[0],
            Sink(sink.view.transposed([order.index(axis) for axis in range(len(order))]), True),
        )


PASSES_SINK[indexmap.transpose_p] = _transposed_sink


@lowers(indexmap.transpose_p)
def _transpose(
    scope: Scope, equation: Equation, x: Tensor | None, *, order: tuple[int, ...]
) -> Tensor | None:
    return None if x is None else x.transposed(order)


def _reshaped_sink(scope: Scope, equation: Equation, sink: Sink) -> Iterator[tuple[Atom, Sink]]:
    (x,), (result,), view = equation.inputs, equation.outputs, sink.view
    is_sure = x.type.size == result.type.size and scope.is_settled(x.type.shape + result.type.shape)
    if is_sure and x.type.shape and isinstance(view, Dense) and view.is_contiguous:
        yield x, Sink(view.reshaped(scope.shape(x.type)), sink.adds)


PASSES_SINK[indexmap.reshape_p] = _reshaped_sink


@lowers(indexmap.reshape_p)
def _reshape(scope: Scope, equation: Equation, x: Tensor, *, shape: Shape) -> Tensor | None:
    if not scope.made_in_place.isdisjoint(equation.variables):
        return None if x is None else scope.allocate(equation.outputs[0])
    extents, old = scope.shape(equation.outputs[0].type), equation.inputs[0].type.shape
    if isinstance(x, Dense) and x.is_contiguous:
        return x.reshaped(extents)
    if (groups := _split_axes(old, shape)) is None:
        return contiguous(x).reshaped(extents)

    def source(index: Index) -> list[Value]:
        return [flat_position([extents[k] for k in group], [index[k] for k in group]) for group in groups]

    order = [axis for old_axis in x.memory_order for axis in groups[old_axis]]
    return x.mapped(extents, source, [*(axis for axis in range(len(shape)) if axis not in order), *order])


def _split_axes(old: Shape, new: Shape) -> list[list[int]] | None:
    """The new axes that each old one is split into, or `None` if some merge, which would need division."""
    remaining, groups = [axis for axis, size in enumerate(new) if size != 1], []
    for size in old:
        group: list[int] = []
        covered: Dim = 1
        while covered != size:
            if not remaining:
                return None
            group.append(remaining.pop(0))
            covered *= new[group[-1]]
        groups.append(group)
    return None if remaining else groups


def strided(x: Any, scope: Scope, starts: Shape, shape: Sequence[Value], steps: Sequence[int]) -> Any:
    firsts = list(map(scope.size, starts))
    source = lambda index: [entry * step + first for entry, step, first in zip(index, steps, firsts)]
    return x.mapped(shape, source, x.memory_order)


@lowers(indexmap.slice_p)
def _slice(
    scope: Scope, equation: Equation, x: Tensor, *, starts: Shape, shape: Shape, steps: tuple[int, ...]
) -> Any:
    extents = scope.shape(equation.outputs[0].type)
    is_first_rows = starts[0] == 0 and extents[1:] == x.shape[1:] and all(step == 1 for step in steps)
    if isinstance(x, Dense) and x.is_contiguous and is_first_rows:
        return Dense(x.buffer, x.dtype, extents, None, x.prefix, x.exact, x.offset)
    return strided(x, scope, starts, extents, steps)


@lowers(indexing.gather_p)
def _gather(scope: Scope, equation: Equation, x: Tensor, *indices: Tensor, unique: bool) -> Tensor:
    is_sparse = is_nonnegative(equation.inputs[0].type.size - 4 * equation.outputs[0].type.size)
    rank, has_rows = len(indices[0].shape), len(x.shape) > len(indices)
    # The choice in a padded array is made once for a row, so long rows are read where they are.
    has_long_rows = has_rows and (x.shape[-1].known or 0) >= 64
    source = x if unique or is_sparse else rereadable(x, tolerated_cost=1 + has_long_rows)
    if not rank:
        return source.item(*(index[()] for index in indices))
    positions = [rereadable(index, tolerated_cost=3) if has_rows else index for index in indices]
    element = lambda index: source[*(position[index[:rank]] for position in positions), *index[rank:]]
    result = combining(x.dtype, scope.shape(equation.outputs[0].type), element, [source, *positions], cost=1)
    return replace(result, memory_order=tuple(range(len(result.shape))))


@lowers(reduction.reduce_p)
def _reduce(scope: Scope, equation: Equation, x: Tensor, *, combine: str, axes: tuple[int, ...]) -> Tensor:
    """The loops follow the order of memory.

    Each run of the outer ones that are kept has its own accumulator.
    """
    order, kept = loop_order(x), [axis for axis in range(len(x.shape)) if axis not in axes]
    outer = list(takewhile(kept.__contains__, order))
    inner = [axis for axis in order[len(outer) :] if axis in kept]
    result = scope.allocate(equation.outputs[0], [kept.index(axis) for axis in outer + inner])
    index: dict[int, Value] = {}

    def accumulate(total: View, remaining: Sequence[int], places: Sequence[int]) -> None:
        if not remaining:
            return total.update(
                [index[axis] for axis in places], x[[index[axis] for axis in range(len(order))]], combine
            )
        if places and all(axis in axes for axis in remaining):
            return total.update([index[axis] for axis in places], reduced(remaining, []).value, combine)
        axis, is_reduced = remaining[0], remaining[0] in axes
        # The parts of a complex product do not combine one by one.
        is_sequential = is_reduced and combine == "prod" and x.dtype.kind == "c"
        extent = x.shape[axis]
        for index[axis] in (
            loop(extent) if is_sequential else parallel(extent, None, [total] * is_reduced, combine)
        ):
            accumulate(total, remaining[1:], places)

    def reduced(remaining: Sequence[int], places: Sequence[int]) -> View:
        total = temporary(x.dtype, [x.shape[axis] for axis in places])
        fill(total, lambda _: dtypes.identity(combine, x.dtype))
        accumulate(total, remaining, places)
        return total

    for leading in nest([x.shape[axis] for axis in outer]):
        index.update(zip(outer, leading))
        total = reduced(order[len(outer) :], inner)
        for trailing in nest(total.shape):
            index.update(zip(inner, trailing))
            result[[index[axis] for axis in kept]] = total[trailing]
    return result


def _lines(result: View, axis: int) -> Iterator[Callable[[Value], Index]]:
    """Parallel loops over the other axes. Each gives the map from a position along `axis` to an index."""
    for others in nest([*result.shape[:axis], *result.shape[axis + 1 :]]):
        yield lambda position, others=others: (*others[:axis], position, *others[axis:])  # type: ignore[misc]


@lowers(reduction.prefix_p)
def _prefix(scope: Scope, equation: Equation, x: Tensor, *, combine: str, axis: int, reverse: bool) -> Tensor:
    result, length = scope.allocate(equation.outputs[0]), x.shape[axis]
    for at in _lines(result, axis):
        place = lambda index, at=at: at(length - 1 - index[0] if reverse else index[0])
        line, terms = (y.mapped([length], place, [0]) for y in (result, x))
        (scope.context.gpu or prefix).running_totals(line, terms.__getitem__, combine)
    return result


@lowers(reduction.recurrence_p)
def _recurrence(
    scope: Scope, equation: Equation, factors: Tensor, terms: Tensor, *, axis: int, reverse: bool
) -> Tensor:
    result = scope.allocate(equation.outputs[0])
    first = terms.shape[axis] - 1 if reverse else 0
    for at in _lines(result, axis):
        previous = variable(number(0, terms.dtype))
        for position in loop(terms.shape[axis], reverse=reverse):
            carried = loops.select(loops.eq(position, first), 0, factors[at(position)] * previous.value)
            result[at(position)] = previous.value = carried + terms[at(position)]
    return result
