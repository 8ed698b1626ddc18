"""Peels the edges off a loop whose branch is `usually` taken, so that the interior runs with no branch.

Padding, rolling and appending a few elements then fuse into a stencil at no cost.
"""

from collections.abc import Iterator

from anyshape.core.dtypes import BOOL

from . import ir
from .arithmetic import apply, maximum, minimum, select
from .builder import const, counted
from .ir import Function, Order, Value
from .rewrite import Rewriter
from .strides import Strides
from .views import is_tiny

_USUALLY = "usually"


def usually_within(position: Value, start: Value, stop: Value) -> Value:
    """`start <= position < stop`, which fails only at a few positions."""
    return apply("le", (start, position), BOOL, 1, _USUALLY) & apply(
        "lt", (position, stop), BOOL, 1, _USUALLY
    )


def _is_usual(statement: ir.Statement) -> bool:
    return type(statement) is Value and statement.attr == _USUALLY


def _is_all_edges(loop: ir.Statement) -> bool:
    """Whether it is a tiny loop with a branch that its index alone decides."""
    if not (isinstance(loop, ir.Loop) and is_tiny(loop.extent)) or loop.lanes or loop.reduces:
        return False
    decided = {loop.index}
    for x in ir.walk(loop.body):
        if type(x) is Value and all(arg.op == "const" or arg in decided for arg in x.args):
            decided.add(x)
        elif isinstance(x, ir.When) and x.condition in decided and x.condition.args:
            return loop.order is Order.PARALLEL
    return False


class _Peeler(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.known: set[Value] = set()
        self.is_edge = False

    def value(self, value: Value) -> None:
        if value in self.known:
            self.values[value] = const(True, BOOL)
        else:
            super().value(value)

    def _margins(self, loop: ir.Loop) -> Iterator[tuple[Value, Value]]:
        """Each comparison that the index decides, with the index at which its two sides are equal."""
        strides, inside = Strides(loop), set(ir.walk(loop.body))
        inside.update([x.index for x in inside if isinstance(x, ir.Loop)])

        def at_start(x: Value) -> Value | None:
            if x not in inside:
                return const(0) if x is loop.index else self.get(x)
            args = [arg for arg in map(at_start, x.args) if arg is not None] if x.op in ("add", "sub") else []
            return apply(x.op, tuple(args), x.dtype, 1) if len(args) == 2 else None

        for test in ir.walk(loop.body):
            if isinstance(test, Value) and _is_usual(test):
                position, bound = test.args[:: -1 if test.op == "le" else 1]
                first, limit = at_start(position), at_start(bound)
                if (
                    (strides.of(position), strides.of(bound)) == (1, 0)
                    and first is not None
                    and limit is not None
                ):
                    yield test, limit - first

    def loop(self, loop: ir.Loop) -> None:
        if _is_all_edges(loop):
            for number in range(loop.extent.attr):
                self.iteration(loop, const(number))
            return
        margins = dict(self._margins(loop)) if loop.order is Order.PARALLEL and not loop.lanes else {}
        if self.is_edge or not margins:
            return super().loop(loop)
        extent = maximum(self.get(loop.extent), 0)
        start, stop = const(0), extent
        for test, at in margins.items():
            start, stop = (maximum(start, at), stop) if test.op == "le" else (start, minimum(stop, at))
        count = maximum(stop - start, 0)
        self.known.update(margins)
        for step in counted(count, Order.PARALLEL, self.reduced(loop)):
            self.iteration(loop, step + start)
        self.known.difference_update(margins)
        self.is_edge = True
        for step in counted(extent - count):
            self.iteration(loop, select(step < start, step, step + count))
        self.is_edge = False


def peel(function: Function) -> Function:
    has_edges = any(_is_usual(x) or _is_all_edges(x) for x in ir.walk(function.body))
    return _Peeler().run(function) if has_edges else function
