"""Cuts a program into LLVM functions: one for each threaded loop, and pieces of any block that is very long.

LLVM's time grows faster than the length of a function, so the pieces keep compile time linear.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from anyshape.loops import ir
from anyshape.loops.ir import Buffer, Order, Space, Statement, Value
from anyshape.loops.memory import MemoryPlan, of_separate_scalars

from . import abi
from .addresses import AddressingEmitter
from .emit import FunctionEmitter, Module
from .text import type_name

_LONGEST_BLOCK, _PIECE = 4000, 700  # In statements, nested ones included.


def _used_in(block: Sequence[Statement]) -> dict[Any, None]:
    return dict.fromkeys(x for inner in ir.walk(block) for x in (*inner.operands, *inner.buffers))


def _pieces(block: Sequence[Statement], lengths: Sequence[int]) -> Iterator[list[Statement]]:
    piece, total = list[Statement](), 0
    for statement, length in zip(block, lengths):
        if piece and total + length > _PIECE:
            yield piece
            piece, total = [], 0
        piece.append(statement)
        total += length
    yield piece


class _Parcel:
    """Values and buffers that pass between two functions, after one word of status."""

    def __init__(self, owner: FunctionEmitter, contents: Sequence[Any]) -> None:
        sizes = [abi.WORD * (1 if isinstance(x, Buffer) else x.lanes) for x in contents]
        self.offsets = dict(zip(contents, accumulate(sizes, initial=abi.WORD)))
        self.memory = owner.stack(f"[{abi.WORD + sum(sizes)} x i8]")
        self.address = owner.emit(f"ptrtoint ptr {self.memory} to i64")

    def move(self, emitter: FunctionEmitter, memory: str, contents: Iterable[Any], stores: bool) -> None:
        for x in contents:
            type_ = "ptr" if isinstance(x, Buffer) else type_name(x.dtype, x.lanes)
            pointer = emitter.emit(f"getelementptr i8, ptr {memory}, i64 {self.offsets[x]}")
            place = f"ptr {pointer}, align {abi.WORD}"
            if stores:
                emitter.lines.append(f"store {type_} {emitter.names[x]}, {place}")
            else:
                emitter.names[x] = emitter.emit(f"load {type_}, {place}")


class _Emitter(AddressingEmitter):
    def _scale(self, value: Value, type_: str, x: str, y: str) -> str:
        """Scalar code waits for each result, so it does not wait for a choice: only a NaN needs one."""
        if value.lanes > 1:
            return super()._scale(value, type_, x, y)
        # Adding 0 makes an exact zero positive.
        usual = self.operation("fma", value.dtype, 1, *map(self.name, value.args), "0.0")
        before = self.current
        with self.rarely_unless(self.emit(f"fcmp ord {type_} {usual}, 0.0")):
            mended, rare = super()._scale(value, type_, x, y), self.current
        return self.emit(f"phi {type_} [{usual}, %{before}], [{mended}, %{rare}]")

    def loop(self, loop: ir.Loop) -> None:
        if not loop.order.has_tasks:
            return super().loop(loop)
        task, parcel, _ = self._callee(loop.body, [])
        task.names[loop.index] = "%number"
        task.block(loop.body)
        name = task.finish(["%parcel", "%workspace", "%number"])
        address = f"ptrtoint (ptr @{name} to i64)"
        self.runtime(
            "run_tasks", address, parcel.address, self.name(loop.extent), str(int(loop.order is Order.QUEUE))
        )
        self.leave_on_failure()

    def block(self, statements: Sequence[Statement]) -> None:
        lengths = [self._length(statement) for statement in statements]
        if sum(lengths) <= _LONGEST_BLOCK or len(statements) == 1:
            return super().block(statements)
        pieces = list(_pieces(statements, lengths))
        last_reader = {x: number for number, piece in enumerate(pieces) for x in _used_in(piece)}
        for number, piece in enumerate(pieces):
            made = [
                x.buffer if isinstance(x, ir.Alloc) else x for x in piece if isinstance(x, ir.Alloc | Value)
            ]
            self._call_piece(piece, [x for x in made if last_reader.get(x, 0) > number])

    def _length(self, statement: Statement) -> int:
        is_elsewhere = isinstance(statement, ir.Loop) and statement.order.has_tasks
        inner = 0 if is_elsewhere or not statement.body else sum(map(self._length, statement.body))
        return 1 + (inner if inner <= _LONGEST_BLOCK else inner // _PIECE)

    def _callee(self, block: Sequence[Statement], results: Sequence[Any]) -> tuple[_Emitter, _Parcel, str]:
        """A function that has all that `block` needs from this one, with their parcel and its name there."""
        arguments = [x for x in _used_in(block) if x in self.names]
        callee, parcel = _Emitter(self.module), _Parcel(self, [*arguments, *results])
        memory = callee.emit("inttoptr i64 %parcel to ptr")
        parcel.move(self, parcel.memory, arguments, stores=True)
        parcel.move(callee, memory, arguments, stores=False)
        return callee, parcel, memory

    def _call_piece(self, piece: Sequence[Statement], results: Sequence[Any]) -> None:
        # The piece's stack ends with it, and only `main` has the arguments.
        buffers = {
            x.buffer: x for x in piece if isinstance(x, ir.Alloc) and x.buffer not in self.module.slots
        }
        ours = [
            x
            for b, x in buffers.items()
            if (b in results if b.space is Space.LOCAL else b.space is not Space.RESULT)
        ]
        for alloc in ours:
            self.alloc(alloc)
        results = [x for x in results if x not in self.names]
        callee, parcel, memory = self._callee(piece := [x for x in piece if x not in ours], results)
        callee.block(piece)
        parcel.move(callee, memory, results, stores=True)
        callee.lines.append(f"store i64 1, ptr {memory}")
        name = callee.finish(["%parcel", "%workspace"])
        self.lines.append(f"store i64 0, ptr {parcel.memory}")
        self.emit(f"call i64 @{name}(i64 {parcel.address}, i64 %workspace)")
        self.leave_unless(self.emit(f"icmp ne i64 {self.word(parcel.address, 0)}, 0"))
        parcel.move(self, parcel.memory, results, stores=False)


def emit_module(function: ir.Function) -> Module:
    module = Module(slots=MemoryPlan(function.body).slots, of_scalars=of_separate_scalars(function.body))
    main = _Emitter(module)
    sizes = main.word("%arguments", 0)
    main.names.update({size: main.word(sizes, position) for position, size in enumerate(function.sizes)})
    main.block(function.body)
    main.finish(["%arguments", "%workspace"], "main")
    return module
