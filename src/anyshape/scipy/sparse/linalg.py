"""Iterative solvers. A vector may be any pytree of arrays, and a matrix any linear function of one."""

import functools
from collections.abc import Callable
from typing import Any

from anyshape import lax, tree
from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import ArrayLike, promote_inexact

__all__ = ["cg"]

_Operator = Callable[[Any], Any]


def _as_operator(matrix: Any) -> _Operator:
    if callable(matrix):
        return matrix  # type: ignore[no-any-return]
    if xp.ndim(matrix) != 2:
        raise ShapeError(f"cg needs a function or a square matrix, not the shape {xp.shape(matrix)}.")
    return lambda x: xp.matmul(matrix, x)


def _inner(x: Any, y: Any) -> Array:
    return xp.real(sum(map(xp.vdot, tree.leaves(x), tree.leaves(y))))


def _moved(x: Any, step: ArrayLike, direction: Any) -> Any:
    return tree.map(lambda leaf, change: leaf + xp.astype(step, leaf.dtype) * change, x, direction)


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    tol: ArrayLike = 1e-5,
    atol: ArrayLike = 0.0,
    maxiter: Dim | None = None,
    M: Any = None,
) -> tuple[Any, None]:
    """The solution of `A @ x == b` for a positive definite `A`, by conjugate gradients, and as in JAX `None`.

    It stops when the residual's norm is at most `max(tol * norm(b), atol)`, or after `maxiter` steps, by
    default ten for each unknown. `M` approximates the inverse of `A`. A derivative costs one more solve.
    """
    matvec, precondition = _as_operator(A), _as_operator((lambda x: x) if M is None else M)
    b = tree.map(lambda leaf: promote_inexact(leaf)[0], b) if callable(A) else promote_inexact(b, A)[0]
    most_steps = 10 * sum(x.size for x in tree.leaves(b)) if maxiter is None else maxiter

    guess = tree.map(xp.zeros_like, b) if x0 is None else tree.map(lambda x, y: xp.asarray(x, y.dtype), x0, b)

    def solve(product: _Operator, target: Any) -> Any:
        def step(state: tuple[Any, ...]) -> tuple[Any, ...]:
            steps, x, residual, direction, energy = state
            image = product(direction)
            length = energy / _inner(direction, image)
            residual = _moved(residual, -length, image)
            descent = precondition(residual)
            following = _inner(residual, descent)
            turned = _moved(descent, following / energy, direction)
            return steps + 1, _moved(x, length, direction), residual, turned, following

        x, residual, size = tree.map(xp.zeros_like, target), target, _inner(target, target)
        if x0 is not None:
            # The solves for derivatives have other targets, for which the guess can be far worse than zero.
            from_guess = _moved(target, -1, product(guess))
            helps = _inner(from_guess, from_guess) < size
            x, residual = tree.map(functools.partial(xp.where, helps), (guess, from_guess), (x, residual))
        descent, limit = precondition(residual), xp.maximum(xp.square(tol) * size, xp.square(atol))
        goes_on = lambda state: (state[0] < most_steps) & (_inner(state[2], state[2]) > limit)
        x = lax.while_loop(goes_on, step, (0, x, residual, descent, _inner(residual, descent)))[1]
        # Such a target stops the loop at once.
        return tree.map(lambda leaf: xp.where(xp.isfinite(size), leaf, xp.nan), x)

    return lax.custom_linear_solve(matvec, b, solve, solve), None
