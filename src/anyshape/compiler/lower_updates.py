"""Primitives that write pieces into an array. They work in place when nothing else reads that array."""

from collections.abc import Iterator, Sequence
from typing import Any

from anyshape.core import Atom, Equation, Var
from anyshape.core.dtypes import BOOL, INT64
from anyshape.dims import Shape
from anyshape.loops import Dense, Index, Value, View, const, fill, loop, parallel, when
from anyshape.ops import indexing, update

from . import edges
from .lower_arrays import strided
from .scope import PASSES_SINK, Scope, Sink, lowers
from .tensors import Lazy, Tensor, as_lazy, combining, copy_of

scatter_inside_p = indexing.Scatter("scatter_inside")
"""A scatter that skips an index past the end. It stands for one whose spare element is cut off."""


def _is_addition(equation: Equation) -> bool:
    return bool(equation.params.get("adds") or equation.params.get("combine") == "sum")


def _base_into_sink(scope: Scope, equation: Equation, sink: Sink) -> Iterator[tuple[Atom, Sink]]:
    if _is_addition(equation) if sink.adds else not edges.ends_recipe(scope, equation):
        yield equation.inputs[0], sink


PASSES_SINK.update(
    dict.fromkeys([update.update_slice_p, indexing.scatter_p, scatter_inside_p], _base_into_sink)
)


def _target(
    scope: Scope, equation: Equation, base: Any, pieces: Sequence[Tensor]
) -> tuple[View, Any, Sequence[Tensor]]:
    """The memory to update, the equation's result, and the pieces in a form that the update cannot change."""
    (var,) = equation.outputs
    if (total := scope.accumulator(var)) and _is_addition(equation):
        if base is not None:
            Sink(total, adds=True).write(base)
        return total, None, pieces
    if var not in scope.sinks and scope.can_overwrite(base, []):
        return base, base, [copy_of(x) if base.buffer in as_lazy(x).reads else x for x in pieces]
    result = scope.stored(var, base)
    return result, result, pieces


@lowers(update.update_slice_p)
def _update_slice(
    scope: Scope, equation: Equation, base: Any, piece: Tensor, *, starts: Shape, steps: Any, adds: bool
) -> Any:
    (var,) = equation.outputs
    if not adds and var not in scope.sinks and not as_lazy(base).reads and edges.covers_most(equation):
        return edges.framed(piece, [*map(scope.size, starts)], base)
    if isinstance(base, Lazy) and not scope.accumulator(var) and edges.adds_in_passing(equation):
        term = edges.among_zeros(scope, equation, piece)
        return combining(base.dtype, base.shape, lambda index: base[index] + term[index], [base, term], 1)
    target, result, (piece,) = _target(scope, equation, base, [piece])
    Sink(strided(target, scope, starts, piece.shape, steps), adds).write(piece)
    return result


def _window(whole: View, axis: int, start: Value, shape: Sequence[Value]) -> View:
    shifted = lambda index: (*index[:axis], index[axis] + start, *index[axis + 1 :])
    return whole.mapped(shape, shifted, whole.memory_order)


def _pieces_into_sink(scope: Scope, equation: Equation, sink: Sink) -> Iterator[tuple[Atom, Sink]]:
    axis, start = equation.params["axis"], const(0)
    if not sink.adds and all(scope.is_settled(x.type.shape) for x in equation.inputs):
        for x in equation.inputs:
            yield x, Sink(_window(sink.view, axis, start, shape := scope.shape(x.type)))
            start += shape[axis]


PASSES_SINK[update.concatenate_p] = _pieces_into_sink


@lowers(update.concatenate_p)
def _concatenate(scope: Scope, equation: Equation, *pieces: Tensor, axis: int) -> Tensor:
    (var,), lengths = equation.outputs, [x.type.shape[axis] for x in equation.inputs]
    main = [k for k, length in enumerate(lengths) if edges.is_most_of(length, var.type.shape[axis])]
    if main and len(pieces) > 1 and var not in scope.sinks:
        return edges.with_ends(pieces, main[0], axis, scope.shape(var.type))
    result, start = scope.allocate(var), const(0)
    for atom, piece in zip(equation.inputs, pieces):
        if not (isinstance(atom, Var) and atom in scope.made_in_place):
            fill(_window(result, axis, start, piece.shape), piece.__getitem__)
        start += piece.shape[axis]
    return result


def _own_axes(indices: Sequence[Tensor]) -> set[int]:
    """The axes along which one of the indices is the position itself, so that no two positions collide."""
    with when(const(False, BOOL)):  # Built only to be looked at.
        probe = [Value("index", (), INT64) for _ in indices[0].shape]
        values = [index[probe] for index in indices]
    return {axis for axis, entry in enumerate(probe) if entry in values}


@lowers(indexing.scatter_p, scatter_inside_p)
def _scatter(
    scope: Scope, equation: Equation, base: Any, updates: Tensor, *indices: Tensor, combine: str, unique: bool
) -> Any:
    target, result, (updates, *positions) = _target(scope, equation, base, [updates, *indices])
    shape, independent = positions[0].shape, _own_axes(positions)
    # Updates that collide may go in any order into a private copy, as a histogram's do.
    is_reduction = combine == "sum" and result is not None and isinstance(target, Dense) and target.is_whole

    def visit(index: Index) -> None:
        if len(index) == len(shape):
            place, is_inside = [position[index] for position in positions], const(True, BOOL)
            for entry, size in zip(place, target.shape) if equation.primitive is scatter_inside_p else ():
                is_inside &= entry < size
            with when(is_inside):
                fill(
                    target.item(*place),
                    updates.item(*index).__getitem__,
                    None if combine == "set" else combine,
                )
            return
        extent = shape[len(index)]
        if unique or len(index) in independent:
            entries = parallel(extent)
        else:
            entries = (
                parallel(extent, reduces=[target], lanes=1) if is_reduction and not index else loop(extent)
            )
        for entry in entries:
            visit((*index, entry))

    visit(())
    return result
