"""The polar decomposition by the QR-based dynamically weighted Halley iteration.

Nakatsukasa, Bai and Gygi (2010) give the iteration, and Nakatsukasa and Higham (2013) its Cholesky steps.
"""

import contextlib
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import anyshape.numpy as xp
from anyshape.api.custom import custom_jvp
from anyshape.api.jit import disable_jit, jit
from anyshape.api.vmap import vmap
from anyshape.core import Array, require, state
from anyshape.numpy.linalg._operands import matrices, square
from anyshape.ops.linalg.cholesky import cholesky
from anyshape.ops.linalg.eigen import solve_lyapunov
from anyshape.ops.linalg.lu import solve
from anyshape.ops.linalg.matrices import (
    adjoint,
    block,
    hermitian_part,
    identity,
    normalized,
    on_diagonal,
)
from anyshape.ops.linalg.qr import qr, take_columns
from anyshape.ops.linalg.triangular import solve_triangular
from anyshape.typing import ArrayLike

from .._control import cond, while_loop

_MOST_ITERATIONS = 10
_LARGEST_ALWAYS_PIVOTED = 128
# A Cholesky step factorises a matrix whose condition number is up to 1 + c, so it needs a small c.
_LARGEST_CHOLESKY_WEIGHT = 100

Polar = tuple[Array, Array, Array, Array]


class _Iterate(NamedTuple):
    x: Array
    floor: Array
    """The singular values of `x` lie between this and 1."""
    iterations: Array
    converged: Array


def for_each_matrix(function: Callable[[Array], Any], a: Array) -> Any:
    """Map `function`, which has control flow, over the batch axes. One concrete matrix runs eagerly."""
    for _ in a.shape[:-2]:
        function = vmap(function)
    with disable_jit() if state.trace.has_values and a.ndim == 2 else contextlib.nullcontext():
        return function(a)


def _squared_length(x: Array) -> Array:
    return xp.sum(xp.real(x * xp.conj(x)))


def _weights(floor: Array) -> tuple[Array, Array, Array]:
    """Those of the map `x * (a + b * x**2) / (1 + c * x**2)` that takes `[floor, 1]` closest to 1."""
    squared = floor * floor
    d = xp.exp(xp.log(4 * (1 - squared) / squared) / 3 - xp.log(squared) / 3)
    root = xp.sqrt(1 + d)
    a = root + xp.sqrt(2 - d + 2 * (2 - squared) / (squared * root))
    b = (a - 1) ** 2 / 4
    return a, b, a + b - 1


def _damped_by_qr(x: Array, c: Array) -> Array:
    """`x @ inv(1 + c * x.H @ x)`, for any `c`."""
    size, root = x.shape[0], xp.sqrt(c)
    q = qr(xp.concatenate([root * x, identity(x.shape, x.dtype)]))[0]
    return block(q, size, size) @ adjoint(block(q, size, size, top=size)) * (1 / root)


def _damped_by_cholesky(x: Array, c: Array) -> Array:
    factor = cholesky(identity(x.shape, x.dtype) + c * (adjoint(x) @ x))
    return adjoint(solve_triangular(adjoint(factor), solve_triangular(factor, adjoint(x), True), False))


def _step(old: _Iterate) -> _Iterate:
    (a, b, c), eps = _weights(old.floor), float(np.finfo(old.x.dtype).eps)
    damped = cond(c > _LARGEST_CHOLESKY_WEIGHT, _damped_by_qr, _damped_by_cholesky, old.x, c)
    x = b / c * old.x + (a - b / c) * damped
    floor = xp.minimum(old.floor * (a + b * old.floor**2) / (1 + c * old.floor**2), 1)
    # The last step squares the error. Rounding can push a singular value below the floor, but as none is
    # above 1, the sum of their squares shows that.
    size = xp.asarray(x.shape[0], floor.dtype)
    converged = (1 - floor <= eps**0.5 / 2) & (size - _squared_length(x) <= eps**0.5 + 8 * eps * size)
    return _Iterate(x, floor, old.iterations + 1, converged)


def _start(r: Array, a: Array | None = None) -> _Iterate:
    """A regular matrix within rounding of the pivoted triangle `r`, with singular values of at most 1.

    A regular square `a`, of which `r` is the triangle, can stand in its place.
    """
    sizes, eps = abs(r), float(np.finfo(r.dtype).eps)
    by_sums = xp.max(sizes.sum(0), initial=0) * xp.max(sizes.sum(1), initial=0)
    bound = xp.sqrt(xp.minimum(by_sums, _squared_length(r)))
    x = xp.where(bound > 0, r * (1 / bound), identity(r.shape, r.dtype))
    x = xp.where(on_diagonal(x.shape) & (abs(x) < eps / 100), xp.where(x.real < 0, -eps, eps) / 100, x)
    floor = 1 / xp.sqrt(_squared_length(solve_triangular(x, identity(x.shape, x.dtype), lower=False)))
    floor = xp.where(floor > eps**2, xp.minimum(floor, 1), eps**2)
    x = x if a is None else xp.where(bound > 0, a * (1 / bound), x)
    return _Iterate(x, floor, xp.zeros((), np.int32), xp.zeros((), bool))


