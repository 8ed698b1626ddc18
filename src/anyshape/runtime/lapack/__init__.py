"""The factorisations of `kernels.linalg`, with the same arguments, for large matrices.

Each is a blocked algorithm whose tasks call BLAS and LAPACK on one thread. Matrices have contiguous columns
unless a routine says otherwise, and are not empty.
"""

from .elimination import cholesky, lu, solve_triangular
from .reflections import form_q, qr
from .spectral import eigh, svd

__all__ = ["cholesky", "eigh", "form_q", "lu", "qr", "solve_triangular", "svd"]
