"""The error function, its inverse, and the normal distribution."""

import math

from anyshape.loops import Value, copysign, fma, routine, sqrt
from anyshape.loops.arithmetic import select

from . import coefficients
from .exponential import decay, exp_wide, rise
from .floats import at_most, format_of
from .logarithm import log_of_normal, log_of_positive, log_of_wide, with_limits
from .polynomial import fraction, rational
from .structure import rarely
from .wide import Wide, either, exact_product, ordered_sum, widened

_ROOT_PI, _ROOT_HALF = math.sqrt(math.pi), math.sqrt(0.5)
_ERF_IS_ONE = {32: 4, 64: 6}
_ERFINV_TAIL = 7


@routine
def erf(x: Value) -> Value:
    """`-log(erfc(x))` is close to a parabola, so one short rational function serves every `x`."""
    distance = at_most(abs(x), _ERF_IS_ONE[format_of(x).bits])
    return copysign(rise(fma(rational(distance, coefficients.ERF, leading=0), -distance, -distance)), x)


def _tail(x: Value, rate: float, height: float) -> Value:
    """`height * erfc(sqrt(rate) * abs(x))`, where `rate` and `height` are powers of two."""
    distance = at_most(abs(x), math.sqrt(-format_of(x).log_underflow / rate))
    exponent = exact_product(distance, -rate * distance)
    z = distance * math.sqrt(rate)
    numerator, denominator = fraction(z, coefficients.ERFC)
    # The asymptote outweighs the fit more and more, just as the rounding errors of its high powers grow.
    ratio = denominator / fma(distance * math.sqrt(math.pi * rate), denominator, numerator)
    return decay(exponent.high, exponent.low) * (ratio * height)


@routine
def erfc(x: Value) -> Value:
    tail = _tail(x, 1, 1)
    return select(x < 0, 2 - tail, tail)


@routine
def ndtr(x: Value) -> Value:
    tail = _tail(x, 0.5, 0.5)
    return select(x < 0, tail, 1 - tail)


def _excess(x: Value) -> Value:
    """`mills_excess` for `x >= 0`. Far out it falls as `1 / x`, where the fit's powers would overflow."""
    limit = 2.0 ** (format_of(x).fraction_bits // 2 + 3)
    return rational(at_most(x, limit), coefficients.MILLS_EXCESS) * at_most(limit / abs(x), 1)


def _right_erfcx(x: Value) -> Value:
    return (1 / _ROOT_PI) / (x + _excess(x))


def _half_square(x: Value) -> Wide:
    return exact_product(x, 0.5 * x)


@routine
def erfcx(x: Value) -> Value:
    right = _right_erfcx(abs(x))
    return rarely(x < 0, lambda: exp_wide(exact_product(x, x), doublings=1) - right, right)


@routine
def mills_excess(x: Value) -> Value:
    return rarely(x < 0, lambda: (1 / _ROOT_PI) / erfcx(x) - x, _excess(x))


def _normal_parts(x: Value) -> tuple[Value, Value]:
    """Two factors of `ndtr(-abs(x))`: `exp(-x * x / 2)`, and the rest."""
    return exp_wide(-_half_square(x)), 0.5 * _right_erfcx(abs(x) * _ROOT_HALF)


@routine
def log_ndtr(x: Value) -> Value:
    bell, rest = _normal_parts(x)
    logarithm = log_of_wide(either(x < 0, widened(rest), ordered_sum(1, -bell * rest)))
    return select(x < 0, logarithm - _half_square(x).high, logarithm)


@routine
def normal_hazard(x: Value) -> Value:
    bell, rest = _normal_parts(x)
    return select(x < 0, 1, bell) * (_ROOT_HALF / _ROOT_PI) / select(x < 0, rest, fma(-bell, rest, 1))


def _erfinv(x: Value, gap: Value, tail: Value) -> Value:
    """`gap` is `1 - x * x` and `tail` is `1 - abs(x)`. Their logarithms take the singularities far away."""

    def in_tail() -> Value:
        root = sqrt(-log_of_positive(tail))
        return copysign(with_limits(tail, root + rational(root - 2.75, coefficients.ERFINV_TAIL)), x)

    central = x * (0.875 + rational(-log_of_normal(gap), coefficients.ERFINV))
    return rarely(gap < math.exp(-_ERFINV_TAIL), in_tail, central)


@routine
def erfinv(x: Value) -> Value:
    return _erfinv(x, fma(-x, x, 1), 1 - abs(x))


@routine
def ndtri(p: Value) -> Value:
    return math.sqrt(2) * _erfinv(fma(p, 2, -1), 4 * fma(-p, p, p), 2 * at_most(p, 1 - p))
