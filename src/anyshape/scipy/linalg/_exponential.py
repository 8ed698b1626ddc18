"""The matrix exponential, by scaling and squaring a Padé approximant (Higham 2005)."""

import functools
import math
from typing import Any

import anyshape.numpy as xp
from anyshape import lax
from anyshape.api.jit import jit
from anyshape.core import Array, dtypes
from anyshape.lax.linalg._qdwh import for_each_matrix
from anyshape.numpy.linalg._operands import square
from anyshape.ops.linalg.lu import solve
from anyshape.ops.linalg.matrices import identity
from anyshape.typing import ArrayLike

# For each precision, a degree and the 1-norm up to which that approximant is exact to rounding.
_DEGREE_AND_REACH = {dtypes.FLOAT32: (7, 3.92), dtypes.FLOAT64: (13, 5.37)}


def _pade(a: Array, degree: int) -> Array:
    """`p(a) / p(-a)`. The even and the odd part of `p` are polynomials in `a @ a`, in two groups of terms."""
    weights = [math.comb(degree, k) / math.perm(2 * degree, k) for k in range(degree + 1)]
    second = a @ a
    fourth = second @ second
    powers = [identity(a.shape, a.dtype), second, fourth, fourth @ second]

    def polynomial(coefficients: list[float]) -> Array:
        low = functools.reduce(xp.add, map(xp.multiply, coefficients, powers))
        high = list(map(xp.multiply, coefficients[4:], powers[1:]))
        return low + powers[-1] @ functools.reduce(xp.add, high) if high else low

    even, odd = polynomial(weights[::2]), a @ polynomial(weights[1::2])
    return solve(even - odd, even + odd)


def _exponential(a: Array, max_squarings: int | None) -> Array:
    degree, reach = _DEGREE_AND_REACH[dtypes.real_of(a.dtype)]
    size = xp.linalg.norm(lax.stop_gradient(a), 1)
    halvings = xp.ceil(xp.log(xp.maximum(size / reach, 1)) / math.log(2))
    is_possible = halvings < (math.inf if max_squarings is None else max_squarings + 1)
    halvings = xp.where(is_possible, halvings, 0)
    root = _pade(a * 0.5**halvings, degree)
    return xp.where(is_possible, lax.fori_loop(0, halvings.astype(int), lambda _, x: x @ x, root), math.nan)


@functools.partial(jit, static_argnums=1)  # Its loop compiles anyway, and this spares tracing it each time.
def _exponentials(a: Array, max_squarings: int | None) -> Any:
    return for_each_matrix(lambda member: _exponential(member, max_squarings), a)


def expm(A: ArrayLike, *, upper_triangular: bool = False, max_squarings: int | None = None) -> Array:
    """The matrix exponential. It is NaN if it needs more than `max_squarings`, which has no limit by default.

    `upper_triangular` is a hint that has no effect.
    """
    result: Array = _exponentials(square("expm", A), max_squarings)
    return result
