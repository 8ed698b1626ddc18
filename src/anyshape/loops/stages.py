"""Gives lanes to the work of a sequential loop that its next step does not wait for.

A block of steps runs in stages. The recurrences run step by step, and what lies before, between and after
them runs across the steps: the random draws of a simulation, or the logarithms of a likelihood.
"""

import functools
from collections import defaultdict
from collections.abc import Sequence

from . import builder, ir
from .arithmetic import at_most, ceil_divide, minimum
from .builder import counted
from .cost import code_size, operation_cost
from .ir import Buffer, Function, Order, Statement, Value
from .rewrite import Rewriter
from .strides import Strides, is_index_arithmetic
from .target import Target
from .widths import native_lanes

_BLOCK_STEPS, _FEWEST_STEPS = 128, 32
_LEAST_CYCLES, _CYCLES_PER_HANDOVER = 4, 1.5
"""To be worth lanes, what a stage must take for each step, and for each value that it gets or hands on."""
_LONGEST_BODY, _LONGEST_IN_TWO_REGISTERS = 1000, 150


def _is_scalar(statement: Statement) -> bool:
    inside = ir.walk([statement])
    return all(v.lanes == 1 for x in inside for v in (x, *x.operands) if isinstance(v, Value))


def _cycles(statements: Sequence[Statement]) -> float:
    """Of the arithmetic. Accesses only move from one stage to another."""
    loops = sum(x.extent.attr * _cycles(x.body) for x in statements if isinstance(x, ir.Loop))
    return sum((operation_cost(x) for x in statements if type(x) is Value), float(loops))


class _Steps:
    """The statements of a loop's body, by what each must follow."""

    def __init__(self, loop: ir.Loop) -> None:
        self.loop, self.strides = loop, Strides(loop)
        written = {b for x in ir.walk(loop.body) if not isinstance(x, ir.Load) for b in x.buffers}
        self.repeated = self._repeated(written)
        self.body = [x for x in loop.body if x not in self.repeated]
        self.follows: dict[Statement, set[Statement]] = {}
        self.in_order = {x for x in self.body if not _is_scalar(x)}
        members, users = set(self.body), defaultdict[Buffer | None, list[Statement]](list)
        for x in self.body:
            inside = ir.walk([x])
            self.follows[x] = members & {v for inner in inside for v in inner.operands}
            if not isinstance(x, ir.Alloc) and type(x) is not Value:
                self.follows[x].update(users[None][-1:])  # It may rely on the last check.
            for buffer in written.intersection(b for inner in inside for b in inner.buffers):
                users[buffer].append(x)
            if any(isinstance(inner, ir.Check) for inner in inside):
                users[None].append(x)
        for used, group in users.items():
            # A ring keeps the users of a buffer in one stage, and so all checks.
            for earlier, later in zip(group, group[1:] + group[:1]):
                self.follows[later].add(earlier)
            if used not in self.strides.private and not self._is_one_walk(group):
                self.in_order.update(group)

    def _repeated(self, written: set[Buffer]) -> dict[Statement, None]:
        """Addresses and loads of input, which each stage finds for itself."""
        found: dict[Statement, None] = {}
        moving, is_checked = set[Statement](), False
        for x in self.loop.body:
            is_checked = is_checked or any(isinstance(inner, ir.Check) for inner in ir.walk([x]))
            is_input = isinstance(x, ir.Load) and x.buffer not in written and not is_checked
            if (is_input or is_index_arithmetic(x)) and moving.isdisjoint(x.operands):
                found[x] = None
            else:
                moving.add(x)
        return found

    def _is_one_walk(self, users: Sequence[Statement]) -> bool:
        """Whether they are a store to an element that no other step touches."""
        store = users[-1] if len(users) == 1 else None
        return isinstance(store, ir.Store) and bool(self.strides.of(store.index[0]))

    def _recurrent(self) -> set[Statement]:
        """Those that must run step by step, with all that lies on a cycle through one of them."""
        bits = {x: 1 << position for position, x in enumerate(self.body)}
        before, is_settled = dict(bits), False
        while not is_settled:
            is_settled = True
            for x, needed in self.follows.items():
                old = before[x]
                for other in needed:
                    before[x] |= before[other]
                is_settled &= before[x] == old
        cycles = {before[x] for x in self.in_order}  # Only the members of a cycle follow just the same.
        return {x for x in self.body if before[x] in cycles}

    def _levels(self) -> list[list[Statement]]:
        """Each statement as early as it can be. The even levels may have lanes."""
        recurrent, levels, is_settled = self._recurrent(), dict.fromkeys(self.body, 0), False
        while not is_settled:
            is_settled = True
            for x, needed in self.follows.items():
                level = max([levels[x], *map(levels.__getitem__, needed)])
                is_free = isinstance(x, ir.Store) and x not in recurrent  # It stays with its value.
                level += not is_free and level % 2 != (x in recurrent)
                is_settled &= level == levels[x]
                levels[x] = level
        return [[x for x in self.body if levels[x] == k] for k in range(max(levels.values(), default=0) + 1)]

    def handed_on(self, stage: Sequence[Statement]) -> list[Value]:
        members = set(stage)
        used = {v for x in ir.walk([x for x in self.body if x not in members]) for v in x.operands}
        return [x for x in stage if isinstance(x, Value) and x in used]

    @functools.cached_property
    def stages(self) -> list[tuple[list[Statement], bool]]:
        """Each with whether it gets lanes. One that is not worth them joins its neighbours."""
        stages: list[tuple[list[Statement], bool]] = []
        for number, level in enumerate(self._levels()):
            handed = {v for x in level for v in self.follows[x] if isinstance(v, Value)}.difference(level)
            least = _LEAST_CYCLES + _CYCLES_PER_HANDOVER * (len(handed) + len(self.handed_on(level)))
            has_lanes = number % 2 == 0 and _cycles(level) >= max(least, _cycles(self.body) / 5)
            if stages and not has_lanes and not stages[-1][1]:
                members = {*stages.pop()[0], *level}
                level = [x for x in self.body if x in members]
            stages += [(level, has_lanes)] * bool(level)
        return stages


