"""Buffer planning. Small buffers go on the stack, and the others take turns in numbered slots.

A slot is heap memory that a thread keeps between calls and that grows when it must, so a steady program
allocates nothing.
"""

from collections.abc import Sequence

from . import ir
from .ir import Buffer, Space, Statement

_ALWAYS_ON_STACK = 128
_LARGEST_ON_STACK = 16_384
_STACK_BUDGET = 131_072


def fixed_bytes(buffer: Buffer) -> int | None:
    size = buffer.shape[0].known if buffer.shape else 1
    return None if size is None else max(int(size), 1) * buffer.dtype.itemsize


class MemoryPlan:
    """`slots` has the slot of each local buffer that is not on the stack."""

    def __init__(self, body: Sequence[Statement]) -> None:
        self.slots: dict[Buffer, int] = {}
        self.slot_count = self._stack_bytes = 0
        self._free: list[Buffer] = []
        self._plan(body)

    def _plan(self, block: Sequence[Statement]) -> None:
        last_use = {
            b: statement for statement in block for inner in ir.walk([statement]) for b in inner.buffers
        }
        ending: dict[Statement, list[Buffer]] = {}
        for statement in block:
            if isinstance(statement, ir.Alloc) and not self._fits_elsewhere(statement.buffer):
                self._take_slot(statement.buffer)
                ending.setdefault(last_use[statement.buffer], []).append(statement.buffer)
            if statement.body:
                self._plan(statement.body)
            self._free += ending.pop(statement, ())

    def _fits_elsewhere(self, buffer: Buffer) -> bool:
        size = fixed_bytes(buffer)
        if buffer.space is not Space.LOCAL or size is None:
            return buffer.space is not Space.LOCAL
        fits = size <= _LARGEST_ON_STACK and self._stack_bytes + size <= _STACK_BUDGET
        self._stack_bytes += size * fits
        return fits or size <= _ALWAYS_ON_STACK

    def _take_slot(self, buffer: Buffer) -> None:
        """The slot that last held as many elements, or else the one that is warmest in the cache."""
        if not self._free:
            self.slots[buffer], self.slot_count = self.slot_count, self.slot_count + 1
            return
        recent = self._free[:-32:-1]
        previous = next((other for other in recent if other.shape[0] is buffer.shape[0]), recent[0])
        self._free.remove(previous)
        self.slots[buffer] = self.slots[previous]
