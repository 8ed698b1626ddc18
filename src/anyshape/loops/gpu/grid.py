"""Shares the iterations of a kernel's parallel loop among teams. The result is the program of one team."""

from collections.abc import Iterator

from anyshape.core.dtypes import FLOAT64, INT64

from .. import builder, ir
from ..arithmetic import ceil_divide, convert, minimum
from ..builder import const, counted
from ..ir import Buffer, Function, Order, Value
from ..rewrite import Rewriter
from .arguments import Arguments, Partials
from .cost import Strategy, scattered_sums
from .failures import ranks_by_item
from .ir import TEAM, TEAMS, Instruction, Level, atomic, may_fail
from .nests import emit_iteration, iteration_count, nest_of
from .sums import partial_results


class _Sharer(Rewriter):
    def __init__(self, top: ir.Loop, strategy: Strategy, arguments: Arguments) -> None:
        super().__init__()
        self.top, self.strategy, self.arguments = top, strategy, arguments
        self.common: dict[Buffer, Buffer] = {}

    def reduced(self, loop: ir.Loop) -> dict[Buffer, str]:
        return {self.buffers[b]: how for b, how in loop.reduces.items() if b not in self.common}

    def store(self, store: ir.Store) -> None:
        if common := self.common.get(store.buffer):
            term = convert(self.get(store.value), common.dtype)
            return atomic(Instruction.ATOMIC_ADD, common, self.get(store.index[0]), term)
        super().store(store)

    def _partials(self, total: Buffer, is_common: bool) -> Buffer:
        # Wide sums hide the order of the additions, and 64-bit atomics flush nothing to zero.
        dtype = total.dtype if not is_common else FLOAT64 if total.dtype.kind == "f" else INT64
        outer = self.arguments.memory[total.position]
        assert isinstance(outer, Buffer)
        return self.arguments.buffer(Partials(outer, self.top.reduces[total], dtype, is_common), dtype, True)

    def _turns(self, count: Value) -> Iterator[Value]:
        reduces, by_thread = self.reduced(self.top), self.strategy.level is Level.THREAD
        # The failure of the first team is reported, so that team must have the first iterations.
        if by_thread or (may_fail(self.top.body) and not ranks_by_item(self.top)):
            length, order = ceil_divide(count, TEAMS), Order.THREADS if by_thread else Order.FORWARD
            for step in counted(minimum(length, count - TEAM * length), order, reduces):
                yield TEAM * length + step
        else:
            for step in counted(ceil_divide(count - TEAM, TEAMS), Order.FORWARD, reduces):
                yield step * TEAMS + TEAM

    def loop(self, loop: ir.Loop) -> None:
        if loop is not self.top:
            return super().loop(loop)
        nest, scattered = nest_of(loop), scattered_sums(loop)
        self.common = {b: self._partials(b, is_common=True) for b in loop.reduces if b in scattered}
        reduces = {b: how for b, how in loop.reduces.items() if b not in scattered}
        with partial_results(self, reduces, Order.PARALLEL) as results:
            for position in self._turns(iteration_count(self, nest)):
                emit_iteration(self, nest, position)
        for total, result in results.items():
            partials, size = self._partials(total, is_common=False), result.shape[0]
            for k in counted(size, Order.PARALLEL):
                builder.store(partials, (TEAM * size + k,), builder.load(result, (k,)))


def as_one_iteration(function: Function) -> Function:
    """Sequential code as a parallel loop, for a strategy to apply to."""
    arguments = [x for x in function.body if isinstance(x, ir.Alloc) and x.buffer.position >= 0]
    body = [x for x in function.body if x not in arguments]
    loop = ir.Loop(Value("index", (), INT64), const(1), body, Order.PARALLEL)
    return Function(function.sizes, [*arguments, loop])


def share(function: Function, strategy: Strategy, arguments: Arguments) -> Function:
    top = function.body[-1]
    assert isinstance(top, ir.Loop)
    return _Sharer(top, strategy, arguments).run(function)
