"""The cost model, in rough cycles, and with it the choice of the loop in each nest that gets SIMD lanes."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from anyshape.core.dtypes import FLOAT32

from . import ir
from .ir import Buffer, Order, Statement, Value
from .strides import Strides
from .target import Target

GUESSED_SIZE = 48
GUESSED_TRIPS = 8
_SLOW = {"div": 5.0, "sqrt": 8.0, "quotient": 12.0}
_TAIL_CYCLES = 12
_CACHE_WAYS, _ALIASING_BYTES = 8, 2048
_SCALAR_ONLY = ("quotient",)
_ESTIMATES: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "min": min, "max": max,
    "shr": lambda x, count: x / 2 ** min(count, 64), "quotient": lambda x, y: x / (y or 1),
}  # fmt: skip
# Lanes go across items only if one item's state, in bytes, leaves room in the cache for several. State that
# grows with the steps of a sequential loop is a stream, which does not need that room.
_MOST_PRIVATE_BYTES = 48_000
HOT_ITERATIONS = 4096
"""Code that runs this often in one call is worth more compile time."""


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
    calls = (x for x in ir.walk(block) if isinstance(x, Value) and x.op == "call")
    return sum(1 for _ in ir.walk(block)) + sum(code_size(call.attr.traced(call).body) for call in calls)


class LanePlan:
    """`lanes` has the loops to vectorise. `speedup` has how much faster than scalar code each will run.

    `item_size` is the size to assume for the items of ragged batches.
    """

    def __init__(self, block: Sequence[Statement], target: Target, item_size: int = GUESSED_SIZE) -> None:
        self.target, self._item_size = target, item_size
        self.lanes: dict[Statement, int] = {}
        self.speedup: dict[ir.Loop, float] = {}
        self._sizes: dict[Value, float] = {}
        self._bounded: set[Value] = set()
        for statement in ir.walk(block):
            if isinstance(statement, ir.Loop):
                self._sizes[statement.index] = self.size(statement.extent) / 2
                if self.is_bounded(statement.extent):
                    self._bounded.add(statement.index)
            elif type(statement) is Value and statement.dtype.kind == "i":
                self._estimate(statement)
        self._best(block, 1)

    def is_bounded(self, value: Value) -> bool:
        """Whether the estimate of `value` owes nothing to a guess."""
        return value.op == "const" or value in self._bounded

    def _estimate(self, value: Value) -> None:
        if value.op in _ESTIMATES and all(map(self.is_bounded, value.args)):
            self._bounded.add(value)
        if value.op in _ESTIMATES:
            self._sizes[value] = _ESTIMATES[value.op](*map(self.size, value.args))
        elif value.op == "select":
            self._sizes[value] = min(map(self.size, value.args[1:]))
        elif value.op == "typical":
            self._sizes[value] = self._item_size

    def size(self, value: Value) -> float:
        return float(value.attr if value.op == "const" else self._sizes.get(value, GUESSED_SIZE))

    def trips(self, statement: Statement) -> float:
        if isinstance(statement, ir.Loop):
            return max(self.size(statement.extent), 1)
        return GUESSED_TRIPS if isinstance(statement, ir.While) else 1

    def _best(self, block: Sequence[Statement], repeats: float) -> float:
        total = 0.0
        for statement in block:
            if not statement.body:
                total += operation_cost(statement)
                continue
            cost = self.trips(statement) * self._best(statement.body, repeats * self.trips(statement)) + 2
            if isinstance(statement, ir.Loop) and statement.order is Order.PARALLEL and statement.lanes != 1:
                cost = self._consider(statement, cost, repeats)
            total += cost
        return total

    def _consider(self, loop: ir.Loop, cost_without: float, repeats: float) -> float:
        inside = list(ir.walk(loop.body))
        if any(isinstance(statement, ir.Call) for statement in inside):
            return cost_without
        # A kernel that insists on lanes for independent elements has laid out its memory for them.
        if not loop.lanes and any(isinstance(x, ir.Loop) and x.lanes > 1 and not x.reduces for x in inside):
            return cost_without
        width = native_lanes(loop, self.target)
        inner_loops = [x for x in inside if isinstance(x, ir.Loop | ir.While)]
        strides, trips = Strides(loop), self.trips(loop)
        cost = math.ceil(trips / width) * self._vector_cost(loop.body, strides, loop, width) + 2
        cost += sum(5 * self._elements(buffer) for buffer in loop.reduces)
        cost += 0 if self.is_bounded(loop.extent) else _TAIL_CYCLES
        private = sum(self._elements(b) * b.dtype.itemsize for b in [*strides.private, *loop.reduces])
        if not loop.lanes:
            steps = max((self.trips(x) for x in inside if _is_sequential(x)), default=1)
            # Lanes within an item need no interleaving and never idle, so they win a near tie.
            margin = 0.75 if any(inner in self.lanes for inner in inner_loops) else 0.9
            # A pair of lanes seldom repays moving scalars in and out.
            margin = 0.4 if trips <= 2 else margin
            if (
                cost >= margin * cost_without
                or private > _MOST_PRIVATE_BYTES * max(steps / GUESSED_SIZE, 1)
                or not self._grows_slowly(strides)
            ):
                return cost_without
        for inner in inner_loops:
            self.lanes.pop(inner, None)
        # An outermost loop of unknown length must do well when it turns out to be long.
        is_hot = repeats * trips >= HOT_ITERATIONS or (repeats == 1 and not self.is_bounded(loop.extent))
        self.lanes[loop] = loop.lanes or self._lane_count(loop, width, is_hot and private <= 512)
        if not inner_loops and code_size(loop.body) <= 24 and _has_gathers(loop, strides):
            # More registers would only make more code.
            self.lanes[loop] = loop.lanes or min(self.lanes[loop], width)
        if any(_is_aliasing(x, strides) for x in inside):
            self.lanes[loop] = loop.lanes or min(self.lanes[loop], max(width, _CACHE_WAYS))
        self.speedup[loop] = max(trips * self._vector_cost(loop.body, None, loop, 1) / cost, 1)
        return cost

    def _elements(self, buffer: Buffer) -> float:
        return self.size(buffer.shape[0])

    def _grows_slowly(self, strides: Strides) -> bool:
        """Whether each private buffer is at most linear in the sizes that are not known."""

        def degree(size: Value) -> int:
            if size.op in ("const", "index") or size.dtype.kind != "i":
                return 0
            if size.op == "typical":
                return 0  # The scheduler keeps large items out of the lanes.
            degrees = [degree(arg) for arg in size.args] if type(size) is Value else []
            return sum(degrees) if size.op == "mul" else max(degrees, default=1)

        return all(degree(buffer.shape[0]) <= 1 for buffer in strides.private)

    def _lane_count(self, loop: ir.Loop, width: int, is_hot: bool) -> int:
        """Several registers at a time hide latency, where the code is small enough to repeat."""
        size = code_size(loop.body)
        carried = sum(self._elements(buffer) for buffer in loop.reduces)
        registers = 4 if size <= 24 and carried <= 2 else 2 if size <= 160 and carried <= 6 else 1
        if is_hot and not _is_item_size(loop.extent):
            trips = [self.trips(x) for x in ir.walk(loop.body) if x.body]
            largest = 0 if max(trips, default=0) > 16 else 130 if trips else 400
            registers = max(registers, 4 if size <= largest else 2 if size <= 500 else 1)
        if loop.extent.op != "const":
            return width * registers
        is_one_step = loop.extent.attr <= width * (4 if size <= 80 and carried <= 2 else registers)
        return int(loop.extent.attr) if is_one_step else width * registers

    def _vector_cost(
        self,
        block: Sequence[Statement],
        strides: Strides | None,
        loop: ir.Loop,
        width: int,
        along: Strides | None = None,
    ) -> float:
        """`along` has the strides of the loop whose body `block` is, if that is an innermost one."""
        total = 0.0
        for statement in block:
            if statement.body:
                diverges = strides is not None and any(strides.of(x) != 0 for x in statement.operands)
                inner = self._vector_cost(
                    statement.body, strides, loop, width, strides and _if_innermost(statement)
                )
                total += self.trips(statement) * inner * (1.25 if diverges else 1) + 2
                continue
            cost = operation_cost(statement)
            if strides and isinstance(statement, ir.Load | ir.Store):
                stride = strides.of(statement.index[0])
                is_private = statement.buffer in strides.private or statement.buffer in loop.reduces
                is_adjacent = (
                    stride == 0
                    if is_private
                    else stride == 1 or (stride == 0 and isinstance(statement, ir.Load))
                )
                # Lanes that each walk along a row are served by transposed blocks.
                walks = along is not None and along.of(statement.index[0]) == 1 and not is_private
                cost *= 1 if is_adjacent else (0.45 if walks else 1.3) * width
            elif isinstance(statement, Value) and statement.op in _SCALAR_ONLY:
                cost *= width
            total += cost
        return total


def _has_gathers(loop: ir.Loop, strides: Strides) -> bool:
    return any(isinstance(x, ir.Load | ir.Store) and strides.of(x.index[0]) is None for x in loop.body)


def _is_aliasing(x: Statement, strides: Strides) -> bool:
    """Whether the lanes of an access all fall in the same few sets of the cache."""
    stride = strides.of(x.index[0]) if isinstance(x, ir.Load | ir.Store) else None
    return any(stride and stride * b.dtype.itemsize % _ALIASING_BYTES == 0 for b in ir.buffers_of(x))


def _if_innermost(statement: Statement) -> Strides | None:
    is_flat = not any(x.body for x in statement.body)
    return Strides(statement) if isinstance(statement, ir.Loop) and is_flat else None


def _is_sequential(statement: Statement) -> bool:
    return isinstance(statement, ir.Loop) and statement.order is not Order.PARALLEL


def _is_item_size(size: Value) -> bool:
    return size.op == "typical" or (size.op in _ESTIMATES and any(map(_is_item_size, size.args)))


def native_lanes(loop: ir.Loop, target: Target) -> int:
    """How many of the loop's widest floats, or else of the widest elements that it moves, fill a register."""
    moved = [x.buffer.dtype for x in ir.walk(loop.body) if isinstance(x, ir.Load | ir.Store)]
    floats = [dtype for dtype in moved if dtype.kind == "f"]
    return min(16, *map(target.lanes, floats or moved or [FLOAT32]))


def sum_lanes(loop: ir.Loop, lanes: int, target: Target) -> int:
    """How many partial results each sum has.

    If the sums are many, all the lanes share one register of them.
    """
    native = min(lanes, native_lanes(loop, target))
    carried = sum(buffer.shape[0].known or math.inf for buffer in loop.reduces)
    return lanes if carried * lanes <= native * target.vector_registers // 2 else native
