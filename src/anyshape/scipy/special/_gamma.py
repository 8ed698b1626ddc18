"""The gamma and beta functions and their kin."""

import math

import numpy as np

from anyshape import numpy as xp
from anyshape import ops
from anyshape.core import Array, as_size, dtypes
from anyshape.dims import Dim
from anyshape.numpy._promotion import ArrayLike, operand, promote_inexact
from anyshape.numpy._replay import replayed
from anyshape.numpy._ufunc import ufunc
from anyshape.ops.choice import convert, where
from anyshape.ops.conform import broadcast_together
from anyshape.ops.elementwise import FLOAT


@ufunc(promote_inexact, FLOAT)
def gamma(x: Array) -> Array:
    """The gamma function."""
    return ops.gamma.gamma(x)


@ufunc(promote_inexact, FLOAT)
def gammaln(x: Array) -> Array:
    """`log(abs(gamma(x)))`."""
    return ops.gamma.gammaln(x)


@ufunc(promote_inexact, FLOAT)
def gammasgn(x: Array) -> Array:
    """The sign of `gamma(x)`."""
    return ops.gamma.gammasgn(x)


@ufunc(promote_inexact, FLOAT)
def digamma(x: Array) -> Array:
    """The derivative of `gammaln`."""
    return ops.gamma.digamma(x)


@replayed
def polygamma(n: ArrayLike, x: ArrayLike) -> Array:
    """The derivative of `digamma` whose order is the integer `n`."""
    (x,) = promote_inexact(x)
    if isinstance(n, int) and n in (0, 1):
        return ops.gamma.trigamma(x) if n else ops.gamma.digamma(x)
    n = operand(n)
    if n.dtype.kind not in "iu":
        raise TypeError(f"polygamma needs an integer order, not {dtypes.describe(n.dtype)}.")
    order, x = broadcast_together("polygamma", [convert(n, x.dtype, weak=True), x], keep_scalars=True)
    magnitude = ops.gamma.gamma(order + 1) * ops.gamma.zeta(order + 1, x, order=0)
    return where(order == 0, ops.gamma.digamma(x), where(order % 2 == 0, -magnitude, magnitude))


@replayed
def multigammaln(a: ArrayLike, d: Dim) -> Array:
    """The logarithm of the multivariate gamma function of dimension `d`, or NaN unless `a > (d - 1) / 2`."""
    (a,), d = promote_inexact(a), as_size(d)
    total = xp.sum(gammaln(a[..., None] - xp.arange(d, dtype=a.dtype) / 2), -1)
    return where(a > (d - 1) / 2, total + d * (d - 1) / 4 * math.log(math.pi), np.nan)


@replayed
def factorial(n: ArrayLike) -> Array:
    """`gamma(n + 1)` as a float, and 0 for a negative `n`."""
    (n,) = promote_inexact(n)
    return where(n < 0, 0, gamma(n + 1))


@ufunc(promote_inexact, FLOAT)
def betaln(a: Array, b: Array) -> Array:
    """`log(abs(beta(a, b)))`, accurate for large arguments too."""
    return ops.gamma.betaln(a, b)


@ufunc(promote_inexact, FLOAT)
def beta(a: Array, b: Array) -> Array:
    """`gamma(a) * gamma(b) / gamma(a + b)`."""
    magnitude = xp.exp(betaln(a, b))
    return where(gammasgn(a) * gammasgn(b) * gammasgn(a + b) < 0, -magnitude, magnitude)


@ufunc(promote_inexact, FLOAT)
def gammainc(a: Array, x: Array) -> Array:
    """The regularised lower incomplete gamma function: the distribution function of shape `a`."""
    return ops.gamma.gammainc(a, x, upper=False)


@ufunc(promote_inexact, FLOAT)
def gammaincc(a: Array, x: Array) -> Array:
    """`1 - gammainc(a, x)`, accurate in the tail."""
    return ops.gamma.gammainc(a, x, upper=True)


@ufunc(promote_inexact, FLOAT)
def betainc(a: Array, b: Array, x: Array) -> Array:
    """The regularised incomplete beta function: the distribution function of shapes `a` and `b`."""
    return ops.gamma.betainc(a, b, x)


@ufunc(promote_inexact, FLOAT)
def zeta(x: Array, q: Array) -> Array:
    """The Hurwitz zeta function, `sum((q + k) ** -x)` over `k >= 0`, for `x > 1`."""
    return ops.gamma.zeta(x, q, order=0)


psi = digamma
