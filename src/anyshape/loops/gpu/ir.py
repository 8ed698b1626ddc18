"""What the GPU schedule adds to the loop IR. All of it is spelled as values and calls, which passes copy."""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from anyshape.core import DType
from anyshape.core.dtypes import BOOL, INT64

from .. import builder, ir
from ..ir import Buffer, Statement, Value
from ..views import Dense


def parameter(dtype: DType = INT64) -> Value:
    return Value("size", (), dtype)


THREAD, TEAM, TEAMS, LAUNCH = (parameter() for _ in range(4))
"""A thread's number in its team, the team's in the grid, the number of teams, and that of the launch."""

MOST_TEAMS = 1 << 13


class Instruction(enum.Enum):
    """The target of a call. An atomic takes an address and a value, or for a read, where to put the value."""

    BARRIER = enum.auto()
    ATOMIC_ADD = enum.auto()
    ATOMIC_MIN = enum.auto()
    ATOMIC_MAX = enum.auto()
    ATOMIC_READ = enum.auto()


def barrier() -> None:
    """Wait for the whole team, and see what it has written."""
    builder.call(Instruction.BARRIER, (), ordered=True)


def atomic(instruction: Instruction, buffer: Buffer, position: Value | int, operand: Any) -> None:
    builder.call(instruction, [ir.Address(buffer, (builder.as_value(position),)), operand])


class Level(enum.Enum):
    """Who runs a statement."""

    HOST = "host"
    TEAM = "team"
    """All the threads of a team, together."""
    THREAD = "thread"


def at_level(level: Level, condition: Value) -> Iterator[bool]:
    """Build two branches: one for `level` if `condition` holds, and one for everywhere else."""
    if condition.known is False:
        yield False
        return
    for is_there in (True, False):
        with builder.when(builder.operation("level", (condition,), BOOL, 1, (level, is_there))):
            yield is_there


def level_test(statement: Statement) -> tuple[Level, bool, Value] | None:
    """The level, the branch and the condition of a `When` that `at_level` built."""
    if isinstance(statement, ir.When) and statement.condition.op == "level":
        level, is_there = statement.condition.attr
        return level, is_there, statement.condition.args[0]
    return None


def is_for_host(statement: Statement) -> bool:
    test = level_test(statement)
    return test is not None and test[:2] == (Level.HOST, True)


def on_device(block: Sequence[Statement]) -> Iterator[Statement]:
    """`walk`, without the branches that only the host takes."""
    for statement in block:
        if not is_for_host(statement):
            yield statement
            yield from on_device(statement.body)


def needs_host(statement: Statement) -> bool:
    """Whether it calls Python or a library on every path, so that no kernel can run it."""
    return any(
        isinstance(x, ir.Call) and not isinstance(x.target, Instruction) for x in on_device([statement])
    )


@dataclass(frozen=True)
class Library:
    """A routine of the vendor's, which the host calls. Each array is an address and then its shape."""

    name: str
    layouts: tuple[tuple[DType, tuple[int, ...]], ...]
    """The dtype and the memory order of each array."""
    options: tuple[tuple[str, Any], ...]


def call_library(name: str, *arrays: Dense, **options: Any) -> None:
    target = Library(name, tuple((x.dtype, x.memory_order) for x in arrays), tuple(options.items()))
    words: list[Any] = [word for x in arrays for word in (x.address, *x.shape)]
    builder.call(target, words)


def written_by(statement: Statement) -> Sequence[Buffer]:
    return statement.buffers if isinstance(statement, ir.Store | ir.Call) else ()


def outer_accesses(statement: Statement) -> tuple[set[Buffer], set[Buffer]]:
    """Of the buffers from outside a statement, those that it touches and those that it writes."""
    inside = list(ir.walk([statement]))
    own = {x.buffer for x in inside if isinstance(x, ir.Alloc)}
    touched = {buffer for x in inside for buffer in x.buffers}
    return touched - own, {buffer for x in inside for buffer in written_by(x)} - own


def free_values(block: Sequence[Statement]) -> list[Value]:
    inside = list(ir.walk(block))
    own = {*inside, *(x.index for x in inside if isinstance(x, ir.Loop))}
    return list(dict.fromkeys(v for x in inside for v in x.operands if v.op != "const" and v not in own))


def has_checks(block: Sequence[Statement]) -> bool:
    return any(isinstance(x, ir.Check) for x in ir.walk(block))


def may_fail(block: Sequence[Statement]) -> bool:
    return any(isinstance(x, ir.Check) and x.failure is not None for x in ir.walk(block))
