"""Rewrites of first-order primitives. None changes the bits of a user's `+ - * /`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from anyshape.core import Array, Concrete, Effect, Literal, Primitive
from anyshape.ops import arithmetic, choice, contraction, elementwise, indexing, indexmap, reduction, update
from anyshape.ops.elementwise import Elementwise
from anyshape.ops.indexmap import broadcast, broadcast_p, reshape, reshape_p, transpose, transpose_p

from .slicing import simpler_slice

if TYPE_CHECKING:
    from .simplify import Simplifier

_MOST_MOVED_PIECES = 4


def _spread_from(trace: Simplifier, x: Array) -> tuple[Array, tuple[int, ...]]:
    """The array that `x` is a broadcast of, perhaps itself, and the axes of `x` that it lies along."""
    made = trace.made_by(x, broadcast_p)
    return (made[0][0], made[1]["axes"]) if made else (x, tuple(range(x.ndim)))


def _number(trace: Simplifier, x: Array) -> Any:
    """The constant in every element of `x`, or `None`."""
    source = _spread_from(trace, x)[0]
    return source.item() if isinstance(source, Concrete) and not source.shape else None


def _before_broadcast(
    trace: Simplifier, primitive: Elementwise, args: Sequence[Array], params: Any
) -> Array | None:
    """Compute on the axes that some operand really has."""
    shape, spread = max((x.shape for x in args), key=len), [_spread_from(trace, x) for x in args]
    axes = sorted({axis for _, own in spread for axis in own})
    if len(axes) == len(shape) and all(source.shape or not x.shape for x, (source, _) in zip(args, spread)):
        return None
    smaller = [shape[axis] for axis in axes]
    operands = [broadcast(x, smaller, [axes.index(axis) for axis in own]) if own else x for x, own in spread]
    return broadcast(primitive(*operands, **params), shape, axes)


def _scale(trace: Simplifier, x: Array, y: Array) -> Array | None:
    for factor, other in ((x, y), (y, x)):
        number = _number(trace, factor)
        if number is not None and np.isfinite(number) and not factor.shape:
            exact: dict[Any, Callable[[Array], Array]] = {
                0: indexmap.zeros,
                1: lambda x: x,
                -1: elementwise.neg,
            }
            return exact[number](other) if number in exact else elementwise.mul(factor, other)
    return None


def _accumulate(trace: Simplifier, x: Array, y: Array) -> Array | None:
    """Add the derivative of a slice or a gather where it belongs, without the zeros around it."""
    for total, term in ((x, y), (y, x)):
        if total.shape != term.shape and term.shape:
            continue
        if _number(trace, term) == 0:
            return total
        if pieces := _pieces_among_zeros(trace, term):
            for piece, params in pieces:
                total = update.update_slice(total, piece, params["starts"], params["steps"], adds=True)
            return total
        if made := _added_to_zeros(trace, term):
            (_, updates, *indices), params = made
            return indexing.scatter(total, indices, updates, "sum", params["unique"])
        made = trace.made_by(term, reshape_p)
        if made and total.shape and _added_to_zeros(trace, scattered := made[0][0]):
            return reshape(elementwise.accumulate(reshape(total, scattered.shape), scattered), total.shape)
        made = trace.made_by(term, transpose_p)
        if made and total.shape and _added_to_zeros(trace, made[0][0]):
            order = made[1]["order"]
            return transpose(
                elementwise.accumulate(transpose(total, np.argsort(order).tolist()), made[0][0]), order
            )
    return None


def _pieces_among_zeros(trace: Simplifier, x: Array) -> list[tuple[Array, Any]]:
    """The operand and parameters of each update, if `x` is a few slices added to zeros."""
    pieces: list[tuple[Array, Any]] = []
    while len(pieces) < _MOST_MOVED_PIECES and (made := trace.made_by(x, update.update_slice_p)):
        (x, piece), params = made
        pieces.insert(0, (piece, params))
        if _number(trace, x) == 0:
            return pieces
        if not params["adds"]:
            break
    return []


def _added_to_zeros(trace: Simplifier, x: Array) -> Any:
    """The operands and parameters of `x`, if it is a scatter that adds to zeros."""
    made = trace.made_by(x, indexing.scatter_p)
    return made if made and made[1]["combine"] == "sum" and _number(trace, made[0][0]) == 0 else None


def _update_slice(
    trace: Simplifier, x: Array, piece: Array, *, starts: Any, steps: Any, adds: bool
) -> Array | None:
    """An update of all of an array, as the derivative of a flip is, fuses with its neighbours."""
    if piece.size == 0:
        return x
    if piece.shape != x.shape or any(abs(step) != 1 for step in steps):
        return None
    whole = indexmap.strided_slice(piece, starts, x.shape, steps)
    return elementwise.add(x, whole) if adds else whole


def _broadcast(trace: Simplifier, x: Array, *, shape: Any, axes: tuple[int, ...]) -> Array | None:
    source, own = _spread_from(trace, x)
    return None if source is x else broadcast(source, shape, [axes[axis] for axis in own])


def _transpose(trace: Simplifier, x: Array, *, order: tuple[int, ...]) -> Array | None:
    if made := trace.made_by(x, transpose_p):
        return transpose(made[0][0], [made[1]["order"][axis] for axis in order])
    source, own = _spread_from(trace, x)
    if source is x:
        return None
    places = [order.index(axis) for axis in own]
    turned = transpose(source, sorted(range(len(own)), key=places.__getitem__))
    return broadcast(turned, [x.shape[axis] for axis in order], sorted(places))


def _reshape(trace: Simplifier, x: Array, *, shape: Any) -> Array | None:
    if made := trace.made_by(x, reshape_p):
        return reshape(made[0][0], shape)
    source = _spread_from(trace, x)[0]
    return broadcast(source, shape) if source is not x and not source.shape else None


def _dot(trace: Simplifier, x: Array, y: Array, *, left: Any, right: Any, out: Any) -> Array | None:
    def absorbed(operand: Array, labels: Any) -> tuple[Array, Any]:
        made = trace.made_by(operand, transpose_p)
        if not made:
            return operand, labels
        return made[0][0], [labels[made[1]["order"].index(axis)] for axis in range(len(labels))]

    (first, left), (second, right) = absorbed(x, left), absorbed(y, right)
    return None if first is x and second is y else contraction.dot(first, second, left, right, out)


def _reduce(trace: Simplifier, x: Array, *, combine: str, axes: tuple[int, ...]) -> Array | None:
    """A sum of products over their batch axes is one product."""
    if combine != "sum" or not (made := trace.made_by(x, contraction.dot_p)):
        return None
    (first, second), (left, right, out) = made[0], (made[1][name] for name in ("left", "right", "out"))
    if not all(out[axis] in left and out[axis] in right for axis in axes):
        return None
    return contraction.dot(
        first, second, left, right, [label for axis, label in enumerate(out) if axis not in axes]
    )


_RULES: dict[Primitive, Callable[..., Array | None]] = {
    elementwise.stop_gradient: lambda trace, x: x,
    choice.convert_p: lambda trace, x, dtype, weak: x if x.dtype == dtype else None,
    elementwise.scale: _scale,
    elementwise.accumulate: _accumulate,
    broadcast_p: _broadcast,
    transpose_p: _transpose,
    reshape_p: _reshape,
    update.update_slice_p: _update_slice,
    indexmap.slice_p: simpler_slice,
    contraction.dot_p: _dot,
    reduction.reduce_p: _reduce,
}


def rewrite(trace: Simplifier, primitive: Primitive, args: Sequence[Array], params: Any) -> Array | None:
    """Something simpler with the same value, or `None`."""
    if isinstance(primitive, contraction.BilinearProduct) and any(x.size == 0 for x in args):
        return indexmap.zeros(*primitive.result_types(args, params))
    if isinstance(primitive, Elementwise) and primitive.effect(params) is Effect.NONE:
        if (primitive.is_cheap or primitive is arithmetic.div) and all(
            isinstance(x, Concrete) and not x.shape for x in args
        ):
            (folded,) = primitive.run(args, params)
            return Literal(np.asarray(folded), folded.weak_type)
        if (moved := _before_broadcast(trace, primitive, args, params)) is not None:
            return moved
    return _RULES[primitive](trace, *args, **params) if primitive in _RULES else None
