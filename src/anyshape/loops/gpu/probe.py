"""Kernels cannot allocate, so the host must know how large their buffers get before it launches them.

A size that differs between items is measured by a probe: the kernel, cut down to what the size depends on.
Where that includes another such buffer, the host repeats the probe until that buffer has been large enough.
"""

from collections.abc import Sequence
from dataclasses import replace

from anyshape.core.dtypes import INT64

from .. import builder, ir
from ..dead_code import without_dead_code
from ..ir import Buffer, Function, Space, Statement, Value
from ..rewrite import Rewriter
from .arguments import Arguments, Channel
from .ir import Instruction, atomic, may_fail, parameter


def _sizes_in(block: Sequence[Statement]) -> list[Value]:
    """The sizes of local buffers that the host does not know."""
    sizes = (x.buffer.shape[0] for x in ir.walk(block) if isinstance(x, ir.Alloc))
    return list(dict.fromkeys(size for size in sizes if size.op not in ("const", "size")))


class _Bounder(Rewriter):
    """Gives each measured buffer its capacity."""

    def __init__(self, capacities: dict[Value, Value], is_guarded: bool) -> None:
        super().__init__()
        self.capacities, self.is_guarded = capacities, is_guarded

    def shape(self, buffer: Buffer) -> tuple[Value, ...]:
        size = buffer.shape[0]
        if size not in self.capacities:
            return super().shape(buffer)
        if self.is_guarded:
            # The probe stops at an item's first failure, which may not be where all of a team's threads stop.
            builder.check(self.get(size) <= self.capacities[size], None)
        return (self.capacities[size],)


class _Slicer(Rewriter):
    """Reports each size, and turns outputs into locals, so that all other work is dead code."""

    def __init__(self, sizes: Sequence[Value], arguments: Arguments, keeps_all_checks: bool) -> None:
        super().__init__()
        self.numbers, self.arguments = {size: k for k, size in enumerate(sizes)}, arguments
        self.keeps_all_checks = keeps_all_checks
        self.from_work: set[Statement] = set()
        """What depends on memory that the kernel writes."""
        self.hoisted: set[Value] = set()
        self.sized: dict[Value, Value] = {}

    def run(self, function: Function) -> Function:
        self._trace(function.body, False)
        with builder.function_body() as body:
            self.needs = self.arguments.buffer(Channel.NEEDS, INT64, is_written=True)
            self.block(function.body)
        return without_dead_code(Function(function.sizes, body))

    def _trace(self, block: Sequence[Statement], is_inside_work: bool) -> None:
        for x in block:
            reads_work = isinstance(x, ir.While) or (
                isinstance(x, ir.Load) and x.buffer.space is not Space.INPUT
            )
            if reads_work or (is_inside_work and type(x) is not Value) or self.from_work & {*x.operands}:
                self.from_work.add(x)
            self._trace(x.body, x in self.from_work)

    def _report(self, size: Value) -> None:
        atomic(Instruction.ATOMIC_MAX, self.needs, self.numbers[size], self.get(size))
        self.sized[self.get(size)] = size

    def _ahead(self, value: Value, inside: set[Statement]) -> bool:
        """Emit `value` now, if all that it needs from `inside` is arithmetic."""
        if value not in inside:
            return value.op != "index" or value in self.values
        if type(value) is not Value or not all(self._ahead(arg, inside) for arg in value.args):
            return False
        self.value(value)
        return True

    def block(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            # It is cheaper to assume that a branch on the data is taken than to find out.
            if statement.body and statement in self.from_work:
                inside = set(ir.walk(statement.body))
                ahead = [
                    x for x in _sizes_in(statement.body) if x not in self.hoisted and self._ahead(x, inside)
                ]
                for size in ahead:
                    self._report(size)
                self.hoisted.update(ahead)
                super().block([statement])
                self.hoisted.difference_update(ahead)
            else:
                super().block([statement])

    def alloc(self, alloc: ir.Alloc) -> None:
        buffer = alloc.buffer
        if buffer.shape[0] in self.numbers and buffer.shape[0] not in self.hoisted:
            self._report(buffer.shape[0])
        space = Space.LOCAL if buffer.space is Space.OUTPUT else buffer.space
        self.buffers[buffer] = builder.declare(replace(buffer, shape=self.shape(buffer), space=space))

    def attempt(self, attempt: ir.Attempt) -> None:
        self.block(attempt.body)

    def check(self, check: ir.Check) -> None:
        if check.failure is not None and (self.keeps_all_checks or check not in self.from_work):
            builder.check(self.get(check.holds), None)


class _Restorer(_Bounder):
    def alloc(self, alloc: ir.Alloc) -> None:
        is_output = alloc.buffer.space is Space.LOCAL and alloc.buffer.position >= 0
        buffer = replace(alloc.buffer, shape=self.shape(alloc.buffer))
        self.buffers[alloc.buffer] = builder.declare(
            replace(buffer, space=Space.OUTPUT) if is_output else buffer
        )


def with_capacities(function: Function, arguments: Arguments) -> tuple[Function, Function | None]:
    """The function with buffers whose sizes are constants or parameters, and its probe if it needs one.

    The probe's outputs, other than its measurements, must be copies.
    """
    capacities = {size: parameter() for size in _sizes_in(function.body)}
    if not capacities:
        return function, None
    arguments.capacities += capacities.values()
    for keeps_all_checks in (False, True):
        slicer = _Slicer(list(capacities), arguments, keeps_all_checks)
        probe = slicer.run(function)
        if not any(isinstance(x, ir.Alloc) and x.buffer.space is Space.LOCAL for x in ir.walk(probe.body)):
            break
    probe = _Restorer({new: capacities[old] for new, old in slicer.sized.items()}, True).run(probe)
    return _Bounder(capacities, may_fail(function.body)).run(function), probe
