"""Values across SIMD lanes, for the vectoriser."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from anyshape.core.dtypes import BOOL, INT64

from .arithmetic import apply, combined, select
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


def shuffle(x: Value, y: Value, positions: Iterable[int]) -> Value:
    """The lanes at `positions` in `x` followed by `y`."""
    chosen = tuple(positions)
    return x if chosen == tuple(range(x.lanes)) else apply("shuffle", (x, y), x.dtype, len(chosen), chosen)


def horizontals(combine: str, vectors: Sequence[Value]) -> Value:
    """`horizontal` of as many vectors as each has lanes, as one vector."""
    lanes, block = len(vectors), 1
    while len(vectors) > 1:
        firsts = [k - block + lanes if k & block else k for k in range(lanes)]
        vectors = [
            combined(combine, shuffle(x, y, firsts), shuffle(x, y, [k + block for k in firsts]))
            for x, y in zip(vectors[::2], vectors[1::2])
        ]
        block *= 2
    return vectors[0]


def mirrored(x: Value) -> Value:
    if x.op == "const":
        return const(x.attr[::-1], x.dtype, x.lanes) if isinstance(x.attr, tuple) else x
    return shuffle(x, x, reversed(range(x.lanes)))


def widen(x: Value, filler: Any, lanes: int) -> Value:
    return shuffle(x, const(filler, x.dtype, x.lanes), [min(lane, x.lanes) for lane in range(lanes)])


def exact_quotient(count: Value, lanes: int) -> Value | None:
    """`count / lanes`, if the way that `count` is written shows that nothing is left over."""
    other, factor = count.args if count.op == "mul" else (const(1), count)
    return other * (factor.known // lanes) if factor.known is not None and factor.known % lanes == 0 else None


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

    @property
    def is_descending(self) -> bool:
        return bool(self.offsets.known == tuple(range(0, -self.offsets.lanes, -1)))

    def whole(self) -> Value:
        return self.offsets + splat(self.base, self.offsets.lanes)
