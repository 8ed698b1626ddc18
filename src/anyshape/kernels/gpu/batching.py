"""The bookkeeping of `kernels.batching`, with no loop over all the items on one thread."""

from collections.abc import Callable

from anyshape.core.dtypes import INT64
from anyshape.loops import (
    Dense,
    Scalar,
    Value,
    array,
    convert,
    maximum,
    minimum,
    parallel,
    reduce_over,
    select,
)

from .prefix import running_totals

_WINDOW = 256


def offsets(count: Value, size: Callable[[Value], Value]) -> tuple[Dense, Value]:
    starts = array(INT64, [count + 1])
    starts[0] = 0
    running_totals(starts.mapped([count], lambda index: [index[0] + 1]), lambda k: maximum(size(k), 0), "sum")
    return starts, starts[count]


def longest_first(count: Value, size: Callable[[Value], Value]) -> Dense:
    """The items, sorted within windows. That is enough for the threads of a warp to have similar work."""
    order = array(INT64, [count])
    for item in parallel(count):
        first, own = item & -_WINDOW, size(item)

        def precedes(step: Value, item: Value = item, first: Value = first, own: Value = own) -> Scalar:
            other = size(first + step)
            return convert(select(first + step < item, other >= own, other > own), INT64)

        order[first + reduce_over(minimum(count - first, _WINDOW), precedes, INT64)] = item
    return order
