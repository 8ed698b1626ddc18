"""Lets Ctrl-C stop a long loop.

Code spends fuel as it works, and asks the runtime for more when it runs out.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import ir
from .arithmetic import at_most
from .builder import const
from .cost import operation_cost
from .ir import Function, Order, Statement
from .strides import Strides

# In cycles. A loop with less work in all, or in an iteration, has its fuel counted outside it.
_SHORT_LOOP, _LIGHT_ITERATION = 100_000, 200


def _walks_memory(loop: ir.Loop) -> bool:
    """Such a loop cannot be much longer than an array."""
    strides = Strides(loop)
    return any(isinstance(x, ir.Load | ir.Store) and x.index[0] in strides.varying for x in loop.body)


def _polled(block: Sequence[Statement], is_repeated: bool) -> tuple[list[Statement], float, bool]:
    """The block with polls, the cycles that they leave uncounted, and whether it spends without looking."""
    result: list[Statement] = []
    cycles, owes = 0.0, False
    statement: Any
    for statement in block:
        is_loop = isinstance(statement, ir.Loop | ir.While)
        if not (statement.body or is_loop):
            result.append(statement)
            cycles += operation_cost(statement)
            continue
        if isinstance(statement, ir.When) and statement.condition.op == "one_thread":
            result.append(statement)
            cycles += _SHORT_LOOP
            continue
        body, each, inner_owes = _polled(statement.body, is_repeated or is_loop)
        result.append(replace(statement, statements=body))
        trips = at_most(statement.extent) if isinstance(statement, ir.Loop) else math.inf if is_loop else 1
        each += 1
        if not is_loop or (trips * each <= _SHORT_LOOP and not inner_owes):
            cycles, owes = cycles + trips * each, owes or inner_owes
        elif inner_owes or each > _LIGHT_ITERATION or not _is_plain(statement):
            body.append(ir.Poll(const(1), math.ceil(each), looks=True))
        elif is_repeated:
            result.append(ir.Poll(statement.extent, math.ceil(each), looks=False))
            owes = True
    return result, cycles, owes


def _is_plain(loop: Statement) -> bool:
    return isinstance(loop, ir.Loop) and loop.order is not Order.THREADS and _walks_memory(loop)


def with_polls(function: Function) -> Function:
    return Function(function.sizes, _polled(function.body, is_repeated=False)[0])
