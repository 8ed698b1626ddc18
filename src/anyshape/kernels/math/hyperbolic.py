"""The hyperbolic functions and their inverses."""

import math

from anyshape.loops import Value, as_value, copysign, floor, fma, routine
from anyshape.loops.arithmetic import eq, select

from . import coefficients
from .exponential import exp_wide
from .floats import at_most, bits_of, format_of, with_exponent_field
from .logarithm import log_of_wide
from .polynomial import odd_polynomial
from .wide import either, exact_product, ordered_sum, widened


def _half_exp(x: Value) -> Value:
    return exp_wide(widened(abs(x)), doublings=-1)


@routine
def cosh(x: Value) -> Value:
    return _half_exp(x) + 0.25 / _half_exp(x)


@routine
def sinh(x: Value) -> Value:
    far = _half_exp(x) - 0.25 / _half_exp(x)
    return copysign(select(abs(x) < 1, odd_polynomial(x, coefficients.SINH), far), x)


def _tanh_limit(x: Value) -> float:
    """Beyond this, the gap between `tanh` and 1 is about to be subnormal."""
    return (format_of(x).bias // 2 - 2) * math.log(2)


def _tanh_and_gap(x: Value) -> tuple[Value, Value]:
    """`tanh(abs(x))`, and 1 less that. A loop that needs both pays for one.

    One polynomial gives `tanh(r)` up to 1/2, and the addition formula shifts it by `n * log(2)`.
    """
    form = format_of(x)
    distance = at_most(abs(x), _tanh_limit(x))
    n = floor(fma(distance, 1 / math.log(2), 1 - math.atanh(0.5) / math.log(2)))
    near = odd_polynomial(fma(n, -math.log(2), distance), coefficients.TANH, leading=0)
    half_power = with_exponent_field(bits_of(fma(n, 2, form.rounder + form.bias - 1)))  # 4 ** n / 2
    gap = (1 - near) / fma(half_power - 0.5, near, half_power + 0.5)
    return select(n > 0, 1 - gap, near), gap


@routine
def tanh(x: Value) -> Value:
    return copysign(_tanh_and_gap(x)[0], x)


@routine
def tanh_slope(x: Value) -> Value:
    _, gap = _tanh_and_gap(x)
    return select(abs(x) > _tanh_limit(x), 0, gap * (2 - gap))


def _log_of_root_sum(x: Value, offset: int) -> Value:
    """`log(x + sqrt(x * x + offset))`, which is `log(2 * x)` long before the square overflows."""
    is_large = x > 1 / format_of(x).epsilon
    total = either(is_large, widened(x), (exact_product(x, x) + offset).sqrt() + x)
    return log_of_wide(total, select(is_large, as_value(1, x), 0))


def _odd(x: Value, magnitude: Value) -> Value:
    """An odd function that starts out as `x`, from its value at `abs(x)`."""
    return select(abs(x) < math.sqrt(format_of(x).epsilon) / 2, x, copysign(magnitude, x))


@routine
def arcsinh(x: Value) -> Value:
    return _odd(x, _log_of_root_sum(abs(x), 1))


@routine
def arccosh(x: Value) -> Value:
    return select(x < 1, math.nan, _log_of_root_sum(x, -1))


@routine
def arctanh(x: Value) -> Value:
    ratio = ordered_sum(1, abs(x)) / ordered_sum(1, -abs(x))
    return _odd(x, select(eq(abs(x), 1), math.inf, 0.5 * log_of_wide(ordered_sum(ratio.high, ratio.low))))
