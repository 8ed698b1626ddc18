"""The SPMD vectoriser: it covers each scheduled loop with groups of lanes, and finishes its reductions."""

from collections.abc import Sequence

from anyshape.core.dtypes import identity

from . import builder, ir
from .arithmetic import ceil_divide, maximum
from .builder import const, counted
from .cost import code_size, native_lanes
from .ir import Buffer, Function, Order, Statement, Value
from .lanes import Linear, horizontal, ramp, splat
from .rewrite import Rewriter
from .spmd import Lanes, update
from .target import Target

# A larger body is emitted once, under a mask, rather than once more for the last few iterations.
_LARGEST_REPEATED_BODY = 400


def _power_of_two(least: int) -> int:
    """LLVM keeps a vector in registers from block to block only if its width is one."""
    return max(1 << (least - 1).bit_length(), 2)


def _widths(count: int, native: int) -> list[int]:
    """Groups of lanes that cover `count` iterations. Only the last may have idle lanes."""
    registers, rest = divmod(count, native)
    whole = [native << bit for bit in reversed(range(registers.bit_length())) if registers >> bit & 1]
    return [*whole, _power_of_two(rest)] if rest else whole


def _together(groups: Sequence[Lanes], block: Sequence[Statement]) -> None:
    """Emit `block` for each group, with one copy of each inner loop, so that their latencies overlap."""
    for statement in block:
        if len(groups) > 1 and isinstance(statement, ir.Loop) and not groups[0].varies(statement.extent):
            order = Order.BACKWARD if statement.order is Order.BACKWARD else Order.FORWARD
            for index in counted(groups[0].get(statement.extent), order):
                for group in groups:
                    group.values[statement.index] = index
                _together(groups, statement.body)
        else:
            for group in groups:
                group.block([statement])


class _Vectorizer(Rewriter):
    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target = target

    def store(self, store: ir.Store) -> None:
        update(*self.place(store.buffer, store.index), self.get(store.value), store.combine)

    def loop(self, loop: ir.Loop) -> None:
        extent = self.get(loop.extent)
        if loop.lanes <= 1:
            for index in counted(extent, loop.order):
                self.iteration(loop, index)
            return
        lanes = _power_of_two(loop.lanes)
        native = min(lanes, native_lanes(loop, self.target))
        sum_width = _widths(extent.attr, native)[0] if 0 < (extent.known or 0) < lanes else lanes
        sums = {
            old: self._partials(self.buffers[old], combine, sum_width)
            for old, combine in loop.reduces.items()
        }

        def run(start: Value, widths: Sequence[int], may_overrun: bool = False) -> None:
            groups = []
            for width in widths:
                mask = ramp(width) < splat(extent - start, width) if may_overrun else None
                groups.append(
                    Lanes(self, width, None if mask is None or mask.known is True else mask, sums, sum_width)
                )
                groups[-1].values[loop.index] = Linear(start, ramp(width))
                start += width
            _together(groups, loop.body)

        is_exact = extent.known is not None and extent.known % lanes == 0
        if code_size(loop.body) > _LARGEST_REPEATED_BODY and not is_exact:
            for step in counted(ceil_divide(extent, sum_width)):
                run(step * sum_width, [sum_width], may_overrun=True)
        else:
            steps = maximum(extent, 0) // lanes
            for step in counted(steps):
                run(step * lanes, [lanes])
            done, rest = steps * lanes, extent - steps * lanes
            if rest.known is not None:
                run(done, _widths(max(rest.known, 0), native), may_overrun=True)
            else:
                for step in counted(ceil_divide(rest, native)):
                    run(done + step * native, [native], may_overrun=True)
        for old, partials in sums.items():
            total, combine = self.buffers[old], loop.reduces[old]
            for k in counted(total.shape[0]):
                update(
                    total,
                    (k,),
                    horizontal(combine, builder.load(partials, (k * sum_width,), sum_width)),
                    combine,
                )

    def _partials(self, total: Buffer, combine: str, lanes: int) -> Buffer:
        partials = builder.alloc(total.dtype, [total.shape[0] * lanes])
        for k in counted(total.shape[0]):
            builder.store(partials, (k * lanes,), const(identity(combine, total.dtype), total.dtype, lanes))
        return partials


def vectorize(function: Function, target: Target) -> Function:
    return _Vectorizer(target).run(function)
