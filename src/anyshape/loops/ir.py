"""The loop IR: structured loops over SSA scalars, with all state in buffers.

A variable is a buffer with no axes. Until the vectoriser has run, every value has one lane.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from anyshape.core import Data, DType
from anyshape.core.dtypes import INT64

_Binary: TypeAlias = "Callable[[Value, Any], Value]"


class Statement:
    __slots__ = ()
    kind: ClassVar[str]
    if TYPE_CHECKING:

        @property
        def operands(self) -> Sequence[Value]: ...
        @property
        def body(self) -> Sequence[Statement]: ...
        @property
        def buffers(self) -> Sequence[Buffer]:
            """The buffers that the statement itself names."""

    else:  # Every pass reads these of every statement, and a property would cost a call.
        operands = body = buffers = ()


class Value(Statement):
    """A pure operation that is safe to run anywhere, and its result. `==` is identity; compare with `eq`.

    Constants, loop indices and the function's sizes are values that no block lists.
    """

    __slots__ = ("args", "attr", "depth", "dtype", "lanes", "op")
    kind = "value"

    def __init__(
        self, op: str, args: tuple[Value, ...], dtype: DType, lanes: int = 1, attr: Any = None
    ) -> None:
        self.op, self.args, self.dtype, self.lanes, self.attr = op, args, dtype, lanes, attr
        self.depth = 0

    @property
    def operands(self) -> Sequence[Value]:
        return self.args

    @property
    def known(self) -> Any:
        """The number of a constant, or its tuple of lanes if they differ. Otherwise `None`."""
        return self.attr if self.op == "const" else None

    def __bool__(self) -> bool:
        raise TypeError("A value of the loop IR has no truth yet. Use `when` or `select`.")

    if TYPE_CHECKING:  # Attached by `arithmetic`.
        __add__: ClassVar[_Binary]
        __radd__: ClassVar[_Binary]
        __sub__: ClassVar[_Binary]
        __rsub__: ClassVar[_Binary]
        __mul__: ClassVar[_Binary]
        __rmul__: ClassVar[_Binary]
        __truediv__: ClassVar[_Binary]
        __rtruediv__: ClassVar[_Binary]
        __floordiv__: ClassVar[_Binary]
        __rfloordiv__: ClassVar[_Binary]
        __mod__: ClassVar[_Binary]
        __and__: ClassVar[_Binary]
        __or__: ClassVar[_Binary]
        __xor__: ClassVar[_Binary]
        __lshift__: ClassVar[_Binary]
        __rshift__: ClassVar[_Binary]
        __lt__: ClassVar[_Binary]
        __le__: ClassVar[_Binary]
        __gt__: ClassVar[_Binary]
        __ge__: ClassVar[_Binary]
        __neg__: ClassVar[Callable[[Value], Value]]
        __abs__: ClassVar[Callable[[Value], Value]]
        __invert__: ClassVar[Callable[[Value], Value]]


class Space(enum.Enum):
    INPUT = "input"
    OUTPUT = "output"
    UPDATED = "updated"
    """An argument that is both read and written."""
    RESULT = "result"
    """An output whose size the caller does not know, so the function asks for its memory."""
    LOCAL = "local"
    SHARED = "shared"
    """On a GPU, local to a block of threads rather than to one of them."""


@dataclass(eq=False, slots=True)
class Buffer:
    """Row-major memory. An input or output is the argument at `position`, or else a table of `data`."""

    dtype: DType
    shape: tuple[Value, ...]
    space: Space = Space.LOCAL
    position: int = -1
    data: Data | None = None


Index: TypeAlias = tuple[Value, ...]
"""An index may be shorter than the shape. Then its last entry runs over all the remaining axes."""


class Load(Value):
    """A vector's lanes come from consecutive elements, those of `mask` only; or from `index + offsets`."""

    __slots__ = ("buffer", "index", "mask", "offsets")
    kind = "load"

    def __init__(
        self, buffer: Buffer, index: Index, lanes: int, offsets: Value | None, mask: Value | None
    ) -> None:
        super().__init__(
            "load", (*index, *(x for x in (offsets, mask) if x is not None)), buffer.dtype, lanes
        )
        self.buffer, self.index, self.offsets, self.mask = buffer, index, offsets, mask

    @property
    def buffers(self) -> Sequence[Buffer]:
        return (self.buffer,)


@dataclass(eq=False, slots=True)
class Store(Statement):
    """With `combine` ("sum", "prod", "max" or "min") it updates the element instead of replacing it."""

    kind = "store"
    buffer: Buffer
    index: Index
    value: Value
    combine: str | None = None
    offsets: Value | None = None
    mask: Value | None = None

    @property
    def operands(self) -> Sequence[Value]:
        return (*self.index, self.value, *[x for x in (self.offsets, self.mask) if x is not None])

    @property
    def buffers(self) -> Sequence[Buffer]:
        return (self.buffer,)


class Prefetch(Store):
    """Announces a store, so that its memory can come to the cache meanwhile.

    It may lie outside the buffer.
    """

    __slots__ = ()
    kind = "prefetch"


