"""The incomplete gamma and beta functions.

The smaller tail is a weight, such as `x**a * exp(-x) / gamma(a + 1)`, times a continued fraction. The
weight's logarithm is summed in wide arithmetic, because its terms are far larger than their sum.
"""

import math
from collections.abc import Callable

from anyshape.loops import Value, as_value, fma, loop, repeat_while, variable
from anyshape.loops.arithmetic import eq, is_nan, select

from .exponential import exp, exp_wide, expm1
from .floats import at_most
from .gamma import gammaln1p, wide_betaln, wide_gammaln
from .logarithm import log, wide_log
from .structure import in_double, rarely
from .taylor import Orders, Taylor, TaylorVariable, either
from .wide import Wide, exact_product, exact_sum, widened

_TOLERANCE = 2.0**-56
_MOST_TERMS = 2**20
"""Near the mean a fraction takes about `15 * cbrt(a)` terms. One that has not settled by now gives NaN."""
_SMALL_SHAPE, _SMALL_SHAPE_TERMS = 0.5, 22

_Terms = Callable[[Value], tuple[Taylor, Taylor]]


def _depth(terms: _Terms, is_wanted: Value, one: Value) -> Value:
    """How many terms make the fraction settle, from Steed's recurrence for the steps between convergents."""
    depth, step, inverse, goes_on = map(variable, (one, one, 1 / terms(one)[1].value, is_wanted))
    with repeat_while(goes_on):
        depth.value += 1
        numerator, denominator = terms(depth.value)
        following = 1 / fma(numerator.value, inverse.value, denominator.value)
        # A numerator of zero ends the fraction, but not its derivatives.
        first, *others = map(abs, numerator.terms.values())
        step.value *= sum(others, first) * abs(inverse.value * following)
        inverse.value = following
        goes_on.value = (step.value > _TOLERANCE) & (depth.value < _MOST_TERMS)
    result: Value = depth.value
    return result


def _continued_fraction(start: Taylor, terms: _Terms, is_wanted: Value) -> Taylor:
    """`start + a(1) / (b(1) + a(2) / (b(2) + ...))` from the inside out, which damps rounding errors."""
    depth = _depth(terms, is_wanted, as_value(1, start.value))
    level, goes_on, rest = variable(depth), variable(is_wanted), TaylorVariable(start.lift(0))
    with repeat_while(goes_on):
        numerator, denominator = terms(level.value)
        rest.value = numerator / (denominator + rest.value)
        level.value -= 1
        goes_on.value = level.value > 0
    return either(depth < _MOST_TERMS, start + rest.value, start.lift(math.nan))


def _is_positive(x: Value) -> Value:
    return (x > 0) & (x < math.inf)


def _at_zero(exponent: Value, coefficient: Value) -> Value:
    """The limit of `coefficient * x ** exponent`."""
    return select(exponent > 0, 0, select(exponent < 0, math.inf, coefficient))


def _gamma_weight(shape: Wide, x: Value) -> Value:
    """`x ** (shape - 1) * exp(-x) / gamma(shape)`."""
    return exp_wide((shape - 1) * wide_log(x) - x - wide_gammaln(shape))


def _gamma_ratio(shape: Value, x: Value, order: int) -> tuple[Value, Taylor]:
    """Whether the lower tail is the one computed, and that tail over its weight, negated if it is the upper.

    The upper tail has Legendre's fraction. The lower one has that of `hyp1f1(1, a + 1, x)`, of the same form.
    """
    (a,), is_lower = Taylor.parameters((order,), shape), x < shape + 1
    start = either(is_lower, a - x, -a + x) + 1

    def terms(n: Value) -> tuple[Taylor, Taylor]:
        return either(is_lower, a.lift(x), a - n) * n, start + select(is_lower, n, n + n)

    fraction = _continued_fraction(start, terms, _is_positive(shape) & _is_positive(x))
    return is_lower, either(is_lower, a.lift(x), -a) / fraction + select(is_lower, as_value(1, x), 0)


def _upper_for_small_shape(a: Value, x: Value) -> Value:
    """Here the lower tail is close to 1, so this sums only what it lacks."""
    term, total = variable(as_value(1, x)), variable(as_value(0, x))
    n = variable(as_value(0, x))
    for _ in loop(_SMALL_SHAPE_TERMS):
        n.value += 1
        term.value *= -x / n.value
        total.value += term.value / (a + n.value)
    exponent = fma(a, log(x), -gammaln1p(a))
    return -fma(exp(exponent) * a, total.value, expm1(exponent))


