"""The checked mode: every load and store is tested against its buffer, and fresh memory is poisoned."""

import math

from anyshape.core import Failure
from anyshape.core.dtypes import UINT64

from . import builder, ir
from .arithmetic import convert, maximum
from .builder import const, counted
from .ir import Function, Space, Value
from .lanes import any_lane, only_active, ramp, splat
from .rewrite import Rewriter

OUT_OF_BOUNDS = Failure(AssertionError, "An access from element {0} left a buffer of {1}.", "anyshape")


def _unsigned(position: Value) -> Value:
    """A negative position becomes a huge one."""
    return convert(position, UINT64)


class _Checker(Rewriter):
    def alloc(self, alloc: ir.Alloc) -> None:
        super().alloc(alloc)
        buffer = self.buffers[alloc.buffer]
        if buffer.space not in (Space.INPUT, Space.UPDATED):
            poison = const(math.nan if buffer.dtype.kind == "f" else 0x5A5A5A5A5A5A5A5A, buffer.dtype)
            for position in counted(buffer.shape[0]):
                builder.store(buffer, (position,), poison)

    def _check(self, access: ir.Load | ir.Store, lanes: int) -> None:
        size, start = self.buffers[access.buffer].shape[0], self.get(access.index[0])
        if access.offsets is None and access.mask is None:
            holds = _unsigned(start) < _unsigned(maximum(size - (lanes - 1), 0))
        else:
            positions = splat(start, lanes) + (
                ramp(lanes) if access.offsets is None else self.get(access.offsets)
            )
            outside = _unsigned(positions) >= splat(_unsigned(size), lanes)
            holds = ~any_lane(only_active(outside, self.get_optional(access.mask), False))
        builder.check(holds, OUT_OF_BOUNDS, [start, size])

    def load(self, load: ir.Load) -> None:
        self._check(load, load.lanes)
        super().load(load)

    def store(self, store: ir.Store) -> None:
        self._check(store, store.value.lanes)
        super().store(store)


def with_bounds_checks(function: Function) -> Function:
    return _Checker().run(function)
