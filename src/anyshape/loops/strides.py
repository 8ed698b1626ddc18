"""How each value changes from one iteration of a loop to the next."""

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
