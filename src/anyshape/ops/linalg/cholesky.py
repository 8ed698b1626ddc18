"""The Cholesky factorisation."""

from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data

from ..choice import where
from .kinds import OnMatrices, like
from .matrices import adjoint, on_diagonal, triangle
from .members import all_or_each, type_of
from .triangular import solve_triangular


class _Cholesky(OnMatrices):
    def infer(self, a: ArrayType) -> ArrayType:
        return like(a, *a.shape[-2:])

    def compute(self, a: Data) -> Data:
        (factor,) = all_or_each(lambda a: [np.linalg.cholesky(a)], [type_of(a)], a)
        is_definite = np.isfinite(factor.diagonal(0, -2, -1)).all(-1)
        if not is_definite.all():
            factor[~is_definite] = np.tril(np.full(a.shape[-2:], np.nan))
        return factor

    def jvp(self, primals: Any, tangents: Any) -> tuple[Array, Array]:
        factor = cholesky(*primals)
        half_way = solve_triangular(factor, tangents[0], lower=True)
        whitened = solve_triangular(factor, adjoint(half_way), lower=True)
        lower_half = triangle(whitened, lower=True) * where(on_diagonal(factor.shape), 0.5, 1, like=factor)
        return factor, factor @ lower_half


cholesky_p = _Cholesky("cholesky")


def cholesky(a: Array) -> Array:
    """The lower factor of a Hermitian `a`. Its triangle is NaN unless `a` is positive definite and finite."""
    result: Array = cholesky_p.bind(a)
    return result
