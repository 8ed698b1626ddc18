"""The singular value decomposition."""

from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, dtypes, size_value

from ..choice import where
from .eigen import inverse_gaps
from .kinds import Composite, OnMatrices, like
from .matrices import (
    adjoint,
    beside,
    block,
    by_column,
    by_member,
    by_row,
    conj,
    diagonal,
    normalized,
    on_diagonal,
    over_columns,
    phase_drift,
    rank_limit,
    real,
    scaled,
    standard_turns,
)
from .members import all_or_each, type_of
from .qr import qr

_LARGEST_POLISHED = 32


def _flipped(x: Data) -> Data:
    return x.conj().swapaxes(-1, -2)


def _polished(a: Data, values: Data, u: Data, vh: Data) -> list[Data]:
    """LAPACK leaves up to 50 eps off the diagonal, which small matrices show. A Newton step removes it."""
    rest, limit = _flipped(u) @ a @ _flipped(vh), np.finfo(a.dtype).eps ** 0.5 / _LARGEST_POLISHED
    together, apart = (
        (rest + sign * _flipped(rest)) / (2 * (values[..., None, :] - sign * values[..., None]))
        for sign in (1, -1)
    )
    # Between close values the angle is not small, and a first-order turn would not be unitary.
    together, apart = (np.where(abs(angles) < limit, angles, 0) for angles in (together, apart))
    return [values, u + u @ (together + apart), vh + (apart - together) @ vh]


class _Decompose(OnMatrices):
    """The singular values of finite matrices with entries near 1, and if wanted `u` and `vh` in any phase."""

    multiple_results = True

    def infer(self, a: ArrayType, *, vectors: bool) -> list[ArrayType]:
        (rows, columns), count = a.shape[-2:], rank_limit(a.shape)
        bases = [like(a, rows, count), like(a, count, columns)]
        return [like(a, count, dtype=dtypes.real_of(a.dtype)), *bases * vectors]

    def compute(self, a: Data, *, vectors: bool) -> list[Data]:
        def decompose(a: Data) -> list[Data]:
            if not vectors:
                return [np.linalg.svd(a, compute_uv=False)]
            u, values, vh = np.linalg.svd(a, full_matrices=False)
            return _polished(a, values, u, vh) if values.shape[-1] <= _LARGEST_POLISHED else [values, u, vh]

        return all_or_each(decompose, self.infer(type_of(a), vectors=vectors), a)


def _has_room(basis: Array) -> bool:
    """Whether the columns may span less than the whole space."""
    return bool(basis.shape[-2] != basis.shape[-1])


def _spanning(a: Array) -> Array | None:
    """The first columns of the `q` of `a`, unless they are known to be all of it."""
    rows, count = a.shape[-2], rank_limit(a.shape)
    return None if rows == count else block(qr(a, full=True)[0], rows, count)


def _leaving(basis: Array, moved: Array, values: Array) -> Array:
    """The part of the tangent of singular vectors that leaves their span."""
    outside = moved - basis @ (adjoint(basis) @ moved)
    has_room = size_value(basis.shape[-2]) > size_value(basis.shape[-1])
    return scaled(outside, by_column(where(has_room, 1 / values, 0), basis.shape))


class _SVD(Composite):
    """With `within_qr`, the vectors of zero singular values too lie in the span that QR gives the matrix."""

    multiple_results = True

    def infer(self, a: ArrayType, *, vectors: bool, within_qr: bool) -> list[ArrayType]:
        return decompose_p.infer(a, vectors=vectors)

    def expand(self, a: Array, *, vectors: bool, within_qr: bool) -> list[Array]:
        left, right = (_spanning(a), _spanning(adjoint(a))) if within_qr else (None, None)
        a, unit = normalized(a)
        a = a if left is None else adjoint(left) @ a
        values, *bases = decompose_p.bind(a if right is None else a @ right, vectors=vectors)
        values *= by_member(unit, values.shape)
        if not vectors:
            return [values]
        u = bases[0] if left is None else left @ bases[0]
        vh = bases[1] if right is None else bases[1] @ adjoint(right)
        turns = standard_turns(u, unit)
        return [values, u * by_column(turns, u.shape), vh * by_row(conj(turns), vh.shape)]

    def jvp(self, primals: Any, tangents: Any, *, vectors: bool, within_qr: bool) -> tuple[Any, list[Array]]:
        (values, u, vh), (of_a,) = self.bind(*primals, vectors=True, within_qr=within_qr), tangents
        v = adjoint(vh)
        moved = of_a @ v
        if not vectors:
            return [values], [real(over_columns(moved * conj(u), "sum"))]
        turned = adjoint(u) @ moved
        # The Hermitian part of the change turns both bases alike, and the rest turns them against each other.
        sums = by_column(values, turned.shape) + by_row(values, turned.shape)
        slopes = 0.5 / sums if u.dtype.kind == "c" else where(on_diagonal(sums.shape), 0, 0.5 / sums)
        together = scaled(turned + adjoint(turned), 0.5 * inverse_gaps(values))
        apart = scaled(turned - adjoint(turned), slopes)
        of_u, of_v = u @ (together + apart), v @ (together - apart)
        if _has_room(u):
            of_u += _leaving(u, moved, values)
        if _has_room(v):
            of_v += _leaving(v, adjoint(of_a) @ u, values)
        if u.dtype.kind == "c":
            drift = phase_drift(u, of_u)
            of_u, of_v = of_u - u * by_column(drift, u.shape), of_v - v * by_column(drift, v.shape)
        return [values, u, vh], [real(diagonal(turned)), of_u, adjoint(of_v)]


decompose_p, svd_p = _Decompose("decompose"), _SVD("svd")


def singular_values(a: Array) -> Array:
    values: Array = svd_p.bind(a, vectors=False, within_qr=False)[0]
    return values


def _completed(basis: Array, a: Array) -> Array:
    """`basis`, and then the other columns of the `q` of `a`."""
    rows, count = basis.shape[-2:]
    return beside(basis, block(qr(a, full=True)[0], rows, rows - count, left=count))


def svd(a: Array, full: bool = False) -> tuple[Array, Array, Array]:
    """`u`, the singular values in descending order, and `vh`. With `full`, both bases are square."""
    full = full and _has_room(a)
    values, u, vh = svd_p.bind(a, vectors=True, within_qr=full)
    if full and _has_room(u):
        u = _completed(u, a)
    if full and _has_room(vh):
        vh = adjoint(_completed(adjoint(vh), adjoint(a)))
    return u, values, vh
