"""Inverse sine, cosine and tangent. Each result is a multiple of `pi / 4` plus a short odd series."""

from collections.abc import Mapping

from anyshape.loops import Value, as_value, copysign, fma, routine, sqrt
from anyshape.loops.arithmetic import eq, select

from . import coefficients
from .floats import has_sign_bit, negated_if
from .polynomial import Coefficients, polynomial
from .wide import constant

_ARCTAN_REACH = 0.55
"""Above this, `arctan` is at least 1/2, so its distance from `pi / 4` needs a bit less."""


def _angle(octants: Value, t: Value, z: Value, fit: Mapping[int, Coefficients]) -> Value:
    """`octants * pi / 4 + t + t * z * P(z)`."""
    octant = constant(coefficients.PI, t).scaled(0.25)
    head = fma(octants, octant.high, t)
    head_error = fma(octants, octant.high, -head) + t
    return head + fma(t * z, polynomial(z, fit), fma(octants, octant.low, head_error))


def _halved(x: Value) -> tuple[Value, Value, Value]:
    """Whether `x` is past 1/2, and `t` and `z`: `arcsin(x)`, or there `arccos(abs(x))`, is their series."""
    is_far, z = abs(x) > 0.5, fma(abs(x), -0.5, 0.5)
    return is_far, select(is_far, 2 * sqrt(z), x), select(is_far, z, x * x)


@routine
def arcsin(x: Value) -> Value:
    is_far, t, z = _halved(abs(x))
    return copysign(_angle(select(is_far, as_value(2, x), 0), negated_if(is_far, t), z, coefficients.ASIN), x)


@routine
def arccos(x: Value) -> Value:
    is_far, t, z = _halved(x)
    octants = select(is_far, select(x < 0, as_value(4, x), 0), 2)
    return _angle(octants, select(x > 0.5, t, -t), z, coefficients.ASIN)


def _arctan2(y: Value, x: Value, is_left: Value) -> Value:
    """The angle of a point with coordinates `x, y >= 0`, or of its mirror image if `is_left`."""
    is_steep = y > x
    large, small = select(is_steep, y, x), select(is_steep, x, y)
    shrink = select(large > 1, as_value(0.5, y), 4)  # The sum must not overflow, nor the test underflow.
    across, along = small * shrink, large * shrink
    is_diagonal = (across >= _ARCTAN_REACH * along) & (small > 0)
    ratio = select(is_diagonal, across - along, small) / select(is_diagonal, across + along, large)
    t = negated_if(is_steep ^ is_left, select(eq(small, large), 0, ratio))
    octants = select(is_diagonal, 1, select(is_steep, as_value(2, y), 0))
    return _angle(select(is_left, 4 - octants, octants), t, t * t, coefficients.ATAN)


@routine
def arctan2(y: Value, x: Value) -> Value:
    return copysign(_arctan2(abs(y), abs(x), has_sign_bit(x)), y)


@routine
def arctan(x: Value) -> Value:
    return arctan2(x, as_value(1, x))
