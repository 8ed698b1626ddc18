"""Removes values that nothing uses, and local buffers that nothing reads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import ir
from .ir import Buffer, Function, Space, Statement, Value


def _needed(function: Function) -> set[Any]:
    """The statements and buffers that an output, a check or a call depends on."""
    writers: dict[Buffer, list[Statement]] = {}
    parents: dict[Statement, Statement] = {}
    pending: list[Any] = []
    for statement in ir.walk(function.body):
        if isinstance(statement, Value):
            continue
        if statement.body:
            parents.update(dict.fromkeys(statement.body, statement))
        elif isinstance(statement, ir.Store | ir.Alloc) and statement.buffer.space is Space.LOCAL:
            writers.setdefault(statement.buffer, []).append(statement)
        elif isinstance(statement, ir.Alloc) and statement.buffer.space is not Space.RESULT:
            writers[statement.buffer] = [statement]
        elif isinstance(statement, ir.Store | ir.Alloc | ir.Check | ir.Call):
            pending.append(statement)
    needed: set[Any] = set()
    while pending:
        if (node := pending.pop()) in needed:
            continue
        needed.add(node)
        if isinstance(node, Buffer):
            pending += writers.get(node, ())
            continue
        pending += node.operands
        if node in parents:
            pending.append(parents[node])
        pending += node.buffers
    return needed


def without_dead_code(function: Function) -> Function:
    needed = _needed(function)

    def trimmed(statement: Any) -> Statement:
        if not statement.body:
            return statement  # type: ignore[no-any-return]
        changes: dict[str, Any] = {"statements": kept(statement.body)}
        if isinstance(statement, ir.Loop) and statement.reduces:
            updated = {x.buffer for x in ir.walk(changes["statements"]) if isinstance(x, ir.Store)}
            changes["reduces"] = {
                buffer: how for buffer, how in statement.reduces.items() if buffer in updated
            }
        return replace(statement, **changes)  # type: ignore[no-any-return]

    def kept(block: Sequence[Statement]) -> list[Statement]:
        return [trimmed(statement) for statement in block if statement in needed]

    return Function(function.sizes, kept(function.body))
