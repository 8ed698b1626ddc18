"""The modified Bessel functions of orders 0 and 1, scaled by `exp(-abs(x))`."""

import math
from collections.abc import Mapping

from anyshape.loops import Value, copysign, routine, sqrt
from anyshape.loops.arithmetic import select

from . import coefficients
from .exponential import decay
from .polynomial import Coefficients, polynomial

_FAR = 8


def _near(x: Value, fit: Mapping[int, Coefficients]) -> Value:
    return decay(-abs(x)) * polynomial(x * x, fit, leading=4)


def _far(x: Value, fit: Mapping[int, Coefficients]) -> Value:
    return (1 / math.sqrt(2 * math.pi) + polynomial(1 / abs(x), fit)) / sqrt(abs(x))


@routine
def i0e(x: Value) -> Value:
    return select(abs(x) < _FAR, _near(x, coefficients.I0_NEAR), _far(x, coefficients.I0_FAR))


@routine
def i1e(x: Value) -> Value:
    return copysign(
        select(abs(x) < _FAR, x * _near(x, coefficients.I1_NEAR), _far(x, coefficients.I1_FAR)), x
    )
