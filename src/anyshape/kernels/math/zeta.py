"""The Hurwitz zeta function: ten terms of its sum, and the Euler-Maclaurin formula for the rest."""

import math

from anyshape.loops import Value, as_value, floor, loop, variable
from anyshape.loops.arithmetic import eq, select

from . import coefficients
from .exponential import exp_wide
from .floats import at_most, is_odd, is_whole, negated_if
from .logarithm import wide_log
from .structure import in_double
from .taylor import Taylor, TaylorVariable, either
from .wide import Wide, exact_sum
from .wide import either as either_wide

_TERMS = 10
_SATURATED = 2.0**64
"""Any float but 1 overflows or underflows at this power."""


def _inverse_power(base: Wide, s: Taylor) -> Taylor:
    logarithm = wide_log(base)
    terms = [exp_wide(logarithm * -s.value)]
    for order in range(s.orders[0]):
        terms.append(terms[-1] * logarithm.high / -(order + 1))
    return Taylor(s.orders, {(order,): term for order, term in enumerate(terms)})


def _rest_over_term(s: Taylor, base: Value) -> Taylor:
    """The sum from `base` on, over its first term."""
    series, inverse = s.lift(0), 1 / base
    for k, coefficient in reversed(list(enumerate(coefficients.EULER_MACLAURIN[64]))):
        series = series * ((s + (2 * k + 1)) * (s + (2 * k + 2)) * (inverse * inverse)) + coefficient
    return s.lift(base) / (s - 1) + (series * s * inverse + 0.5)


def _right_zeta(s: Taylor, q: Wide) -> Taylor:
    total, offset = TaylorVariable(s.lift(0)), variable(as_value(_TERMS, q.high))
    factor = TaylorVariable(_rest_over_term(s, q.high + _TERMS))
    for _ in loop(_TERMS + 1):
        term = _inverse_power(q + offset.value, s)
        total.value += either(eq(term.value, 0), term, term * factor.value)
        factor.value, offset.value = s.lift(1), offset.value - 1
    return total.value


@in_double
def zeta(x: Value, q: Value, *, order: int) -> Value:
    """The derivative of `order` in `x`. Left of 0, the terms before the pole are a difference of two sums."""
    (s,) = Taylor.parameters((order,), at_most(x, _SATURATED))
    is_left, total = q < 0, variable(as_value(0, x))
    for piece in loop(select(is_left, 3, 1)):
        right = exact_sum(q, select(is_left, -floor(q), 0))
        start = either_wide(eq(piece, 0), right, exact_sum(-q, select(eq(piece, 1), floor(q) + 1, 1)))
        is_negated = (piece > 0) & (is_odd(x) ^ eq(piece, 2))
        total.value += negated_if(is_negated, _right_zeta(s, start).derivative)
    is_pole = eq(x, 1) | ((q <= 0) & is_whole(q))
    is_defined = (x >= 1) & (is_pole | (q > 0) | (is_left & is_whole(x)))
    return select(is_defined, select(is_pole, math.inf, select(eq(q, math.inf), 0, total.value)), math.nan)
