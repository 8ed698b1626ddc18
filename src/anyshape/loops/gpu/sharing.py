"""Which buffers a team shares, who writes them, and when a barrier must come between two accesses.

Outside the spread loops every thread runs the same code on the same values, so each keeps its own copy of a
small variable. Shared memory is written by the first thread, the leader, alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .. import ir
from ..ir import Buffer, Order, Space, Statement
from ..memory import fixed_bytes
from .ir import outer_accesses

_LARGEST_REPEATED = 256


def is_spread(statement: Statement) -> bool:
    return isinstance(statement, ir.Loop) and statement.order is Order.THREADS


class Accesses(NamedTuple):
    """Each is a buffer, and whether only the leader goes there."""

    touched: frozenset[tuple[Buffer, bool]] = frozenset()
    written: frozenset[tuple[Buffer, bool]] = frozenset()

    def __or__(self, other: "Accesses") -> "Accesses":
        return Accesses(self.touched | other.touched, self.written | other.written)

    def conflicts(self, other: "Accesses") -> bool:
        return any(
            (buffer, False) in second.touched or (not by_leader and (buffer, True) in second.touched)
            for first, second in ((self, other), (other, self))
            for buffer, by_leader in first.written
        )


class Sharing:
    def __init__(self, body: Sequence[Statement]) -> None:
        self.shared: set[Buffer] = set()
        self.cooperative: set[Statement] = set()
        """The statements that hold spread loops."""
        self.by_leader: set[Statement] = set()
        self._sequential: dict[Statement, set[Buffer]] = {}
        self._classify(body)
        # What the leader alone writes, the others can only read from shared memory.
        while found := [x for x, written in self._sequential.items() if written & self.shared]:
            self.by_leader.update(found)
            self.shared.update(*(self._sequential.pop(x) for x in found))

    def _classify(self, block: Sequence[Statement]) -> None:
        for x in block:
            if isinstance(x, ir.Alloc):
                is_small = (
                    x.buffer.space is Space.LOCAL and (fixed_bytes(x.buffer) or 2**62) <= _LARGEST_REPEATED
                )
                if not is_small and x.buffer.space is not Space.INPUT:
                    self.shared.add(x.buffer)
            elif isinstance(x, ir.Loop) and is_spread(x):
                self.shared |= outer_accesses(x)[1] - x.reduces.keys()
            elif isinstance(x, ir.Attempt) or any(map(is_spread, ir.walk(x.body))):
                self.cooperative.add(x)
                self._classify(x.body)
            elif not isinstance(x, ir.Value):
                self._sequential[x] = outer_accesses(x)[1]

    def of(self, buffers: Sequence[Buffer], are_written: bool, by_leader: bool) -> Accesses:
        touched = frozenset((buffer, by_leader) for buffer in buffers if buffer in self.shared)
        return Accesses(touched, touched if are_written else frozenset())

    def accesses(self, statement: Statement) -> Accesses:
        if statement in self.cooperative:
            total = self.of(statement.buffers, False, False)
            for inner in statement.body:
                total |= self.accesses(inner)
            return total
        (touched, written), by_leader = outer_accesses(statement), statement in self.by_leader
        return self.of(list(touched), False, by_leader) | self.of(list(written), True, by_leader)
