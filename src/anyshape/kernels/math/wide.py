"""Numbers of twice the precision, as unevaluated sums of two floats (Dekker's double-length arithmetic)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from anyshape.loops import Value, as_value, fma, sqrt
from anyshape.loops.arithmetic import Number, select

from .floats import format_of


@dataclass(frozen=True, eq=False, slots=True)
class Wide:
    """`high + low`, where `low` is a few units in the last place of `high`. It is NaN if `high` overflows."""

    high: Value
    low: Value

    @property
    def rounded(self) -> Value:
        return self.high + self.low

    def scaled(self, power_of_two: Number) -> Wide:
        return Wide(self.high * power_of_two, self.low * power_of_two)

    def __neg__(self) -> Wide:
        return Wide(-self.high, -self.low)

    def __add__(self, other: Wide | Number) -> Wide:
        total = exact_sum(self.high, other.high if isinstance(other, Wide) else other)
        low = self.low + other.low if isinstance(other, Wide) else self.low
        return ordered_sum(total.high, total.low + low)

    def __sub__(self, other: Wide | Number) -> Wide:
        return self + -other

    def __mul__(self, other: Wide | Number) -> Wide:
        if isinstance(other, Wide):
            product = self * other.high
            return Wide(product.high, fma(self.high, other.low, product.low))
        product = exact_product(self.high, other)
        return Wide(product.high, fma(self.low, other, product.low))

    def __truediv__(self, other: Wide) -> Wide:
        quotient = self.high / other.high
        rest = fma(-quotient, other.low, fma(-quotient, other.high, self.high) + self.low)
        return Wide(quotient, rest / other.high)

    def sqrt(self) -> Wide:
        root = sqrt(self.high)
        return Wide(root, select(root > 0, (fma(-root, root, self.high) + self.low) / (root + root), 0))


def widened(x: Value) -> Wide:
    return Wide(x, as_value(-0.0, x))


def constant(words: Mapping[int, Sequence[float]], like: Value) -> Wide:
    """An entry of `coefficients`, in the precision of `like`."""
    high, low, *_ = words[format_of(like).bits]
    return Wide(as_value(high, like), as_value(low, like))


def exact_sum(x: Value, y: Number) -> Wide:
    total = x + y
    share = total - x
    return Wide(total, (x - (total - share)) + (y - share))


def ordered_sum(larger: Number, smaller: Value) -> Wide:
    """`exact_sum` in half the operations, for operands whose order of magnitude is known."""
    total = larger + smaller
    return Wide(total, smaller - (total - larger))


def exact_product(x: Value, y: Number) -> Wide:
    product = x * y
    return Wide(product, fma(x, y, -product))


def either(condition: Value, if_true: Wide, if_false: Wide) -> Wide:
    return Wide(select(condition, if_true.high, if_false.high), select(condition, if_true.low, if_false.low))
