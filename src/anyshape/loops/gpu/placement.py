"""Puts each buffer of a kernel on the stack, in shared memory, or in scratch from the host."""

from .. import builder, ir
from ..arithmetic import combined
from ..ir import Buffer, Function, Index, Space, Value
from ..memory import fixed_bytes
from ..rewrite import Rewriter
from .arguments import Arguments, Scratch
from .ir import TEAM, THREAD

SHARED_BYTES = 32_768
"""Every device gives a team 48 KB. The rest is for the buffers that are too small to refuse."""
STACK_BYTES = 8192
"""The driver reserves a kernel's stack for every thread that the device can hold."""
_LARGEST_ON_STACK, _ALWAYS_PLACED = 4096, 16
_MOST_SHARED_BYTES = 45_056


class _Placer(Rewriter):
    def __init__(self, threads: int, arguments: Arguments) -> None:
        super().__init__()
        self.threads, self.arguments = threads, arguments
        self.used = {Space.LOCAL: 0, Space.SHARED: 0}
        self.starts: dict[Buffer, tuple[Value, int]] = {}
        """For a buffer in scratch, where this thread finds its first element, and the step to the next."""

    def _fits(self, buffer: Buffer) -> bool:
        size, used = fixed_bytes(buffer), self.used[buffer.space]
        if size is None:
            return False
        if buffer.space is Space.SHARED:
            size = -(-size // 16) * 16
            fits = used + size <= (SHARED_BYTES if size > 256 else _MOST_SHARED_BYTES)
        elif size <= _ALWAYS_PLACED:  # A variable lives in registers.
            return True
        else:
            fits = size <= _LARGEST_ON_STACK and used + size <= STACK_BYTES
        self.used[buffer.space] += size * fits
        return fits

    def alloc(self, alloc: ir.Alloc) -> None:
        buffer = alloc.buffer
        if buffer.space not in self.used or self._fits(buffer):
            return super().alloc(alloc)
        # Threads interleave their elements, so that a warp that is in step touches consecutive addresses.
        size, copies = self.get(buffer.shape[0]), self.threads if buffer.space is Space.LOCAL else 1
        self.buffers[buffer] = self.arguments.buffer(Scratch(buffer.dtype, size, copies), buffer.dtype, True)
        self.starts[buffer] = TEAM * size * copies + (THREAD if copies > 1 else 0), copies

    def place(self, buffer: Buffer, index: Index) -> tuple[Buffer, Index]:
        if buffer not in self.starts:
            return super().place(buffer, index)
        start, step = self.starts[buffer]
        return self.buffers[buffer], (self.get(index[0]) * step + start,)

    def store(self, store: ir.Store) -> None:
        place, value = self.place(store.buffer, store.index), self.get(store.value)
        builder.store(
            *place, combined(store.combine, builder.load(*place), value) if store.combine else value
        )


def place_buffers(function: Function, threads: int, arguments: Arguments) -> Function:
    return _Placer(threads, arguments).run(function)
