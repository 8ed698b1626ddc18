"""SciPy's linear algebra. Every routine takes batches; a member with no answer gives NaN or inf.

`overwrite_a`, `overwrite_b`, `check_finite`, `lwork` and `lapack_driver` are hints that have no effect.
"""

from ._exponential import expm
from ._factorizations import cho_factor, cholesky, det, eigh, lu, lu_factor, polar, qr, svd
from ._solving import cho_solve, inv, lu_solve, solve, solve_triangular
from ._special_matrices import block_diag, toeplitz

__all__ = [
    "block_diag", "cho_factor", "cho_solve", "cholesky", "det", "eigh", "expm", "inv", "lu", "lu_factor",
    "lu_solve", "polar", "qr", "solve", "solve_triangular", "svd", "toeplitz",
]  # fmt: skip
