"""Primitives that write pieces into an array. They work in place when nothing else reads that array."""

from collections.abc import Iterator, Sequence
from typing import Any

from anyshape.core import Atom, Equation
from anyshape.core.dtypes import BOOL, INT64
from anyshape.dims import Shape
from anyshape.loops import Dense, Index, Value, View, const, fill, loop, parallel, when
from anyshape.ops import indexing, update

from .lower_arrays import strided
from .scope import PASSES_SINK, Scope, Sink, lowers
from .tensors import Tensor, as_lazy, copy_of


def _is_addition(equation: Equation) -> bool:
    return bool(equation.params.get("adds") or equation.params.get("combine") == "sum")


def _base_into_sink(equation: Equation, sink: Sink) -> Iterator[tuple[Atom, Sink]]:
    if _is_addition(equation) or not sink.adds:
        yield equation.inputs[0], sink


PASSES_SINK.update(dict.fromkeys([update.update_slice_p, indexing.scatter_p], _base_into_sink))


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
    target, result, (piece,) = _target(scope, equation, base, [piece])
    Sink(strided(target, scope, starts, piece.shape, steps), adds).write(piece)
    return result


@lowers(update.concatenate_p)
def _concatenate(scope: Scope, equation: Equation, *pieces: Tensor, axis: int) -> Tensor:
    result, start = scope.allocate(equation.outputs[0]), const(0)
    for piece in pieces:
        shifted = lambda index, start=start: (*index[:axis], index[axis] + start, *index[axis + 1 :])
        fill(result.mapped(piece.shape, shifted, result.memory_order), piece.__getitem__)
        start += piece.shape[axis]
    return result


def _own_axes(indices: Sequence[Tensor]) -> set[int]:
    """The axes along which one of the indices is the position itself, so that no two positions collide."""
    with when(const(False, BOOL)):  # Built only to be looked at.
        probe = [Value("index", (), INT64) for _ in indices[0].shape]
        values = [index[probe] for index in indices]
    return {axis for axis, entry in enumerate(probe) if entry in values}


@lowers(indexing.scatter_p)
def _scatter(
    scope: Scope, equation: Equation, base: Any, updates: Tensor, *indices: Tensor, combine: str, unique: bool
) -> Any:
    target, result, (updates, *positions) = _target(scope, equation, base, [updates, *indices])
    shape, independent = positions[0].shape, _own_axes(positions)
    # Updates that collide may go in any order into a private copy, as a histogram's do.
    is_reduction = combine == "sum" and result is not None and isinstance(target, Dense) and target.is_whole

    def visit(index: Index) -> None:
        if len(index) == len(shape):
            row = target.item(*(position[index] for position in positions))
            return fill(row, updates.item(*index).__getitem__, None if combine == "set" else combine)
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
