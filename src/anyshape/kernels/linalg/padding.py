"""Matrices whose lines are padded with zeros, so that loops along them run on whole, aligned registers.

A loop that shrinks from step to step otherwise needs a masked tail, which doubles its code, and reads across
the stores of the step before, which stalls it. Small matrices are not padded: their lanes go across a batch.
"""

from collections.abc import Iterator, Sequence

from anyshape.core import DType
from anyshape.loops import (
    Dense,
    Extent,
    Readable,
    Scalar,
    Value,
    View,
    array,
    as_value,
    briefly,
    ceil_divide,
    fill,
    loop,
    maximum,
    parallel,
    select,
)

_GRAIN_BYTES = 64
LARGEST_UNPADDED = 32


class Padded(View):
    """The first part of each line of `whole`, whose length is a multiple of `grain`."""

    def __init__(self, whole: Dense, shape: Sequence[Value], grain: int) -> None:
        super().__init__(whole.buffer, whole.dtype, shape, whole.locate, whole.memory_order)
        self.whole, self.grain = whole, grain

    def transposed(self, order: Sequence[int] | None = None) -> "Padded":
        return Padded(
            self.whole.transposed(order), [self.shape[axis] for axis in order or (1, 0)], self.grain
        )


Matrix = Dense | Padded


def whole(a: View) -> View:
    """`a` with its padding."""
    return a.whole if isinstance(a, Padded) else a


def is_long(size: Value) -> bool:
    return size.known is None or size.known > LARGEST_UNPADDED


def scratch(dtype: DType, shape: Sequence[Value], by_rows: bool, is_padded: bool) -> Matrix:
    """Uninitialised memory, apart from any padding."""
    count, length = shape if by_rows else shape[::-1]
    lines: Matrix
    if is_padded:
        grain = _GRAIN_BYTES // dtype.itemsize
        pitch = maximum(ceil_divide(length, grain), 1) * grain
        lines = Padded(array(dtype, [count, pitch]), [count, length], grain)
        with briefly():
            for line in loop(count):
                for step in parallel(grain, lanes=grain):
                    lines[line, pitch - grain + step] = 0
    else:
        lines = array(dtype, [count, length])
    return lines if by_rows else lines.transposed()


def scratch_copy(a: Readable, by_rows: bool, is_padded: bool) -> Matrix:
    copy = scratch(a.dtype, a.shape, by_rows, is_padded)
    fill(copy, a.__getitem__)
    return copy


def is_padded_along(a: Readable, axis: int) -> bool:
    return isinstance(a, Padded) and a.grain > 1 and a.memory_order[-1] == axis


def along(a: View, axis: int, start: Extent = 0, lanes: int = 0) -> Iterator[Value]:
    """A parallel loop along `axis` from `start`. With padding, it may begin earlier and end later."""
    if not (isinstance(a, Padded) and is_padded_along(a, axis)):
        # On a short line that shrinks, masks eat what lanes gain. They are better spent across a batch.
        shrinks = as_value(start).known is None and not is_long(a.shape[axis])
        yield from parallel(start, a.shape[axis], lanes=1 if shrinks else lanes)
        return
    for group in parallel(start // a.grain, ceil_divide(a.shape[axis], a.grain), lanes=1):
        for step in parallel(a.grain, lanes=a.grain):
            yield group * a.grain + step


def unless_early(a: View, axis: int, is_early: Value, x: Scalar, otherwise: Scalar = 0) -> Scalar:
    """`x`, except in the iterations of `along` that come before its start."""
    return select(is_early, otherwise, x) if is_padded_along(a, axis) else x
