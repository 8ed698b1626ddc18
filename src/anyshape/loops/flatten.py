"""Gives every buffer one axis, and merges nested loops that walk memory as one loop would."""

import math
from collections.abc import Sequence

from anyshape.core.dtypes import FLOAT64, INT64

from . import builder, ir
from .arithmetic import convert, maximum, select
from .ir import Buffer, Function, Index, Order, Value
from .rewrite import Rewriter
from .strides import Strides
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


_Step = tuple[int, list[int]] | None
"""A constant times values that the loop does not change, which are listed by `id`.

`None` if it is not that.
"""


def _times(step: _Step, factor: Value) -> _Step:
    if step is None or not step[0]:
        return step
    if factor.op == "mul":
        return _times(_times(step, factor.args[0]), factor.args[1])
    return (
        (step[0] * factor.attr, step[1])
        if factor.op == "const"
        else (step[0], sorted([*step[1], id(factor)]))
    )


def _is_index_arithmetic(x: ir.Statement) -> bool:
    return type(x) is Value and x.op in ("index", "add", "sub", "mul") and x.dtype == INT64


class _Steps:
    """How much sums and products of indices change in one iteration. Any other value counts as constant."""

    def __init__(self, loop: ir.Loop) -> None:
        self.varying, self.steps = Strides(loop).varying, dict[Value, _Step]({loop.index: (1, [])})
        for x in ir.walk(loop.body):
            if isinstance(x, Value) and _is_index_arithmetic(x) and x in self.varying:
                self.steps[x] = self._step(x.op, *x.args)

    def of(self, value: Value) -> _Step:
        return self.steps.get(value, (0, []))

    def _step(self, op: str, x: Value, y: Value) -> _Step:
        left, right = self.of(x), self.of(y)
        if left is None or right is None or not (left[0] or right[0]):
            return left and right
        if op == "mul":
            moving, factor = (left, y) if left[0] else (right, x)
            return None if factor in self.varying else _times(moving, factor)
        if left[0] and right[0] and left[1] != right[1]:
            return None
        total = left[0] + right[0] if op == "add" else left[0] - right[0]
        return total, (left[1] or right[1]) if total else []


def _only_inner_loop(loop: ir.Loop) -> ir.Loop | None:
    """The loop that `loop` can merge with."""
    *before, inner = loop.body
    if not (isinstance(inner, ir.Loop) and all(type(statement) is Value for statement in before)):
        return None
    is_free = loop.order is inner.order is Order.PARALLEL and not (loop.lanes or inner.lanes)
    if not is_free or loop.reduces != inner.reduces:
        return None
    outer_steps, inner_steps = _Steps(loop), _Steps(inner)
    # Whatever varies in another way came from an operand that has passed this test.
    for statement in ir.walk(loop.body):
        for operand in () if _is_index_arithmetic(statement) else statement.operands:
            outer = outer_steps.of(operand)
            if outer is None or outer != _times(inner_steps.of(operand), inner.extent):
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
