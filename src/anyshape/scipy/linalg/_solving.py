"""Linear systems, with SciPy's signatures. A right-hand side with one axis fewer than `a` is vectors."""

from collections.abc import Callable

import anyshape.numpy as xp
from anyshape.core import Array
from anyshape.lax.linalg._primitives import checked_pivots
from anyshape.numpy._replay import replayed
from anyshape.numpy.linalg._operands import check_choice, inexact, solved, square, with_batch
from anyshape.numpy.linalg._solving import solve_general
from anyshape.ops import linalg
from anyshape.ops.conform import cast_shape
from anyshape.ops.linalg.matrices import adjoint, by_row, conj, diagonal, mirrored, transposed, triangle
from anyshape.typing import ArrayLike

_Solver = Callable[[Array, Array], Array]
_TRANSPOSITIONS = {0: 0, "N": 0, 1: 1, "T": 1, 2: 2, "C": 2}


def _solved(name: str, solver: _Solver, a: ArrayLike, b: ArrayLike) -> Array:
    matrix, given = inexact(a, b)
    return solved(name, solver, square(name, matrix), given, is_vector=given.ndim in (1, matrix.ndim - 1))


def _transposition(name: str, trans: int | str) -> int:
    """0 for the matrix, 1 for its transpose and 2 for its conjugate transpose."""
    check_choice(name, "trans", trans, list(_TRANSPOSITIONS))
    return _TRANSPOSITIONS[trans]


def _triangular(a: Array, b: Array, lower: bool, unit_diagonal: bool = False) -> Array:
    return linalg.triangular.solve_triangular(
        with_batch(a, b.shape[:-2]), b, bool(lower), bool(unit_diagonal)
    )


def _by_cholesky(factor: Array, b: Array) -> Array:
    return _triangular(adjoint(factor), _triangular(factor, b, lower=True), lower=False)


@replayed
def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The `x` with `a @ x == b`, from one triangle of `a`. `trans` 1 transposes `a`, and 2 conjugates too."""
    kind = _transposition("solve_triangular", trans)
    turn = [lambda a: a, transposed, adjoint][kind]
    solver = lambda a, b: _triangular(turn(a), b, bool(lower) != bool(kind), unit_diagonal)
    return _solved("solve_triangular", solver, a, b)


@replayed
def cho_solve(
    c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The `x` with `a @ x == b`, from `cho_factor(a)`."""
    factor, lower = c_and_lower
    return _solved("cho_solve", lambda c, b: _by_cholesky(c if lower else adjoint(c), b), factor, b)


@replayed
def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The `x` with `a @ x == b`, from `lu_factor(a)`. `trans` 1 transposes `a`, and 2 conjugates it too."""
    kind = _transposition("lu_solve", trans)

    def solver(packed: Array, b: Array) -> Array:
        batch, pivots = b.shape[:-2], checked_pivots("lu_solve", lu_and_piv[1], packed.shape[-1])
        problem = f"lu_solve cannot match factors of shape {packed.shape} with pivots of shape {pivots.shape}"
        pivots = with_batch(cast_shape(pivots, packed.shape[:-1], problem), batch, 1)
        return linalg.lu.lu_solve(
            with_batch(conj(packed) if kind == 2 else packed, batch), pivots, b, kind > 0
        )

    return _solved("lu_solve", solver, lu_and_piv[0], b)


def _solver(assume_a: str, lower: bool) -> _Solver:
    def symmetric(a: Array) -> Array:
        return triangle(a, lower) + transposed(triangle(a, lower, strict=True))

    solvers: dict[tuple[str, ...], _Solver] = {
        ("gen", "general"): solve_general,
        ("sym", "symmetric"): lambda a, b: solve_general(symmetric(a), b),
        ("her", "hermitian"): lambda a, b: solve_general(mirrored(a, lower), b),
        ("pos", "positive definite"): lambda a, b: _by_cholesky(
            linalg.cholesky.cholesky(mirrored(a, lower)), b
        ),
        ("lower triangular",): lambda a, b: _triangular(a, b, lower=True),
        ("upper triangular",): lambda a, b: _triangular(a, b, lower=False),
        ("diagonal",): lambda a, b: b / by_row(with_batch(diagonal(a), b.shape[:-2], 1), b.shape),
    }
    by_name = {name: solver for names, solver in solvers.items() for name in names}
    check_choice("solve", "assume_a", assume_a, list(by_name))
    return by_name[assume_a]


@replayed
def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str = "gen",
) -> Array:
    """The `x` with `a @ x == b`. If `assume_a` is "sym", "her" or "pos", one triangle of `a` is read."""
    return _solved("solve", _solver(assume_a, bool(lower)), a, b)


@replayed
def inv(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The inverse. A singular matrix gives inf or NaN."""
    return xp.linalg.inv(a)
