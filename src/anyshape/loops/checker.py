"""The checker of the loop IR: scopes, types, and the promises that loops make."""

from collections.abc import Sequence
from typing import Any

from anyshape.core.dtypes import BOOL, INT64

from . import ir
from .arithmetic import COMPARISONS
from .ir import Buffer, Function, Space, Statement, Value

_CHANGES_TYPE = ("convert", "bitcast", "call")
_CHANGES_LANES = ("splat", "horizontal", "first_lane", "extract", "shuffle")


def _is_well_typed(x: Statement) -> bool:
    if isinstance(x, ir.Load | ir.Store):
        rank, lanes = len(x.buffer.shape), x.lanes if isinstance(x, ir.Load) else x.value.lanes
        if isinstance(x, ir.Store) and (x.value.dtype != x.buffer.dtype or x.buffer.space is Space.INPUT):
            return False
        is_index = all(entry.dtype == INT64 and entry.lanes == 1 for entry in x.index)
        same_lanes = all(side.lanes == lanes for side in (x.offsets, x.mask) if side is not None)
        return is_index and same_lanes and min(rank, 1) <= len(x.index) <= rank
    if isinstance(x, Value):
        if x.op in _CHANGES_LANES or not x.args:
            return True
        typed = x.args[1:] if x.op == "select" else () if x.op in _CHANGES_TYPE else x.args
        dtype = typed[0].dtype if x.op in COMPARISONS else x.dtype
        has_condition = x.op != "select" or x.args[0].dtype == BOOL
        return (
            has_condition
            and all(arg.lanes == x.lanes for arg in x.args)
            and all(arg.dtype == dtype for arg in typed)
        )
    if isinstance(x, ir.When | ir.Check):
        return x.operands[0].dtype == BOOL and all(operand.lanes == 1 for operand in x.operands)
    return isinstance(x, ir.Call) or all(
        operand.dtype == INT64 and operand.lanes == 1 for operand in x.operands
    )


def check_function(function: Function) -> None:
    """Raise `AssertionError` unless the function is well formed."""

    def expect(holds: bool, statement: Statement, problem: str) -> None:
        if not holds:
            raise AssertionError(f"A {getattr(statement, 'op', statement.kind)} {problem} in\n{function}")

    def visit(block: Sequence[Statement], reduced: dict[Buffer, str], has_threads: bool) -> None:
        added: list[Any] = []
        for x in block:
            is_in_scope = scope.issuperset([v for v in x.operands if v.op != "const"])
            expect(is_in_scope, x, "uses a value out of scope")
            expect(_is_well_typed(x), x, "is ill-typed")
            if type(x) is not Value and not isinstance(x, ir.Alloc):
                expect(
                    scope.issuperset([*x.buffers, *getattr(x, "reduces", ())]),
                    x,
                    "uses a buffer out of scope",
                )
            for buffer in filter(reduced.__contains__, x.buffers):
                expect(getattr(x, "combine", None) == reduced[buffer], x, "does more than update a reduction")
            if isinstance(x, ir.Loop):
                expect(not (has_threads and x.order.has_tasks), x, "nests threads")
                scope.add(x.index)
                visit(x.body, reduced | x.reduces, has_threads or x.order.has_tasks)
                scope.remove(x.index)
            elif x.body:
                visit(x.body, reduced, has_threads)
            elif isinstance(x, Value | ir.Alloc):
                added.append(x.buffer if isinstance(x, ir.Alloc) else x)
                expect(added[-1] not in scope, x, "is defined twice")
                scope.add(added[-1])
        scope.difference_update(added)

    scope: set[Any] = set(function.sizes)
    visit(function.body, {}, False)
