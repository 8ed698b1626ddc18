"""What an array is while a program is lowered: a view of memory, or a recipe for its elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from anyshape.core import DType
from anyshape.loops import Dense, Index, Scalar, Value, View, array, as_value, fill, select, when
from anyshape.loops.ir import Buffer
from anyshape.loops.views import item_map, transposition_map

EXPENSIVE = 8
"""The cost of an operation that must not be repeated. A cheap one costs 1."""


@dataclass(frozen=True, eq=False)
class Lazy:
    """An array that is computed where it is read, which fuses it into its reader.

    `cost` is the work for an element, and `streams` the number of arrays as large as this one that it reads.
    """

    dtype: DType
    shape: tuple[Value, ...]
    element: Callable[[Index], Scalar]
    memory_order: tuple[int, ...]
    reads: frozenset[Buffer] = frozenset()
    cost: int = 0
    streams: int = 0
    is_zero: bool = False

    def __getitem__(self, index: Any) -> Scalar:
        return self.element(tuple(map(as_value, index if isinstance(index, tuple | list) else [index])))

    def mapped(
        self, shape: Sequence[Value], source: Callable[[Index], Sequence[Value]], order: Sequence[int]
    ) -> Lazy:
        element = lambda index: self.element(tuple(source(index)))
        return replace(self, shape=tuple(shape), element=element, memory_order=tuple(order))

    def item(self, *leading: Value) -> Lazy:
        return self.mapped(*item_map(self, leading))

    def transposed(self, order: Sequence[int] | None = None) -> Lazy:
        return self.mapped(*transposition_map(self, order))


Tensor: TypeAlias = View | Lazy


def as_lazy(x: Tensor) -> Lazy:
    if isinstance(x, Lazy):
        return x
    return Lazy(x.dtype, x.shape, x.__getitem__, x.memory_order, frozenset([x.buffer]), streams=1)


def scalar_tensor(value: Scalar, dtype: DType, is_zero: bool = False) -> Lazy:
    return Lazy(dtype, (), lambda _: value, (), is_zero=is_zero)


def combining(
    dtype: DType,
    shape: Sequence[Value],
    element: Callable[[Index], Scalar],
    sources: Sequence[Tensor],
    cost: int,
) -> Lazy:
    """An array whose `element` reads one element of each source, and does `cost` more."""
    lazies = list({id(x): as_lazy(x) for x in sources}.values())
    orders = [x.memory_order for x in lazies if x.streams and x.shape == tuple(shape)]
    return Lazy(
        dtype,
        tuple(shape),
        element,
        orders[0] if orders else tuple(range(len(shape))),
        frozenset().union(*(x.reads for x in lazies)),
        cost + sum(x.cost for x in lazies),
        sum(x.streams for x in lazies),
    )


def temporary(dtype: DType, shape: Sequence[Value], order: Sequence[int] | None = None) -> Dense:
    """Fresh memory, whose axes run from slowest to fastest in `order`."""
    axes = list(range(len(shape)) if order is None else order)
    return array(dtype, [shape[axis] for axis in axes]).transposed(
        [axes.index(axis) for axis in range(len(axes))]
    )


def copy_of(x: Tensor, order: Sequence[int] | None = None) -> Dense:
    result = temporary(x.dtype, x.shape, x.memory_order if order is None else order)
    fill(result, x.__getitem__)
    return result


def either(
    holds: Value, if_true: Callable[[], Scalar], if_false: Callable[[], Scalar], dtype: DType
) -> Scalar:
    """A choice that computes only the side that is taken."""
    result = array(dtype)
    for condition, element in ((holds, if_true), (~holds, if_false)):
        if condition.known is not False:
            with when(condition):
                result.value = element()
    return result.value


def stored_if(condition: Value, x: Lazy) -> Lazy:
    """`x`, from a copy if `condition` holds. Otherwise it takes no memory."""
    if condition.known is False:
        return x
    slowest = x.memory_order[0]
    shape = [select(condition, size, 0) if axis == slowest else size for axis, size in enumerate(x.shape)]
    copy = temporary(x.dtype, shape, x.memory_order)
    with when(condition):
        fill(copy.mapped(x.shape, list, x.memory_order), x.__getitem__)
    element = lambda index: either(condition, lambda: copy[index], lambda: x[index], x.dtype)
    return replace(x, element=element, reads=x.reads | {copy.buffer})


def window(whole: Any, axis: int, start: Value, shape: Sequence[Value]) -> Any:
    """The part of a tensor that has `shape`, from `start` along `axis`."""
    shifted = lambda index: (*index[:axis], index[axis] + start, *index[axis + 1 :])
    return whole.mapped(shape, shifted, whole.memory_order)


def rereadable(x: Tensor, tolerated_cost: int = 0) -> Tensor:
    """`x` for a reader that visits each element many times."""
    return copy_of(x) if as_lazy(x).cost > tolerated_cost else x


def contiguous(x: Tensor) -> Dense:
    """`x` in row-major memory."""
    return x if isinstance(x, Dense) and x.is_contiguous else copy_of(x, range(len(x.shape)))
