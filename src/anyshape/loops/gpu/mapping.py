"""Marks the loops that a team spreads over its threads as `Order.THREADS`, and orders the rest."""

import contextlib
from collections.abc import Iterator

from .. import builder, ir
from ..builder import counted
from ..ir import Function, Order, Value
from .cost import GUESSED_SIZE, Cost
from .ir import Level, level_test
from .nests import emit_iteration, is_parallel, iteration_count, nest_of
from .sums import SumBlocker


class _Mapper(SumBlocker):
    def __init__(self, function: Function, threads: int) -> None:
        super().__init__()
        self.cost, self.threads, self.level = Cost(function.body, {}, GUESSED_SIZE), threads, Level.TEAM

    @contextlib.contextmanager
    def _in_thread(self) -> Iterator[None]:
        self.level = Level.THREAD
        yield
        self.level = Level.TEAM

    def value(self, value: Value) -> None:
        if value.op == "typical":
            self.values[value] = self.get(value.args[0])
        elif value.op != "level":
            super().value(value)

    def when(self, branch: ir.When) -> None:
        if not (test := level_test(branch)):
            return super().when(branch)
        level, is_there, condition = test
        holds = self.get(condition) & (level is self.level)
        taken = holds if is_there else ~holds
        if taken.known is not False:
            with builder.when(taken):
                self.block(branch.body)

    def _is_worth_spreading(self, loop: ir.Loop) -> bool:
        return is_parallel(loop) and self.cost.spread(loop, self.threads) < self.cost.in_step(
            loop, self.threads
        )

    def loop(self, loop: ir.Loop) -> None:
        if self.level is Level.THREAD:
            return self.sequential(loop, Order.FORWARD)
        if loop.order is not Order.THREADS and not self._is_worth_spreading(loop):
            return self.sequential(loop, Order.THREADS)
        nest = nest_of(loop) if is_parallel(loop) else [loop]
        count = iteration_count(self, nest)
        # The builder does not make a loop of one iteration, whose body is then the whole team's.
        with self._in_thread() if count.known != 1 else contextlib.nullcontext():
            for position in counted(count, Order.THREADS, self.reduced(loop)):
                emit_iteration(self, nest, position)


def map_to_threads(function: Function, threads: int) -> Function:
    return _Mapper(function, threads).run(function)
