"""The SPMD vectoriser: it covers each scheduled loop with groups of lanes, and finishes its reductions."""

import contextlib
from collections.abc import Sequence

from anyshape.core.dtypes import identity

from . import builder, ir
from .arithmetic import ceil_divide, maximum, minimum
from .builder import const, counted
from .cost import code_size
from .ir import Buffer, Function, Order, Statement, Value
from .lanes import Linear, exact_quotient, horizontal, horizontals, ramp, splat
from .rewrite import Rewriter
from .spmd import Lanes, Sums, update
from .strides import Strides
from .target import Target
from .widths import native_lanes, sum_lanes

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


def _split(size: int, width: int) -> list[int]:
    return [min(size, width)] * max(size // width, 1)


def _diverges(loop: ir.Loop) -> bool:
    """Whether its lanes run inner loops of different lengths, and so work under a mask anyway."""
    strides = Strides(loop)
    return any(isinstance(x, ir.Loop) and strides.of(x.extent) != 0 for x in ir.walk(loop.body))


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


def _finish(total: Buffer, partials: Buffer, width: int, combine: str) -> None:
    """Combine the lanes of each partial result into `total`, a register of results at a time if there are
    many.
    """
    groups = (total.shape[0].known or 0) // width
    for group in counted(groups):
        vectors = [builder.load(partials, ((group * width + k) * width,), width) for k in range(width)]
        update(total, (group * width,), horizontals(combine, vectors), combine)
    for rest in counted(total.shape[0] - groups * width):
        k = rest + groups * width
        update(total, (k,), horizontal(combine, builder.load(partials, (k * width,), width)), combine)


class _Vectorizer(Rewriter):
    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target = target

    def store(self, store: ir.Store) -> None:
        if store.combine is None:
            return super().store(store)
        update(*self.place(store.buffer, store.index), self.get(store.value), store.combine)

    def loop(self, loop: ir.Loop) -> None:
        extent = self.get(loop.extent)
        if loop.lanes <= 1:
            for index in counted(extent, loop.order):
                self.iteration(loop, index)
            return
        lanes = _power_of_two(loop.lanes)
        native = min(lanes, native_lanes(loop, self.target))
        width = sum_lanes(loop, lanes, self.target)
        width = _widths(extent.attr, native)[0] if 0 < (extent.known or 0) < width else width
        exact = exact_quotient(extent, lanes)
        steps = maximum(extent, 0) // lanes if exact is None else exact
        done = steps * lanes
        rest = extent - done if exact is None else const(0)
        whole = [width] * (lanes // width)
        if rest.known != 0 and (code_size(loop.body) > _LARGEST_REPEATED_BODY or _diverges(loop)):
            sums = self._sums(loop, width)
            for step in counted(ceil_divide(extent, width)):
                self._run(loop, sums, step * width, [width], may_overrun=True)
        elif rest.known is not None:
            sums = self._sums(loop, width)
            for step in counted(steps):
                self._run(loop, sums, step * lanes, whole)
            parts = [part for size in _widths(max(rest.known, 0), native) for part in _split(size, width)]
            self._run(loop, sums, done, parts, may_overrun=True)
        else:
            sums = self._sums(loop, native)
            with builder.when(steps > 0) if loop.reduces else contextlib.nullcontext():
                wide = sums if width == native else self._sums(loop, width)
                for step in counted(steps):
                    self._run(loop, wide, step * lanes, whole)
                for old, combine in loop.reduces.items() if wide is not sums else ():
                    for k in counted(self.buffers[old].shape[0]):
                        for first in range(0, width, native):
                            part = builder.load(wide.partials[old], (k * width + first,), native)
                            update(sums.partials[old], (k * native,), part, combine)
            for step in counted(minimum(ceil_divide(rest, native), lanes // native)):
                self._run(loop, sums, done + step * native, [native], may_overrun=True)
        for old, combine in loop.reduces.items():
            _finish(self.buffers[old], sums.partials[old], sums.width, combine)

    def _run(
        self, loop: ir.Loop, sums: Sums, start: Value, widths: Sequence[int], may_overrun: bool = False
    ) -> None:
        groups = []
        for width in widths:
            mask = ramp(width) < splat(self.get(loop.extent) - start, width) if may_overrun else None
            groups.append(Lanes(self, width, None if mask is None or mask.known is True else mask, sums))
            groups[-1].values[loop.index] = Linear(start, ramp(width))
            start += width
        _together(groups, loop.body)

    def _sums(self, loop: ir.Loop, width: int) -> Sums:
        sums = Sums({}, width)
        for old, combine in loop.reduces.items():
            size, start = self.buffers[old].shape[0], const(identity(combine, old.dtype), old.dtype, width)
            sums.partials[old] = builder.alloc(old.dtype, [size * width])
            for k in counted(size):
                builder.store(sums.partials[old], (k * width,), start)
        return sums


def vectorize(function: Function, target: Target) -> Function:
    return _Vectorizer(target).run(function)
