"""The checked mode: every load and store is tested against its buffer, and fresh memory is poisoned."""

import math

from anyshape.core import Failure

from . import builder, ir
from .builder import const, counted
from .ir import Function, Space
from .lanes import any_lane, horizontal, only_active, ramp, splat
from .rewrite import Rewriter

_OUT_OF_BOUNDS = Failure(AssertionError, "Generated code reached element {0} of a buffer of {1}.", "anyshape")


class _Checker(Rewriter):
    def alloc(self, alloc: ir.Alloc) -> None:
        super().alloc(alloc)
        buffer = self.buffers[alloc.buffer]
        if buffer.space not in (Space.INPUT, Space.UPDATED):
            poison = const(math.nan if buffer.dtype.kind == "f" else 0x5A5A5A5A5A5A5A5A, buffer.dtype)
            for position in counted(buffer.shape[0]):
                builder.store(buffer, (position,), poison)

    def _check(self, access: ir.Load | ir.Store, lanes: int) -> None:
        size, start, mask = (
            self.buffers[access.buffer].shape[0],
            self.get(access.index[0]),
            self.get_optional(access.mask),
        )
        positions = splat(start, lanes) + (
            ramp(lanes) if access.offsets is None else self.get(access.offsets)
        )
        outside = only_active((positions < 0) | (positions >= splat(size, lanes)), mask, False)
        builder.check(~any_lane(outside), _OUT_OF_BOUNDS, [horizontal("max", positions), size])

    def load(self, load: ir.Load) -> None:
        self._check(load, load.lanes)
        super().load(load)

    def store(self, store: ir.Store) -> None:
        self._check(store, store.value.lanes)
        super().store(store)


def with_bounds_checks(function: Function) -> Function:
    return _Checker().run(function)
