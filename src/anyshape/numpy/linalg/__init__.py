"""NumPy's linear algebra. Every routine takes batches; a member with no answer gives NaN or inf."""

from numpy.linalg import LinAlgError

from .._products import matmul, tensordot, vecdot
from .._shape import matrix_transpose
from ._factorizations import cholesky, det, eig, eigh, eigvals, eigvalsh, qr, slogdet, svd, svdvals
from ._norms import cond, matrix_norm, norm, vector_norm
from ._products import cross, diagonal, matrix_power, multi_dot, outer, trace
from ._solving import inv, lstsq, matrix_rank, pinv, solve, tensorinv, tensorsolve

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "multi_dot",
    "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot", "tensorinv",
    "tensorsolve", "trace", "vecdot", "vector_norm",
]  # fmt: skip
