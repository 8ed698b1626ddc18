"""What statements cost, in rough cycles."""

from collections.abc import Sequence

from . import ir
from .ir import Statement, Value

GUESSED_TRIPS = 8
_SLOW = {"div": 5.0, "sqrt": 8.0, "quotient": 12.0}


def operation_cost(statement: Statement) -> float:
    if isinstance(statement, ir.Call):
        return getattr(statement.target, "cycles", 100.0)  # A target that does much work says how much.
    if type(statement) is not Value:
        return 0.0 if isinstance(statement, ir.Alloc) else 0.7
    if statement.op == "call":
        # A routine's branches are for rare input.
        return sum(map(operation_cost, statement.attr.traced(statement).body))
    return _SLOW.get(statement.op, 0.4 if statement.dtype.kind == "f" else 0.15)


def code_size(block: Sequence[Statement]) -> int:
    statements = ir.walk(block)
    calls = (x for x in statements if type(x) is Value and x.op == "call")
    return len(statements) + sum(code_size(call.attr.traced(call).body) for call in calls)
