"""The cycles that a loop will take, as a value that can be computed before it starts."""

from collections.abc import Callable, Sequence

from anyshape.core.dtypes import FLOAT64, INT64
from anyshape.dims import GUESSED_SIZE

from . import ir
from .arithmetic import apply, convert
from .builder import const
from .cost import GUESSED_TRIPS, operation_cost
from .ir import Statement, Value
from .lane_plan import LanePlan


class Work:
    """Estimates for what is inside `loop`. `rewritten` gives the new value for one from outside it."""

    def __init__(self, loop: ir.Loop, plan: LanePlan, rewritten: Callable[[Value], Value]) -> None:
        self.plan, self.rewritten, self.inside = plan, rewritten, set(ir.walk([loop]))
        self.extents = {x.index: x.extent for x in self.inside if isinstance(x, ir.Loop)}
        self.estimates: dict[Value, Value] = {}

    def estimate(self, size: Value, depth: int = 0) -> Value:
        if size not in self.estimates:
            self.estimates[size] = self._estimate(size, depth + 1)
        return self.estimates[size]

    def _estimate(self, size: Value, depth: int) -> Value:
        if size.op != "const" and self.plan.is_bounded(size):
            return const(self.plan.size(size), size.dtype)
        if size in self.extents:
            return self.estimate(self.extents[size], depth) >> 1
        if size not in self.inside:
            return self.rewritten(size)
        if size.op == "typical":
            return self.estimate(size.args[1], depth)
        if type(size) is not Value or size.op in ("call", "quotient") or depth > 40:
            return const(GUESSED_SIZE, size.dtype) if size.op != "quotient" else self._ratio(size, depth)
        return apply(size.op, tuple(self.estimate(arg, depth) for arg in size.args), size.dtype, 1, size.attr)

    def _ratio(self, quotient: Value, depth: int) -> Value:
        return self.estimate(quotient.args[0], depth) // self.estimate(quotient.args[1], depth)

    def of(self, block: Sequence[Statement]) -> Value | float:
        total: Value | float = sum(operation_cost(statement) for statement in block if not statement.body)
        for statement in block:
            if isinstance(statement, ir.Loop):
                total += self.trips(statement) * (self.of(statement.body) / self.plan.speedup_of(statement))
            elif statement.body:
                total += (GUESSED_TRIPS if isinstance(statement, ir.While) else 1) * self.of(statement.body)
            elif isinstance(statement, ir.Call) and isinstance(statement.target, ir.Deferred):
                total += as_float(self.estimate(statement.operands[0]))
        return total

    def trips(self, loop: ir.Loop) -> Value | float:
        return as_float(self.estimate(loop.extent))


def as_float(count: Value) -> Value | float:
    return float(count.attr) if count.op == "const" else convert(count, FLOAT64)


def as_count(amount: Value | float) -> Value:
    return convert(amount, INT64) if isinstance(amount, Value) else const(min(amount, 2**62))
