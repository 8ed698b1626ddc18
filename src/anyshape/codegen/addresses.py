"""Addresses in an innermost loop: a pointer that is found before the loop, plus what the loop changes.

This gives what matters of LLVM's strength reduction and motion of invariants, which would take a third of the
back end's time.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

from anyshape.core.dtypes import INT64
from anyshape.loops import ir
from anyshape.loops.builder import wrapped
from anyshape.loops.ir import Buffer, Index, Value

from .emit import FunctionEmitter, Module

_Terms = dict[tuple[Value, ...], int]
"""A sum of products. Each key has the factors of one, and its entry is their coefficient."""
_MOST_TERMS, _DEEPEST = 12, 16
_MOST_STEADY = 64  # More would only be stored on the stack, and loaded from there.


class _InnermostLoop:
    def __init__(self, loop: ir.Loop) -> None:
        self.inside: set[Any] = {x.buffer if isinstance(x, ir.Alloc) else x for x in ir.walk(loop.body)}
        self.inside.add(loop.index)
        self.before: list[str] = []
        self.names: dict[Any, str] = {}
        self._terms: dict[Value, _Terms] = {}

    def terms(self, x: Value, depth: int = 0) -> _Terms:
        if x not in self._terms:
            is_sum = x.op in ("add", "sub", "mul") and x in self.inside and depth < _DEEPEST
            constant: _Terms | None = {(): x.attr} if x.op == "const" else None
            found = self._expanded(x, depth + 1) if is_sum else constant
            self._terms[x] = {(x,): 1} if found is None or len(found) > _MOST_TERMS else found
        return self._terms[x]

    def _expanded(self, x: Value, depth: int) -> _Terms | None:
        left, right = (self.terms(arg, depth) for arg in x.args)
        if x.op != "mul":
            total = Counter(left)
            (total.update if x.op == "add" else total.subtract)(right)
            return total
        if self.inside.issuperset(x.args):
            return None
        return {(*a, *b): p * q for a, p in left.items() for b, q in right.items()}


def _steady(loop: ir.Loop) -> dict[ir.Statement, None]:
    """The scalar loads that each iteration would repeat, and what is computed from them alone."""
    written = {buffer for x in ir.walk(loop.body) if not isinstance(x, ir.Load) for buffer in x.buffers}
    moving: set[ir.Statement] = {loop.index}
    steady: dict[ir.Statement, None] = {}
    for x in loop.body:
        # A later load may rely on a check to stay in bounds.
        if isinstance(x, ir.Check) or x.body or len(steady) == _MOST_STEADY:
            break
        is_pure = type(x) is Value or (isinstance(x, ir.Load) and x.lanes == 1 and x.buffer not in written)
        if is_pure and moving.isdisjoint(x.operands):
            steady[x] = None
        else:
            moving.add(x)
    return steady


class AddressingEmitter(FunctionEmitter):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._innermost: _InnermostLoop | None = None

    def loop(self, loop: ir.Loop) -> None:
        if any(isinstance(x, ir.Loop | ir.While) for x in ir.walk(loop.body)):
            return super().loop(loop)
        if not (steady := _steady(loop)):
            return self._addressed(loop)
        end = self.fresh("end")
        self.branch(self.emit(f"icmp sgt {self.typed(loop.extent)}, 0"), self.fresh("then"), end)
        self.block([*steady])
        self._addressed(replace(loop, statements=[x for x in loop.body if x not in steady]))
        self.start(end)

    def _addressed(self, loop: ir.Loop) -> None:
        self._innermost, start = _InnermostLoop(loop), len(self.lines)
        super().loop(loop)
        self.lines[start:start], self._innermost = self._innermost.before, None

    def pointer(self, buffer: Buffer, index: Index) -> str:
        loop = self._innermost
        if loop is None or buffer in loop.inside or not index or index[0] not in loop.inside:
            return super().pointer(buffer, index)
        terms = dict(loop.terms(index[0]))
        displacement = terms.pop((), 0)
        fixed = tuple(term for term in terms.items() if loop.inside.isdisjoint(term[0]))
        moving = tuple(term for term in terms.items() if term not in fixed)
        if (buffer, fixed) not in loop.names:
            body, self.lines = self.lines, loop.before
            loop.names[buffer, fixed] = self._offset(self.names[buffer], buffer.dtype, self._sum(fixed))
            self.lines = body
        if (self.current, moving) not in loop.names:
            loop.names[self.current, moving] = self._sum(moving)
        pointer = self._offset(loop.names[buffer, fixed], buffer.dtype, loop.names[self.current, moving])
        return self._offset(pointer, buffer.dtype, str(wrapped(displacement, INT64)))

    def _sum(self, terms: tuple[tuple[tuple[Value, ...], int], ...]) -> str:
        total = "0"
        for factors, coefficient in terms:
            product, *others = [
                *map(self.name, factors),
                *[str(wrapped(coefficient, INT64))] * (coefficient != 1),
            ]
            for other in others:
                product = self.emit(f"mul i64 {product}, {other}")
            total = product if total == "0" else self.emit(f"add i64 {total}, {product}")
        return total
