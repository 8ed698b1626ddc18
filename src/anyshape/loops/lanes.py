"""Values across SIMD lanes, for the vectoriser."""

from typing import NamedTuple

from anyshape.core.dtypes import BOOL, INT64

from .arithmetic import apply, select
from .builder import const
from .ir import Value


def splat(x: Value, lanes: int) -> Value:
    return x if x.lanes == lanes else apply("splat", (x,), x.dtype, lanes)


def ramp(lanes: int) -> Value:
    return const(tuple(range(lanes)), INT64, lanes)


def horizontal(combine: str, x: Value) -> Value:
    """The lanes combined. On bools, "max" is `any`."""
    return x if x.lanes == 1 else apply("horizontal", (x,), x.dtype, 1, combine)


def any_lane(mask: Value) -> Value:
    return const(mask.known, BOOL) if isinstance(mask.known, bool) else horizontal("max", mask)


def first_lane(mask: Value) -> Value:
    """The position of the first true lane, which must exist."""
    return apply("first_lane", (mask,), INT64, 1)


def extract(x: Value, lane: Value) -> Value:
    if isinstance(x.known, tuple) and lane.op == "const":
        return const(x.known[lane.known], x.dtype)
    return x if x.lanes == 1 else apply("extract", (x, lane), x.dtype, 1)


def widen(x: Value, filler: Value) -> Value:
    """`x` in the first lanes of `filler`."""
    return x if x.lanes == filler.lanes else apply("widen", (x, filler), x.dtype, filler.lanes)


def only_active(x: Value, mask: Value | None, filler: Value | float) -> Value:
    return (
        x
        if mask is None
        else select(mask, x, splat(filler, x.lanes) if isinstance(filler, Value) else filler)
    )


class Linear(NamedTuple):
    """An integer that is `base + offsets` in each lane. Kept apart, they make cheap addresses."""

    base: Value
    offsets: Value

    @property
    def is_consecutive(self) -> bool:
        return self.offsets is ramp(self.offsets.lanes)

    def whole(self) -> Value:
        return self.offsets + splat(self.base, self.offsets.lanes)
