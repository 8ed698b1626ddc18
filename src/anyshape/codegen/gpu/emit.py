"""What a kernel spells differently from a function of the CPU: its arguments, its memory and its threads."""

from typing import ClassVar

from anyshape.loops import ir
from anyshape.loops.gpu.ir import TEAM, THREAD, Instruction
from anyshape.loops.gpu.kernel import Kernel
from anyshape.loops.ir import Buffer, Space, Value
from anyshape.loops.memory import fixed_bytes

from ..emit import FunctionEmitter, Module
from ..text import type_name

ENTRY = "kernel"
MOST_WORDS_BY_VALUE = 500
"""A launch passes at most 4 KB. With more words than this, it passes the address of them instead."""
_GLOBAL, _SHARED = 1, 3  # The numbers of the address spaces, on both vendors' devices.


def word_count(kernel: Kernel) -> int:
    return len(kernel.memory) + len(kernel.words)


class KernelEmitter(FunctionEmitter):
    """Pointers are generic, and LLVM infers each one's address space from the cast that made it."""

    table_space: ClassVar[int] = _GLOBAL
    whole_device: ClassVar[str] = ""
    """The scope of an atomic."""

    def __init__(self, kernel: Kernel) -> None:
        super().__init__(Module())
        self.kernel, count = kernel, word_count(kernel)
        self.parameters = f"[{count if count <= MOST_WORDS_BY_VALUE else 1} x i64]"

    def place_in_grid(self) -> tuple[str, str]:
        """The numbers of the thread and of its team."""
        raise NotImplementedError

    def barrier(self) -> None:
        raise NotImplementedError

    def definition(self, body: str) -> list[str]:
        """The function around `body`, which takes `%parameters`, and all else that the module needs."""
        raise NotImplementedError

    def text(self) -> str:
        self.names[THREAD], self.names[TEAM] = self.place_in_grid()
        words = map(self._word, range(word_count(self.kernel)))
        for buffer, word in zip(self.kernel.memory, words):
            self.names[buffer] = self._global(word)
        for value, word in zip(self.kernel.words, words):
            cast = "trunc" if value.dtype.kind == "b" else "bitcast"
            self.names[value] = self.emit(f"{cast} i64 {word} to {type_name(value.dtype)}")
        self.block(self.kernel.function.body)
        self.start("leave")
        return "\n".join([*self.definition("\n".join([*self.prologue, *self.lines])), self.module.text])

    def _word(self, position: int) -> str:
        if word_count(self.kernel) <= MOST_WORDS_BY_VALUE:
            return self.emit(f"extractvalue {self.parameters} %parameters, {position}")
        table = self._global(self.emit(f"extractvalue {self.parameters} %parameters, 0"))
        return self.emit(f"load i64, ptr {self.emit(f'getelementptr i64, ptr {table}, i64 {position}')}")

    def generic(self, pointer: str, space: int) -> str:
        return self.emit(f"addrspacecast ptr addrspace({space}) {pointer} to ptr")

    def _global(self, word: str) -> str:
        return self.generic(self.emit(f"inttoptr i64 {word} to ptr addrspace({_GLOBAL})"), _GLOBAL)

    def _variable(self, space: int, kind: str, size: int | None, content: str) -> str:
        name = self.fresh("@memory")
        self.module.definitions[name] = (
            f"{name} = internal addrspace({space}) {kind} [{size} x i8] {content}, align 16"
        )
        return self.generic(name, space)

    def shared(self, buffer: Buffer) -> str:
        return self._variable(_SHARED, "global", fixed_bytes(buffer), "undef")

    def private(self, buffer: Buffer) -> str:
        return self.stack(f"[{fixed_bytes(buffer)} x i8]")

    def alloc(self, alloc: ir.Alloc) -> None:
        buffer = alloc.buffer
        if buffer.data is not None:
            content = "".join(f"\\{byte:02x}" for byte in buffer.data.tobytes())
            self.names[buffer] = self._variable(
                self.table_space, "constant", buffer.data.nbytes, f'c"{content}"'
            )
        elif buffer.space in (Space.SHARED, Space.LOCAL):
            self.names[buffer] = self.shared(buffer) if buffer.space is Space.SHARED else self.private(buffer)

    def fenced(self, type_: str, name: str) -> str:
        """A GPU chooses without a branch, and AMD's back end cannot compile a fence."""
        return name

    def load(self, load: ir.Load) -> None:
        first = len(self.lines)
        super().load(load)
        if load.buffer.space is Space.INPUT:  # This lets it go through the read-only cache.
            self.lines[first:] = [x + ", !invariant.load !{}" * (" = load " in x) for x in self.lines[first:]]

    def attempt(self, attempt: ir.Attempt) -> None:
        previous, self.on_failure = self.on_failure, self.fresh("attempted")
        self.block(attempt.body)
        self.start(self.on_failure)
        self.on_failure = previous

    def call(self, call: ir.Call) -> None:
        assert isinstance(call.target, Instruction), "A kernel calls nothing."
        if call.target is Instruction.BARRIER:
            return self.barrier()
        place, operand = call.args
        assert isinstance(place, ir.Address)
        pointer, order = self.pointer(place.buffer, place.index), f"{self.whole_device} monotonic, align 8"
        if isinstance(operand, Value):
            name = "fadd" if operand.dtype.kind == "f" else call.target.name.removeprefix("ATOMIC_").lower()
            self.emit(f"atomicrmw {name} ptr {pointer}, {self.typed(operand)} {order}")
        else:
            word = self.emit(f"load atomic i64, ptr {pointer} {order}")
            self.lines.append(f"store i64 {word}, ptr {self.pointer(operand.buffer, operand.index)}")
