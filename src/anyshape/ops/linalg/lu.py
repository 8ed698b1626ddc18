"""Elimination with row swaps, and the solution of general systems by it."""

import functools
import math
from typing import Any

import numpy as np

from anyshape import hooks
from anyshape.core import Array, ArrayType, Data, DType, Equation, Operand, Program, Tangent, Var
from anyshape.dims import Dim, Symbol

from .. import indexmap
from ..choice import convert
from ..elementwise import add_tangents
from .kinds import Composite, OnColumns, OnMatrices, like
from .matrices import block, identity, padded, rank_limit, row_numbers, transposed, triangle, unit_lower
from .members import each_member, is_crowd, members_first, members_last, scipy_routine, type_of
from .triangular import divided_by_upper, solve_triangular, without_pivot

INT32 = np.dtype(np.int32)
_LARGEST_ROUNDED_ALIKE = 128


class _SwapRows(OnColumns):
    def infer(self, pivots: ArrayType, b: ArrayType, *, undo: bool) -> ArrayType:
        return like(b, *b.shape[-2:])

    def compute(self, pivots: Data, b: Data, *, undo: bool) -> Data:
        count, steps = math.prod(b.shape[:-2]), pivots.shape[-1]
        order, members = np.tile(np.arange(b.shape[-2]), (count, 1)), np.arange(count)
        for row, others in list(enumerate(pivots.reshape(count, steps).T))[:: -1 if undo else 1]:
            order[members, row], order[members, others] = order[members, others], order[members, row]
        return np.reshape(b.reshape(count, *b.shape[-2:])[members[:, None], order], b.shape)

    def jvp(self, primals: Any, tangents: Any, *, undo: bool) -> tuple[Array, Array]:
        return swap_rows(primals[0], primals[1], undo), swap_rows(primals[0], tangents[1], undo)

    def transpose(self, cotangent: Array, pivots: Array, b: Operand, *, undo: bool) -> list[Tangent]:
        return [None, swap_rows(pivots, cotangent, not undo)]


def triangular_tangents(lower: Array, upper: Array, of_product: Array) -> tuple[Array, Array]:
    """The tangents of a unit `lower` and an `upper` factor, from that of their product."""
    (rows, steps), columns = lower.shape[-2:], upper.shape[-1]
    # The pivot of the last row divides nothing, so it may be zero.
    pivots = without_pivot(block(upper, steps, steps), rows - 1)
    top = solve_triangular(block(lower, steps, steps), block(of_product, steps, columns), True, True)
    left = divided_by_upper(block(of_product, rows, steps), pivots)
    corner = divided_by_upper(block(top, steps, steps), pivots)
    return (
        triangle(left - lower @ triangle(corner, lower=False), lower=True, strict=True),
        triangle(top - triangle(corner, lower=True, strict=True) @ upper, lower=False),
    )


def _eliminate(a: Data) -> list[Data]:
    """A step at a time for the whole batch."""
    x = members_last(a)
    pivots, members = np.empty((min(a.shape[-2:]), x.shape[-1]), INT32), np.arange(x.shape[-1])
    for k in range(len(pivots)):
        column = x[k:, k]
        pivots[k] = k + np.argmax(abs(column.real) + abs(column.imag), 0)
        x[pivots[k], :, members], x[k] = x[k].T, x[pivots[k], :, members].T
        column[1:] /= np.where(column[0] == 0, 1, column[0])
        for row in x[k + 1 :]:
            row[k + 1 :] -= row[k] * x[k, k + 1 :]
    return [members_first(result, a.shape[:-2]) for result in (x, pivots)]


@functools.cache
def _compiled_lu(dtype: DType) -> Any:
    """For every size. In single precision, the order of its sums shows in the fourth digit of a large factor,
    and LAPACK's order depends on its number of threads. So eager calls take the order of compiled ones.
    """
    symbols = Symbol("m"), Symbol("n")
    a = Var(ArrayType(tuple(symbol.size for symbol in symbols), dtype))
    results = list(map(Var, lu_p.infer(a.type)))
    return hooks.compile_program(Program([a], [Equation(lu_p, [a], results, {})], list(results), symbols))


