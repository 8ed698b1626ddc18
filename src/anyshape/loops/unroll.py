"""Unrolls short loops completely, so that small arrays have constant indices and can live in registers."""

import math
from collections.abc import Sequence
from typing import Any

from . import ir
from .arithmetic import apply
from .builder import const
from .ir import Function, Order, Statement, Value
from .rewrite import Rewriter

# LLVM's back end takes about 50 microseconds for each instruction.
_BUDGET = 220
_MOST_TRIPS = 12


class _Unroller(Rewriter):
    def loop(self, loop: ir.Loop) -> None:
        extent = self.get(loop.extent)
        if extent.op != "const" or loop.order is Order.THREADS or self._size([loop], {}) > _BUDGET:
            return super().loop(loop)
        for step in range(extent.attr)[:: -1 if loop.order is Order.BACKWARD else 1]:
            self.iteration(loop, const(step))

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
                total += not is_index
            else:
                total += (
                    math.inf if isinstance(statement, ir.While) else 1 + self._size(statement.body, guesses)
                )
        return total


def unroll(function: Function) -> Function:
    return _Unroller().run(function)
