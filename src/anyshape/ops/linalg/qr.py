"""The QR factorisation by Householder reflections, with LAPACK's signs."""

import functools
from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, Tangent, dtypes
from anyshape.core.blas_threads import without_stalls
from anyshape.dims import Dim

from .. import indexing
from ..choice import convert, where
from .kinds import OnMatrices, like
from .lu import INT32, inverse, triangular_tangents
from .matrices import (
    adjoint,
    beside,
    block,
    by_column,
    by_row,
    diagonal,
    identity,
    on_diagonal,
    padded,
    rank_limit,
    transposed,
    triangle,
    unit_lower,
)
from .members import each_member, type_of
from .triangular import divided_by_upper, solve_triangular, without_pivot


def take_columns(a: Array, order: Array) -> Array:
    return indexing.take_along(a, by_column(convert(order, dtypes.INT64), a.shape), a.ndim - 1, unique=True)


def _thin_tangents(q: Array, r: Array, of_a: Array) -> tuple[Array, Array]:
    rows, steps = q.shape[-2:]
    pivots, is_complex = block(r, steps, steps), q.dtype.kind == "c"
    # The last column of a real orthogonal matrix follows from the others, even if its pivot is zero.
    moved = divided_by_upper(
        block(of_a, rows, steps), pivots if is_complex else without_pivot(pivots, rows - 1)
    )
    inside = adjoint(q) @ moved
    below = triangle(inside, lower=True, strict=not is_complex)
    if is_complex:
        below = below * where(on_diagonal(below.shape), 0.5, 1, like=q)
    spin = below - adjoint(below)
    return q @ (spin - inside) + moved, triangle(adjoint(q) @ of_a - spin @ r, lower=False)


def _complement_tangent(thin: Array, of_thin: Array) -> Array:
    """With `e` the identity, the other columns are `e2 + (thin - e1) @ z.H`, for `z = q21 @ inv(q11 - e)`."""
    rows, steps = thin.shape[-2:]
    top = functools.partial(block, rows=steps, columns=steps)
    bottom = functools.partial(block, rows=rows - steps, columns=steps, top=steps)
    moved = thin - identity(thin.shape, thin.dtype)
    # This is singular where a reflection is skipped. That is a jump, which must not spoil the first columns.
    divisor = inverse(top(moved))
    divisor = where(abs(divisor) < np.inf, divisor, 0)
    z = bottom(thin) @ divisor
    return of_thin @ adjoint(z) + moved @ adjoint((bottom(of_thin) - z @ top(of_thin)) @ divisor)


def _scipy_qr(a: Data, mode: str) -> Any:
    from scipy import linalg

    return without_stalls(linalg.qr)(a, mode=mode, pivoting=True, check_finite=False)


class _QR(OnMatrices):
    """Gives `q`, `r` with as many rows as its rank can be, and with `pivoting` the order of the columns."""

    multiple_results = True

    def infer(self, a: ArrayType, *, full: bool, pivoting: bool) -> list[ArrayType]:
        (rows, columns), steps = a.shape[-2:], rank_limit(a.shape)
        order = [like(a, columns, dtype=INT32)] * pivoting
        return [like(a, rows, rows if full else steps), like(a, steps, columns), *order]

    def compute(self, a: Data, *, full: bool, pivoting: bool) -> list[Data]:
        steps, types = min(a.shape[-2:]), self.infer(type_of(a), full=full, pivoting=pivoting)
        if pivoting and a.size:

            def one(a: Data) -> list[Data]:
                q, r, order = _scipy_qr(a, "full" if full else "economic")
                return [q, r[:steps], order]

            return each_member(one, types, a)
        q, r = np.linalg.qr(a, "complete" if full else "reduced")
        order = np.broadcast_to(np.arange(a.shape[-1]), (*a.shape[:-2], a.shape[-1]))
        return [q, r[..., :steps, :], *[order] * pivoting]

    def jvp(self, primals: Any, tangents: Any, *, full: bool, pivoting: bool) -> tuple[Any, list[Tangent]]:
        q, r, *order = results = self.bind(*primals, full=full, pivoting=pivoting)
        thin = block(q, q.shape[-2], r.shape[-2])
        of_q, of_r = _thin_tangents(thin, r, take_columns(tangents[0], *order) if pivoting else tangents[0])
        if thin is not q:
            of_q = beside(of_q, _complement_tangent(thin, of_q))
        return results, [of_q, of_r, *[None] * pivoting]


class _Reflectors(OnMatrices):
    """LAPACK's packed form: `r`, with the reflections' vectors below its diagonal, and their weights."""

    multiple_results = True

    def infer(self, a: ArrayType) -> list[ArrayType]:
        return [like(a, *a.shape[-2:]), like(a, rank_limit(a.shape))]

    def compute(self, a: Data) -> list[Data]:
        packed, weights = np.linalg.qr(a, "raw")
        return [packed.swapaxes(-1, -2), weights]

    def jvp(self, primals: Any, tangents: Any) -> tuple[list[Array], list[Array]]:
        """The identity less `q` has an LU factorisation with the vectors below and the weights as pivots."""
        (packed, weights), (q, r) = self.bind(*primals), qr(*primals)
        (rows, steps), (of_q, of_r) = q.shape[-2:], _thin_tangents(q, r, *tangents)
        vectors, moved = unit_lower(block(packed, rows, steps)), identity(q.shape, q.dtype) - q
        upper = solve_triangular(block(vectors, steps, steps), block(moved, steps, steps), True, True)
        of_vectors, of_upper = triangular_tangents(vectors, triangle(upper, lower=False), -of_q)
        of_packed = padded(of_vectors, packed.shape) + padded(of_r, packed.shape)
        return [packed, weights], [of_packed, diagonal(of_upper)]


qr_p, reflectors_p = _QR("qr"), _Reflectors("reflectors")


def qr(a: Array, full: bool = False, pivoting: bool = False) -> list[Array]:
    """`q` and `r`, and with `pivoting` the order of columns. With `full`, `q` is square."""
    q, r, *order = qr_p.bind(a, full=full and a.shape[-2] != rank_limit(a.shape), pivoting=pivoting)
    return [q, padded(r, a.shape) if full else r, *order]


def product_of_reflections(packed: Array, weights: Array, columns: Dim) -> Array:
    """The first `columns` of the product that `reflectors` stands for, as `identity - y @ t @ y.H`."""
    batch, rows, steps = packed.shape[:-2], packed.shape[-2], weights.shape[-1]
    vectors = unit_lower(block(packed, rows, steps))
    weighted = adjoint(vectors) * by_row(weights, transposed(vectors).shape)
    mixed = solve_triangular(weighted @ vectors, block(weighted, steps, columns), False, unit_diagonal=True)
    return identity((*batch, rows, columns), packed.dtype) - vectors @ mixed
