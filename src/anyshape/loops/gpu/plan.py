"""Cuts a function into the steps of a host program.

The host computes with sizes. Data stays on the device unless a size or a branch of the host's depends on it.
Neighbouring statements with little parallel work, such as a scan of a small state, are one launch of a team.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from anyshape import config

from .. import ir
from ..builder import const
from ..checker import check_function
from ..cost import code_size
from ..dead_code import without_dead_code
from ..flatten import flatten, merge_nests
from ..fuse import fuse
from ..ir import Buffer, Function, Space, Statement, Value
from .cost import LARGE_TEAM, LAUNCH_COST, Cost
from .ir import Level, free_values, has_checks, level_test, needs_host, outer_accesses, written_by
from .nests import is_parallel, nest_of
from .numbers import Known, is_computable
from .outline import Outside
from .steps import Allocate, Choice, Fetch, Launch, Nested, Release, Step
from .sums import with_blocked_sums

_COSTLIEST_RECOMPUTED = 24
_ANY_SIZE = 10**6


def _is_wide(statement: Statement) -> bool:
    """Whether one team may be too little for it, or the host has a part in it."""
    cost = Cost([statement], {}, _ANY_SIZE)

    def is_wide(x: Statement, is_in_branch: bool) -> bool:
        if test := level_test(x):
            return test[0] is Level.HOST
        if isinstance(x, ir.Loop) and is_parallel(x) and cost.spread(x, LARGE_TEAM.threads) > LAUNCH_COST:
            return True
        # A kernel's memory is allocated ahead, even that of a branch that is not taken.
        if isinstance(x, ir.Alloc) and is_in_branch and x.buffer.shape[0].op != "const":
            return True
        return isinstance(x, ir.Call) or any(is_wide(y, is_in_branch or x.kind == "when") for y in x.body)

    return is_wide(statement, False)


class _Planner:
    def __init__(self, block: Sequence[Statement], outside: Outside, may_nest: bool) -> None:
        self.known, self.cells, self.may_nest = outside.known, dict(outside.cells), may_nest
        self.steps: list[Step] = []
        self.group: list[Statement] = []
        """The statements that wait for the next launch of one team."""
        self.homes: dict[Value, list[Statement]] = {}
        """The group of each value that cannot be, or is not worth being, computed again."""
        self.costs: dict[Value, int] = {}
        self.last_write = {
            buffer: place
            for place, statement in enumerate(block)
            for x in ir.walk([statement])
            for buffer in written_by(x)
        }

    @property
    def outside(self) -> Outside:
        return Outside(self.known, self.cells)

    def _reach(self, values: Sequence[Value]) -> None:
        """See to it that a later kernel can have these values."""
        pending, seen = list(values), set()
        while pending:
            if (value := pending.pop()) in seen or value in self.known or value in self.cells:
                continue
            seen.add(value)
            if value in self.homes:
                self.cells[value] = self._stored(value, self.homes[value])
            else:
                pending += value.args

    def _stored(self, value: Value, group: list[Statement]) -> Buffer:
        cell = Buffer(value.dtype, (const(1),))
        self.steps.insert(0, Allocate(cell))
        group.append(ir.Store(cell, (const(0),), value))
        return cell

    def _flush(self) -> None:
        # A group of values alone is dropped at the end, unless one of them has been given a cell by then.
        if self.group:
            self._reach(free_values(self.group))
            self.steps.append(Launch(self.group, self.outside))
        self.group = []

    def _require(self, *values: Value) -> None:
        """See to it that the host has these values."""
        for value in values:
            if value in self.known:
                continue
            is_kept = value in self.homes or value in self.cells
            if is_computable(value) and not is_kept:
                self._require(*value.args)
                continue
            if is_kept:
                self._reach([value])
                place = self.cells[value], const(0)
            elif isinstance(value, ir.Load) and value.index[0] in self.known:
                place = value.buffer, value.index[0]
            else:
                place = self._stored(value, self.group), const(0)
            self._flush()
            self.steps.append(Fetch(value, *place))
            self.known = self.known.including(value)

    def _value(self, value: Value, place: int) -> None:
        if value in self.known:
            return
        self.group.append(value)
        cost = code_size([value]) + sum(self.costs.get(arg, 0) for arg in value.args)
        changes = isinstance(value, ir.Load) and self.last_write.get(value.buffer, -1) > place
        if (changes or cost > _COSTLIEST_RECOMPUTED) and value.op != "level":
            self.homes[value], cost = self.group, 1
        self.costs[value] = cost

    def _check(self, check: ir.Check) -> None:
        if check.failure is None:
            self.group += [check] * any(isinstance(x, ir.Attempt) for x in ir.walk(self.group))
            self.steps.append(check)
        elif all(value in self.known for value in check.operands):
            if has_checks(self.group):
                self._flush()
            self.steps.append(check)
        else:
            self.group.append(check)

    def _nested(self, statement: Statement) -> Nested:
        known = self.known.including(statement.index) if isinstance(statement, ir.Loop) else self.known
        outside = Outside(known, self.cells)
        return Nested(statement, outside, functools.cache(lambda: _plan_block(statement.body, outside, True)))

    def _deciding(self, loop: Statement) -> Iterator[Value]:
        """The values from outside on which the cost of a loop depends."""
        inside = list(ir.walk([loop]))
        pending = [test[2] for test in map(level_test, inside) if test]
        for inner in (x for x in inside if isinstance(x, ir.Loop)):
            pending += [inner.extent, *(buffer.shape[0] for buffer in inner.reduces)]
        own, seen = {*inside, *(x.index for x in inside if isinstance(x, ir.Loop))}, set()
        while pending:
            if (value := pending.pop()) not in seen and value.op != "const":
                seen.add(value)
                if value not in own:
                    yield value
                elif is_computable(value):
                    pending += value.args[1:] if value.op == "typical" else value.args

    def _compound(self, statement: Statement) -> None:
        self._require(*statement.operands)
        is_choice = isinstance(statement, ir.Loop | ir.While) and not needs_host(statement)
        inputs = list(self._deciding(statement)) if is_choice else []
        self._require(*inputs)
        self._flush()
        self._reach(free_values([statement]))
        if not is_choice:
            return self.steps.append(self._nested(statement))
        nest = nest_of(statement) if isinstance(statement, ir.Loop) and is_parallel(statement) else []
        launch = Launch([statement], self.outside, [loop.extent for loop in nest])
        self.steps.append(Choice(launch, self._nested(statement) if self.may_nest else None, inputs))

    def add(self, statement: Statement, place: int) -> None:
        if isinstance(statement, Value):
            self._value(statement, place)
        elif isinstance(statement, ir.Check):
            self._check(statement)
        elif isinstance(statement, ir.Alloc):
            self._require(*statement.operands)
            self.steps.append(Allocate(statement.buffer))
        elif isinstance(statement, ir.Call):
            self._require(*statement.operands)
            self._flush()
            self.steps.append(statement)
        elif statement.body and _is_wide(statement):
            self._compound(statement)
        else:
            self.group.append(statement)

    def finish(self) -> list[Step]:
        self._flush()
        return _with_lifetimes([step for step in self.steps if not _does_nothing(step)])


def _does_nothing(step: Step) -> bool:
    return isinstance(step, Launch) and all(isinstance(x, Value) for x in step.block)


def _buffers_used(step: Any) -> set[Buffer]:
    if isinstance(step, Fetch | ir.Call):
        return {step.buffer} if isinstance(step, Fetch) else set(step.buffers)
    launch = step.launch if isinstance(step, Choice) else step
    if not isinstance(launch, Launch | Nested):
        return set()
    block = launch.block if isinstance(launch, Launch) else [launch.statement]
    outside = launch.outside
    earlier = (
        b for value in outside.recomputed(free_values(block), set()) for b in outside.buffers_behind(value)
    )
    return set(earlier).union(*(outer_accesses(x)[0] for x in block))


def _with_lifetimes(steps: list[Step]) -> list[Step]:
    """A buffer is released after its last use. A fixed one that only one team uses becomes that team's."""
    users: dict[Buffer, list[Step]] = {step.buffer: [] for step in steps if isinstance(step, Allocate)}
    for step in steps:
        for buffer in _buffers_used(step) & users.keys():
            users[buffer].append(step)
    ending: dict[Step, list[Buffer]] = {}
    result: list[Step] = []
    for step in steps:
        if isinstance(step, Allocate) and step.buffer.space is Space.LOCAL:
            *others, last = users[step.buffer] or [step]
            if isinstance(last, Launch) and not others and step.buffer.shape[0].op == "const":
                last.block.insert(0, ir.Alloc(step.buffer))
                continue
            ending.setdefault(last, []).append(step.buffer)
        result += [step, Release(ending[step])] if step in ending else [step]
    return result


def _plan_block(block: Sequence[Statement], outside: Outside, may_nest: bool) -> list[Step]:
    planner = _Planner(block, outside, may_nest)
    for place, statement in enumerate(block):
        planner.add(statement, place)
    return planner.finish()


def plan(function: Function, may_nest: bool = True) -> list[Step]:
    """The host program of a lowered function. Without `may_nest` no parallel loop stays on the host."""
    for run in (without_dead_code, fuse, flatten, without_dead_code, merge_nests, with_blocked_sums):
        function = run(function)
        if config.check_ir:
            check_function(function)
    return _plan_block(function.body, Outside(Known(function.sizes), {}), may_nest)
