"""Arrays over buffers, as kernels and the compiler see them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from anyshape.core import Data, DType, dtypes

from . import builder
from .builder import as_value, const
from .complex import Complex, Scalar, number, parts
from .ir import Address, Buffer, Index, Space, Value

Extent = Value | int


def flat_position(shape: Sequence[Value], index: Sequence[Value]) -> Value:
    position = const(0)
    for size, entry in zip(shape, index):
        position = position * size + entry
    return position


def storage_of(dtype: DType, shape: Sequence[Extent]) -> tuple[DType, tuple[Value, ...]]:
    """A complex array has one more axis, of two real parts. A random key is a uint64."""
    sizes = (*shape, 2) if dtype.kind == "c" else shape
    return dtypes.UINT64 if dtype == dtypes.KEY else dtypes.real_of(dtype), tuple(map(as_value, sizes))


class Readable(Protocol):
    """An array whose elements a kernel can read, whether they are stored or computed."""

    @property
    def dtype(self) -> DType: ...
    @property
    def shape(self) -> tuple[Value, ...]: ...
    @property
    def memory_order(self) -> tuple[int, ...]: ...
    def __getitem__(self, index: Any) -> Scalar: ...
    def transposed(self, order: Sequence[int] | None = None) -> Readable: ...


IndexMap = tuple[Sequence[Value], Callable[[Index], Sequence[Value]], Sequence[int]]
"""A new shape, the map from its indices to the old ones, and its memory order."""


def item_map(x: Readable, leading: Index) -> IndexMap:
    count = len(leading)
    return (
        x.shape[count:],
        lambda index: (*leading, *index),
        [axis - count for axis in x.memory_order if axis >= count],
    )


def transposition_map(x: Readable, order: Sequence[int] | None) -> IndexMap:
    axes = list(range(len(x.shape))[::-1] if order is None else order)
    source = lambda index: [index[axes.index(axis)] for axis in range(len(axes))]
    return [x.shape[axis] for axis in axes], source, [axes.index(axis) for axis in x.memory_order]


def is_tiny(size: Value) -> bool:
    """Whether an axis is too short for lanes or threads, and is best unrolled."""
    return size.known is not None and size.known <= 4


def loop_order(x: Readable) -> list[int]:
    """The axes from the outermost loop in. It is the order of memory, but tiny axes go inside a long one."""
    is_long = bool(x.shape) and (x.shape[x.memory_order[-1]].known or math.inf) > 32
    return sorted(x.memory_order, key=lambda axis: is_long and is_tiny(x.shape[axis]))


class View:
    """An array whose element at `index` lies in `buffer` at `locate(index)`."""

    def __init__(
        self,
        buffer: Buffer,
        dtype: DType,
        shape: Sequence[Value],
        locate: Callable[[Index], Index],
        order: Sequence[int] | None = None,
    ) -> None:
        self.buffer, self.dtype, self.shape, self.locate = buffer, dtype, tuple(shape), locate
        self.memory_order = tuple(range(len(self.shape)) if order is None else order)
        """The axes from slowest to fastest, as far as that is known."""

    def _places(self, index: Any) -> list[Index]:
        entries = index if isinstance(index, tuple | list) else (index,)
        assert len(entries) == len(self.shape), "An index needs one entry for each axis."
        place = self.locate(tuple(map(as_value, entries)))
        if self.dtype.kind != "c":
            return [place]
        is_short = len(place) < len(self.buffer.shape) - 1
        return [(*place[:-1], place[-1] * 2 + part) if is_short else (*place, const(part)) for part in (0, 1)]

    def __getitem__(self, index: Any) -> Scalar:
        values = [builder.load(self.buffer, place) for place in self._places(index)]
        return Complex(*values) if self.dtype.kind == "c" else values[0]

    def __setitem__(self, index: Any, value: Scalar) -> None:
        self.update(index, value, None)

    def update(self, index: Any, value: Scalar, combine: str | None = "sum") -> None:
        """Combine `value` into an element. This is the only access allowed to what a loop `reduces`."""
        if not isinstance(value, Value | Complex):
            value = number(value, self.dtype if self.dtype.kind == "c" else self.buffer.dtype)
        elif self.dtype.kind == "c" and isinstance(value, Value):
            value = Complex(value, as_value(0, value))
        if combine == "prod" and self.dtype.kind == "c":
            value, combine = self[index] * value, None
        for place, part in zip(self._places(index), parts(value)):
            builder.store(self.buffer, place, part, combine)

    def prefetch(self, index: Any, combine: str | None) -> None:
        """Announce an update."""
        builder.prefetch(self.buffer, self._places(index)[0], combine)

    @property
    def value(self) -> Scalar:
        """The content of a variable."""
        return self[()]

    @value.setter
    def value(self, value: Scalar) -> None:
        self[()] = value

    @property
    def address(self) -> Address:
        """Where the first element is."""
        return Address(self.buffer, self._places([0] * len(self.shape))[0])

    def mapped(
        self,
        shape: Sequence[Extent],
        source: Callable[[Index], Sequence[Value]],
        order: Sequence[int] | None = None,
    ) -> View:
        """The view of `shape` whose element at `index` is this one's at `source(index)`."""
        return View(
            self.buffer,
            self.dtype,
            [*map(as_value, shape)],
            lambda index: self.locate(tuple(source(index))),
            order,
        )

    def item(self, *leading: Value) -> View:
        """`self[*leading]`, with the other axes whole."""
        return self.mapped(*item_map(self, leading))

    def transposed(self, order: Sequence[int] | None = None) -> View:
        return self.mapped(*transposition_map(self, order))


