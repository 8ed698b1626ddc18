"""The gamma function, its logarithm and their derivatives.

Below 4 each is a fit that has the function's zeros as exact factors. From 4 on it has Stirling's form.
"""

import math

from anyshape.loops import Value, as_value, copysign, floor, fma, loop, repeat_while, routine, variable, when
from anyshape.loops.arithmetic import eq, is_nan, ne, select

from . import coefficients
from .exponential import exp_wide
from .floats import at_most, format_of, is_odd, is_whole, negated_if
from .logarithm import log, log_of_normal, log_of_positive, wide_log
from .polynomial import polynomial, rational
from .structure import in_double, rarely
from .trigonometric import half_turns
from .wide import Wide, constant, either, exact_sum, widened

_FAR = 4
_LONGEST_RECURRENCE = 30
"""Further left than this, no float is close enough to a zero of `gammaln` for reflection to cancel."""


def _stirling_rest(x: Value) -> Value:
    inverse = 1 / x
    return inverse * polynomial(inverse * inverse, coefficients.STIRLING)


def _near_ratio(x: Value) -> Value:
    """`gammaln(x) / ((x - 1) * (x - 2))`, from 1/2 to 4."""
    return 0.4375 + rational(x, coefficients.GAMMALN)


def gammaln1p(x: Value) -> Value:
    """`gammaln(1 + x)`, from -1/2 to 3."""
    return fma(x, x, -x) * _near_ratio(1 + x)


def _right_gammaln(x: Value) -> Value:
    """`gammaln(x)` for `x >= -1/2`."""
    logarithm, is_small = log_of_positive(abs(x)), x < 0.5
    zeros = select(is_small, x, x - 2) * (x - 1)
    near = fma(zeros, _near_ratio(select(is_small, x + 1, x)), select(is_small, -logarithm, 0))
    far = fma(x - 0.5, logarithm - 1, _stirling_rest(x) + (math.log(2 * math.pi) - 1) / 2)
    return select(x < _FAR, select(eq(x, 0), math.inf, near), far)


@routine
def gammaln(x: Value) -> Value:
    argument, sign, offset = map(variable, (x, as_value(1, x), as_value(0, x)))
    with when(x < -0.5):
        reflects = x < -_LONGEST_RECURRENCE
        argument.value, sign.value = select(reflects, -x, x), select(reflects, as_value(-1, x), 1)
        divisor = variable(select(reflects, half_turns(x).sin().high * x * (1 / math.pi), 1))
        goes_on = variable(~reflects)
        with repeat_while(goes_on):
            divisor.value *= argument.value
            argument.value += 1
            goes_on.value = argument.value < 0.5
        offset.value = select(is_whole(x), math.inf, -log_of_normal(abs(divisor.value)))
        argument.value = select(is_whole(x), 1, argument.value)
    return select(abs(x) < math.inf, fma(sign.value, _right_gammaln(argument.value), offset.value), x)


@routine
def gammasgn(x: Value) -> Value:
    left = select(is_whole(x), math.nan, negated_if(is_odd(floor(x)), as_value(1, x)))
    return select(is_nan(x), x, select(x < 0, left, copysign(1, x)))


def _shifted(x: Wide, shifts: Value) -> tuple[Wide, Wide]:
    """`x + 4` and `gamma(x + 4) / gamma(x)` where it `shifts`, and elsewhere `x` and 1."""
    outer = x * (x + 3)
    return either(shifts, x + _FAR, x), either(shifts, outer * (outer + 2), widened(as_value(1, x.high)))


def _stirling(x: Wide) -> Wide:
    """`gammaln(x)` from 4 on, to a small fraction of the rounding error of a float near 1."""
    return (
        (x - 0.5) * wide_log(x) - x + constant(coefficients.HALF_LOG_TWO_PI, x.high) + _stirling_rest(x.high)
    )


def wide_gammaln(x: Wide) -> Wide:
    """`gammaln` of a positive number, with enough bits to be the argument of `exp`."""
    far, factor = _shifted(x, x.high < _FAR)
    return _stirling(far) - wide_log(factor)


