"""Primitives that write pieces into an array. They work in place when nothing else reads that array."""

from collections.abc import Iterator, Sequence
from typing import Any

from anyshape.core import Atom, Equation, Var
from anyshape.dims import Shape
from anyshape.loops import View, const, fill
from anyshape.ops import update

from . import edges
from .lower_arrays import strided
from .scope import PASSES_SINK, Scope, Sink, lowers
from .tensors import Tensor, as_lazy, copy_of, window


def _is_addition(equation: Equation) -> bool:
    return bool(equation.params.get("adds") or equation.params.get("combine") == "sum")


def base_into_sink(scope: Scope, equation: Equation, sink: Sink) -> Iterator[tuple[Atom, Sink]]:
    if _is_addition(equation) if sink.adds else not edges.ends_recipe(scope, equation):
        yield equation.inputs[0], sink


PASSES_SINK[update.update_slice_p] = base_into_sink


def would_copy(scope: Scope, equation: Equation, base: Any) -> bool:
    """Whether an update would have to write all of its base first."""
    (var,) = equation.outputs
    if var in scope.sinks:
        return not scope.sinks[var].adds and base is not scope.sinks[var].view
    return not scope.can_overwrite(base, [])


def update_target(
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
    is_padding = not adds and equation.outputs[0] not in scope.sinks and not as_lazy(base).reads
    if edges.is_recipe(equation) and (is_padding or (adds and would_copy(scope, equation, base))):
        return edges.updated(scope, equation, base, piece)
    target, result, (piece,) = update_target(scope, equation, base, [piece])
    Sink(strided(target, scope, starts, piece.shape, steps), adds).write(piece)
    return result


def _pieces_into_sink(scope: Scope, equation: Equation, sink: Sink) -> Iterator[tuple[Atom, Sink]]:
    axis, start = equation.params["axis"], const(0)
    if not sink.adds and all(scope.is_settled(x.type.shape) for x in equation.inputs):
        for x in equation.inputs:
            yield x, Sink(window(sink.view, axis, start, shape := scope.shape(x.type)))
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
            fill(window(result, axis, start, piece.shape), piece.__getitem__)
        start += piece.shape[axis]
    return result