class Dense(View):
    """A view that fills one span of memory, with its axes in any order.

    After `prefix`, its slowest `exact` axes are axes of the buffer, which lets passes see how loops line up.
    The others share one short index, from `offset`.
    """

    def __init__(
        self,
        buffer: Buffer,
        dtype: DType,
        shape: Sequence[Value] | None = None,
        order: Sequence[int] | None = None,
        prefix: Index = (),
        exact: int | None = None,
        offset: Value | None = None,
    ) -> None:
        self.buffer_rank = len(buffer.shape) - (dtype.kind == "c")
        super().__init__(
            buffer, dtype, buffer.shape[: self.buffer_rank] if shape is None else shape, self._locate, order
        )
        self.prefix, self.exact = prefix, len(self.shape) if exact is None else exact
        self.offset = const(0) if offset is None else offset

    @property
    def is_contiguous(self) -> bool:
        """Whether it is row-major."""
        return self.memory_order == tuple(range(len(self.shape)))

    @property
    def is_whole(self) -> bool:
        """Whether it is all of its buffer."""
        return (
            not self.prefix
            and tuple(self.shape[axis] for axis in self.memory_order) == self.buffer.shape[: self.buffer_rank]
        )

    def _locate(self, index: Index) -> Index:
        place = (*self.prefix, *(index[axis] for axis in self.memory_order[: self.exact]))
        if len(place) == self.buffer_rank:
            return place
        rest = self.memory_order[self.exact :]
        return *place, flat_position([self.shape[k] for k in rest], [index[k] for k in rest]) + self.offset

    def item(self, *leading: Value) -> View:
        count = len(leading)
        if sorted(self.memory_order[:count]) != list(range(count)):
            return super().item(*leading)
        slowest, exact = [leading[axis] for axis in self.memory_order[:count]], min(count, self.exact)
        skipped = flat_position(
            [self.shape[axis] for axis in self.memory_order[exact:count]], slowest[exact:]
        )
        offset = self.offset + math.prod(self.shape[count:], start=skipped)
        order, prefix = [axis - count for axis in self.memory_order[count:]], (*self.prefix, *slowest[:exact])
        return Dense(self.buffer, self.dtype, self.shape[count:], order, prefix, self.exact - exact, offset)

    def transposed(self, order: Sequence[int] | None = None) -> Dense:
        shape, _, slowest_first = transposition_map(self, order)
        return Dense(self.buffer, self.dtype, shape, slowest_first, self.prefix, self.exact, self.offset)

    def reshaped(self, shape: Sequence[Value], start: Value | None = None) -> Dense:
        """A contiguous view at another shape, or the part of it that begins at element `start`."""
        assert self.is_contiguous
        exact = 0
        while start is None and exact < min(len(shape), self.exact) and shape[exact] is self.shape[exact]:
            exact += 1
        offset = self.offset if start is None else self.offset + start
        return Dense(self.buffer, self.dtype, shape, None, self.prefix, exact, offset)


def array(
    dtype: DType, shape: Sequence[Extent] = (), space: Space = Space.LOCAL, position: int = -1
) -> Dense:
    """Uninitialised memory that lasts until the enclosing block ends."""
    return Dense(builder.declare(Buffer(*storage_of(dtype, shape), space, position)), dtype)


def table(data: Data) -> Dense:
    """A read-only array that is part of the machine code."""
    buffer = Buffer(*storage_of(data.dtype, data.shape), Space.INPUT, data=data)
    return Dense(builder.declare(buffer), data.dtype)


def variable(initial: Scalar) -> Dense:
    """A mutable scalar, read and written as `.value`. A Python integer makes an int64."""
    initial = initial if isinstance(initial, Complex) else as_value(initial)
    cell = array(initial.dtype)
    cell.value = initial
    return cell
