"""Eigenvalues and eigenvectors."""

from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, Operand, Tangent, dtypes

from ..choice import convert, where
from ..elementwise import add_tangents
from .kinds import Composite, OnMatrices, like
from .lu import solve
from .matrices import (
    adjoint,
    by_column,
    by_member,
    by_row,
    conj,
    diagonal,
    normalized,
    on_diagonal,
    over_columns,
    phase_drift,
    real,
    scaled,
    standard_turns,
)
from .members import all_or_each, type_of


class _Diagonalize(OnMatrices):
    """The eigenvalues of finite matrices with entries near 1, then if wanted the vectors, in any phase."""

    multiple_results = True

    def __init__(self, name: str, is_hermitian: bool) -> None:
        super().__init__(name)
        self.is_hermitian = is_hermitian

    def infer(self, a: ArrayType, *, vectors: bool) -> list[ArrayType]:
        size, general = a.shape[-1], dtypes.complex_of(a.dtype)
        of_values, of_vectors = (
            (dtypes.real_of(a.dtype), a.dtype) if self.is_hermitian else (general, general)
        )
        return [like(a, size, dtype=of_values), *[like(a, size, size, dtype=of_vectors)] * vectors]

    def compute(self, a: Data, *, vectors: bool) -> list[Data]:
        values_of = np.linalg.eigvalsh if self.is_hermitian else np.linalg.eigvals
        both: Any = np.linalg.eigh if self.is_hermitian else np.linalg.eig
        types = self.infer(type_of(a), vectors=vectors)
        return all_or_each(both if vectors else lambda a: [values_of(a)], types, a)


def inverse_gaps(values: Array) -> Array:
    """`1 / (values[j] - values[i])`, and 0 on the diagonal."""
    shape = (*values.shape, values.shape[-1])
    is_diagonal = on_diagonal(shape)
    return where(is_diagonal, 0, 1 / where(is_diagonal, 1, by_column(values, shape) - by_row(values, shape)))


class _Eigen(Composite):
    multiple_results = True

    def __init__(self, name: str, diagonalize: _Diagonalize) -> None:
        super().__init__(name)
        self.diagonalize = diagonalize

    def infer(self, a: ArrayType, *, vectors: bool) -> list[ArrayType]:
        return self.diagonalize.infer(a, vectors=vectors)

    def expand(self, a: Array, *, vectors: bool) -> list[Array]:
        a, unit = normalized(a)
        values, *bases = self.diagonalize.bind(a, vectors=vectors)
        turned = [basis * by_column(standard_turns(basis, unit), a.shape) for basis in bases]
        return [values * by_member(unit, values.shape), *turned]

    def jvp(self, primals: Any, tangents: Any, *, vectors: bool) -> tuple[list[Array], list[Array]]:
        (values, basis), is_hermitian = self.bind(*primals, vectors=True), self.diagonalize.is_hermitian
        moved = convert(tangents[0], basis.dtype) @ basis
        if is_hermitian and not vectors:
            return [values], [real(over_columns(moved * conj(basis), "sum"))]
        turned = adjoint(basis) @ moved if is_hermitian else solve(basis, moved)
        of_values = convert(diagonal(turned), values.dtype)
        if not vectors:
            return [values], [of_values]
        of_basis = basis @ scaled(turned, inverse_gaps(values))
        if not is_hermitian:
            growth = real(over_columns(of_basis * conj(basis), "sum"))
            of_basis -= basis * by_column(growth, basis.shape)
        if basis.dtype.kind == "c":
            of_basis -= basis * by_column(phase_drift(basis, of_basis), basis.shape)
        return [values, basis], [of_values, of_basis]


class _Lyapunov(Composite):
    """The `x` with `h @ x + x @ h == c`. Unlike those of `eigh`, its rules hold at repeated eigenvalues."""

    def expand(self, h: Array, c: Array) -> Array:
        values, basis = eigh(h)
        sums = by_column(values, h.shape) + by_row(values, h.shape)
        # A zero sum belongs to directions in which `x` is free. It gets none of them.
        slopes = where(sums > 0, 1 / sums, 0)
        return basis @ scaled(adjoint(basis) @ c @ basis, slopes) @ adjoint(basis)

    def jvp(self, primals: Any, tangents: Any) -> tuple[Array, Array]:
        x, (of_h, of_c) = self.bind(*primals), tangents
        change: Any = add_tangents(of_c, None if of_h is None else -(of_h @ x + x @ of_h))
        return x, self.bind(primals[0], change)

    def transpose(self, cotangent: Array, h: Array, c: Operand) -> list[Tangent]:
        return [None, conj(self.bind(h, conj(cotangent)))]


diagonalize_hermitian_p = _Diagonalize("diagonalize_hermitian", is_hermitian=True)
eigh_p = _Eigen("eigh", diagonalize_hermitian_p)
eig_p = _Eigen("eig", _Diagonalize("diagonalize", is_hermitian=False))
lyapunov_p = _Lyapunov("lyapunov")


def eigh(a: Array, vectors: bool = True) -> list[Array]:
    """The eigenvalues of a Hermitian `a` in ascending order, and then its eigenvectors."""
    results: list[Array] = eigh_p.bind(a, vectors=vectors)
    return results


def eig(a: Array, vectors: bool = True) -> list[Array]:
    results: list[Array] = eig_p.bind(a, vectors=vectors)
    return results


def solve_lyapunov(h: Array, c: Array) -> Array:
    """The `x` with `h @ x + x @ h == c`, for a Hermitian semidefinite `h`."""
    result: Array = lyapunov_p.bind(h, c)
    return result
