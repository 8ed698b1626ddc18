"""Makes a closed function of some of the host's statements, with routines expanded."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .. import builder, ir
from ..dead_code import without_dead_code
from ..ir import Buffer, Function, Statement, Value
from ..rewrite import Rewriter
from .arguments import Arguments
from .ir import Level, free_values, level_test, on_device, written_by
from .numbers import Known


class Outside(NamedTuple):
    """How a kernel gets a value from before it: from the host, from its cell, or by computing it again."""

    known: Known
    cells: Mapping[Value, Buffer]

    def recomputed(self, values: Sequence[Value], seen: set[Value]) -> Iterator[Value]:
        """The values that a kernel loads or computes to have `values`, each after those that it needs."""
        for value in values:
            if value not in seen and value not in self.known:
                seen.add(value)
                if value not in self.cells:
                    yield from self.recomputed(value.args, seen)
                yield value

    def buffers_behind(self, value: Value) -> Sequence[Buffer]:
        return [self.cells[value]] if value in self.cells else value.buffers


class _Outliner(Rewriter):
    def __init__(self, outside: Outside) -> None:
        super().__init__()
        self.outside, self.arguments = outside, Arguments()

    def get(self, value: Value) -> Value:
        if value not in self.values and value.op != "const":
            self.values[value] = self.arguments.value(value)
        return super().get(value)

    def enter(self, block: Sequence[Statement]) -> None:
        inside = list(on_device(block))
        earlier = list(self.outside.recomputed(free_values(block), set()))
        own = {x.buffer for x in inside if isinstance(x, ir.Alloc)}
        written = {buffer for x in inside for buffer in written_by(x)}
        reduced = {buffer for x in inside if isinstance(x, ir.Loop) for buffer in x.reduces}
        used = [buffer for value in earlier for buffer in self.outside.buffers_behind(value)]
        for buffer in dict.fromkeys([*used, *(buffer for x in inside for buffer in x.buffers)]):
            if buffer.data is not None and buffer not in own:
                self.alloc(ir.Alloc(buffer))
            elif buffer not in own:
                size = self.get(buffer.shape[0]) if buffer in reduced else None
                self.buffers[buffer] = self.arguments.buffer(buffer, buffer.dtype, buffer in written, size)
        for value in earlier:
            if cell := self.outside.cells.get(value):
                self.values[value] = builder.load(self.buffers[cell], (builder.const(0),))
            else:
                self.block([value])
        self.block(block)

    def value(self, value: Value) -> None:
        if value.op == "one_thread":
            self.values[value] = builder.const(True, value.dtype)
        elif value.op == "call":
            inlined = value.attr.traced(value)
            self.values.update(zip(inlined.params, self.get_all(value.args)))
            self.block(inlined.body)
            self.values[value] = self.get(inlined.result)
        elif value.op != "level" and value not in self.outside.known:
            super().value(value)

    def when(self, branch: ir.When) -> None:
        if not (test := level_test(branch)):
            return super().when(branch)
        level, is_there, condition = test
        if level is not Level.HOST:
            args = (self.get(condition),)
            with builder.when(builder.operation("level", args, condition.dtype, 1, (level, is_there))):
                self.block(branch.body)
        elif not is_there:
            self.block(branch.body)


def outline(block: Sequence[Statement], outside: Outside) -> tuple[Function, Arguments]:
    outliner = _Outliner(outside)
    with builder.function_body() as body:
        outliner.enter(block)
    return without_dead_code(Function(list(outliner.arguments.values), body)), outliner.arguments
