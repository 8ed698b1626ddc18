"""In the emulator a thread is a coroutine that stops at barriers, and its accesses are watched."""

import enum

import llvmlite.binding as llvm

from anyshape import config
from anyshape.loops import const, ir
from anyshape.loops.gpu.kernel import Kernel
from anyshape.loops.ir import Buffer, Index, Space
from anyshape.loops.memory import fixed_bytes

from ..machine import host_target, target_machine
from .emit import ENTRY, KernelEmitter

RESUME, WATCH = "resume", "anyshape.watch"
ENDED = -1
"""A thread leaves this in the first word of the state when it ends, and at a barrier that one's number."""
REGION_WORDS = 3
"""A region is an address, a number of elements, and the address of a shadow, which may be 0."""


class Access(enum.IntEnum):
    READ = 0
    WRITE = 1
    UNORDERED = 2
    """An atomic, or an access to memory that no other thread writes. Only its bounds are tested."""


def regions_of(kernel: Kernel) -> list[Buffer]:
    """The buffers that the emulator describes to a kernel: its arguments, then its shared memory."""
    allocs = (x.buffer for x in ir.walk(kernel.function.body) if isinstance(x, ir.Alloc))
    return [*kernel.memory, *(buffer for buffer in allocs if buffer.space is Space.SHARED)]


class _Emulated(KernelEmitter):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(kernel)
        self.regions = {buffer: number for number, buffer in enumerate(regions_of(kernel))}
        self.access, self.barriers = Access.UNORDERED, 0

    def place_in_grid(self) -> tuple[str, str]:
        self.lines += [
            "%id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)",
            f"%frame = call ptr @PyMem_RawMalloc(i64 {self.emit('call i64 @llvm.coro.size.i64()')})",
            "%handle = call ptr @llvm.coro.begin(token %id, ptr %frame)",
            f"%parameters = load {self.parameters}, ptr %packed",
        ]
        return "%thread", "%team"

    def _stop(self, number: int) -> None:
        self.lines.append(f"store i64 {number}, ptr %state")
        outcome, resumed = self.emit("call i8 @llvm.coro.suspend(token none, i1 0)"), self.fresh("resumed")
        self.start(resumed, f"switch i8 {outcome}, label %stopped [i8 0, label %{resumed}]")

    def barrier(self) -> None:
        self.barriers += 1
        self._stop(self.barriers)

    def _region_word(self, buffer: Buffer, word: int) -> str:
        return self.word("%regions", self.regions[buffer] * REGION_WORDS + word)

    def shared(self, buffer: Buffer) -> str:
        return self.emit(f"inttoptr i64 {self._region_word(buffer, 0)} to ptr")

    def private(self, buffer: Buffer) -> str:
        pointer = super().private(buffer)
        self.lines.append(f"call void @llvm.memset(ptr {pointer}, i8 -1, i64 {fixed_bytes(buffer)}, i1 0)")
        return pointer

    def pointer(self, buffer: Buffer, index: Index) -> str:
        if buffer in self.regions:
            region = self.emit(f"add i64 %regions, {self.regions[buffer] * REGION_WORDS * 8}")
        elif index[0].op == "const" and 0 <= index[0].attr < buffer.shape[0].attr:
            return super().pointer(buffer, index)
        else:
            region = self.packed([f"ptr {self.names[buffer]}", self.typed(buffer.shape[0]), "i64 0"])
        start, state = (self.emit(f"ptrtoint ptr {x} to i64") for x in (self.names[buffer], "%state"))
        words = [state, region, start, self.name(index[0]), buffer.dtype.itemsize, int(self.access)]
        address = self.external(WATCH, *(f"i64 {word}" for word in words))
        return self.emit(f"inttoptr i64 {address} to ptr")

    def load(self, load: ir.Load) -> None:
        self.access = Access.READ
        super().load(load)

    def store(self, store: ir.Store) -> None:
        self.access = Access.WRITE
        super().store(store)

    def while_(self, loop: ir.While) -> None:
        """The flag is read without `pointer`, so a read stands in for it before each test."""
        look = ir.Load(loop.flag, (const(0),), 1, None, None)
        self.load(look)
        super().while_(ir.While([*loop.body, look], loop.flag))

    def call(self, call: ir.Call) -> None:
        self.access = Access.UNORDERED
        super().call(call)

    def definition(self, body: str) -> list[str]:
        parameters = "ptr %state, ptr %packed, i64 %regions, i64 %team, i64 %thread"
        return [
            "declare ptr @PyMem_RawMalloc(i64)",
            f"define ptr @{ENTRY}({parameters}) presplitcoroutine {{\nentry:\n{body}",
            f"store i64 {ENDED}, ptr %state\nbr label %stopped\nstopped:",
            "call void @llvm.coro.end(ptr %handle, i1 0, token none)\nret ptr %frame\n}",
            f"define void @{RESUME}(ptr %handle) {{\ncall void @llvm.coro.resume(ptr %handle)\nret void\n}}",
        ]


def emulated_text(kernel: Kernel) -> str:
    return _Emulated(kernel).text()


def emulated_code(text: str) -> bytes:
    """Nothing is optimised, so every access happens as it is written."""
    machine = target_machine(host_target(), 0)
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = host_target().triple, str(machine.target_data)
    if config.check_ir:
        module.verify()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=0))
    passes.getModulePassManager().run(module, passes)
    code: bytes = machine.emit_object(module)
    return code
