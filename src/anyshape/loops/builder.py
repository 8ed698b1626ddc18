"""The builder of the loop IR. Each thread has a current one, so kernels read as plain scalar code.

It shares equal operations, lifts them out of loops, and forwards stores to loads. Every pass emits through
it.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from anyshape.core import DType, quietly
from anyshape.core.dtypes import BOOL, INT64

from . import ir
from .ir import Buffer, Index, Order, Space, Statement, Value


class _Block:
    __slots__ = ("floor", "keys", "memory", "statements")

    def __init__(self, floor: int) -> None:
        self.floor = floor  # No operation is lifted above this depth: a branch may be rare.
        self.statements: list[Statement] = []
        self.keys: list[Hashable] = []
        self.memory: dict[Buffer, dict[Hashable, Value]] = {}


class _Builder(threading.local):
    def __init__(self) -> None:
        self.blocks: list[_Block] = []
        self.shared: dict[Hashable, Value] = {}
        self.constants: dict[Hashable, Value] = {}
        self.item: Value | None = None


_builder = _Builder()


@contextlib.contextmanager
def function_body() -> Iterator[list[Statement]]:
    """Start afresh. The list fills with what the `with` block builds."""
    saved = dict(vars(_builder))
    _builder.__init__()  # type: ignore[misc]
    _builder.blocks.append(_Block(floor=0))
    try:
        yield _builder.blocks[0].statements
    finally:
        vars(_builder).update(saved)


def _open(is_loop: bool) -> list[Statement]:
    blocks = _builder.blocks
    blocks.append(_Block(blocks[-1].floor if is_loop else len(blocks)))
    return blocks[-1].statements


def _close(statement: Statement) -> None:
    for key in _builder.blocks.pop().keys:
        del _builder.shared[key]
    if statement.body or isinstance(statement, ir.While):
        append(statement)


def append(statement: Statement) -> None:
    blocks = _builder.blocks
    blocks[-1].statements.append(statement)
    if isinstance(statement, Value):
        statement.depth = len(blocks) - 1


def const(number: Any, dtype: DType = INT64, lanes: int = 1) -> Value:
    """A constant; from a tuple, one whose lanes differ. Integers wrap."""
    constants = _builder.constants
    if type(number) is int and (value := constants.get((number, dtype, lanes))) is not None:
        return value
    if isinstance(number, tuple):
        number = number if len(set(number)) > 1 else number[0]
        key: Hashable = number
    if not isinstance(number, tuple):
        number = _rounded(number, dtype)
        key = number.hex() if dtype.kind == "f" else number
    if (value := constants.get((key, dtype, lanes))) is None:
        value = constants[key, dtype, lanes] = Value("const", (), dtype, lanes, number)
    return value


def _rounded(number: Any, dtype: DType) -> Any:
    if dtype.kind == "f":
        return float(number if dtype.itemsize == 8 else quietly(np.float32, number))
    if dtype.kind == "b":
        return bool(number)
    return wrapped(number, dtype)


def wrapped(number: Any, dtype: DType) -> int:
    """The integer of `dtype` that has the low bits of `number`."""
    span = 1 << 8 * dtype.itemsize
    return int(number) % span if dtype.kind == "u" else (int(number) + span // 2) % span - span // 2


def as_value(x: Value | float, like: Value | None = None) -> Value:
    """A Python number takes the type of `like`, or is an int64."""
    if isinstance(x, Value):
        return x
    return const(x) if like is None else const(x, like.dtype, like.lanes)


def operation(op: str, args: tuple[Value, ...], dtype: DType, lanes: int, attr: Any = None) -> Value:
    key = (op, args, dtype, lanes, attr)
    if (value := _builder.shared.get(key)) is None:
        value = _builder.shared[key] = Value(op, args, dtype, lanes, attr)
        depth = _builder.blocks[-1].floor
        for arg in args:
            if arg.depth > depth:
                depth = arg.depth
        block, value.depth = _builder.blocks[depth], depth
        block.statements.append(value)
        block.keys.append(key)
    return value


def declare(buffer: Buffer) -> Buffer:
    append(ir.Alloc(buffer))
    return buffer


def alloc(dtype: DType, shape: Sequence[Value | int] = ()) -> Buffer:
    return declare(Buffer(dtype, tuple(map(as_value, shape))))


def load(
    buffer: Buffer, index: Index, lanes: int = 1, offsets: Value | None = None, mask: Value | None = None
) -> Value:
    key, blocks = (index, lanes, offsets, mask), _builder.blocks
    # What an outer block knows may be overwritten later in this loop, unless nothing writes the buffer.
    for block in blocks if buffer.space is Space.INPUT else blocks[-1:]:
        if (known := block.memory.get(buffer)) and key in known:
            return known[key]
    value = blocks[-1].memory.setdefault(buffer, {})[key] = ir.Load(buffer, index, lanes, offsets, mask)
    append(value)
    return value


def _forget(buffer: Buffer) -> None:
    for block in _builder.blocks:
        block.memory.pop(buffer, None)


def _fixed_span(index: Index, lanes: int, offsets: Value | None, _: Any = None) -> range | None:
    is_fixed = len(index) == 1 and index[0].op == "const" and offsets is None
    return range(index[0].attr, index[0].attr + lanes) if is_fixed else None


def store(
    buffer: Buffer,
    index: Index,
    value: Value,
    combine: str | None = None,
    offsets: Value | None = None,
    mask: Value | None = None,
) -> None:
    append(ir.Store(buffer, index, value, combine, offsets, mask))
    memory, known = _builder.blocks[-1].memory, {}
    if written := _fixed_span(index, value.lanes, offsets):
        key: Any
        for key, old in memory.get(buffer, {}).items():
            span = _fixed_span(*key)
            if span and (span.stop <= written.start or written.stop <= span.start):
                known[key] = old
    _forget(buffer)
    if combine is None and mask is None and offsets is None:
        known[index, value.lanes, None, None] = value
    memory[buffer] = known


def prefetch(buffer: Buffer, index: Index, combine: str | None) -> None:
    append(ir.Prefetch(buffer, index, const(0, buffer.dtype), combine))


def counted(
    extent: Value | int,
    order: Order = Order.FORWARD,
    reduces: Mapping[Buffer, str] | None = None,
    lanes: int = 0,
) -> Iterator[Value]:
    """`for i in counted(n):` builds a loop. Python runs its body once, or not at all if the loop is empty."""
    extent = as_value(extent)
    if extent.op == "const" and extent.attr <= 1:
        yield from [const(0)] * extent.attr
        return
    index = Value("index", (), INT64)
    statements = _open(is_loop=not order.has_tasks)
    index.depth = len(_builder.blocks) - 1
    yield index
    _close(ir.Loop(index, extent, statements, order, dict(reduces or {}), lanes))


@contextlib.contextmanager
def _nested(make: Callable[[list[Statement]], Statement], is_loop: bool) -> Iterator[None]:
    statements = _open(is_loop)
    yield
    _close(make(statements))


@contextlib.contextmanager
def when(condition: Value) -> Iterator[None]:
    """`with when(c):` builds a block that runs only if `c`."""
    if condition.known is True:
        yield
        return
    # An empty body is dropped.
    with _nested(
        lambda statements: ir.When([] if condition.known is False else statements, condition), False
    ):
        yield


def while_flag(flag: Buffer) -> contextlib.AbstractContextManager[None]:
    return _nested(functools.partial(ir.While, flag=flag), is_loop=True)


@contextlib.contextmanager
def attempt(item: Value) -> Iterator[None]:
    """A block whose checks name `item`. Follow the loop over the items with `propagate`."""
    _builder.item = item
    with _nested(functools.partial(ir.Attempt, item=item), is_loop=True):
        yield
    _builder.item = None


def in_attempt() -> bool:
    return _builder.item is not None


def check(holds: Value, failure: Any, values: Sequence[Value] = (), item: Value | None = None) -> None:
    if holds.known is not True:
        named = next(x for x in (item, _builder.item, const(-1)) if x is not None)
        append(ir.Check(holds, failure, tuple(values), named))


def failed_item() -> Value:
    value = ir.FailedItem()
    append(value)
    return value


def propagate() -> None:
    """Leave if an attempt has failed."""
    check(operation("eq", (failed_item(), const(ir.NO_FAILURE)), BOOL, 1), None)


def call(target: Any, args: Sequence[Value | ir.Address], ordered: bool = False) -> None:
    statement = ir.Call(target, tuple(args), ordered)
    append(statement)
    for buffer in statement.buffers:
        _forget(buffer)
