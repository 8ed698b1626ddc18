"""Logarithms, from `x = 2 ** k * (1 + f)` and `log(1 + f) = 2 * atanh(s)`, where `s = f / (2 + f)`."""

import math
from collections.abc import Mapping

from anyshape.loops import Value, as_value, fma, routine
from anyshape.loops.arithmetic import Number, eq, select

from . import coefficients
from .exponential import decay
from .floats import bits_of, exponent_field, format_of, from_bits, power_of_two, without_subnormals
from .polynomial import Coefficients, polynomial
from .wide import Wide, constant, exact_sum, ordered_sum, widened


def _split_normal(x: Value, doublings: Number = 0) -> tuple[Value, Value]:
    """`k - doublings` and `f`, with `1 + f` between `sqrt(1 / 2)` and `sqrt(2)`."""
    form = format_of(x)
    lowest = form.pattern(math.sqrt(0.5))
    bits = bits_of(x) + (form.pattern(1) - lowest)
    mantissa = from_bits((bits & (2**form.fraction_bits - 1)) + lowest)
    return exponent_field(bits) - (doublings + (form.rounder + form.bias)), mantissa - 1


def _split(x: Value) -> tuple[Value, Value]:
    return _split_normal(*without_subnormals(x))


def _shortfall(f: Value, fit: Mapping[int, Coefficients]) -> tuple[Value, Value]:
    """Two factors of `log(1 + f) - f`. Since `2 * s = f - s * f`, the rounding of `s` barely matters."""
    s = f / (2 + f)
    square = s * s
    return s, fma(square + square, polynomial(square, fit, leading=0), -f)


def _assemble(k: Value, f: Value, correction: Value | None = None) -> Value:
    ln2 = constant(coefficients.LN2, f)
    low = k * ln2.low if correction is None else fma(k, ln2.low, correction)
    return fma(k, ln2.high, f) + fma(*_shortfall(f, coefficients.ATANH), low)


def with_limits(x: Value, logarithm: Value) -> Value:
    """`logarithm` where `x` is positive and finite, and what any logarithm of `x` is elsewhere."""
    outside = select(eq(x, 0), as_value(-math.inf, x), math.nan)
    return select(x > 0, select(eq(x, math.inf), x, logarithm), outside)


def log_of_normal(x: Value) -> Value:
    """`log(x)` where `x` is known to be positive, finite and not subnormal."""
    return _assemble(*_split_normal(x))


def log_of_positive(x: Value) -> Value:
    """`log(x)` where `x` is known to be positive and finite."""
    return _assemble(*_split(x))


def log_of_wide(x: Wide, doublings: Number = 0) -> Value:
    """`log(x * 2 ** doublings)`."""
    k, f = _split(x.high)
    return with_limits(x.high, _assemble(k + doublings, f, x.low / x.high))


def wide_log(x: Value | Wide) -> Wide:
    """The logarithm of a positive finite number, with about 12 more bits than a float has."""
    if isinstance(x, Wide):
        return wide_log(x.high) + x.low / x.high
    k, f = _split(x)
    s = widened(f) / ordered_sum(2, f)
    square, two_thirds = s * s, constant(coefficients.TWO_THIRDS, x)
    z = square.rounded
    series = fma(z + z, polynomial(z, coefficients.ATANH_AFTER_CUBE), two_thirds.low)
    rest = square * s * ordered_sum(two_thirds.high, series)
    whole = constant(coefficients.LN2, x) * k
    first = ordered_sum(whole.high, s.high + s.high)
    second = ordered_sum(first.high, rest.high)
    return ordered_sum(second.high, (first.low + second.low) + (fma(s.low, 2, rest.low) + whole.low))


@routine
def log(x: Value) -> Value:
    return with_limits(x, log_of_positive(x))


@routine
def log2(x: Value) -> Value:
    return with_limits(x, (wide_log(x) * constant(coefficients.LOG2_E, x)).rounded)


@routine
def log10(x: Value) -> Value:
    return with_limits(x, (wide_log(x) * constant(coefficients.LOG10_E, x)).rounded)


@routine
def log1p(x: Value) -> Value:
    k, _ = _split_normal(1 + x)
    shrink = power_of_two(2 - k) * 0.25  # 2 ** -k may be subnormal.
    return select(eq(x, 0), x, with_limits(1 + x, _assemble(k, fma(x, shrink, shrink - 1))))


@routine
def logaddexp(x: Value, y: Value) -> Value:
    larger = select(x > y, x, y)
    gap = exact_sum(select(x > y, y, x), -larger)
    ratio = decay(select(eq(x, y), 0, gap.high), select(gap.high > format_of(x).log_underflow, gap.low, 0))
    return larger + fma(*_shortfall(ratio, coefficients.ATANH_TO_A_THIRD), ratio)


@routine
def logit(p: Value) -> Value:
    odds = widened(p) / exact_sum(-p, 1)
    return log_of_wide(ordered_sum(odds.high, select(p < 1, odds.low, 0)))
