"""The error function, its inverse, and the normal distribution."""

import math

from anyshape.loops import Value, as_value, copysign, fma, routine, sqrt
from anyshape.loops.arithmetic import select

from . import coefficients
from .exponential import decay_in_parts, exp_wide
from .floats import at_most, format_of, has_sign_bit
from .logarithm import log_of_normal, log_of_positive, log_of_wide, with_limits
from .polynomial import fraction, rational
from .structure import rarely
from .wide import Wide, either, exact_product, ordered_sum, widened

_ROOT_PI, _ROOT_HALF = math.sqrt(math.pi), math.sqrt(0.5)
_ERF_IS_ONE = {32: 3.92, 64: 5.93}
_ERFINV_TAIL = 7


@routine
def erf(x: Value) -> Value:
    """Past the end of the fit the ratio stays fixed, so the product passes 1 and is cut off there."""
    square = at_most(x * x, _ERF_IS_ONE[format_of(x).bits] ** 2)
    numerator, denominator = fraction(square, coefficients.ERF, leading=0)
    return copysign(at_most(abs(x) * (numerator / denominator), 1), x)


def _erfc(x: Value, rate: float, height: float) -> Value:
    """`height * erfc(sqrt(rate) * x)`, where `rate` and `height` are powers of two."""
    distance = at_most(abs(x), math.sqrt(-format_of(x).log_underflow / rate))
    # The factor that `power` has too much goes into the coefficients, where it costs nothing.
    bits = format_of(x).bits
    (top, bottom), excess = coefficients.ERFC[bits], 2.0**bits / height
    scaled_fit = {bits: ([excess * c for c in top], bottom)}
    numerator, denominator = fraction(distance * math.sqrt(rate), scaled_fit, leading=0)
    # The asymptote outweighs the fit more and more, just as the rounding errors of its high powers grow.
    reciprocal = fma(distance * (excess * math.sqrt(math.pi * rate)), denominator, numerator)
    power, above, below = decay_in_parts(-exact_product(distance, rate * distance))
    ratio = above * denominator / (below * reciprocal)
    return fma(ratio, copysign(power, x), select(has_sign_bit(x), as_value(2 * height, x), 0))


@routine
def erfc(x: Value) -> Value:
    return _erfc(x, 1, 1)


@routine
def ndtr(x: Value) -> Value:
    return _erfc(-x, 0.5, 0.5)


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
    return -select(x < 0, _half_square(x).high - logarithm, abs(logarithm))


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
    return rarely(~(gap > math.exp(-_ERFINV_TAIL)), in_tail, central)


@routine
def erfinv(x: Value) -> Value:
    return _erfinv(x, fma(-x, x, 1), 1 - abs(x))


@routine
def ndtri(p: Value) -> Value:
    return math.sqrt(2) * _erfinv(fma(p, 2, -1), 4 * fma(-p, p, p), 2 * at_most(p, 1 - p))
