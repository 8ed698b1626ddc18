"""Sine, cosine and tangent, from `x = n * pi / 2 + r` with `abs(r) <= pi / 4`."""

import math
from typing import NamedTuple

import numpy as np

from anyshape.core.dtypes import FLOAT64, INT64
from anyshape.loops import Value, as_value, bitcast, fma, loop, rint, routine, table, variable, when
from anyshape.loops.arithmetic import convert, eq, maximum, minimum, ne, select

from . import coefficients
from .floats import bits_of, format_of, from_bits, with_exponent_field
from .polynomial import polynomial
from .wide import Wide, constant, either, exact_product, ordered_sum, widened

_DIGITS = np.array(coefficients.TWO_OVER_PI_DIGITS[64])
_DIGITS_NEEDED = 7


class Angle(NamedTuple):
    quadrant: Value
    """An integer whose low bits hold `n`."""
    rest: Wide

    def _sine_and_cosine(self) -> tuple[Wide, Wide]:
        """Those of `r`."""
        r, low = self.rest.high, self.rest.low
        z = r * r
        head = fma(z, -0.5, 1)
        sine_tail = fma(z * r, polynomial(z, coefficients.SIN), low * head)
        head_error = fma(-0.5 * r, r, 1 - head)
        cosine_tail = fma(z * z, polynomial(z, coefficients.COS, leading=0), fma(-r, low, head_error))
        return ordered_sum(r, sine_tail), ordered_sum(head, cosine_tail)

    @property
    def _is_odd(self) -> Value:
        return ne(self.quadrant & 1, 0)

    def sin(self) -> Wide:
        sine, cosine = self._sine_and_cosine()
        chosen, sign = (
            either(self._is_odd, cosine, sine),
            (self.quadrant & 2) << (format_of(sine.high).bits - 2),
        )
        return Wide(from_bits(bits_of(chosen.high) ^ sign), from_bits(bits_of(chosen.low) ^ sign))

    def cos(self) -> Wide:
        return Angle(self.quadrant + 1, self.rest).sin()

    def tan(self) -> Wide:
        sine, cosine = self._sine_and_cosine()
        return either(self._is_odd, -cosine, sine) / either(self._is_odd, sine, cosine)

    def cot(self) -> Wide:
        return -Angle(self.quadrant + 1, self.rest).tan()


def _half_pi(like: Value) -> Wide:
    return constant(coefficients.PI, like).scaled(0.5)


def _reduce_huge(x: Value) -> tuple[Value, Wide]:
    """`n` modulo 4, and `r`, for a float64.

    As Payne and Hanek do, it skips the digits of `2 / pi` whose products with `x` are multiples of 4.
    """
    form, digits = format_of(x), table(_DIGITS)
    last_bit = bitcast(bits_of(abs(x)) >> form.fraction_bits, INT64) - (form.bias + form.fraction_bits)
    first = minimum(maximum(last_bit - 2, 0) >> 5, len(_DIGITS) - _DIGITS_NEEDED)
    scaled = variable(x * with_exponent_field(form.bias - 32 * first))
    n, high, low = (variable(as_value(0, x)) for _ in range(3))
    for position in loop(_DIGITS_NEEDED):
        scaled.value *= 2.0**-32
        product, total = exact_product(scaled.value, digits[first + position]), Wide(high.value, low.value)
        for term in (product.high, product.low):
            total += fma(rint(0.25 * term), -4, term)
            n.value += rint(total.high)
            total = ordered_sum(total.high - rint(total.high), total.low)
        high.value, low.value = total.high, total.low
    return n.value, Wide(high.value, low.value) * _half_pi(x)


def radians(x: Value) -> Angle:
    """Three words of `pi / 2` are enough (Cody and Waite) until `x` is huge."""
    form = format_of(x)
    first, second, third = (-0.5 * word for word in coefficients.PI[form.bits])
    rounded = fma(x, 2 / math.pi, form.rounder)
    n = rounded - form.rounder
    middle = exact_product(n, second)
    r = ordered_sum(fma(n, first, x), middle.high)  # The first is exact, and a multiple of the second's ulp.
    quadrant, high, low = map(variable, (rounded, r.high, r.low + fma(n, third, middle.low)))
    with when(abs(x) > 2.0 ** (form.fraction_bits * 3 // 4)):
        turns, rest = _reduce_huge(convert(x, FLOAT64))
        quadrant.value = convert(turns, x.dtype) + form.rounder
        high.value = convert(rest.high, x.dtype)
        low.value = convert(rest.high - convert(high.value, FLOAT64) + rest.low, x.dtype)
    return Angle(bits_of(quadrant.value), Wide(high.value, low.value))


def half_turns(x: Value) -> Angle:
    """The angle `pi * x`, whose reduction is exact."""
    within_turn = fma(rint(0.5 * x), -2, x)
    rounded = fma(within_turn, 2, format_of(x).rounder)
    rest = fma(rounded - format_of(x).rounder, -0.5, within_turn)
    return Angle(bits_of(rounded), constant(coefficients.PI, x) * rest)


def part_of_turn(k: Value, n: Value) -> Angle:
    """The angle `2 * pi * k / n`, for whole numbers. Its reduction is exact too."""
    rounded = 4 * k / n + format_of(k).rounder
    rest = fma(format_of(k).rounder - rounded, n, 4 * k) / (2 * n)
    return Angle(bits_of(rounded), constant(coefficients.PI, k) * rest)


@routine
def sin(x: Value) -> Value:
    return select(eq(x, 0), x, radians(x).sin().high)


@routine
def cos(x: Value) -> Value:
    return radians(x).cos().high


@routine
def tan(x: Value) -> Value:
    return select(eq(x, 0), x, radians(x).tan().rounded)


@routine
def sinc(x: Value) -> Value:
    ratio = half_turns(x).sin() / constant(coefficients.PI, x) / widened(x)
    return select(abs(x) < format_of(x).epsilon, 1, ratio.rounded)
