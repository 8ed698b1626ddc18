"""Logarithms, from `x = 2 ** k * (1 + f)` and `log(1 + f) = 2 * atanh(f / (2 + f))`."""

import math
from collections.abc import Mapping

from anyshape.loops import Value, as_value, fma, routine
from anyshape.loops.arithmetic import Number, eq, select

from . import coefficients
from .exponential import decay_with_distance
from .floats import bits_of, format_of, from_bits, power_of_two
from .polynomial import Coefficients, polynomial


def _split_normal(x: Value, doublings: Number = 0) -> tuple[Value, Value]:
    """`k - doublings` and `f`, with `1 + f` between `sqrt(1 / 2)` and `sqrt(2)`."""
    form = format_of(x)
    lowest = form.pattern(math.sqrt(0.5))
    bits = bits_of(x) + (form.pattern(1) - lowest)
    biased = from_bits((bits >> form.fraction_bits) | form.pattern(form.rounder))
    mantissa = from_bits((bits & (2**form.fraction_bits - 1)) + lowest)
    return biased - (doublings + (form.rounder + form.bias)), mantissa - 1


def split(x: Value) -> tuple[Value, Value]:
    """`k` and `f` for any positive finite `x`."""
    form = format_of(x)
    is_subnormal = x < form.smallest_normal
    doublings = select(is_subnormal, as_value(form.bits, x), 0)
    return _split_normal(select(is_subnormal, x * 2.0**form.bits, x), doublings)


def _shortfall(f: Value, fit: Mapping[int, Coefficients]) -> tuple[Value, Value]:
    """Two factors of `log(1 + f) - f`. Since `2 * s = f - s * f`, the rounding of `s` barely matters."""
    s = f / (2 + f)
    square = s * s
    return s, fma(square + square, polynomial(square, fit, leading=0), -f)


def _assemble(k: Value, f: Value, correction: Value | None = None) -> Value:
    ln2_high, ln2_low = coefficients.LN2[format_of(f).bits]
    low = k * ln2_low if correction is None else fma(k, ln2_low, correction)
    return fma(k, ln2_high, f) + fma(*_shortfall(f, coefficients.ATANH), low)


def with_limits(x: Value, logarithm: Value) -> Value:
    """`logarithm` where `x` is positive and finite, and what any logarithm of `x` is elsewhere."""
    return select(
        x > 0, select(eq(x, math.inf), x, logarithm), select(eq(x, 0), as_value(-math.inf, x), math.nan)
    )


def log_of_normal(x: Value) -> Value:
    """`log(x)` where `x` is known to be positive, finite and not subnormal."""
    return _assemble(*_split_normal(x))


@routine
def log(x: Value) -> Value:
    return with_limits(x, _assemble(*split(x)))


@routine
def log1p(x: Value) -> Value:
    k, _ = _split_normal(1 + x)
    shrink = power_of_two(2 - k) * 0.25  # 2 ** -k may be subnormal.
    return select(eq(x, 0), x, with_limits(1 + x, _assemble(k, fma(x, shrink, shrink - 1))))


@routine
def logaddexp(x: Value, y: Value) -> Value:
    ratio = decay_with_distance(select(eq(x, y), 0, x - y))
    return select(x > y, x, y) + fma(*_shortfall(ratio, coefficients.ATANH_TO_A_THIRD), ratio)
