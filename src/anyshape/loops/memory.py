"""Buffer planning. Small buffers go on the stack, and the others take turns in numbered slots.

A slot is heap memory that a thread keeps between calls and that grows when it must, so a steady program
allocates nothing.
"""

import math
from collections import Counter
from collections.abc import Sequence

from . import ir
from .ir import Buffer, Space, Statement

_ALWAYS_ON_STACK = 128
_LARGEST_ON_STACK = 16_384
_STACK_BUDGET = 131_072
_MOST_SCALARS = 16


def fixed_bytes(buffer: Buffer) -> int | None:
    size = buffer.shape[0].known if buffer.shape else 1
    return None if size is None else max(int(size), 1) * buffer.dtype.itemsize


def of_separate_scalars(body: Sequence[Statement]) -> set[Buffer]:
    """The tiny buffers whose elements are stored one by one, in a loop that takes no vector of them.

    After one vector access anywhere, LLVM would hold them in one register, where each waits for the others.
    """
    scalar_depths, vector_depths = Counter[Buffer](), Counter[Buffer]()

    def visit(block: Sequence[Statement], depth: int) -> None:
        for x in block:
            if x.body:
                visit(x.body, depth + isinstance(x, ir.Loop | ir.While))
            elif isinstance(x, ir.Load | ir.Store) and x.buffer.space is Space.LOCAL:
                if (x.value if isinstance(x, ir.Store) else x).lanes > 1:
                    vector_depths[x.buffer] = max(vector_depths[x.buffer], depth)
                elif isinstance(x, ir.Store) and x.index[0].op == "const":
                    scalar_depths[x.buffer] = max(scalar_depths[x.buffer], depth)

    visit(body, 0)
    tiny = (buffer for buffer in vector_depths if (buffer.shape[0].known or math.inf) <= _MOST_SCALARS)
    return {buffer for buffer in tiny if scalar_depths[buffer] > vector_depths[buffer]}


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
