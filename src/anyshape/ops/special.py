"""The error function and its kin, and Bessel functions, with slopes that do not cancel in the tails."""

import itertools
import math
from collections.abc import Callable

from anyshape.core import Array

from .arithmetic import sign, sqrt
from .choice import where
from .compiled import Compiled
from .elementwise import Elementwise, scale
from .transcendental import exp, series

_ROOT_PI, _ROOT_TWO = math.sqrt(math.pi), math.sqrt(2)

logit = Compiled("logit", lambda p, _: 1 / (p * (1 - p)))

erf = Compiled("erf", lambda x, _: 2 / _ROOT_PI * exp(-x * x))
erfc = Compiled("erfc", lambda x, _: -2 / _ROOT_PI * exp(-x * x))
erfcx = Compiled("erfcx", lambda x, y: -2 * mills_excess(x) * y)
erfinv = Compiled("erfinv", lambda _, y: _ROOT_PI / 2 * exp(y * y))
ndtr = Compiled("ndtr", lambda x, _: exp(-0.5 * x * x) * (1 / (_ROOT_TWO * _ROOT_PI)))
ndtri = Compiled("ndtri", lambda _, y: _ROOT_TWO * _ROOT_PI * exp(0.5 * y * y))
log_ndtr = Compiled("log_ndtr", lambda x, _: normal_hazard(x))


def _excess_slope(x: Array, excess: Array) -> Array:
    """Laplace's continued fraction is `excess = 0.5 / (x + rest)`. Far out, `rest` avoids the `- 1`."""
    rest = 0 * x
    for level in range(14, 1, -1):
        rest = 0.5 * level / (x + rest)
    return where(x > 8, 2 * excess * (excess - rest), 2 * excess * (x + excess) - 1)


mills_excess: Elementwise = Compiled("mills_excess", _excess_slope)
"""`1 / (sqrt(pi) * erfcx(x)) - x`, which falls as `0.5 / x`."""

normal_hazard: Elementwise = Compiled(
    "normal_hazard", lambda x, y: scale(y, -_ROOT_TWO * mills_excess(x * (-1 / _ROOT_TWO)))
)
"""The normal density over `ndtr`."""


def _bessel_slope(order: int, unscaled: Callable[[Array], Array]) -> Callable[[Array, Array], Array]:
    """`unscaled(x)` is the plain derivative times `exp(-abs(x))`. Far out, Hankel's series takes over."""
    step = lambda term, k: term * ((2 * k - 1) ** 2 - 4 * order**2) / (8 * k)
    hankel = itertools.accumulate(range(1, 14), step, initial=1 / (_ROOT_TWO * _ROOT_PI))
    terms = [-(k + 0.5) * term for k, term in enumerate(hankel)]

    def slope(x: Array, y: Array) -> Array:
        far = series(1 / abs(x), terms) / sqrt(abs(x)) / (abs(x) if order else x)
        return where(abs(x) > 40, far, unscaled(x) - sign(x) * y)

    return slope


def _i1_derivative(x: Array) -> Array:
    terms = [(k + 0.5) / (4**k * math.factorial(k) * math.factorial(k + 1)) for k in range(8)]
    return where(abs(x) < 0.5, exp(-sign(x) * x) * series(x * x, terms), i0e(x) - i1e(x) / x)


i0e: Elementwise = Compiled("i0e", _bessel_slope(0, lambda x: i1e(x)))
i1e: Elementwise = Compiled("i1e", _bessel_slope(1, _i1_derivative))


def unscaled_bessel(x: Array, order: int) -> Array:
    """Near 0 this is the power series, whose derivatives do not pass through the kink of `abs`."""
    terms = [0.5 ** (2 * k + order) / (math.factorial(k) * math.factorial(k + order)) for k in range(8)]
    root = exp(0.5 * abs(x))  # The whole exponential would overflow before the result does.
    return where(abs(x) < 0.5, x**order * series(x * x, terms), (i1e if order else i0e)(x) * root * root)
