"""Updates and concatenations that differ from one array only at thin edges, as recipes that fuse."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from anyshape.core import Equation, Var
from anyshape.core.dtypes import BOOL
from anyshape.dims import Dim, is_nonnegative
from anyshape.loops import Index, Scalar, Value, const, number
from anyshape.loops.peel import usually_within
from anyshape.loops.views import is_tiny
from anyshape.ops import indexmap, update
from anyshape.ops.elementwise import Elementwise

from .scope import Scope
from .tensors import Lazy, Tensor, as_lazy, combining, either, scalar_tensor

_THICKEST_EDGE, _SHORTEST_AXIS_WITH_EDGES = 4, 24
_MOST_ADDITIONS_IN_PASSING = 12
_INDEX_MAPS = indexmap.broadcast_p, indexmap.slice_p


def _is_long(size: Dim) -> bool:
    return not isinstance(size, int) or size >= _SHORTEST_AXIS_WITH_EDGES


def is_most_of(part: Dim, whole: Dim) -> bool:
    """Whether a piece leaves only a thin edge of a long axis."""
    return part == whole or (_is_long(whole) and is_nonnegative(part + _THICKEST_EDGE - whole))


def framed(piece: Tensor, starts: Sequence[Value], frame: Tensor) -> Lazy:
    """`frame` with `piece` at `starts`, computed where it is read."""

    def element(index: Index) -> Scalar:
        is_inside = const(True, BOOL)
        for position, start, size, whole in zip(index, starts, piece.shape, frame.shape):
            if size is not whole:
                is_within = (start <= position) & (position < start + size)
                is_inside &= is_within if is_tiny(whole) else usually_within(position, start, start + size)
        inside = lambda: piece[[position - start for position, start in zip(index, starts)]]
        return either(is_inside, inside, lambda: frame[index], piece.dtype)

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
    """Whether an update leaves only thin edges. Beside a long axis that has some, a tiny one is unrolled."""
    whole, part = (x.type.shape for x in equation.inputs)
    has_edges = any(_is_long(size) and own != size for own, size in zip(part, whole))
    is_most = all(
        is_most_of(own, size) or (has_edges and is_nonnegative(_THICKEST_EDGE - size))
        for own, size in zip(part, whole)
    )
    return is_most and set(equation.params["steps"]) == {1}


def _edge_axis(equation: Equation) -> int | None:
    """The axis at one of whose ends an update is thin, if it covers all of the other axes."""
    (whole, part), starts = (x.type.shape for x in equation.inputs), equation.params["starts"]
    axes = [axis for axis, size in enumerate(whole) if part[axis] != size]
    if len(axes) != 1 or set(equation.params["steps"]) != {1}:
        return None
    rest = whole[axes[0]] - part[axes[0]]
    return axes[0] if is_most_of(rest, whole[axes[0]]) and starts[axes[0]] in (0, rest) else None


def adds_in_passing(equation: Equation) -> bool:
    """Whether an addition to a slice can be a recipe. The derivative of a stencil then takes one pass."""
    is_addition = equation.params.get("adds") and equation.outputs[0].type.dtype.kind == "f"
    return bool(is_addition) and (covers_most(equation) or _edge_axis(equation) is not None)


def ends_recipe(scope: Scope, equation: Equation) -> bool:
    """Whether it is the last of a few such additions to an array that is a recipe too."""
    for _ in range(_MOST_ADDITIONS_IN_PASSING):
        base = equation.inputs[0]
        if not (adds_in_passing(equation) and isinstance(base, Var) and base in scope.makers):
            return False
        equation = scope.makers[base]
        if equation.primitive is not update.update_slice_p:
            return isinstance(equation.primitive, Elementwise) or equation.primitive in _INDEX_MAPS
        if not equation.params["adds"]:
            return covers_most(equation)
    return False


def among_zeros(scope: Scope, equation: Equation, piece: Tensor) -> Lazy:
    """The zeros are negative, so adding them changes nothing."""
    shape, starts = scope.shape(equation.outputs[0].type), equation.params["starts"]
    zero = scalar_tensor(number(-0.0, piece.dtype), piece.dtype)
    zeros: Callable[[Sequence[Value]], Lazy] = lambda sizes: zero.mapped(
        sizes, lambda _: (), piece.memory_order
    )
    if covers_most(equation) or (axis := _edge_axis(equation)) is None:
        return framed(piece, [*map(scope.size, starts)], zeros(shape))
    rest = zeros([*shape[:axis], shape[axis] - piece.shape[axis], *shape[axis + 1 :]])
    is_first = starts[axis] == 0
    return with_ends([piece, rest] if is_first else [rest, piece], int(is_first), axis, shape)
