"""How each value changes from one iteration of a loop to the next."""

from anyshape.core.dtypes import INT64

from . import ir
from .ir import Buffer, Value


class Strides:
    """A stride is 0 for a uniform value, a constant for a linear one, and `None` for any other."""

    def __init__(self, loop: ir.Loop) -> None:
        self.varying: dict[Value, int | None] = {loop.index: 1}
        self.private: set[Buffer] = set()
        """The buffers that each iteration has to itself."""
        for statement in ir.walk(loop.body):
            if isinstance(statement, ir.Alloc):
                self.private.add(statement.buffer)
            elif isinstance(statement, ir.Load) and statement.buffer in self.private:
                self.varying[statement] = None
            elif isinstance(statement, Value) and not self.varying.keys().isdisjoint(statement.args):
                self.varying[statement] = (
                    self._linear(statement) if statement.dtype == loop.index.dtype else None
                )

    def of(self, value: Value) -> int | None:
        return self.varying.get(value, 0)

    def _linear(self, value: Value) -> int | None:
        if value.op not in ("add", "sub", "mul"):
            return None
        left, right = map(self.of, value.args)
        if left is None or right is None:
            return None
        if value.op == "mul":
            factor = value.args[1].known
            return None if factor is None else left * int(factor)
        return left + right if value.op == "add" else left - right


_Step = tuple[int, list[int]] | None
"""A constant times values that the loop does not change, which are listed by `id`.

`None` if it is not that.
"""


def scaled_step(step: _Step, factor: Value) -> _Step:
    if step is None or not step[0]:
        return step
    if factor.op == "mul":
        return scaled_step(scaled_step(step, factor.args[0]), factor.args[1])
    return (
        (step[0] * factor.attr, step[1])
        if factor.op == "const"
        else (step[0], sorted([*step[1], id(factor)]))
    )


def is_index_arithmetic(x: ir.Statement) -> bool:
    return type(x) is Value and x.op in ("index", "add", "sub", "mul") and x.dtype == INT64


class Steps:
    """How much sums and products of indices change in one iteration. Any other value counts as constant."""

    def __init__(self, loop: ir.Loop) -> None:
        self.varying, self.steps = Strides(loop).varying, dict[Value, _Step]({loop.index: (1, [])})
        for x in ir.walk(loop.body):
            if isinstance(x, Value) and is_index_arithmetic(x) and x in self.varying:
                self.steps[x] = self._step(x.op, *x.args)

    def of(self, value: Value) -> _Step:
        return self.steps.get(value, (0, []))

    def _step(self, op: str, x: Value, y: Value) -> _Step:
        left, right = self.of(x), self.of(y)
        if left is None or right is None or not (left[0] or right[0]):
            return left and right
        if op == "mul":
            moving, factor = (left, y) if left[0] else (right, x)
            return None if factor in self.varying else scaled_step(moving, factor)
        if left[0] and right[0] and left[1] != right[1]:
            return None
        total = left[0] + right[0] if op == "add" else left[0] - right[0]
        return total, (left[1] or right[1]) if total else []
