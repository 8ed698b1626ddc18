"""Perfect nests of parallel loops, which are spread over threads as one loop."""

import math

from .. import builder, ir
from ..arithmetic import apply, maximum
from ..ir import Order, Statement, Value
from ..rewrite import Rewriter


def is_parallel(statement: Statement) -> bool:
    return isinstance(statement, ir.Loop) and statement.order is Order.PARALLEL


def nest_of(loop: ir.Loop) -> list[ir.Loop]:
    """`loop`, and the loops in it that follow nothing but values and whose extents do not vary."""
    nest, varying = [loop], {loop.index}
    while True:
        *before, inner = nest[-1].body
        varying.update(x for x in before if isinstance(x, Value))
        if not (isinstance(inner, ir.Loop) and is_parallel(inner) and inner.reduces == loop.reduces):
            return nest
        if inner.extent in varying or not all(isinstance(x, Value) for x in before):
            return nest
        # Each iteration repeats these loads, so none may see what another iteration has stored.
        stored = {x.buffer for x in ir.walk([inner]) if isinstance(x, ir.Store)}
        if any(isinstance(x, ir.Load) and x.buffer in stored for x in ir.walk(loop.body) if x in varying):
            return nest
        nest.append(inner)
        varying.add(inner.index)


def iteration_count(rewriter: Rewriter, nest: list[ir.Loop]) -> Value:
    return math.prod((maximum(rewriter.get(loop.extent), 0) for loop in nest), start=builder.const(1))


def emit_iteration(rewriter: Rewriter, nest: list[ir.Loop], position: Value) -> None:
    for loop in nest[:0:-1]:
        extent = maximum(rewriter.get(loop.extent), 1)
        outer = apply("quotient", (position, extent), position.dtype, 1)
        rewriter.values[loop.index], position = position - outer * extent, outer
    rewriter.values[nest[0].index] = position
    for loop in nest[:-1]:
        rewriter.block(loop.body[:-1])
    rewriter.block(nest[-1].body)
