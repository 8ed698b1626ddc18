"""The gamma and beta functions, complete and incomplete, and the zeta function.

The derivatives of each are members of the same family, so there are derivatives of every order.
"""

from anyshape.core import Array

from .choice import where
from .compiled import Compiled
from .elementwise import Elementwise, scale
from .indexmap import full_like
from .transcendental import log, log1p, series

_STIRLING_TERMS = [0, 1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132]

gammaln = Compiled("gammaln", lambda x, _: digamma(x))
gamma = Compiled("gamma", lambda x, y: y * digamma(x))
gammasgn = Compiled("gammasgn", None)
digamma: Elementwise = Compiled("digamma", lambda x, _: trigamma(x))
trigamma: Elementwise = Compiled("trigamma", lambda x, _: -2 * zeta(full_like(x, 3), x, order=0))


def _zeta_slope(s: Array, q: Array, _: Array, *, order: int) -> Array:
    slope = -s * zeta(s + 1, q, order=order)
    return slope - order * zeta(s + 1, q, order=order - 1) if order else slope


zeta: Elementwise = Compiled("zeta", lambda s, q, _, order: zeta(s, q, order=order + 1), _zeta_slope)
"""The derivative of `order` of the Hurwitz zeta function, in its first operand."""


def _digamma_rise(x: Array, step: Array) -> Array:
    """`digamma(x + step) - digamma(x)`. For a large `x` it subtracts Stirling's series term by term."""
    end = x + step
    before, after = (series(1 / (t * t), _STIRLING_TERMS) for t in (x, end))
    far = log1p(step / x) + 0.5 * step / x / end + (before - after)
    return where((x > 20) & (end > 20), far, digamma(end) - digamma(x))


betaln = Compiled("betaln", lambda a, b, _: -_digamma_rise(a, b), lambda a, b, _: -_digamma_rise(b, a))


def shape_slope(a: Array, x: Array) -> Array:
    """Of the lower tail, which is a constant plus `gamma_density(a + 1, x) * gamma_ratio(a, x)`."""
    rate = (log(x) - digamma(a + 1)) * gamma_ratio(a, x, order=0) + gamma_ratio(a, x, order=1)
    return scale(gamma_density(a + 1, x), rate)


def _gamma_ratio_slope(a: Array, x: Array, ratio: Array, *, order: int) -> Array:
    """The ratio solves `x * R' = a - (a - x) * R`. This differentiates that `order` times in `a`."""
    if not order:
        return (a - (a - x) * ratio) / x
    return ((order == 1) - (a - x) * ratio - order * gamma_ratio(a, x, order=order - 1)) / x


def _signed(slope: Array, upper: bool) -> Array:
    return -slope if upper else slope


gammainc = Compiled(
    "gammainc",
    lambda a, x, _, upper: _signed(shape_slope(a, x), upper),
    lambda a, x, _, upper: _signed(gamma_density(a, x), upper),
)
gamma_density: Elementwise = Compiled(
    "gamma_density",
    lambda a, x, y: scale(y, log(x) - digamma(a)),
    lambda a, x, y: scale(y, scale(a - 1, 1 / x) - 1),
)
gamma_ratio: Elementwise = Compiled(
    "gamma_ratio", lambda a, x, _, order: gamma_ratio(a, x, order=order + 1), _gamma_ratio_slope
)
"""The lower tail, or minus the upper, over `gamma_density(a + 1, x)`; or its derivative of `order` in `a`."""


def _beta_score(a: Array, b: Array, x: Array, of_b: bool) -> Array:
    """The derivative of the logarithm of the density."""
    return log1p(-x) + _digamma_rise(b, a) if of_b else log(x) + _digamma_rise(a, b)


def _parameter_slope(a: Array, b: Array, x: Array, of_b: bool) -> Array:
    ratio, rise = (beta_ratio(a, b, x, orders=orders) for orders in ((0, 0), (1 - of_b, int(of_b))))
    return scale(scale(beta_density(a, b, x), x * (1 - x)), _beta_score(a, b, x, of_b) * ratio + rise)


def _beta_ratio_slope(a: Array, b: Array, x: Array, ratio: Array, *, orders: tuple[int, int]) -> Array:
    """The ratio solves `x * y * R' = 1 - (a * y - b * x) * R`, where `y = 1 - x`."""
    (i, j), y = orders, 1 - x
    total = (orders == (0, 0)) - (a * y - b * x) * ratio
    if i:
        total -= i * y * beta_ratio(a, b, x, orders=(i - 1, j))
    if j:
        total += j * x * beta_ratio(a, b, x, orders=(i, j - 1))
    return total / (x * y)


betainc = Compiled(
    "betainc",
    lambda a, b, x, _: _parameter_slope(a, b, x, of_b=False),
    lambda a, b, x, _: _parameter_slope(a, b, x, of_b=True),
    lambda a, b, x, _: beta_density(a, b, x),
)
beta_density: Elementwise = Compiled(
    "beta_density",
    lambda a, b, x, y: scale(y, _beta_score(a, b, x, of_b=False)),
    lambda a, b, x, y: scale(y, _beta_score(a, b, x, of_b=True)),
    lambda a, b, x, y: scale(y, scale(a - 1, 1 / x) - scale(b - 1, 1 / (1 - x))),
)
beta_ratio: Elementwise = Compiled(
    "beta_ratio",
    lambda a, b, x, _, orders: beta_ratio(a, b, x, orders=(orders[0] + 1, orders[1])),
    lambda a, b, x, _, orders: beta_ratio(a, b, x, orders=(orders[0], orders[1] + 1)),
    _beta_ratio_slope,
)
"""As `gamma_ratio`, over `beta_density(a, b, x) * x * (1 - x)`, with `orders` for `a` and `b`."""
