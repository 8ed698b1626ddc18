"""The cost model, which decides whether an item takes a thread, a team or the whole device.

Its unit is one arithmetic instruction of one thread. The constants are estimates, not measurements.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .. import ir
from ..cost import GUESSED_TRIPS, code_size
from ..ir import Buffer, Space, Statement, Value
from ..strides import Strides
from .ir import Level, level_test
from .nests import is_parallel, nest_of
from .numbers import computed, is_computable

_ACCESS, _SCATTERED_ACCESS, _BARRIER, _TEAM_REDUCTION = 3, 12, 12, 100
LAUNCH_COST = 2000
GUESSED_SIZE = 100
_THREADS_AT_ONCE = 32_768


class Strategy(NamedTuple):
    """Each iteration of a loop is run by `level`, in teams of `threads`."""

    level: Level
    threads: int


BY_THREAD, BY_HOST = Strategy(Level.THREAD, 128), Strategy(Level.HOST, 0)
SMALL_TEAM, LARGE_TEAM = Strategy(Level.TEAM, 64), Strategy(Level.TEAM, 256)


def scattered_sums(loop: ir.Loop) -> set[Buffer]:
    """The loop's sums that are indexed by data and too large for registers, such as a histogram."""
    from_data: set[Value] = set()
    found = set()
    for x in ir.walk(loop.body):
        if isinstance(x, ir.Load) or (isinstance(x, Value) and not from_data.isdisjoint(x.args)):
            from_data.add(x)
        elif isinstance(x, ir.Store) and loop.reduces.get(x.buffer) == "sum" and x.index[0] in from_data:
            found.add(x.buffer)
    return {buffer for buffer in found if not 0 <= (buffer.shape[0].known or -1) <= 16}


class Cost:
    """The costs of the statements of `block`, with some values `given` and all other sizes at `guess`."""

    def __init__(self, block: Sequence[Statement], given: Mapping[Value, Any], guess: int) -> None:
        self.sizes, self.guess = dict(given), guess
        self.extents = {x.index: x.extent for x in ir.walk(block) if isinstance(x, ir.Loop)}
        self.alone, self.together = functools.cache(self._alone), functools.cache(self._together)

    def size(self, value: Value, depth: int = 0) -> Any:
        if value not in self.sizes:
            self.sizes[value] = value.attr if value.op == "const" else self._estimate(value, depth + 1)
        return self.sizes[value]

    def _estimate(self, value: Value, depth: int) -> Any:
        if value in self.extents:
            return self.size(self.extents[value], depth) // 2
        if value.op == "typical":
            return self.size(value.args[1], depth)
        if is_computable(value) and depth < 100:
            operands = [self.size(arg, depth) for arg in value.args]
            return min(math.prod(operands), 2**56) if value.op == "mul" else computed(value, operands)
        return True if value.dtype.kind == "b" else self.guess

    def trips(self, statement: Statement, level: Level) -> float:
        if isinstance(statement, ir.Loop):
            return float(max(self.size(statement.extent), 0))
        if test := level_test(statement):
            return float((test[0] is level and bool(self.size(test[2]))) == test[1])
        return GUESSED_TRIPS if isinstance(statement, ir.While) else 1.0

    def _alone(self, statement: Statement) -> float:
        """For one thread."""
        if statement.body:
            return self.trips(statement, Level.THREAD) * (1 + sum(map(self.alone, statement.body)))
        if isinstance(statement, ir.Load | ir.Store):
            return _ACCESS if statement.buffer.shape[0].known != 1 else 0
        return code_size([statement]) if isinstance(statement, Value) else 0

    def _together(self, statement: Statement, threads: int) -> float:
        """For a team, which spreads a parallel loop over its threads or else takes it step by step."""
        if not statement.body:
            return self.alone(statement)
        in_step = self.in_step(statement, threads)
        if isinstance(statement, ir.Loop) and is_parallel(statement):
            return min(in_step, self.spread(statement, threads))
        return in_step

    def in_step(self, statement: Statement, threads: int) -> float:
        return self.trips(statement, Level.TEAM) * (
            1 + sum(self.together(x, threads) for x in statement.body)
        )

    def _items(self, loop: ir.Loop) -> tuple[float, ir.Loop]:
        nest = nest_of(loop)
        return math.prod(self.trips(x, Level.THREAD) for x in nest), nest[-1]

    def _partial_sums(self, loop: ir.Loop, but: set[Buffer]) -> float:
        return float(sum(max(self.size(b.shape[0]), 0) for b in loop.reduces if b not in but))

    def _scattering(self, block: Sequence[Statement], strides: Strides) -> float:
        """What it adds that neighbouring threads do not touch neighbouring elements."""
        total = 0.0
        for x in block:
            if x.body:
                total += self.trips(x, Level.THREAD) * self._scattering(x.body, strides)
            elif isinstance(x, ir.Load | ir.Store) and x.buffer not in strides.private:
                is_near = x.buffer.space is Space.SHARED or strides.of(x.index[0]) in (-1, 0, 1, 2)
                total += 0 if is_near else _SCATTERED_ACCESS - _ACCESS
        return total

    def _item_alone(self, loop: ir.Loop) -> float:
        return 1 + sum(map(self.alone, loop.body)) + self._scattering(loop.body, Strides(loop))

    def spread(self, loop: ir.Loop, threads: int) -> float:
        count, inner = self._items(loop)
        sums = self._partial_sums(loop, set())
        return math.ceil(count / threads) * self._item_alone(inner) + _BARRIER + sums * _TEAM_REDUCTION

    def launched(self, loop: ir.Loop, strategy: Strategy) -> float:
        """For a parallel loop that the host has reached."""
        if strategy.level is Level.HOST:
            return self.trips(loop, Level.HOST) * self._steps(loop.body)
        count, inner = self._items(loop)
        sums = self._partial_sums(loop, scattered_sums(loop))
        if strategy.level is Level.THREAD:
            rounds, item, sums = count / _THREADS_AT_ONCE, self._item_alone(inner), sums * _TEAM_REDUCTION
        else:
            rounds = count * strategy.threads / _THREADS_AT_ONCE
            item = 1 + sum(self.together(x, strategy.threads) for x in inner.body)
            sums *= 4 * _ACCESS / strategy.threads
        return LAUNCH_COST * (1 + len(loop.reduces)) + math.ceil(rounds) * item + sums

    def _steps(self, block: Sequence[Statement]) -> float:
        calls = sum(isinstance(x, ir.Call) for x in block)
        return LAUNCH_COST * (1 + 10 * calls) + sum(self._best(x) for x in block if x.body)

    def _best(self, statement: Statement) -> float:
        return min(self.options(statement).values())

    def options(self, statement: Statement) -> dict[Strategy, float]:
        """The ways in which the host can run a loop or a branch. A team takes a sequential one whole."""
        if isinstance(statement, ir.Loop) and is_parallel(statement):
            return {s: self.launched(statement, s) for s in (BY_THREAD, SMALL_TEAM, LARGE_TEAM, BY_HOST)}
        by_host = {BY_HOST: self.trips(statement, Level.HOST) * self._steps(statement.body)}
        if level_test(statement):
            return by_host
        return {
            s: LAUNCH_COST + self.together(statement, s.threads) for s in (SMALL_TEAM, LARGE_TEAM)
        } | by_host
