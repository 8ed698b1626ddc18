"""The error channel. It takes no lock, and reports the failure that the CPU would.

A failed check fills a thread's record. After a loop the team agrees on the first of its threads' records.
At the end it writes that to its own place in the status buffer, and an atomic minimum picks the first team's.
"""

from collections.abc import Sequence
from typing import Any

from anyshape.core.dtypes import BOOL, INT64

from .. import builder, ir
from ..arithmetic import eq
from ..builder import const
from ..ir import NO_FAILURE, Buffer, Value
from .ir import LAUNCH, MOST_TEAMS, TEAM, THREAD, Instruction, atomic

RECORD_WORDS = 6
"""The item, the number of the check, and four values."""
FAILED_LAUNCH, FIRST_KEY, RECORDS = range(3)
"""The words of the status buffer. A key is a rank times `MOST_TEAMS`, plus a team."""
STATUS_WORDS = RECORDS + MOST_TEAMS * RECORD_WORDS


def ranks_by_item(loop: ir.Loop) -> bool:
    """Whether the loop takes the items of a batch, in whatever order."""
    return any(isinstance(x, ir.Attempt) for x in loop.body)


class Record:
    """A thread's first failure."""

    def __init__(self) -> None:
        self.buffer = builder.alloc(INT64, [RECORD_WORDS])
        self._write([const(NO_FAILURE)])

    def _write(self, words: Sequence[Value]) -> None:
        for position, word in enumerate([*words, *[const(0)] * RECORD_WORDS][:RECORD_WORDS]):
            builder.store(self.buffer, (const(position),), word)

    @property
    def item(self) -> Value:
        return builder.load(self.buffer, (const(0),))

    @property
    def has_failed(self) -> Value:
        return self.item < NO_FAILURE

    def fail(self, words: Sequence[Value]) -> None:
        """Note a failure, and leave the attempt."""
        with builder.when(words[0] < self.item):
            self._write(words)
        builder.check(const(False, BOOL), None)

    def check(self, check: ir.Check, operands: Sequence[Value], failures: list[Any]) -> None:
        holds, item, *values = operands
        if check.failure is None:
            return builder.check(holds, None)
        failures.append(check.failure)
        with builder.when(~holds):
            self.fail([item, const(len(failures) - 1), *values])

    def copy_to(self, buffer: Buffer, start: Value) -> None:
        for position in range(RECORD_WORDS):
            builder.store(buffer, (start + position,), builder.load(self.buffer, (const(position),)))

    def publish(self, status: Buffer, by_item: bool) -> None:
        with builder.when(self.has_failed & eq(THREAD, 0)):
            self.copy_to(status, TEAM * RECORD_WORDS + RECORDS)
            atomic(
                Instruction.ATOMIC_MIN, status, FIRST_KEY, self.item * MOST_TEAMS + TEAM if by_item else TEAM
            )
            atomic(Instruction.ATOMIC_MIN, status, FAILED_LAUNCH, LAUNCH)


def leave_after_failure(status: Buffer) -> None:
    """What follows a check relies on it. This launch's own failures are left out, or threads would differ."""
    failed = builder.alloc(INT64, [1])
    atomic(Instruction.ATOMIC_READ, status, FAILED_LAUNCH, ir.Address(failed, (const(0),)))
    builder.check(builder.load(failed, (const(0),)) >= LAUNCH, None)
