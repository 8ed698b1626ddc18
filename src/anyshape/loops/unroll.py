"""Unrolls short loops completely, so that small arrays have constant indices and can live in registers."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

from anyshape.dims import GUESSED_SIZE

from . import ir
from .arithmetic import apply, at_most, maximum
from .builder import const, counted
from .coalesce import BLOCK_BYTES, close_stride
from .cost import instruction_count
from .ir import Function, Order, Statement, Value
from .rewrite import Rewriter
from .strides import Strides
from .target import Target

# In instructions, of which LLVM's back end compiles about twenty in a millisecond.
_COLD_BUDGET, _WARM_BUDGET, _HOT_BUDGET = 24, 280, 1500
_WARM_REPEATS, _HOT_REPEATS = 16, 500
_MOST_TRIPS, _MOST_TRIPS_IN_A_LARGE_NEST = 16, 8


def _may_coalesce(statement: Statement) -> bool:
    return (
        isinstance(statement, ir.Load | ir.Store) and statement.mask is None and close_stride(statement) > 0
    )


class _Unroller(Rewriter):
    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target, self.repeats = target, 1.0

    def loop(self, loop: ir.Loop) -> None:
        extent = self.get(loop.extent)
        if extent.op != "const" or loop.order.has_tasks or not self._is_worth_unrolling(loop):
            with self._repeated(at_most(extent) if at_most(extent) < math.inf else GUESSED_SIZE):
                return self._in_steps(loop, extent, self._step_for_blocks(loop))
        # The loops inside are paid for.
        with self._repeated(math.inf):
            for step in range(extent.attr)[:: -1 if loop.order is Order.BACKWARD else 1]:
                self.iteration(loop, const(step))

    def _step_for_blocks(self, loop: ir.Loop) -> int:
        """How many iterations make a block for `coalesce`, if much of the work is a walk along rows."""
        scattered = [x for x in loop.body if isinstance(x, ir.Load | ir.Store) and x.offsets is not None]
        if not scattered or self.repeats < _HOT_REPEATS or any(x.body for x in loop.body):
            return 1
        strides = Strides(loop)
        walking = [
            x
            for x in scattered
            if x.mask is None and strides.of(x.index[0]) == 1
            if not strides.varying.keys() & {x.offsets} and x.buffer.dtype.itemsize >= 4
        ]
        size = self._size(loop.body, {loop.index: None}, 0)
        if size > _WARM_BUDGET or 6 * sum(map(self._instructions, walking)) < size or not walking:
            return 1
        return BLOCK_BYTES // min(x.buffer.dtype.itemsize for x in walking)

    def _in_steps(self, loop: ir.Loop, extent: Value, step: int) -> None:
        if step == 1:
            return super().loop(loop)
        direction, count = -1 if loop.order is Order.BACKWARD else 1, maximum(extent, 0)
        whole = count // step
        for start, steps, length in [(const(0), whole, step), (whole * step, count - whole * step, 1)][
            ::direction
        ]:
            for number in counted(steps, loop.order):
                for offset in range(length)[::direction]:
                    self.iteration(loop, start + number * length + offset)

    def _is_worth_unrolling(self, loop: ir.Loop) -> bool:
        size = self._size([loop], {}, _MOST_TRIPS)
        if self.repeats == math.inf or size <= (
            _WARM_BUDGET if self.repeats >= _WARM_REPEATS else _COLD_BUDGET
        ):
            return size <= _HOT_BUDGET
        # A long loop, or a plain one, runs well as it is. A nest of short ones pays for its branches.
        return (
            self.repeats >= _HOT_REPEATS
            and any(isinstance(x, ir.Loop) or _may_coalesce(x) for x in ir.walk(loop.body))
            and self._size([loop], {}, _MOST_TRIPS_IN_A_LARGE_NEST) <= _HOT_BUDGET
        )

    def while_(self, loop: ir.While) -> None:
        with self._repeated(GUESSED_SIZE):
            super().while_(loop)

    @contextlib.contextmanager
    def _repeated(self, trips: float) -> Iterator[None]:
        previous, self.repeats = self.repeats, self.repeats * max(trips, 1)
        yield
        self.repeats = previous

    def _instructions(self, statement: Statement) -> int:
        value = statement.value if isinstance(statement, ir.Store) else statement
        if not isinstance(value, Value):
            return int(not isinstance(statement, ir.Alloc))
        registers = math.ceil(value.lanes / self.target.lanes(value.dtype))
        if getattr(statement, "offsets", None) is None:
            return registers * instruction_count(statement)
        return min(value.lanes, 3 * registers) if _may_coalesce(statement) else value.lanes

    def _size(self, block: Sequence[Statement], guesses: dict[Value, Value | None], most_trips: int) -> float:
        """The statements left after unrolling all loops, with each index taken at its middle."""

        def constant(value: Value) -> Any:
            found = guesses[value] if value in guesses else self.get(value)
            return found if found is not None and found.op == "const" else None

        total = 0.0
        for statement in block:
            if isinstance(statement, ir.Loop):
                extent = constant(statement.extent)
                if extent is None or extent.attr > most_trips:
                    return math.inf
                guesses[statement.index] = const(extent.attr // 2)
                total += max(extent.attr, 1) * self._size(statement.body, guesses, most_trips)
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
                    else self._instructions(statement) + self._size(statement.body, guesses, most_trips)
                )
        return total


def unroll(function: Function, target: Target) -> Function:
    return _Unroller(target).run(function)