class _LU(OnMatrices):
    multiple_results = True

    def infer(self, a: ArrayType) -> list[ArrayType]:
        return [like(a, *a.shape[-2:]), like(a, rank_limit(a.shape), dtype=INT32)]

    def compute(self, a: Data) -> list[Data]:
        if is_crowd(a):
            return _eliminate(a)
        if a.dtype.char in "fF" and min(a.shape[-2:]) > _LARGEST_ROUNDED_ALIKE:
            run = _compiled_lu(a.dtype).at_sizes(a.shape[-2:])
            return each_member(lambda a: run([np.ascontiguousarray(a)]), self.infer(type_of(a)), a)
        return each_member(scipy_routine("getrf", a), self.infer(type_of(a)), a)

    def jvp(self, primals: Any, tangents: Any) -> tuple[list[Array], list[Tangent]]:
        packed, pivots = self.bind(*primals)
        of_lower, of_upper = triangular_tangents(*unpacked(packed), swap_rows(pivots, tangents[0]))
        return [packed, pivots], [padded(of_lower, packed.shape) + padded(of_upper, packed.shape), None]


class _Factor(_LU):
    """The same numbers as `lu`, but they stand for the matrix itself: their tangent is the matrix's.

    Only primitives whose rules know this may read them. A solution and all its derivatives then share one
    factorisation, which is never differentiated.
    """

    def jvp(self, primals: Any, tangents: Any) -> tuple[list[Array], list[Tangent]]:
        return self.bind(*primals), [tangents[0], None]


class _Solve(Composite, OnColumns):
    """Its first two operands come from `factor`."""

    def infer(self, factors: ArrayType, pivots: ArrayType, b: ArrayType, *, transpose: bool) -> ArrayType:
        return like(b, *b.shape[-2:])

    def expand(self, factors: Array, pivots: Array, b: Array, *, transpose: bool) -> Array:
        return lu_solve(factors, pivots, b, transpose)

    def jvp(self, primals: Any, tangents: Any, *, transpose: bool) -> tuple[Array, Array]:
        (factors, pivots, b), (of_a, _, of_b) = primals, tangents
        x = solve_factored(factors, pivots, b, transpose)
        if of_a is not None:
            of_b = add_tangents(of_b, (transposed(of_a) if transpose else of_a) @ -x)
        return x, solve_factored(factors, pivots, of_b, transpose)

    def transpose(
        self, cotangent: Array, factors: Array, pivots: Array, b: Operand, *, transpose: bool
    ) -> list[Tangent]:
        return [None, None, solve_factored(factors, pivots, cotangent, not transpose)]


swap_rows_p, lu_p, factor_p, solve_p = _SwapRows("swap_rows"), _LU("lu"), _Factor("factor"), _Solve("solve")


def lu(a: Array) -> tuple[Array, Array]:
    """Both triangular factors in one matrix, and for each step the row that was swapped into place."""
    packed, pivots = lu_p.bind(a)
    return packed, pivots


def factor(a: Array) -> tuple[Array, Array]:
    """A square matrix in the form that `solve_factored` takes."""
    factors, pivots = factor_p.bind(a)
    return factors, pivots


def unpacked(packed: Array) -> tuple[Array, Array]:
    """The unit lower and the upper factor."""
    (rows, columns), steps = packed.shape[-2:], rank_limit(packed.shape)
    return unit_lower(block(packed, rows, steps)), triangle(block(packed, steps, columns), lower=False)


def swap_rows(pivots: Array, b: Array, undo: bool = False) -> Array:
    """`b` after swapping each row `i` in turn with row `pivots[i]`, which must exist."""
    result: Array = swap_rows_p.bind(pivots, b, undo=undo)
    return result


def permutation(pivots: Array, size: Dim, undo: bool = False) -> Array:
    """The order in which the swaps leave `size` rows."""
    shape = (*pivots.shape[:-1], size)
    return indexmap.reshape(swap_rows(pivots, convert(row_numbers((*shape, 1)), INT32), undo), shape)


def lu_solve(packed: Array, pivots: Array, b: Array, transpose: bool = False) -> Array:
    if transpose:
        half_way = solve_triangular(transposed(packed), b, lower=True)
        return swap_rows(pivots, solve_triangular(transposed(packed), half_way, False, True), undo=True)
    return solve_triangular(packed, solve_triangular(packed, swap_rows(pivots, b), True, True), lower=False)


def solve_factored(factors: Array, pivots: Array, b: Array, transpose: bool = False) -> Array:
    result: Array = solve_p.bind(factors, pivots, b, transpose=transpose)
    return result


def solve(a: Array, b: Array) -> Array:
    return solve_factored(*factor(a), b)


def inverse(a: Array) -> Array:
    return solve(a, identity(a.shape, a.dtype))
