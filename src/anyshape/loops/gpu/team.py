"""From the program of a team to that of one thread, with barriers, shared memory and the error channel.

Barriers stand only where all threads arrive: outside the spread loops and what the leader does alone.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from anyshape.core import DType
from anyshape.core.dtypes import INT64

from .. import builder, ir
from ..arithmetic import ceil_divide, combined, eq, select
from ..builder import const, counted
from ..ir import NO_FAILURE, Buffer, Function, Order, Space, Statement, Value
from ..rewrite import Rewriter
from .arguments import Arguments, Channel
from .failures import RECORD_WORDS, Record, leave_after_failure, ranks_by_item
from .ir import THREAD, barrier, has_checks, may_fail
from .sharing import Accesses, Sharing, is_spread
from .sums import partial_results

_COLLECTORS = 16
"""How many threads combine the values of the whole team, before each thread combines theirs."""


def _shared(dtype: DType, size: int) -> Buffer:
    return builder.declare(Buffer(dtype, (const(size),), Space.SHARED))


def _fold(combine: str, buffer: Buffer, positions: Sequence[Value]) -> Value:
    terms = [builder.load(buffer, (position,)) for position in positions]
    while len(terms) > 1:
        terms = [combined(combine, first, second) for first, second in zip(terms[::2], terms[1::2])]
    return terms[0]


class _Team(Rewriter):
    def __init__(self, function: Function, threads: int) -> None:
        super().__init__()
        self.sharing, self.threads = Sharing(function.body), threads
        self.failures: list[Any] = []
        self.pending = Accesses()
        """What threads may have done since the last barrier."""
        self.is_together = True
        self.exchanges: dict[DType, tuple[Buffer, Buffer]] = {}

    def enter(self, function: Function, arguments: Arguments, by_item: bool) -> None:
        reduced = [b.dtype for x in ir.walk(function.body) if isinstance(x, ir.Loop) for b in x.reduces]
        for dtype in dict.fromkeys([*reduced, INT64]):
            self.exchanges[dtype] = _shared(dtype, self.threads), _shared(dtype, _COLLECTORS)
        status = arguments.buffer(Channel.STATUS, INT64, is_written=True)
        leave_after_failure(status)
        self.record, self.agreed = Record(), _shared(INT64, RECORD_WORDS)
        with builder.attempt(const(-1)):
            self.block(function.body)
        if self.failures:
            self.record.publish(status, by_item)

    def alloc(self, alloc: ir.Alloc) -> None:
        super().alloc(alloc)
        if alloc.buffer in self.sharing.shared and alloc.buffer.space is Space.LOCAL:
            self.buffers[alloc.buffer].space = Space.SHARED

    def check(self, check: ir.Check) -> None:
        self.record.check(check, self.get_all(check.operands), self.failures)

    def failed_item(self, value: Value) -> None:
        self.values[value] = self.record.item

    def _barrier(self) -> None:
        barrier()
        self.pending = Accesses()

    def _make_way(self, accesses: Accesses) -> None:
        if self.pending.conflicts(accesses):
            self._barrier()

    def _access(self, accesses: Accesses) -> None:
        self._make_way(accesses)
        self.pending |= accesses

    def block(self, statements: Sequence[Statement]) -> None:
        if not self.is_together:
            return super().block(statements)
        for statement in statements:
            if statement in self.sharing.cooperative:
                self._cooperate(statement)
                continue
            if type(statement) is not Value:
                self._access(self.sharing.accesses(statement))
            if isinstance(statement, ir.Loop) and is_spread(statement):
                self._spread(statement)
            elif statement in self.sharing.by_leader:
                for _ in self._apart(ir.Loop(THREAD, const(1), [statement])):
                    super().block([statement])
            else:
                self.is_together = False
                super().block([statement])
                self.is_together = True

    def _cooperate(self, statement: Any) -> None:
        flag = self.sharing.of(statement.buffers, False, False)
        self._access(flag)
        before, everything = self.pending, self.sharing.accesses(statement)
        if isinstance(statement, ir.Loop):
            for index in counted(self.get(statement.extent), statement.order):
                self.iteration(statement, index)
                self._make_way(everything)
        elif isinstance(statement, ir.While):
            with builder.while_flag(self.buffers[statement.flag]):
                self.block(statement.body)
                self._access(flag)
                self._make_way(everything)
                # The flag is read once more after that barrier.
                self.pending |= flag
        else:
            getattr(self, statement.kind)(statement)
        # The body may not have run, and a failed attempt leaves it at any point.
        self.pending |= before | everything if isinstance(statement, ir.Attempt) else before

    def _across_team(self, combine: str, value: Value) -> Value:
        """All threads' values combined. Each barrier here also ends the last use of the other buffer."""
        values, collected = self.exchanges[value.dtype]
        builder.store(values, (THREAD,), value)
        self._barrier()
        with builder.when(THREAD < _COLLECTORS):
            mine = [THREAD + first for first in range(0, self.threads, _COLLECTORS)]
            builder.store(collected, (THREAD,), _fold(combine, values, mine))
        self._barrier()
        return _fold(combine, collected, list(map(const, range(_COLLECTORS))))

    def _positions(self, count: Value, reduces: dict[Buffer, str]) -> Iterator[Value]:
        if count.op == "const" and count.attr <= self.threads:
            with builder.when(count > THREAD) if count.attr < self.threads else contextlib.nullcontext():
                yield THREAD
        else:
            for step in counted(ceil_divide(count - THREAD, self.threads), Order.FORWARD, reduces):
                yield step * self.threads + THREAD

    def _apart(self, loop: ir.Loop) -> Iterator[Value]:
        """The positions that this thread runs alone. If any thread fails, all leave afterwards."""
        self.is_together, outer = False, self.record
        positions, by_item = self._positions(self.get(loop.extent), self.reduced(loop)), ranks_by_item(loop)
        if not may_fail(loop.body):
            for position in positions:
                with builder.attempt(const(-1)) if has_checks(loop.body) else contextlib.nullcontext():
                    yield position
        else:
            record = self.record = Record()
            reached = builder.alloc(INT64, [1])
            builder.store(reached, (const(0),), const(0))
            for position in positions:
                with builder.when(~record.has_failed | by_item), builder.attempt(const(-1)):
                    builder.store(reached, (const(0),), position)
                    yield position
            rank = record.item if by_item else builder.load(reached, (const(0),))
            self._agree(record, select(record.has_failed, rank, NO_FAILURE), outer)
        self.is_together, self.record = True, outer

    def _agree(self, record: Record, rank: Value, outer: Record) -> None:
        first = self._across_team("min", rank)
        with builder.when(first < NO_FAILURE):
            with builder.when(eq(rank, first)):
                record.copy_to(self.agreed, const(0))
            barrier()
            outer.fail([builder.load(self.agreed, (const(k),)) for k in range(RECORD_WORDS)])

    def _spread(self, loop: ir.Loop) -> None:
        with partial_results(self, loop.reduces, Order.FORWARD) as partials:
            for position in self._apart(loop):
                self.iteration(loop, position)
        before = self.pending
        for old, partial in partials.items():
            total, combine = self.buffers[old], loop.reduces[old]
            for k in counted(partial.shape[0]):
                result = self._across_team(combine, builder.load(partial, (k,)))
                with builder.when(eq(THREAD, 0)) if old in self.sharing.shared else contextlib.nullcontext():
                    builder.store(total, (k,), result, combine)
        # A sum with no elements passes no barrier.
        if any(not partial.shape[0].known for partial in partials.values()):
            self.pending = before
        self.pending |= self.sharing.of(list(partials), True, True)


def for_one_thread(
    function: Function, threads: int, arguments: Arguments, by_item: bool
) -> tuple[Function, list[Any]]:
    """The kernel, and the failures that it refers to by number."""
    team = _Team(function, threads)
    with builder.function_body() as body:
        team.enter(function, arguments, by_item)
    return replace(function, body=body), team.failures
