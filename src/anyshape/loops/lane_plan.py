"""The choice, by estimated cost, of the loop in each nest that gets SIMD lanes."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from anyshape.dims import GUESSED_SIZE

from . import ir
from .cost import GUESSED_TRIPS, operation_cost
from .ir import Buffer, Order, Statement, Value
from .strides import Strides
from .target import Target
from .widths import lane_count, native_lanes

_TAIL_CYCLES, _FEWEST_SCAN_STEPS = 12, 24
_LARGEST = 2.0**62  # Any integer is estimated, the user's data too, and those may wrap.
_SCALAR_ONLY = ("quotient",)
_ESTIMATES: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "min": min, "max": max,
    "shr": lambda x, count: x / 2 ** min(abs(count), 64), "quotient": lambda x, y: x / (y or 1),
}  # fmt: skip
# Lanes go across items only if one item's state, in bytes, leaves room in the cache for several. State that
# grows with the steps of a sequential loop is a stream, which does not need that room.
_MOST_PRIVATE_BYTES, _MOST_HOT_PRIVATE_BYTES = 48_000, 512
_MOST_STREAMED_BYTES, _MOST_VISITS = 1 << 22, 3
HOT_ITERATIONS = 4096
"""Code that runs this often in one call is worth more compile time."""


class LanePlan:
    """`lanes` has the loops to vectorise.

    `item_size` is the size to assume for the items of ragged batches.
    """

    def __init__(self, block: Sequence[Statement], target: Target, item_size: int = GUESSED_SIZE) -> None:
        self.target, self._item_size = target, item_size
        self.lanes: dict[Statement, int] = {}
        self._speedups: dict[ir.Loop, float] = {}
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

    def speedup_of(self, loop: ir.Loop) -> float:
        """How much faster than scalar code the loop's own lanes make it."""
        return self._speedups[loop] if loop in self.lanes else 1.0

    def is_bounded(self, value: Value) -> bool:
        """Whether the estimate of `value` owes nothing to a guess."""
        return value.op == "const" or value in self._bounded

    def _estimate(self, value: Value) -> None:
        if value.op in _ESTIMATES and all(map(self.is_bounded, value.args)):
            self._bounded.add(value)
        if value.op in _ESTIMATES:
            estimate = _ESTIMATES[value.op](*map(self.size, value.args))
            self._sizes[value] = max(min(estimate, _LARGEST), -_LARGEST)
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
            streams = sum(self._elements(b) * b.dtype.itemsize for b in self._streams(loop, strides))
            # Lanes within an item need no interleaving and never idle, so they win a near tie.
            margin = 0.75 if any(inner in self.lanes for inner in inner_loops) else 0.9
            # But in a scan of small arrays they wait for each step, which the costs do not show.
            margin = 1.3 if margin == 0.75 and trips >= width and any(map(_is_scan, inside)) else margin
            # A pair of lanes seldom repays moving scalars in and out.
            margin = 0.4 if trips <= 2 else margin
            if (
                cost >= margin * cost_without
                or private - min(streams, _MOST_STREAMED_BYTES)
                > _MOST_PRIVATE_BYTES * max(steps / GUESSED_SIZE, 1)
                or not self._grows_slowly(loop, strides)
            ):
                return cost_without
        for inner in inner_loops:
            self.lanes.pop(inner, None)
        # An outermost loop of unknown length must do well when it turns out to be long.
        is_hot = repeats * trips >= HOT_ITERATIONS or (repeats == 1 and not self.is_bounded(loop.extent))
        is_hot = is_hot and private <= _MOST_HOT_PRIVATE_BYTES and not _is_item_size(loop.extent)
        self.lanes[loop] = loop.lanes or lane_count(loop, width, is_hot, self.trips)
        self._speedups[loop] = max(trips * self._vector_cost(loop.body, None, loop, 1) / cost, 1)
        return cost

    def _elements(self, buffer: Buffer) -> float:
        return self.size(buffer.shape[0])

    def _streams(self, loop: ir.Loop, strides: Strides) -> list[Buffer]:
        """The private buffers that nested sequential loops pass over only a few times, such as their
        residuals.
        """
        visits: defaultdict[Buffer, float] = defaultdict(float)

        def count(block: Sequence[Statement], repeats: float, depth: int) -> None:
            for x in block:
                if x.body:
                    count(x.body, repeats * self.trips(x), depth + _is_sequential(x))
                elif isinstance(x, ir.Load | ir.Store):
                    visits[x.buffer] += repeats if depth > 1 else math.inf

        count(loop.body, 1, 0)
        return [b for b in strides.private if visits[b] <= _MOST_VISITS * self._elements(b)]

    def _grows_slowly(self, loop: ir.Loop, strides: Strides) -> bool:
        """Whether each private buffer is at most linear in the sizes that are not known."""

        def degree(size: Value) -> int:
            if size.op in ("const", "index") or size.dtype.kind != "i":
                return 0
            if size.op == "typical":
                return int(size not in loop.body)  # The scheduler keeps this loop's large items out of lanes.
            degrees = [degree(arg) for arg in size.args] if type(size) is Value else []
            return sum(degrees) if size.op == "mul" else max(degrees, default=1)

        return all(degree(buffer.shape[0]) <= 1 for buffer in strides.private)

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
                    else stride in (1, -1) or (stride == 0 and isinstance(statement, ir.Load))
                )
                # Lanes that each walk along a row are served by transposed blocks.
                walks = along is not None and along.of(statement.index[0]) == 1 and not is_private
                cost *= 1 if is_adjacent else (0.45 if walks else 1.3) * width
            elif isinstance(statement, Value) and statement.op in _SCALAR_ONLY:
                cost *= width
            total += cost
        return total


def _if_innermost(statement: Statement) -> Strides | None:
    is_flat = not any(x.body for x in statement.body)
    return Strides(statement) if isinstance(statement, ir.Loop) and is_flat else None


def _is_sequential(statement: Statement) -> bool:
    return isinstance(statement, ir.Loop) and statement.order is not Order.PARALLEL


def _is_scan(statement: Statement) -> bool:
    """Whether it is a long sequential loop whose steps all have the same size."""
    if not _is_sequential(statement) or (statement.operands[0].known or math.inf) < _FEWEST_SCAN_STEPS:
        return False
    inner = [x for x in ir.walk(statement.body) if isinstance(x, ir.Loop)]
    return bool(inner) and all(x.extent.op == "const" for x in inner)


def _is_item_size(size: Value) -> bool:
    return size.op == "typical" or (size.op in _ESTIMATES and any(map(_is_item_size, size.args)))
