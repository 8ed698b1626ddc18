"""Triangular systems."""

import functools
from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, Operand, Tangent

from ..choice import where
from ..elementwise import add_tangents
from .kinds import OnColumns, like
from .matrices import on_diagonal, row_numbers, transposed, triangle
from .members import each_member, is_crowd, members_first, members_last, scipy_routine, type_of


def _substitute(a: Data, b: Data, lower: bool, unit_diagonal: bool) -> Data:
    """A row at a time for the whole batch."""
    size, matrices, x = a.shape[-1], members_last(a), members_last(b)
    for row in range(size)[:: 1 if lower else -1]:
        known = slice(row) if lower else slice(row + 1, None)
        x[row] -= np.einsum("km,kjm->jm", matrices[row, known], x[known])
        if not unit_diagonal:
            x[row] /= matrices[row, row]
    return members_first(x, a.shape[:-2])


class _TriangularSolve(OnColumns):
    def infer(self, a: ArrayType, b: ArrayType, **_: Any) -> ArrayType:
        return like(b, *b.shape[-2:])

    def compute(self, a: Data, b: Data, *, lower: bool, unit_diagonal: bool) -> Data:
        if is_crowd(a):
            return _substitute(a, b, lower, unit_diagonal)
        trsm = functools.partial(scipy_routine("trsm", a), lower=lower, diag=unit_diagonal, side=1, trans_a=1)
        return each_member(lambda a, b: [trsm(1, a, b.T).T], [type_of(b)], a, b)[0]

    def jvp(self, primals: Any, tangents: Any, *, lower: bool, unit_diagonal: bool) -> tuple[Array, Array]:
        (a, b), (of_a, of_b) = primals, tangents
        x = solve_triangular(a, b, lower, unit_diagonal)
        change: Any = add_tangents(of_b, None if of_a is None else triangle(of_a, lower, unit_diagonal) @ -x)
        return x, solve_triangular(a, change, lower, unit_diagonal)

    def transpose(
        self, cotangent: Array, a: Array, b: Operand, *, lower: bool, unit_diagonal: bool
    ) -> list[Tangent]:
        return [None, solve_triangular(transposed(a), cotangent, not lower, unit_diagonal)]


triangular_solve_p = _TriangularSolve("triangular_solve")


def solve_triangular(a: Array, b: Array, lower: bool, unit_diagonal: bool = False) -> Array:
    """`inv(a) @ b`, reading only one triangle of `a`."""
    result: Array = triangular_solve_p.bind(a, b, lower=lower, unit_diagonal=unit_diagonal)
    return result


def divided_by_upper(b: Array, upper: Array) -> Array:
    """`b @ inv(upper)`."""
    return transposed(solve_triangular(transposed(upper), transposed(b), lower=True))


def without_pivot(upper: Array, row: Any) -> Array:
    """`upper` with 1 for the diagonal entry of `row`, for a formula whose result does not depend on that."""
    return where(on_diagonal(upper.shape) & (row_numbers(upper.shape) == row), 1, upper)
