"""How blocked algorithms cut up their work. It depends on the sizes alone."""

from collections.abc import Iterator, Sequence

from anyshape.kernels.tiles import in_pairs
from anyshape.loops import (
    Extent,
    Value,
    builder,
    ceil_divide,
    loop,
    maximum,
    minimum,
    on_one_thread,
    select,
    when,
)
from anyshape.loops.ir import Order

_LEAST_SHARED_CYCLES = 40_000


def cycles_of(shape: Sequence[Value], columns: Value) -> Value:
    """Roughly those of the product of a matrix of `shape` with some `columns`."""
    return shape[0] * shape[1] * columns >> 3


def tasks(count: Value, cycles: Value) -> Iterator[Value]:
    """A parallel loop whose iterations start in order, on the pool if together they take enough `cycles`."""
    is_shared = cycles >= _LEAST_SHARED_CYCLES
    for task in builder.counted(select(is_shared, count, 1), Order.QUEUE):
        with on_one_thread():
            yield from loop(task, select(is_shared, task + 1, count))


def spans(extent: Value, longest: int, cycles: Value, reverse: bool = False) -> Iterator[tuple[Value, Value]]:
    """`tasks` over the start and length of equal parts of `extent`."""
    count = select(cycles >= _LEAST_SHARED_CYCLES, in_pairs(extent, longest), 1)
    length = ceil_divide(extent, 8 * count) * 8
    count = ceil_divide(extent, length)
    for task in tasks(count, cycles):
        start = (count - 1 - task if reverse else task) * length
        yield start, minimum(extent - start, length)


def panel_and_others(
    first: Value, width: Value, others: Value, longest: Extent, cycles: Value
) -> Iterator[tuple[Value, Value]]:
    """`tasks` over the start and count of columns: a panel, and then the `others` that follow it.

    Wide tasks run faster, and narrow ones end together, so the last of the others go in halves.
    """
    length = ceil_divide(others, 16 * maximum(ceil_divide(others, longest), 1)) * 8
    halves = select(others > 0, ceil_divide(others, length), 0)
    wholes = halves // 3
    for task in tasks(1 + halves - wholes, cycles):
        done = (task - 1 + minimum(task - 1, wholes)) * length
        count = minimum(others - done, select(task <= wholes, 2 * length, length))
        count = select(task > 0, count, width)
        with when(count > 0):
            yield select(task > 0, first + width + done, first), count
