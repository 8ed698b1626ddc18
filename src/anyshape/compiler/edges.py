"""Updates and concatenations that differ from one array only at thin edges, as recipes that fuse."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, repeat

from anyshape.core import Equation, Var
from anyshape.core.dtypes import BOOL
from anyshape.dims import Dim, is_nonnegative
from anyshape.loops import Index, Scalar, Value, const, eq, number
from anyshape.loops.peel import usually_within
from anyshape.loops.views import is_tiny
from anyshape.ops import indexmap, update
from anyshape.ops.elementwise import Elementwise

from .scope import Scope
from .tensors import Lazy, Tensor, as_lazy, combining, either, scalar_tensor, window

_THICKEST_EDGE, _SHORTEST_AXIS_WITH_EDGES = 4, 24
_MOST_ADDITIONS_IN_PASSING = 12
_INDEX_MAPS = indexmap.broadcast_p, indexmap.slice_p


def _is_long(size: Dim) -> bool:
    return not isinstance(size, int) or size >= _SHORTEST_AXIS_WITH_EDGES


def is_most_of(part: Dim, whole: Dim) -> bool:
    """Whether a piece leaves only a thin edge of a long axis."""
    return part == whole or (_is_long(whole) and is_nonnegative(part + _THICKEST_EDGE - whole))


def framed(piece: Tensor, starts: Sequence[Value], frame: Tensor, steps: Sequence[int] = ()) -> Lazy:
    """`frame` with `piece` at `starts`, computed where it is read. Only a tiny axis may have `steps`."""
    axes = [*zip(starts, piece.shape, frame.shape, steps or repeat(1))]

    def element(index: Index) -> Scalar:
        is_inside, own = const(True, BOOL), []
        for position, (start, size, whole, step) in zip(index, axes):
            distance = position - start if step > 0 else start - position
            own.append(distance // abs(step))
            if size is not whole and is_tiny(whole):
                is_inside &= (own[-1] >= 0) & (own[-1] < size) & eq(own[-1] * abs(step), distance)
            elif size is not whole:
                is_inside &= usually_within(position, start, start + size)
        return either(is_inside, lambda: piece[own], lambda: frame[index], piece.dtype)

    result = combining(piece.dtype, frame.shape, element, [piece, frame], cost=2)
    return replace(result, memory_order=piece.memory_order, streams=as_lazy(piece).streams)


def with_ends(pieces: Sequence[Tensor], main: int, axis: int, shape: Sequence[Value]) -> Lazy:
    """A concatenation in which all pieces but one are thin."""
    starts = list(accumulate((piece.shape[axis] for piece in pieces), initial=const(0)))

    def from_among(numbers: Sequence[int], index: Index) -> Scalar:
        k, *later = numbers
        own = lambda: pieces[k][*index[:axis], index[axis] - starts[k], *index[axis + 1 :]]
        holds = index[axis] < starts[k + 1] if later else const(True, BOOL)
        return either(holds, own, lambda: from_among(later, index), pieces[k].dtype)

    thin = [k for k in range(len(pieces)) if k != main]
    ends = combining(pieces[0].dtype, shape, partial(from_among, thin), [pieces[k] for k in thin], cost=0)
    return framed(pieces[main], [starts[main] if k == axis else const(0) for k in range(len(shape))], ends)


def covers_most(equation: Equation) -> bool:
    """Whether an update leaves only thin edges. Beside a long axis, a tiny one is unrolled."""
    whole, part = (x.type.shape for x in equation.inputs)
    longest_unrolled = _THICKEST_EDGE if any(map(_is_long, whole)) else 0
    return all(
        (isinstance(size, int) and size <= longest_unrolled) or (step == 1 and is_most_of(own, size))
        for own, size, step in zip(part, whole, equation.params["steps"])
    )


def _edge_axis(equation: Equation) -> int | None:
    """The axis at one of whose ends an update is thin, if it covers all of the other axes."""
    (whole, part), starts = (x.type.shape for x in equation.inputs), equation.params["starts"]
    axes = [axis for axis, size in enumerate(whole) if part[axis] != size]
    if len(axes) != 1 or set(equation.params["steps"]) != {1}:
        return None
    rest = whole[axes[0]] - part[axes[0]]
    return axes[0] if is_most_of(rest, whole[axes[0]]) and starts[axes[0]] in (0, rest) else None


def is_recipe(equation: Equation) -> bool:
    """Whether an update can be computed where it is read. The derivative of a stencil then takes one pass."""
    is_exact = not equation.params["adds"] or equation.outputs[0].type.dtype.kind == "f"
    return is_exact and (covers_most(equation) or _edge_axis(equation) is not None)


def ends_recipe(scope: Scope, equation: Equation) -> bool:
    """Whether it is the last of a few such additions to an array that is a recipe too."""
    for count in range(_MOST_ADDITIONS_IN_PASSING):
        if equation.primitive is not update.update_slice_p:
            is_lazy = isinstance(equation.primitive, Elementwise) or equation.primitive in _INDEX_MAPS
            return count > 0 and is_lazy
        base = equation.inputs[0]
        if not (is_recipe(equation) and isinstance(base, Var) and base in scope.makers):
            return False
        if not equation.params["adds"]:
            return count > 0 and scope.makers[base].primitive is indexmap.broadcast_p
        equation = scope.makers[base]
    return False


def updated(scope: Scope, equation: Equation, base: Tensor, piece: Tensor) -> Lazy:
    """The result of an update that `is_recipe`."""
    if not equation.params["adds"]:
        return _placed(scope, equation, piece, as_lazy(base))
    zero = scalar_tensor(number(-0.0, piece.dtype), piece.dtype)  # Adding it changes nothing.
    term = _placed(scope, equation, piece, zero.mapped(base.shape, lambda _: (), piece.memory_order))
    return combining(base.dtype, base.shape, lambda index: base[index] + term[index], [base, term], 1)


def _placed(scope: Scope, equation: Equation, piece: Tensor, frame: Lazy) -> Lazy:
    shape, starts = frame.shape, equation.params["starts"]
    if covers_most(equation) or (axis := _edge_axis(equation)) is None:
        return framed(piece, [*map(scope.size, starts)], frame, equation.params["steps"])
    is_first, length = starts[axis] == 0, piece.shape[axis]
    shape_of_rest = [*shape[:axis], shape[axis] - length, *shape[axis + 1 :]]
    rest = window(frame, axis, length if is_first else const(0), shape_of_rest)
    return with_ends([piece, rest] if is_first else [rest, piece], int(is_first), axis, shape)
