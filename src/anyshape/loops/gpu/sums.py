"""Partial results of reductions, and the blocking that keeps long sequential sums accurate."""

import contextlib
from collections.abc import Iterator, Mapping

from anyshape.core.dtypes import identity

from .. import builder, ir
from ..arithmetic import ceil_divide, maximum, minimum
from ..builder import const, counted
from ..ir import Buffer, Function, Order
from ..rewrite import Rewriter
from .ir import needs_host

_BLOCK = 256


@contextlib.contextmanager
def partial_results(
    rewriter: Rewriter, reduces: Mapping[Buffer, str], order: Order
) -> Iterator[dict[Buffer, Buffer]]:
    """A block in which the updates of `reduces` go to fresh buffers. Loops of `order` clear those."""
    totals = {old: rewriter.buffers[old] for old in reduces}
    partials = {old: builder.alloc(total.dtype, total.shape) for old, total in totals.items()}
    for old, partial in partials.items():
        for k in counted(partial.shape[0], order):
            builder.store(partial, (k,), const(identity(reduces[old], old.dtype), old.dtype))
    rewriter.buffers.update(partials)
    yield partials
    rewriter.buffers.update(totals)


class SumBlocker(Rewriter):
    """Rewrites each sequential loop as one that declares no reductions."""

    def loop(self, loop: ir.Loop) -> None:
        if loop.order in (Order.FORWARD, Order.BACKWARD) or (loop.reduces and needs_host(loop)):
            return self.sequential(loop, Order.PARALLEL)
        super().loop(loop)

    def sequential(self, loop: ir.Loop, of_elements: Order) -> None:
        order = Order.BACKWARD if loop.order is Order.BACKWARD else Order.FORWARD
        extent = self.get(loop.extent)
        sums = {b: how for b, how in loop.reduces.items() if how == "sum" and b.dtype.kind == "f"}
        if not sums or (extent.op == "const" and extent.attr <= 2 * _BLOCK):
            for index in counted(extent, order):
                self.iteration(loop, index)
            return
        # Clearing and adding a large partial sum must stay cheap beside the terms that go into it.
        length = maximum(sum((self.buffers[b].shape[0] for b in sums), const(0)) >> 4, _BLOCK)
        for number in counted(ceil_divide(extent, length), order):
            with partial_results(self, sums, of_elements) as partials:
                for step in counted(minimum(length, extent - number * length), order):
                    self.iteration(loop, number * length + step)
            for old, partial in partials.items():
                for k in counted(partial.shape[0], of_elements):
                    builder.store(self.buffers[old], (k,), builder.load(partial, (k,)), "sum")


def with_blocked_sums(function: Function) -> Function:
    has_sums = any(isinstance(x, ir.Loop) and x.reduces for x in ir.walk(function.body))
    return SumBlocker().run(function) if has_sums else function
