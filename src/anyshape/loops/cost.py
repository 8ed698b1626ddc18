"""What statements cost, in rough cycles."""

from collections.abc import Sequence

from . import ir
from .ir import Statement, Value

GUESSED_TRIPS = 8
_SLOW = {"scale": 1.2, "div": 5.0, "sqrt": 8.0, "quotient": 12.0}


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
    return sum(map(instruction_count, ir.walk(block)))


def instruction_count(statement: Statement) -> int:
    """For one register, and without what the statement holds."""
    if type(statement) is not Value:
        return 1
    if statement.op == "call":
        return 1 + code_size(statement.attr.traced(statement).body)
    return 4 if statement.op == "scale" else 1
