"""The factorisations behind `numpy.linalg` and `scipy.linalg`, and QDWH."""

from ._primitives import (
    cholesky,
    eig,
    eigh,
    householder_product,
    lu,
    lu_pivots_to_permutation,
    qr,
    svd,
    triangular_solve,
)
from ._qdwh import qdwh

__all__ = [
    "cholesky", "eig", "eigh", "householder_product", "lu", "lu_pivots_to_permutation", "qdwh", "qr", "svd",
    "triangular_solve",
]  # fmt: skip