def _orthonormalized(start: _Iterate, limit: int) -> _Iterate:
    last: _Iterate = while_loop(lambda s: ~s.converged & (s.iterations < limit), _step, start)
    # One Newton-Schulz step makes the columns orthonormal to rounding.
    return last._replace(x=1.5 * last.x - 0.5 * (last.x @ (adjoint(last.x) @ last.x)))


def _reduced(a: Array, pivoting: bool) -> tuple[Array, Array, _Iterate]:
    """`q`, the place of each column of `a` in `r`, and the start that `r` gives.

    Rounding turns the range of a tall matrix by eps times its condition number, and no later step turns it
    back. So that range is found in double precision.
    """
    rows, size = a.shape
    precise = a.dtype if rows == size else np.promote_types(a.dtype, np.float64)
    q, r, *order = qr(a.astype(precise), pivoting=pivoting)
    places = xp.argsort(order[0]) if pivoting else xp.arange(size)
    stand_in = a if rows == size and not pivoting else None
    return (
        block(q, rows, size).astype(a.dtype),
        places,
        _start(block(r, size, size).astype(a.dtype), stand_in),
    )


def _unitary_factor(a: Array, limit: int) -> _Iterate:
    """Only a matrix that is nearly singular needs pivots, which are slow in a large one.

    Without them, a square one needs no `q` either.
    """
    (rows, size), eps = a.shape, float(np.finfo(a.dtype).eps)
    is_large = isinstance(size, int) and size > _LARGEST_ALWAYS_PIVOTED
    q, places, start = _reduced(a, pivoting=not is_large)
    is_plain, has_stand_in = start.floor > 10 * eps, is_large and rows == size
    if is_large:
        plain = xp.zeros_like(q) if has_stand_in else q, places, start
        q, places, start = cond(is_plain, lambda: plain, lambda: _reduced(a, pivoting=True))
    last = _orthonormalized(start, limit)
    restored: Callable[[], Array] = lambda: q @ take_columns(last.x, places)
    return last._replace(x=cond(is_plain, lambda: last.x, restored) if has_stand_in else restored())


def _decompose(a: Array, limit: int) -> Polar:
    a, unit = normalized(a)
    u, _, iterations, converged = _unitary_factor(a, limit)
    is_finite = unit > 0
    return (
        xp.where(is_finite, u, np.nan),
        hermitian_part(adjoint(u) @ a) * unit,
        iterations,
        converged & is_finite,
    )


@functools.partial(custom_jvp, nondiff_argnums=(1,))
@functools.partial(jit, static_argnums=1)  # Its loop compiles anyway, and this spares tracing it each time.
def _polar(a: Array, limit: int) -> Polar:
    result: Polar = for_each_matrix(functools.partial(_decompose, limit=limit), a)
    return result


@_polar.defjvp
def _polar_jvp(limit: int, primals: tuple[Array], tangents: tuple[Array]) -> tuple[Polar, Any]:
    """`u.H @ du` is skew and `dh` is Hermitian, which settles both."""
    (of_a,), (u, h, iterations, converged) = tangents, _polar(*primals, limit)
    inside = adjoint(u) @ of_a
    spin = solve_lyapunov(h, inside - adjoint(inside))
    of_u = u @ spin
    if u.shape[-2] != u.shape[-1]:
        of_u += adjoint(solve(h, adjoint(of_a - u @ inside)))
    of_h = hermitian_part(inside - spin @ h)
    return (u, h, iterations, converged), (of_u, of_h, xp.zeros_like(iterations), xp.zeros_like(converged))


def qdwh(x: ArrayLike, *, is_hermitian: bool = False, max_iterations: int | None = None) -> Polar:
    """`u` with orthonormal columns and Hermitian semidefinite `h`, whose product is `x`; the number of
    iterations; and whether they converged.

    `x` has at least as many rows as columns, and may be singular. With `is_hermitian`, its Hermitian part is
    decomposed, so `u` is its sign function. `max_iterations` is 10 by default.
    """
    a = hermitian_part(square("qdwh", x)) if is_hermitian else matrices("qdwh", x)
    problem = f"qdwh needs at least as many rows as columns, not the shape {a.shape}."
    require(a.shape[-1], "<=", a.shape[-2], f"{problem} scipy.linalg.polar takes any shape.")
    result: Polar = _polar(a, _MOST_ITERATIONS if max_iterations is None else operator.index(max_iterations))
    return result