@in_double
def gammainc(a: Value, x: Value, *, upper: bool) -> Value:
    is_lower, ratio = _gamma_ratio(a, x, 0)
    signed_tail = _gamma_weight(exact_sum(a, 1), x) * ratio.value
    tails = (1 - signed_tail, abs(signed_tail)) if upper else (signed_tail, 1 + signed_tail)
    inside = at_most(select(is_lower, *tails), 1)
    if upper:
        inside = rarely(is_lower & (a < _SMALL_SHAPE), lambda: _upper_for_small_shape(a, x), inside)
    at_edge = select((x > a) ^ upper, as_value(1, x), 0)
    is_undefined = ~((a >= 0) & (x >= 0)) | eq(a, x)
    return select(_is_positive(a) & _is_positive(x), inside, select(is_undefined, math.nan, at_edge))


@in_double
def gamma_ratio(a: Value, x: Value, *, order: int) -> Value:
    return _gamma_ratio(a, x, order)[1].derivative


@in_double
def gamma_density(a: Value, x: Value) -> Value:
    inside = select(eq(x, 0), _at_zero(a - 1, as_value(1, x)), _gamma_weight(widened(a), x))
    return select((a > 0) & (x >= 0), select(eq(x + a, math.inf), 0, inside), math.nan)


def _beta_weight(a: Value, b: Value, x: Value, offset: int) -> Value:
    """`x ** (a + offset) * (1 - x) ** (b + offset) / beta(a, b)`."""
    powers = exact_sum(a, offset) * wide_log(x) + exact_sum(b, offset) * wide_log(exact_sum(-x, 1))
    return exp_wide(powers - wide_betaln(a, b))


def _is_inside(a: Value, b: Value, x: Value) -> Value:
    return _is_positive(a) & _is_positive(b) & (x > 0) & (x < 1)


def _beta_ratio(left: Value, right: Value, point: Value, orders: Orders) -> tuple[Value, Taylor]:
    """As `_gamma_ratio`. The fraction is that of DiDonato and Morris, in the distance from the mean."""
    first, second = Taylor.parameters(orders, left, right)
    exact_lead = exact_sum(-point, 1) * left - exact_product(right, point)
    lead = (first - (first + second) * point).with_value(exact_lead.high)
    is_lower = lead.value + 1 > 2 * point
    a, b = either(is_lower, first, second), either(is_lower, second, first)
    x, lead = select(is_lower, point, 1 - point), either(is_lower, lead, -lead) + 1

    def terms(n: Value) -> tuple[Taylor, Taylor]:
        below = a + (n + n - 1)
        even = (b - n) * (n * x) / below
        numerator = even * (a + (n - 1)) * (a + b + (n - 1)) * x / below
        return numerator, even + n + (a + n) * (lead + n * (2 - x)) / (below + 2)

    fraction = _continued_fraction(a * lead / (a + 1), terms, _is_inside(left, right, point))
    return is_lower, a.lift(select(is_lower, as_value(1, x), -1)) / fraction


@in_double
def betainc(a: Value, b: Value, x: Value) -> Value:
    is_lower, ratio = _beta_ratio(a, b, x, (0, 0))
    inside = at_most(fma(_beta_weight(a, b, x, 0), ratio.value, select(is_lower, 0, as_value(1, x))), 1)
    # With a parameter at 0 or infinity, all the mass is at one end.
    at_edge = select(eq(x, 1) | ((x > 0) & (a < b)), as_value(1, x), 0)
    is_undefined = ~((a >= 0) & (b >= 0) & (x >= 0) & (x <= 1)) | is_nan(a / b)
    return select(_is_inside(a, b, x), inside, select(is_undefined, math.nan, at_edge))


@in_double
def beta_ratio(a: Value, b: Value, x: Value, *, orders: Orders) -> Value:
    return _beta_ratio(a, b, x, orders)[1].derivative


@in_double
def beta_density(a: Value, b: Value, x: Value) -> Value:
    at_edge = select(eq(x, 0), _at_zero(a - 1, b), select(eq(x, 1), _at_zero(b - 1, a), math.nan))
    return select(_is_inside(a, b, x), _beta_weight(a, b, x, -1), at_edge)
