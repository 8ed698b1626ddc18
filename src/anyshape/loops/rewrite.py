"""The base of every pass: it rebuilds a function, statement by statement, through the builder."""

from collections.abc import Iterable, MutableMapping, Sequence
from dataclasses import replace
from typing import Any

from . import builder, ir
from .arithmetic import apply
from .ir import Buffer, Function, Index, Statement, Value


class Rewriter:
    """Each kind of statement has a method of its name, which here only copies it."""

    def __init__(self) -> None:
        self.values: MutableMapping[Value, Any] = {}
        self.buffers: MutableMapping[Buffer, Buffer] = {}

    def run(self, function: Function) -> Function:
        with builder.function_body() as body:
            self.block(function.body)
        return Function(function.sizes, body)

    def get(self, value: Value) -> Value:
        new: Value | None = self.values.get(value)
        if new is None:
            is_constant = value.op == "const"
            new = self.values[value] = (
                builder.const(value.attr, value.dtype, value.lanes) if is_constant else value
            )
        return new

    def get_all(self, values: Iterable[Value]) -> tuple[Value, ...]:
        return tuple(map(self.get, values))

    def get_optional(self, value: Value | None) -> Value | None:
        return None if value is None else self.get(value)

    def shape(self, buffer: Buffer) -> tuple[Value, ...]:
        return self.get_all(buffer.shape)

    def place(self, buffer: Buffer, index: Index) -> tuple[Buffer, Index]:
        return self.buffers[buffer], self.get_all(index)

    def block(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            getattr(self, statement.kind)(statement)

    def value(self, value: Value) -> None:
        self.values[value] = apply(value.op, self.get_all(value.args), value.dtype, value.lanes, value.attr)

    def load(self, load: ir.Load) -> None:
        offsets, mask = self.get_optional(load.offsets), self.get_optional(load.mask)
        self.values[load] = builder.load(*self.place(load.buffer, load.index), load.lanes, offsets, mask)

    def store(self, store: ir.Store) -> None:
        offsets, mask = self.get_optional(store.offsets), self.get_optional(store.mask)
        builder.store(
            *self.place(store.buffer, store.index), self.get(store.value), store.combine, offsets, mask
        )

    def prefetch(self, store: ir.Prefetch) -> None:
        builder.prefetch(*self.place(store.buffer, store.index), store.combine)

    def alloc(self, alloc: ir.Alloc) -> None:
        self.buffers[alloc.buffer] = builder.declare(replace(alloc.buffer, shape=self.shape(alloc.buffer)))

    def reduced(self, loop: ir.Loop) -> dict[Buffer, str]:
        return {self.buffers[buffer]: combine for buffer, combine in loop.reduces.items()}

    def iteration(self, loop: ir.Loop, index: Value) -> None:
        self.values[loop.index] = index
        self.block(loop.body)

    def loop(self, loop: ir.Loop) -> None:
        for index in builder.counted(self.get(loop.extent), loop.order, self.reduced(loop), loop.lanes):
            self.iteration(loop, index)

    def while_(self, loop: ir.While) -> None:
        with builder.while_flag(self.buffers[loop.flag]):
            self.block(loop.body)

    def when(self, branch: ir.When) -> None:
        condition = self.get(branch.condition)
        if condition.known is not False:
            with builder.when(condition):
                self.block(branch.body)

    def attempt(self, attempt: ir.Attempt) -> None:
        with builder.attempt(self.get(attempt.item)):
            self.block(attempt.body)

    def check(self, check: ir.Check) -> None:
        builder.check(self.get(check.holds), check.failure, self.get_all(check.values), self.get(check.item))

    def failed_item(self, value: Value) -> None:
        self.values[value] = builder.failed_item()

    def call(self, call: ir.Call) -> None:
        args = [
            ir.Address(*self.place(x.buffer, x.index)) if isinstance(x, ir.Address) else self.get(x)
            for x in call.args
        ]
        builder.call(call.target, args, call.ordered)