def _is_long_loop(statement: Statement) -> bool:
    if not isinstance(statement, ir.Loop):
        return False
    return statement.order.has_tasks or (statement.extent.known or _FEWEST_STEPS) >= _FEWEST_STEPS


def _may_gain(loop: ir.Loop) -> bool:
    if loop.order not in (Order.FORWARD, Order.BACKWARD) or at_most(loop.extent) < _FEWEST_STEPS:
        return False
    inside, unmovable = ir.walk(loop.body), ir.Call | ir.Attempt | ir.FailedItem | ir.Prefetch
    if len(inside) > _LONGEST_BODY or any(isinstance(x, unmovable) or _is_long_loop(x) for x in inside):
        return False
    scalars = [x for x in inside if isinstance(x, Value) and x.lanes == 1 and not is_index_arithmetic(x)]
    return _cycles(scalars) > _LEAST_CYCLES


class _Stager(Rewriter):
    def __init__(self, plans: dict[ir.Loop, _Steps], target: Target) -> None:
        super().__init__()
        self.plans, self.target = plans, target

    def loop(self, loop: ir.Loop) -> None:
        if (steps := self.plans.get(loop)) is None:
            return super().loop(loop)
        extent, stages = self.get(loop.extent), steps.stages
        handed = [x for stage, _ in stages for x in steps.handed_on(stage)]
        rows = {x: builder.alloc(x.dtype, [_BLOCK_STEPS * x.lanes]) for x in handed}
        for block in counted(ceil_divide(extent, _BLOCK_STEPS), loop.order):
            start = block * _BLOCK_STEPS
            for stage, has_lanes in stages:
                order, lanes = (Order.PARALLEL, self._lanes(loop, stage)) if has_lanes else (loop.order, 0)
                for step in counted(minimum(extent - start, _BLOCK_STEPS), order, lanes=lanes):
                    self.values[loop.index] = start + step
                    self.block([*steps.repeated])
                    for x, row in rows.items():
                        self.values[x] = builder.load(row, (step * x.lanes,), x.lanes)
                    self.block(stage)
                    for x in steps.handed_on(stage):
                        builder.store(rows[x], (step * x.lanes,), self.get(x))

    def _lanes(self, loop: ir.Loop, stage: list[Statement]) -> int:
        registers = 2 if code_size(stage) <= _LONGEST_IN_TWO_REGISTERS else 1
        return registers * native_lanes(loop, self.target)


def in_stages(function: Function, target: Target) -> Function | None:
    """`None` if no loop gains. The result has to be vectorised again."""
    candidates = [_Steps(x) for x in ir.walk(function.body) if isinstance(x, ir.Loop) and _may_gain(x)]
    plans = {steps.loop: steps for steps in candidates if any(lanes for _, lanes in steps.stages)}
    return _Stager(plans, target).run(function) if plans else None
