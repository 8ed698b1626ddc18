"""Runs iterations of a parallel loop side by side, one in each SIMD lane.

A value stays scalar while it is the same in all lanes. Buffers that belong to one iteration are interleaved.
Branches and inner loops that differ between lanes run under a mask, and only while some lane is active.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

from anyshape.core.dtypes import BOOL, INT64, identity

from . import builder, ir
from .arithmetic import COMPARISONS, apply, combined, maximum, minimum, select
from .builder import const, counted
from .cost import code_size
from .flatten import TOO_MANY
from .ir import Buffer, Value
from .lanes import (
    Linear,
    any_lane,
    extract,
    first_lane,
    horizontal,
    mirrored,
    only_active,
    ramp,
    splat,
    widen,
)
from .rewrite import Rewriter

# A loop whose length differs between lanes is emitted twice if it is no larger, once without its mask.
_LARGEST_SPLIT_BODY = 200


def update(buffer: Buffer, index: ir.Index, value: Value, combine: str | None) -> None:
    """With the schedule settled, an update is a load and a store."""
    builder.store(
        buffer,
        index,
        combined(combine, builder.load(buffer, index, value.lanes), value) if combine else value,
    )


class Sums(NamedTuple):
    """For each buffer that a loop reduces, one that has `width` partial results for each of its elements."""

    partials: dict[Buffer, Buffer]
    width: int


class Lanes(Rewriter):
    """Emits a loop's body for `width` iterations."""

    def __init__(self, outer: Rewriter, width: int, mask: Value | None, sums: Sums) -> None:
        self.values, self.buffers = ChainMap({}, outer.values), ChainMap({}, outer.buffers)
        self.width, self.mask, (self.sums, self.sum_width) = width, mask, sums
        self.tail_mask = mask
        self.private: dict[Buffer, Value | None] = {}
        """The mask under which each interleaved buffer was made."""

    def get(self, value: Value) -> Value:
        new: Any = super().get(value)
        return new.whole() if isinstance(new, Linear) else new

    def wide(self, value: Value) -> Value:
        return splat(self.get(value), self.width)

    def linear(self, value: Value) -> Linear:
        new: Any = super().get(value)
        if isinstance(new, Linear):
            return new
        return Linear(new, const(0, INT64, self.width)) if new.lanes == 1 else Linear(const(0), new)

    def varies(self, value: Value) -> bool:
        new: Any = super().get(value)
        return isinstance(new, Linear) or new.lanes > 1

    @contextmanager
    def restricted(self, condition: Value) -> Iterator[None]:
        previous = self.mask
        self.mask = condition if previous is None else previous & condition
        yield
        self.mask = previous

    def value(self, value: Value) -> None:
        if not any(map(self.varies, value.args)):
            return super().value(value)
        if value.dtype == INT64 and value.op in ("add", "sub"):
            pairs = zip(*map(self.linear, value.args))
            self.values[value] = Linear(*(x + y if value.op == "add" else x - y for x, y in pairs))
        elif value.dtype == INT64 and value.op == "mul" and not all(map(self.varies, value.args)):
            factor, scaled = sorted(value.args, key=self.varies)
            base, offsets = self.linear(scaled)
            self.values[value] = Linear(base * self.get(factor), offsets * self.wide(factor))
        else:
            args = tuple(map(self._wide_mask if value.op in ("and", "or") else self.wide, value.args))
            self.values[value] = apply(value.op, args, value.dtype, self.width, value.attr)

    def _wide_mask(self, value: Value) -> Value:
        """LLVM would widen a scalar bool anew in each iteration. Compared in lanes, it is wide already."""
        new = self.get(value)
        if new.lanes > 1 or new.op not in COMPARISONS or new.args[0].dtype.kind != "f":
            return self.wide(value)
        return apply(new.op, tuple(splat(x, self.width) for x in new.args), BOOL, self.width)

    def alloc(self, alloc: ir.Alloc) -> None:
        if alloc.buffer.space is not ir.Space.LOCAL:
            return super().alloc(alloc)
        size = self.get(alloc.buffer.shape[0])
        largest = horizontal("max", only_active(size, self.mask, 0)) if size.lanes > 1 else size
        self.buffers[alloc.buffer] = builder.alloc(
            alloc.buffer.dtype, [minimum(largest, TOO_MANY) * self.width]
        )
        self.private[alloc.buffer] = self.mask

    def address(self, buffer: Buffer, position: Value) -> tuple[Buffer, Linear]:
        base, offsets = self.linear(position)
        if buffer not in self.private and buffer not in self.sums:
            return self.buffers[buffer], Linear(base, offsets)
        stride = self.sum_width if buffer in self.sums else self.width
        return self.sums.get(buffer, self.buffers[buffer]), Linear(
            base * stride, offsets * stride + ramp(self.width)
        )

    def read(self, buffer: Buffer, address: Linear, is_private: bool) -> Value:
        if address.is_consecutive:
            return builder.load(buffer, (address.base,), self.width, mask=None if is_private else self.mask)
        if address.is_descending:
            mask = None if self.mask is None else mirrored(self.mask)
            return mirrored(builder.load(buffer, (address.base - (self.width - 1),), self.width, mask=mask))
        offsets = address.offsets
        if self.mask is not None:
            # An idle lane reads what an active one does.
            lane = const(0) if self.mask is self.tail_mask else first_lane(self.mask)
            offsets = only_active(offsets, self.mask, extract(offsets, lane))
        return builder.load(buffer, (address.base,), self.width, offsets)

    def load(self, load: ir.Load) -> None:
        if load.buffer not in self.private and not self.varies(load.index[0]):
            return super().load(load)
        self.values[load] = self.read(*self.address(load.buffer, load.index[0]), load.buffer in self.private)

    def store(self, store: ir.Store) -> None:
        (buffer, address), value, mask = (
            self.address(store.buffer, store.index[0]),
            self.wide(store.value),
            self.mask,
        )
        is_private, place = store.buffer in self.private or store.buffer in self.sums, (address.base,)
        if store.buffer in self.private and self.private[store.buffer] is mask:
            mask = None if address.is_consecutive else mask
        if store.buffer in self.sums and address.is_consecutive and self.width < self.sum_width:
            assert store.combine
            filler = identity(store.combine, value.dtype)
            wide = widen(only_active(value, mask, filler), filler, self.sum_width)
            return update(buffer, place, wide, store.combine)
        if is_private and address.is_consecutive:
            if mask is None:
                return update(buffer, place, value, store.combine)
            old = self.read(buffer, address, is_private)
            new = combined(store.combine, old, value) if store.combine else value
            return builder.store(buffer, place, select(mask, new, old))
        if store.combine:
            value = combined(store.combine, self.read(buffer, address, is_private), value)
        if address.is_descending:
            lowest, mask = address.base - (self.width - 1), None if mask is None else mirrored(mask)
            return builder.store(buffer, (lowest,), mirrored(value), mask=mask)
        builder.store(buffer, place, value, None, None if address.is_consecutive else address.offsets, mask)

    def prefetch(self, store: ir.Prefetch) -> None:
        """Each lane would need one of its own."""

    def loop(self, loop: ir.Loop) -> None:
        extent = self.get(loop.extent)
        order = ir.Order.BACKWARD if loop.order is ir.Order.BACKWARD else ir.Order.FORWARD
        if extent.lanes == 1:
            for index in counted(extent, order):
                self.iteration(loop, index)
            return
        longest, shortest = horizontal("max", only_active(extent, self.mask, 0)), const(0)
        has_loops = any(isinstance(x, ir.Loop) and x.extent.op != "const" for x in ir.walk(loop.body))
        if not has_loops and code_size(loop.body) <= _LARGEST_SPLIT_BODY:
            shortest = maximum(horizontal("min", only_active(extent, self.mask, longest)), 0)
        for is_masked in (False, True)[:: -1 if order is ir.Order.BACKWARD else 1]:
            for step in counted(longest - shortest if is_masked else shortest, order):
                index = step + shortest if is_masked else step
                with self.restricted(splat(index, self.width) < extent) if is_masked else nullcontext():
                    self.iteration(loop, index)

    @contextmanager
    def while_any(self, flags: Buffer) -> Iterator[None]:
        """A loop for the lanes whose entry of `flags` is true."""
        again = builder.alloc(BOOL, [1])
        current: Callable[[], Value] = lambda: builder.load(flags, (const(0),), self.width)

        def look() -> None:
            builder.store(again, (const(0),), any_lane(only_active(current(), self.mask, False)))

        look()
        with builder.while_flag(again):
            with self.restricted(current()):
                yield
            look()

    def while_(self, loop: ir.While) -> None:
        with self.while_any(self.buffers[loop.flag]):
            self.block(loop.body)

    def when(self, branch: ir.When) -> None:
        if not self.varies(branch.condition):
            return super().when(branch)
        with self.restricted(self.get(branch.condition)):
            assert self.mask is not None
            with builder.when(any_lane(self.mask)):
                self.block(branch.body)

    def attempt(self, attempt: ir.Attempt) -> None:
        """A failure stops all lanes, so those with a lower item start again: one of them may fail too."""
        items, pending = self.wide(attempt.item), builder.alloc(BOOL, [self.width])
        builder.store(pending, (const(0),), const(True, BOOL, self.width))
        with self.while_any(pending):
            before = builder.failed_item()
            with builder.attempt(const(-1)):
                self.block(attempt.body)
            after = builder.failed_item()
            builder.store(
                pending, (const(0),), splat(after < before, self.width) & (items < splat(after, self.width))
            )

    def check(self, check: ir.Check) -> None:
        if not any(map(self.varies, check.operands)):
            return super().check(check)
        fails = only_active(~self.wide(check.holds), self.mask, False)
        with builder.when(any_lane(fails)):
            items = self.wide(check.item)
            lowest = horizontal("min", only_active(items, fails, ir.NO_FAILURE))
            lane = first_lane(fails & (items <= splat(lowest, self.width)))
            builder.check(
                const(False, BOOL), check.failure, [extract(self.get(x), lane) for x in check.values], lowest
            )
