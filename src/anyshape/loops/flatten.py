"""Gives every buffer one axis, and merges nested loops that walk memory as one loop would."""

import math
from collections.abc import Sequence

from anyshape.core.dtypes import FLOAT64

from . import builder, ir
from .arithmetic import convert, maximum, select
from .ir import Buffer, Function, Index, Order, Value
from .rewrite import Rewriter
from .strides import Steps, is_index_arithmetic, scaled_step
from .views import flat_position

TOO_MANY = 2**56
"""Stands for any count of elements that might overflow. No allocation of it succeeds."""


def _element_count(shape: Sequence[Value]) -> Value:
    count: Value = math.prod(shape, start=builder.const(1))
    if all(size.op == "const" for size in shape):
        return builder.const(min(math.prod(size.attr for size in shape), TOO_MANY))
    if len(shape) == 1:
        return count
    first, *others = (convert(size, FLOAT64) for size in shape)
    return select(math.prod(others, start=first) < TOO_MANY, count, TOO_MANY)


class _Flattener(Rewriter):
    def shape(self, buffer: Buffer) -> tuple[Value, ...]:
        return (_element_count(self.get_all(buffer.shape)),)

    def place(self, buffer: Buffer, index: Index) -> tuple[Buffer, Index]:
        shape, last = self.get_all(buffer.shape), max(len(index) - 1, 0)
        extents = [*shape[:last], math.prod(shape[last:], start=builder.const(1))]
        return self.buffers[buffer], (flat_position(extents, self.get_all(index)),)


def flatten(function: Function) -> Function:
    return _Flattener().run(function)


def _only_inner_loop(loop: ir.Loop) -> ir.Loop | None:
    """The loop that `loop` can merge with."""
    *before, inner = loop.body
    if not (isinstance(inner, ir.Loop) and all(type(statement) is Value for statement in before)):
        return None
    is_free = loop.order is inner.order is Order.PARALLEL and not (loop.lanes or inner.lanes)
    if not is_free or loop.reduces != inner.reduces:
        return None
    outer_steps, inner_steps = Steps(loop), Steps(inner)
    # Whatever varies in another way came from an operand that has passed this test.
    for statement in ir.walk(loop.body):
        for operand in () if is_index_arithmetic(statement) else statement.operands:
            outer = outer_steps.of(operand)
            if outer is None or outer != scaled_step(inner_steps.of(operand), inner.extent):
                return None
    return inner


class _Merger(Rewriter):
    def loop(self, loop: ir.Loop) -> None:
        nest = [loop]
        while (inner := _only_inner_loop(nest[-1])) and not any(
            inner.extent in (x.index, *x.body) for x in nest
        ):
            nest.append(inner)
        extents = self.get_all(inner.extent for inner in nest)
        if not all(x.op == "const" for x in extents[1:]):
            extents = tuple(maximum(x, 0) for x in extents)
        extent = math.prod(extents[1:], start=extents[0])
        for index in builder.counted(extent, loop.order, self.reduced(loop), loop.lanes):
            for outer in nest[:-1]:
                self.values[outer.index] = builder.const(0)
                self.block(outer.body[:-1])
            self.iteration(nest[-1], index)


def merge_nests(function: Function) -> Function:
    return _Merger().run(function)
