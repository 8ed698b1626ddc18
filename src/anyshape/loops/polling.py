"""Lets Ctrl-C stop a long loop.

Code spends fuel as it works, and asks the runtime for more when it runs out.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import ir
from .arithmetic import at_most
from .cost import operation_cost
from .ir import Function, Statement, Value
from .strides import Steps

# In cycles. A loop with less work in all, or in an iteration, has its fuel counted outside it.
_SHORT_LOOP, _LIGHT_ITERATION = 100_000, 200


@dataclass
class _Debt:
    cycles: float = 0.0
    per_trip: Counter[Value] = field(default_factory=Counter)
    is_unbounded: bool = False
    """Whether some of the work has a run-time length, so that the loop around it must look."""


def _is_plain(loop: Statement) -> bool:
    """Whether it walks along an array, and so cannot be much longer than one."""
    if not isinstance(loop, ir.Loop) or loop.order.has_tasks:
        return False
    steps = Steps(loop)
    moves = (steps.of(x.index[0]) for x in loop.body if isinstance(x, ir.Load | ir.Store))
    return any(step and step[0] for step in moves)


def _polled(block: Sequence[Statement], is_repeated: bool) -> tuple[list[Statement], _Debt]:
    """The block with polls, and the work that they leave uncounted."""
    result: list[Statement] = []
    debt = _Debt()
    statement: Any
    for statement in block:
        is_loop = isinstance(statement, ir.Loop | ir.While)
        is_brief = isinstance(statement, ir.When) and statement.condition.op == "one_thread"
        if is_brief or not (statement.body or is_loop):
            result.append(statement)
            debt.cycles += _SHORT_LOOP if is_brief else operation_cost(statement)
            continue
        body, inner = _polled(statement.body, is_repeated or is_loop)
        result.append(replace(statement, statements=body))
        trips = at_most(statement.extent) if isinstance(statement, ir.Loop) else math.inf if is_loop else 1
        each = math.ceil(inner.cycles + 1)
        if not is_loop or (trips * each <= _SHORT_LOOP and not inner.is_unbounded):
            body += [ir.Poll(0, inner.per_trip, looks=False)] * bool(inner.per_trip)
            debt.cycles += trips * each
            debt.is_unbounded |= inner.is_unbounded
        elif inner.is_unbounded or each > _LIGHT_ITERATION or not _is_plain(statement):
            body.append(ir.Poll(each, inner.per_trip, looks=True))
        elif is_repeated:
            debt.per_trip[statement.extent] += each
            debt.is_unbounded = True
    return result, debt


def with_polls(function: Function) -> Function:
    return Function(function.sizes, _polled(function.body, is_repeated=False)[0])
