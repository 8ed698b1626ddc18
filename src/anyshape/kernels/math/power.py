"""Powers and roots."""

import math

from anyshape.loops import Value, as_value, copysign, fma, repeat_while, routine, sqrt, variable
from anyshape.loops.arithmetic import eq, select
from anyshape.ops.arithmetic import power_by_squaring

from .exponential import exp, exp_wide
from .floats import format_of, has_sign_bit, is_odd, is_whole, negated_if, power_of_two
from .logarithm import log_of_positive, wide_log, with_limits
from .wide import Wide, exact_product, widened

_LARGEST_BY_PRODUCTS = 16


@routine
def _float_power(x: Value, y: Value) -> Value:
    """`exp(y * log(x))`. The exponential magnifies the logarithm's error, so that needs extra bits."""
    logarithm = wide_log(abs(x))
    magnitude = exp_wide(Wide(with_limits(abs(x), logarithm.high), logarithm.low) * y)
    is_one = eq(y, 0) | eq(x, 1) | (eq(x, -1) & eq(abs(y), math.inf))
    is_undefined = (x < 0) & (x > -math.inf) & ~is_whole(y)
    return select(
        is_one, 1, select(is_undefined, math.nan, negated_if(has_sign_bit(x) & is_odd(y), magnitude))
    )


@routine
def _integer_power(x: Value, y: Value) -> Value:
    product, square, rest, goes_on = map(variable, (as_value(1, x), x, y, y > 0))
    with repeat_while(goes_on):
        product.value *= select(eq(rest.value & 1, 0), 1, square.value)
        square.value *= square.value
        rest.value >>= 1
        goes_on.value = rest.value > 0
    result: Value = product.value
    return result


def _inverse_root(x: Value) -> Wide:
    estimate = 1 / sqrt(x)
    root = exact_product(x, estimate)
    shortfall = fma(-root.low, estimate, fma(-root.high, estimate, 1))
    return Wide(estimate, 0.5 * estimate * shortfall)


def _reciprocal(x: Value) -> Wide:
    estimate = 1 / x
    return Wide(estimate, estimate * fma(-estimate, x, 1))


def _power_by_products(x: Value, y: float) -> Value:
    """For a multiple of a half.

    Partial products lie between the base and the result, so none overflows early.
    """
    if y % 1:
        x = select(eq(x, -math.inf), math.inf, x + 0.0)
        result = power_by_squaring(widened(x).sqrt() if y > 0 else _inverse_root(x), int(abs(2 * y)))
    else:
        result = power_by_squaring(widened(x) if y > 0 else _reciprocal(x), int(abs(y)))
    return select(abs(result.rounded) > 0, result.rounded, result.high)


def power(x: Value, y: Value) -> Value:
    if x.dtype.kind == "f" and y.known and abs(y.known) <= _LARGEST_BY_PRODUCTS and y.known % 0.5 == 0:
        return _power_by_products(x, y.known)
    return _float_power(x, y) if x.dtype.kind == "f" else _integer_power(x, y)


@routine
def cbrt(x: Value) -> Value:
    """An estimate from the logarithm, and one step of Newton's method."""
    root = exp(log_of_positive(abs(x)) * (1 / 3))
    root += fma(-root, root, abs(x) / root) / (3 * root)
    return select((abs(x) > 0) & (abs(x) < math.inf), copysign(root, x), x)


def balancing(x: Value, y: Value) -> Value:
    """How often to double two numbers so that the sum of their squares neither overflows nor underflows."""
    bias = format_of(x).bias
    size, limit, doublings = abs(x) + abs(y), 2.0 ** (bias // 3), 2 * (bias * 3 // 8)
    return select(size > limit, -doublings, select(size < 1 / limit, as_value(doublings, x), 0))


@routine
def hypot(x: Value, y: Value) -> Value:
    doublings = balancing(x, y)
    a, b = x * power_of_two(doublings), y * power_of_two(doublings)
    is_infinite = eq(abs(x), math.inf) | eq(abs(y), math.inf)
    return select(is_infinite, math.inf, sqrt(fma(a, a, b * b)) * power_of_two(-doublings))
