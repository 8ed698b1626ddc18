"""Exponentials, from `exp(x) = 2 ** n * exp(r)` with `abs(r) <= log(2) / 2`."""

import math
from typing import NamedTuple

from anyshape.loops import Value, fma, routine
from anyshape.loops.arithmetic import select

from . import coefficients
from .floats import at_least, at_most, bits_of, format_of, with_exponent_field
from .polynomial import fraction, polynomial
from .wide import Wide


class _Reduced(NamedTuple):
    """`expm1(r)` is `growth`, or more exactly `head + tail`. What a caller does not use costs nothing."""

    field: Value
    """An integer whose low bits hold `n`, plus the offset that was asked for."""
    r: Value
    growth: Value
    head: Value
    tail: Value


def _reduce(x: Value, offset: int, correction: Value | None = None) -> _Reduced:
    form = format_of(x)
    ln2_high, ln2_low = coefficients.LN2[form.bits]
    rounded = fma(x, 1 / math.log(2), form.rounder + offset)
    n = rounded - (form.rounder + offset)
    head = fma(n, -ln2_high, x)  # Exact.
    low = n * -ln2_low if correction is None else fma(n, -ln2_low, correction)
    r = fma(n, -ln2_low, head) if correction is None else head + low
    series = polynomial(r, coefficients.EXP, leading=0)
    return _Reduced(bits_of(rounded), r, fma(r * r, series, r), head, fma(r * r, series, low))


def _scaled(growth: Value, field: Value) -> Value:
    """`(1 + growth) * 2 ** n`, where `field` has `n` and twice the bias.

    With the power in two factors, overflow and subnormal results need no case of their own.
    """
    half = field >> 1
    first = with_exponent_field(half)
    return fma(growth, first, first) * with_exponent_field(field - half)


def _in_range(x: Value) -> Value:
    form = format_of(x)
    return at_least(at_most(x, form.log_overflow), form.log_underflow)


@routine
def exp(x: Value) -> Value:
    reduced = _reduce(_in_range(x), 2 * format_of(x).bias)
    return _scaled(reduced.growth, reduced.field)


def exp_wide(x: Wide, doublings: int = 0) -> Value:
    """`exp(x) * 2 ** doublings`, close enough to be exact wherever the true result is a float."""
    form = format_of(x.high)
    correction = select(abs(x.high) < -form.log_underflow, x.low, 0)
    reduced = _reduce(_in_range(x.high), 2 * form.bias + doublings, correction)
    return _scaled(reduced.head + reduced.tail, reduced.field)


@routine
def exp2(x: Value) -> Value:
    form = format_of(x)
    limited = at_least(at_most(x, form.log_overflow / math.log(2)), form.log_underflow / math.log(2))
    rounded = limited + (form.rounder + 2 * form.bias)
    r = (limited - (rounded - (form.rounder + 2 * form.bias))) * math.log(2)
    return _scaled(fma(r * r, polynomial(r, coefficients.EXP, leading=0), r), bits_of(rounded))


def _raised_decay(x: Value, correction: Value | None = None) -> Value:
    """`decay` times `2 ** bits`, which is never subnormal."""
    form = format_of(x)
    reduced = _reduce(at_least(x, form.log_underflow), form.bias + form.bits, correction)
    power = with_exponent_field(reduced.field)
    return fma(reduced.growth, power, power)


def decay(x: Value, correction: Value | None = None) -> Value:
    """`exp(x + correction)` for `x <= 0`. It cannot overflow, so one of the two factors can be a constant."""
    return _raised_decay(x, correction) * 2.0 ** -format_of(x).bits


def decay_in_parts(x: Wide) -> tuple[Value, Value, Value]:
    """`exp(x) * 2 ** bits` for `log_underflow <= x <= 0`, as a power of two, a numerator and a denominator.

    The ratio has half the terms of the polynomial, which pays for a caller that divides anyway.
    """
    form = format_of(x.high)
    reduced = _reduce(x.high, form.bias + form.bits, x.low)
    odd, even = fraction(reduced.r * reduced.r, coefficients.HALF_TANH)
    return with_exponent_field(reduced.field), fma(reduced.r, odd, even), fma(-reduced.r, odd, even)


@routine
def expm1(x: Value) -> Value:
    form = format_of(x)
    # Working with half the result keeps the power of two finite.
    limited = at_least(at_most(x, (form.bias + 1.25) * math.log(2)), -form.bits)
    reduced = _reduce(limited, form.bias - 1)
    power = with_exponent_field(reduced.field)
    half = fma(power, reduced.tail, fma(power, reduced.head, power - 0.5))
    return select(abs(x) < form.epsilon / 4, x, half + half)


@routine
def logistic(x: Value) -> Value:
    tail, one = _raised_decay(-abs(x)), 2.0 ** format_of(x).bits
    return select(x < 0, tail, one) / (one + tail)