@dataclass(eq=False, slots=True)
class Alloc(Statement):
    """Brings a buffer into scope. A local one is uninitialised, and lasts until its block ends."""

    kind = "alloc"
    buffer: Buffer

    @property
    def operands(self) -> Sequence[Value]:
        return self.buffer.shape

    @property
    def buffers(self) -> Sequence[Buffer]:
        return (self.buffer,)


class Order(enum.Enum):
    FORWARD = "loop"
    BACKWARD = "backward"
    PARALLEL = "parallel"
    """No iteration touches an element that another writes, except in `reduces`."""
    THREADS = "threads"
    """Parallel, with no `reduces`, and each iteration is a task for the thread pool."""
    QUEUE = "queue"
    """The same, with tasks that start in order, since the first are the longest."""

    @property
    def has_tasks(self) -> bool:
        return self in (Order.THREADS, Order.QUEUE)


@dataclass(eq=False, slots=True)
class Loop(Statement):
    """`index` runs over `range(extent)`. The buffers of `reduces` are only updated, so in any order.

    `lanes` is how many iterations are to run side by side. With 0 the scheduler decides.
    """

    kind = "loop"
    index: Value
    extent: Value
    statements: list[Statement]
    order: Order = Order.FORWARD
    reduces: dict[Buffer, str] = field(default_factory=dict)
    lanes: int = 0

    @property
    def operands(self) -> Sequence[Value]:
        return (self.extent,)

    @property
    def body(self) -> Sequence[Statement]:
        return self.statements


@dataclass(eq=False, slots=True)
class _Nested(Statement):
    statements: list[Statement]

    @property
    def body(self) -> Sequence[Statement]:
        return self.statements


@dataclass(eq=False, slots=True)
class While(_Nested):
    """Runs while the bool variable `flag` is true."""

    kind = "while_"
    flag: Buffer

    @property
    def buffers(self) -> Sequence[Buffer]:
        return (self.flag,)


@dataclass(eq=False, slots=True)
class When(_Nested):
    kind = "when"
    condition: Value

    @property
    def operands(self) -> Sequence[Value]:
        return (self.condition,)


@dataclass(eq=False, slots=True)
class Attempt(_Nested):
    """The work on one item of a batch. A failure ends only this, so that the lowest failing item is found."""

    kind = "attempt"
    item: Value

    @property
    def operands(self) -> Sequence[Value]:
        return (self.item,)


@dataclass(eq=False, slots=True)
class Check(Statement):
    """Unless `holds`, report `failure` for `item` (-1 for none), and leave the attempt or the function.

    With no `failure` it reports nothing new: it leaves because an attempt has failed.
    """

    kind = "check"
    holds: Value
    failure: Any
    values: tuple[Value, ...]
    item: Value

    @property
    def operands(self) -> Sequence[Value]:
        return (self.holds, self.item, *self.values)


@dataclass(eq=False, slots=True)
class Poll(Statement):
    """Spend `cycles` of fuel, and more for each trip of some loops, which are given by their extents.

    With `looks`, if none is left, leave as a check does if interrupted.
    """

    kind = "poll"
    cycles: int
    per_trip: dict[Value, int]
    looks: bool

    @property
    def operands(self) -> Sequence[Value]:
        return [*self.per_trip]


class FailedItem(Value):
    """The item of the failure that has been reported, or `NO_FAILURE`."""

    __slots__ = ()
    kind = "failed_item"

    def __init__(self) -> None:
        super().__init__("failed_item", (), INT64)


NO_FAILURE = 2**63 - 1


@dataclass(frozen=True, slots=True)
class Address:
    buffer: Buffer
    index: Index


@dataclass(frozen=True, slots=True)
class Native:
    """A C function that returns nothing. `address` finds it when the machine code is loaded."""

    name: str
    address: Callable[[], int] = field(compare=False)


class Deferred(Native):
    """A function of this IR that is compiled when it is first called. The address is that of its entry.

    A call gives an estimate of its cycles, then its sizes, and then its buffers.
    """


@dataclass(eq=False, slots=True)
class Call(Statement):
    """A call of a `Native`, or of a Python function of one int64 for each argument.

    It may read and write the buffers whose addresses it gets. Calls that are `ordered` are seen by the user.
    """

    kind = "call"
    target: Native | Callable[[Sequence[int]], None]
    args: tuple[Value | Address, ...]
    ordered: bool = False

    @property
    def operands(self) -> Sequence[Value]:
        return [x for arg in self.args for x in (arg.index if isinstance(arg, Address) else [arg])]

    @property
    def buffers(self) -> Sequence[Buffer]:
        return [arg.buffer for arg in self.args if isinstance(arg, Address)]


@dataclass(eq=False, slots=True)
class Function:
    """Its first argument is the vector of its `sizes`. The others are the buffers that have a position."""

    sizes: Sequence[Value]
    body: list[Statement]

    def __repr__(self) -> str:
        from .printer import show

        return show(self)


def walk(block: Sequence[Statement]) -> list[Statement]:
    """Every statement, each before those that it holds."""
    found = []
    for statement in block:
        found.append(statement)
        if statement.body:
            found += walk(statement.body)
    return found
