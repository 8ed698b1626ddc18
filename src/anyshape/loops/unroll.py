"""Unrolls short loops completely, so that small arrays have constant indices and can live in registers."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

from . import ir
from .arithmetic import apply
from .builder import const
from .ir import Function, Order, Statement, Value
from .rewrite import Rewriter
from .target import Target

# In instructions, of which LLVM's back end compiles about twenty in a millisecond.
_BUDGET_IN_LOOPS, _BUDGET_OUTSIDE = 280, 24
_MOST_TRIPS = 16


class _Unroller(Rewriter):
    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target, self.budget = target, _BUDGET_OUTSIDE

    def loop(self, loop: ir.Loop) -> None:
        extent = self.get(loop.extent)
        if extent.op != "const" or loop.order is Order.THREADS or self._size([loop], {}) > self.budget:
            with self._repeated():
                return super().loop(loop)
        for step in range(extent.attr)[:: -1 if loop.order is Order.BACKWARD else 1]:
            self.iteration(loop, const(step))

    def while_(self, loop: ir.While) -> None:
        with self._repeated():
            super().while_(loop)

    @contextlib.contextmanager
    def _repeated(self) -> Iterator[None]:
        previous, self.budget = self.budget, _BUDGET_IN_LOOPS
        yield
        self.budget = previous

    def _instructions(self, statement: Statement) -> int:
        value = statement.value if isinstance(statement, ir.Store) else statement
        if not isinstance(value, Value):
            return int(not isinstance(statement, ir.Alloc))
        is_scattered = getattr(statement, "offsets", None) is not None
        return value.lanes if is_scattered else math.ceil(value.lanes / self.target.lanes(value.dtype))

    def _size(self, block: Sequence[Statement], guesses: dict[Value, Value | None]) -> float:
        """The statements left after unrolling all loops, with each index taken at its middle."""

        def constant(value: Value) -> Any:
            found = guesses[value] if value in guesses else self.get(value)
            return found if found is not None and found.op == "const" else None

        total = 0.0
        for statement in block:
            if isinstance(statement, ir.Loop):
                extent = constant(statement.extent)
                if extent is None or extent.attr > _MOST_TRIPS:
                    return math.inf
                guesses[statement.index] = const(extent.attr // 2)
                total += max(extent.attr, 1) * self._size(statement.body, guesses)
            elif isinstance(statement, Value):
                is_index = statement.op in ("add", "sub", "mul", "min", "max") and statement.dtype.kind == "i"
                args = tuple(map(constant, statement.args)) if is_index else (None,)
                is_known = all(arg is not None for arg in args)
                guesses[statement] = (
                    apply(statement.op, args, statement.dtype, statement.lanes) if is_known else None
                )
                total += 0 if is_index else self._instructions(statement)
            else:
                total += (
                    math.inf
                    if isinstance(statement, ir.While)
                    else self._instructions(statement) + self._size(statement.body, guesses)
                )
        return total


def unroll(function: Function, target: Target) -> Function:
    return _Unroller(target).run(function)
