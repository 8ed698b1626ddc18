"""The less common elementary functions, and the special functions, under their `lax` names."""

from anyshape import numpy as xp
from anyshape import ops
from anyshape.core import Array
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._ufunc import ufunc
from anyshape.ops.elementwise import FLOAT
from anyshape.scipy import special

tan, asin, acos, atan, atan2 = xp.tan, xp.arcsin, xp.arccos, xp.arctan, xp.arctan2
sinh, cosh, asinh, acosh, atanh = xp.sinh, xp.cosh, xp.arcsinh, xp.arccosh, xp.arctanh
exp2, cbrt, nextafter = xp.exp2, xp.cbrt, xp.nextafter
erf, erfc, erf_inv = special.erf, special.erfc, special.erfinv
lgamma, digamma, polygamma, zeta = special.gammaln, special.digamma, special.polygamma, special.zeta
igamma, igammac, betainc = special.gammainc, special.gammaincc, special.betainc
bessel_i0e, bessel_i1e = special.i0e, special.i1e


@ufunc(promote_inexact, FLOAT)
def igamma_grad_a(a: Array, x: Array) -> Array:
    """The derivative of `igamma(a, x)` in `a`."""
    return ops.gamma.shape_slope(a, x)
