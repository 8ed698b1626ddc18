"""Loop fusion, from the outside in, and contraction of the buffers that fused loops pass between them.

A chain of whole-array operations becomes one loop whose temporaries hold one row, or one element.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from . import builder, ir
from .ir import Buffer, Function, Index, Order, Space, Statement, Value
from .rewrite import Rewriter

# How many loops back a partner is looked for. It keeps compile time linear.
_WINDOW = 24


class _Group:
    """A statement, or loops that will be one, with all that matters for moving it."""

    def __init__(self, statement: Statement) -> None:
        self.members = [statement]
        self.uses: set[Value] = set()
        self.written: set[Buffer] = set()
        self.aligned: dict[Buffer, set[int]] = {}
        """For each buffer touched, the axes that every access indexes with the loop's own index."""
        self.has_checks = self.is_ordered = checks_sizes = False
        index = statement.index if isinstance(statement, ir.Loop) else None
        for inner in ir.walk([statement]):
            self.uses.update(inner.operands)
            if type(inner) is Value:
                continue
            self.has_checks |= isinstance(inner, ir.Check | ir.FailedItem)
            checks_sizes |= isinstance(inner, ir.Check) and not getattr(inner.failure, "is_of_indices", False)
            self.is_ordered |= isinstance(inner, ir.Attempt) or (isinstance(inner, ir.Call) and inner.ordered)
            for buffer in inner.buffers:
                self._touch(
                    buffer,
                    _aligned_axes(buffer, inner.index, index)
                    if isinstance(inner, ir.Load | ir.Store)
                    else set(),
                )
                if not isinstance(inner, ir.Load):
                    self.written.add(buffer)
        self.is_fusable = (
            isinstance(statement, ir.Loop) and statement.order is Order.PARALLEL and not statement.lanes
        ) and not self.is_ordered
        # What follows a check may rely on it to stay in bounds, but indices come in a buffer once checked.
        self.is_barrier = checks_sizes or (self.has_checks and not self.is_fusable)

    def _touch(self, buffer: Buffer, axes: set[int]) -> None:
        self.aligned[buffer] = self.aligned.get(buffer, axes) & axes

    def conflicts(self, later: _Group) -> Iterable[Buffer]:
        return (self.written & later.aligned.keys()) | (later.written & self.aligned.keys())

    def must_precede(self, later: _Group) -> bool:
        first = self.members[0]
        if self.is_barrier or (isinstance(first, Value) and first in later.uses):
            return True
        if (self.has_checks or self.is_ordered) and (later.has_checks or later.is_ordered):
            return True
        return not (
            later.aligned.keys().isdisjoint(self.written) and self.aligned.keys().isdisjoint(later.written)
        )

    def can_absorb(self, later: _Group) -> bool:
        return (
            self.is_fusable
            and self.members[0].operands[0] is later.members[0].operands[0]
            and not (self.written if self.has_checks else self.aligned.keys()).isdisjoint(later.aligned)
            and all(self.aligned[buffer] & later.aligned[buffer] for buffer in self.conflicts(later))
        )

    def absorb(self, later: _Group) -> None:
        self.members += later.members
        self.uses |= later.uses
        self.written |= later.written
        self.has_checks |= later.has_checks
        self.is_ordered |= later.is_ordered
        self.is_barrier |= later.is_barrier
        for buffer, axes in later.aligned.items():
            self._touch(buffer, axes)


def _aligned_axes(buffer: Buffer, index: Index, loop_index: Value | None) -> set[int]:
    exact = index if len(index) == len(buffer.shape) else index[:-1]
    return {axis for axis, entry in enumerate(exact) if entry is loop_index}


def _place(groups: list[_Group], new: _Group) -> None:
    """Merge `new` into an earlier loop, lifting what it needs above that loop; or else append it."""
    needed: dict[_Group, None] = {}
    lifted, loops_seen = _Group(Statement()), 0
    for position in range(len(groups) - 1, -1, -1):
        group = groups[position]
        is_needed = bool(needed) and group.must_precede(lifted)
        if not is_needed and group.can_absorb(new):
            group.absorb(new)
            groups[position:] = [
                *reversed(needed),
                *(other for other in groups[position:] if other not in needed),
            ]
            return
        if is_needed or group.must_precede(new):
            needed[group] = None
            lifted.absorb(group)
        loops_seen += bool(group.members[0].body)
        if loops_seen > _WINDOW or len(groups) - position > 8 * _WINDOW:
            break
    groups.append(new)


def _grouped(candidates: Iterable[_Group]) -> list[_Group]:
    groups: list[_Group] = []
    for group in candidates:
        if group.is_fusable:
            _place(groups, group)
        else:
            groups.append(group)
    return groups


class _Fuser(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.dropped_axes: dict[Buffer, set[int]] = {}

    def block(self, statements: Sequence[Statement]) -> None:
        if not any(isinstance(statement, ir.Loop) for statement in statements):
            return super().block(statements)
        groups = _grouped(map(_Group, statements))
        # A loop that only clears its result shows what it shares with others once its writers have joined.
        if sum(len(group.members) > 1 for group in groups) > 1:
            groups = _grouped(groups)
        sunk = self._contract(groups)
        moved = {alloc for allocs in sunk.values() for alloc in allocs}
        for group in groups:
            first = group.members[0]
            if isinstance(first, ir.Loop):
                self._fused(
                    [loop for loop in group.members if isinstance(loop, ir.Loop)], sunk.get(group, [])
                )
            elif first not in moved:
                super().block([first])

    def _contract(self, groups: Sequence[_Group]) -> dict[_Group, list[Statement]]:
        """Find the buffers of which each iteration of one loop uses a slice of its own."""
        users: dict[Buffer, list[_Group]] = {}
        for group in groups:
            for buffer in group.aligned:
                users.setdefault(buffer, []).append(group)
        sunk: dict[_Group, list[Statement]] = {}
        for buffer, (first, *others) in users.items():
            is_local = isinstance(first.members[0], ir.Alloc) and buffer.space is Space.LOCAL
            if is_local and len(others) == 1 and (axes := others[0].aligned[buffer]):
                self.dropped_axes.setdefault(buffer, set()).update(axes)
                sunk.setdefault(others[0], []).append(first.members[0])
        return sunk

    def _fused(self, loops: Sequence[ir.Loop], allocs: Sequence[Statement]) -> None:
        reduces = {buffer: combine for loop in loops for buffer, combine in self.reduced(loop).items()}
        for index in builder.counted(self.get(loops[0].extent), loops[0].order, reduces, loops[0].lanes):
            self.values.update({loop.index: index for loop in loops})
            self.block([*allocs, *(statement for loop in loops for statement in loop.body)])

    def _kept(self, buffer: Buffer, entries: Sequence[Value]) -> Index:
        dropped = self.dropped_axes.get(buffer, ())
        return self.get_all(entry for axis, entry in enumerate(entries) if axis not in dropped)

    def place(self, buffer: Buffer, index: Index) -> tuple[Buffer, Index]:
        return self.buffers[buffer], self._kept(buffer, index)

    def shape(self, buffer: Buffer) -> tuple[Value, ...]:
        return self._kept(buffer, buffer.shape)


def fuse(function: Function) -> Function:
    return _Fuser().run(function)
