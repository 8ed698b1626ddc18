"""Factorisations as scalar code on one matrix, real or complex, of any size.

They work in any layout, but their inner loops run down columns, as LAPACK's do.
"""

from .cholesky import cholesky, copy_lower
from .eigh import eigh
from .householder import form_q, qr
from .lu import lu, swap_rows, upper_adjugate
from .svd import svd
from .triangular import solve_column, solve_triangular

__all__ = [
    "cholesky",
    "copy_lower",
    "eigh",
    "form_q",
    "lu",
    "qr",
    "solve_column",
    "solve_triangular",
    "svd",
    "swap_rows",
    "upper_adjugate",
]
