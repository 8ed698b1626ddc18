"""Determinants, and the adjugate that is their derivative at any matrix."""

from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, Tangent, scalar

from .. import indexmap, reduction, transcendental
from ..choice import convert, select, where
from .kinds import Composite, OnMatrices
from .lu import factor, solve_factored, swap_rows
from .matrices import (
    adjoint,
    by_column,
    by_member,
    by_row,
    conj,
    diagonal,
    identity,
    on_diagonal,
    over_columns,
    over_members,
    phase,
    real,
    scaled,
    transposed,
)
from .svd import svd
from .triangular import solve_triangular


def _along_last(x: Array, combine: str) -> Array:
    return reduction.reduce(x, combine, [x.ndim - 1])


def _swap_signs(pivots: Array, like: Array) -> Array:
    is_in_place = pivots == indexmap.iota(pivots.shape, pivots.ndim - 1)
    return select(is_in_place, scalar(1, like.dtype), scalar(-1, like.dtype))


def _terms(factors: Array, pivots: Array) -> Array:
    """The numbers whose product is the determinant."""
    entries = diagonal(factors)
    return entries * _swap_signs(pivots, real(entries))


def _sign_and_log(terms: Array) -> list[Array]:
    # Adding 0 turns a negative zero into the positive one.
    return [_along_last(phase(terms), "prod") + 0, _along_last(transcendental.log(abs(terms)), "sum")]


class _SignAndLog(Composite):
    """Its operands come from `factor`."""

    multiple_results = True

    def expand(self, factors: Array, pivots: Array) -> list[Array]:
        return _sign_and_log(_terms(factors, pivots))

    def jvp(self, primals: Any, tangents: Any) -> tuple[list[Array], list[Tangent]]:
        (factors, pivots), (sign, size) = primals, self.bind(*primals)
        inverse = solve_factored(factors, pivots, identity(factors.shape, factors.dtype))
        of_log = over_members(scaled(tangents[0], transposed(inverse)), "sum")
        of_sign = (of_log - conj(of_log)) * (0.5 * sign) if sign.dtype.kind == "c" else None
        return [sign, size], [of_sign, real(of_log)]


class _Determinant(Composite):
    def expand(self, a: Array) -> Array:
        terms = _terms(*factor(a))
        product, (sign, size) = _along_last(terms, "prod"), _sign_and_log(terms)
        # The product is the more accurate, unless it has left the range of the dtype on the way.
        is_in_range = (abs(product) >= np.finfo(a.dtype).tiny) & (abs(product) < np.inf)
        return where(is_in_range, product, sign * transcendental.exp(size))

    def jvp(self, primals: Any, tangents: Any) -> tuple[Array, Array]:
        cofactors = transposed(adjugate_p.bind(*primals))
        return determinant(*primals), over_members(scaled(tangents[0], cofactors), "sum")


class _UpperAdjugate(OnMatrices):
    """The adjugate of an upper triangle, bordered by one row and column at a time. Nothing is divided."""

    def infer(self, upper: ArrayType) -> ArrayType:
        return upper

    def compute(self, upper: Data) -> Data:
        result, minor = np.zeros(upper.shape, upper.dtype), np.ones(upper.shape[:-2], upper.dtype)
        for k in range(upper.shape[-1]):
            result[..., :k, k : k + 1] = -result[..., :k, :k] @ upper[..., :k, k : k + 1]
            result[..., :k, :k] *= upper[..., k, k, None, None]
            result[..., k, k], minor = minor, minor * upper[..., k, k]
        return result


class _Adjugate(Composite):
    def expand(self, a: Array) -> Array:
        factors, pivots = factor(a)
        sign = by_member(_along_last(_swap_signs(pivots, a), "prod"), a.shape)
        of_upper = transposed(upper_adjugate_p.bind(factors))
        cofactors = solve_triangular(transposed(factors), of_upper, lower=False, unit_diagonal=True)
        return transposed(swap_rows(pivots, cofactors, undo=True)) * sign

    def jvp(self, primals: Any, tangents: Any) -> tuple[Array, Array]:
        """In the singular bases the matrix is diagonal, and its minors are products of singular values."""
        u, values, vh = svd(*primals)
        is_diagonal, turned = on_diagonal(u.shape), adjoint(u) @ tangents[0] @ adjoint(vh)
        minors = reduction.products_of_others(where(is_diagonal, 1, by_column(values, u.shape)), u.ndim - 1)
        minors = convert(where(is_diagonal, 0, minors), u.dtype)
        on_it = over_columns(by_row(diagonal(turned), u.shape) * minors, "sum")
        change = where(is_diagonal, by_column(on_it, u.shape), -turned * minors)
        sign = by_member(determinant(u @ vh), u.shape)
        return self.bind(*primals), adjoint(vh) @ change @ adjoint(u) * sign


sign_and_log_p, determinant_p = _SignAndLog("slogdet"), _Determinant("det")
upper_adjugate_p, adjugate_p = _UpperAdjugate("upper_adjugate"), _Adjugate("adjugate")


def sign_and_log(a: Array) -> tuple[Array, Array]:
    sign, size = sign_and_log_p.bind(*factor(a))
    return sign, size


def determinant(a: Array) -> Array:
    result: Array = determinant_p.bind(a)
    return result
