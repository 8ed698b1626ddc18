"""Scatters as loops."""

import functools
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from anyshape.core import Equation
from anyshape.core.dtypes import BOOL, INT64
from anyshape.dims import is_nonnegative
from anyshape.loops import (
    Dense,
    Index,
    Scalar,
    Value,
    View,
    array,
    ceil_divide,
    const,
    convert,
    eq,
    fill,
    loop,
    minimum,
    parallel,
    select,
    variable,
    when,
)
from anyshape.ops import indexing
from anyshape.ops.elementwise import Elementwise
from anyshape.ops.indexmap import transpose_p
from anyshape.ops.reduction import reduce_p

from .lower_updates import base_into_sink, update_target, would_copy
from .scope import PASSES_SINK, Scope, lowers
from .tensors import Lazy, Tensor, as_lazy, combining, rereadable

scatter_inside_p = indexing.Scatter("scatter_inside")
"""A scatter that skips an index past the end. It stands for one whose spare element is cut off."""
PASSES_SINK.update(dict.fromkeys([indexing.scatter_p, scatter_inside_p], base_into_sink))

_MOST_REPLACED, _LARGEST_COPIED = 8, 4096
_FEWEST_FOR_OWNERS, _LONG_ROW, _BLOCK = 1 << 20, 32, 256


def _own_axes(indices: Sequence[Tensor]) -> set[int]:
    """The axes along which one of the indices is the position itself, so that no two positions collide."""
    with when(const(False, BOOL)):  # Built only to be looked at.
        probe = [Value("index", (), INT64) for _ in indices[0].shape]
        values = [index[probe] for index in indices]
    return {axis for axis, entry in enumerate(probe) if entry in values}


def _with_few_replaced(base: Tensor, updates: Tensor, indices: Sequence[Tensor]) -> Lazy:
    """A scatter as a recipe, which compares each index with every one of theirs."""
    spots = [tuple(map(const, spot)) for spot in np.ndindex(*(size.attr for size in indices[0].shape))]
    places, updates = [[index[spot] for index in indices] for spot in spots], rereadable(updates, 1)

    def element(index: Index) -> Scalar:
        value = base[index]
        for spot, place in zip(spots, places):
            is_here = functools.reduce(operator.and_, map(eq, index, place))
            value = select(is_here, updates[*spot, *index[len(place) :]], value)
        return value

    result = combining(base.dtype, base.shape, element, [base], len(spots))
    return replace(result, reads=result.reads | as_lazy(updates).reads)


def _is_read_in_passing(scope: Scope, equation: Equation) -> bool:
    """Whether a scatter sets a few places of a large array, for one reader that needs no copy of it."""
    (var,), shape = equation.outputs, equation.inputs[2].type.shape
    is_few = all(isinstance(size, int) for size in shape) and math.prod(shape) <= _MOST_REPLACED
    if not is_few or is_nonnegative(_LARGEST_COPIED - var.type.size):
        return False
    while scope.uses[var] == 1 and var not in scope.sinks and scope.readers[var]:
        (reader,) = scope.readers[var]
        if reader.primitive is not transpose_p:
            return isinstance(reader.primitive, Elementwise) or reader.primitive is reduce_p
        (var,) = reader.outputs
    return False


def _gains_from_owners(target: View, updates: Tensor, combine: str) -> Value:
    """Finding an update's owner takes as long as one update of a single element in the cache."""
    elements, terms = (math.prod(x.shape, start=const(1)) for x in (target, updates))
    row = math.prod(updates.shape[1:], start=const(1))
    is_large = minimum(elements, terms) * minimum(row - 1, 8) >= _FEWEST_FOR_OWNERS
    # More terms than elements are worth partial sums, and need them to stay accurate.
    return is_large & (updates.shape[0] >= _BLOCK) & (terms <= elements if combine == "sum" else True)


def _by_owner(target: View, positions: Sequence[Tensor]) -> Iterator[Value]:
    """A loop over the updates, in which threads own parts of the target. Those of one place keep their order.

    Each owner reads all the indices, so there are few unless the rows are long.
    """
    (count,), row = positions[0].shape, math.prod(target.shape[len(positions) :], start=const(1))
    owners = select(row >= _LONG_ROW, 8, const(2))
    share = ceil_divide(target.shape[0], owners)
    for owner in parallel(owners, lanes=1):
        for block in loop(ceil_divide(count, _BLOCK)):
            own, found = array(INT64, [_BLOCK]), variable(0)
            for entry in loop(block * _BLOCK, block * _BLOCK + minimum(count - block * _BLOCK, _BLOCK)):
                own[found.value], distance = entry, positions[0][entry] - owner * share
                found.value += convert((distance >= 0) & (distance < share), INT64)
            for k in loop(found.value):
                yield own[k]


@lowers(indexing.scatter_p, scatter_inside_p)
def _scatter(
    scope: Scope, equation: Equation, base: Any, updates: Tensor, *indices: Tensor, combine: str, unique: bool
) -> Any:
    if combine == "set" and _is_read_in_passing(scope, equation) and would_copy(scope, equation, base):
        return _with_few_replaced(base, updates, indices)
    target, result, (updates, *positions) = update_target(scope, equation, base, [updates, *indices])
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

    may_collide = len(shape) == 1 and not (unique or independent)
    is_alone = may_collide and not (scope.is_for_items or scope.context.gpu)
    has_owners = _gains_from_owners(target, updates, combine) if is_alone else const(False, BOOL)
    if has_owners.known is not False:
        with when(has_owners):
            for entry in _by_owner(target, positions):
                visit((entry,))
    with when(~has_owners):
        visit(())
    return result