def wide_betaln(a: Value, b: Value) -> Wide:
    """`betaln` of positive numbers. The large terms of Stirling's series cancel before they are formed."""
    small, large = widened(select(a < b, a, b)), widened(select(a < b, b, a))
    far, factor = _shifted(large, large.high < _FAR)
    total, total_factor = _shifted(exact_sum(a, b), large.high < _FAR)
    growth = (far - 0.5) * wide_log(total / far) + (wide_log(total) - 1) * small
    rests = exact_sum(_stirling_rest(far.high), -_stirling_rest(total.high))
    far_small, small_factor = _shifted(small, small.high < _FAR)
    return _stirling(far_small) - growth + rests - wide_log(small_factor * (factor / total_factor))


@in_double
def gamma(x: Value) -> Value:
    distance = at_most(abs(x), 200)
    far, factor = _shifted(widened(distance), distance < _FAR)
    sine = half_turns(x).sin() / constant(coefficients.PI, x)
    reflected = either(sine.high < 0, -sine, sine) * (widened(distance) / factor)
    divisor = wide_log(either(x < 0, reflected, factor))
    magnitude = exp_wide(either(x < 0, -_stirling(far), _stirling(far)) - divisor)
    return select(abs(x) < 2.0**-60, 1 / x, gammasgn(x) * magnitude)


@in_double
def betaln(a: Value, b: Value) -> Value:
    def directly() -> Value:
        total = variable(as_value(0, a))
        for term in loop(3):
            x = select(eq(term, 0), a, select(eq(term, 1), b, a + b))
            total.value += negated_if(eq(term, 2), gammaln(x))
        return select(is_nan(total.value) & ~is_nan(a) & ~is_nan(b), math.inf, total.value)

    is_ordinary = (a > 0) & (b > 0) & (a + b < math.inf)
    usual = select(eq(a, 1) & eq(b, 1), 0, wide_betaln(a, b).high)
    is_unbounded = (a > 0) & (b > 0) & eq(a + b, math.inf)
    return select(is_unbounded, -math.inf, rarely(~is_ordinary, directly, usual))


@routine
def digamma(x: Value) -> Value:
    distance, root = abs(x), constant(coefficients.DIGAMMA_ROOT, x)
    inverse, is_small = 1 / distance, distance < 1
    from_root = distance - select(is_small, root.high - 1, root.high) - root.low
    ratio = 0.75 + rational(select(is_small, distance + 1, distance), coefficients.DIGAMMA)
    series = fma(inverse, polynomial(inverse * inverse, coefficients.DIGAMMA_FAR), 0.5)
    far = fma(-inverse, series, log(distance))
    is_near = distance < _FAR

    def reflected() -> Value:
        """`digamma(1 - x) - pi / tan(pi * x)`."""
        near = widened(fma(from_root, ratio, select(is_small, 0, inverse)))
        following = either(is_near, near, wide_log(distance) + fma(-inverse, series, inverse))
        difference = following - constant(coefficients.PI, x) * half_turns(x).cot()
        return select(
            is_whole(x), math.nan, select(x > -(format_of(x).epsilon ** 2), inverse, difference.high)
        )

    right = select(is_near, fma(from_root, ratio, select(is_small, -1 / x, 0)), far)
    return rarely(x < 0, reflected, right)


def _right_trigamma(x: Value) -> Value:
    inverse = 1 / (x + _FAR)
    square = inverse * inverse
    total = fma(square, fma(inverse, polynomial(square, coefficients.TRIGAMMA_FAR), 0.5), inverse)
    for step in reversed(range(_FAR)):
        inverse = 1 / (x + step)
        total = fma(inverse, inverse, total)
    return total


@routine
def trigamma(x: Value) -> Value:
    def reflected() -> Value:
        sine = half_turns(x).sin()
        pole = constant(coefficients.PI, x) / sine
        return select(ne(sine.high, 0), fma(pole.rounded, pole.rounded, -right), math.inf)

    reflects = x < -0.01
    right = _right_trigamma(select(reflects, 1 - x, x))
    return rarely(reflects, reflected, right)
