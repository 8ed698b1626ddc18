"""The factorisations, with the signatures of JAX's `lax.linalg`."""

from typing import Any

from anyshape.core import Array, as_size, require
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import operand
from anyshape.numpy.linalg import vector_norm
from anyshape.numpy.linalg._operands import hermitian, inexact, matrices, solved, square, with_batch
from anyshape.ops import indexing, linalg
from anyshape.ops.choice import convert
from anyshape.ops.linalg.matrices import adjoint, by_column, conj, standard_turns, transposed
from anyshape.typing import ArrayLike


def cholesky(x: ArrayLike, *, symmetrize_input: bool = True) -> Array:
    """The lower Cholesky factor. Without `symmetrize_input`, only the lower triangle is read."""
    return linalg.cholesky.cholesky(hermitian("cholesky", x, True, symmetrize_input))


def eigh(
    x: ArrayLike,
    *,
    lower: bool = True,
    symmetrize_input: bool = True,
    sort_eigenvalues: bool = True,
    subset_by_index: tuple[int, int] | None = None,
) -> tuple[Array, Array]:
    """The eigenvectors of a Hermitian matrix, and then its eigenvalues, which are always ascending.

    `subset_by_index` keeps those from its first position up to, but without, its second.
    """
    values, vectors = linalg.eigen.eigh(hermitian("eigh", x, lower, symmetrize_input))
    kept = subset("eigh", subset_by_index, values.shape[-1])
    return vectors[..., kept], values[..., kept]


def subset(name: str, bounds: tuple[int, int] | None, count: Dim) -> slice:
    if bounds is None:
        return slice(None)
    if not 0 <= bounds[0] < bounds[1]:
        raise ValueError(f"The subset_by_index of {name} must be an ascending pair from 0, not {bounds}.")
    require(
        bounds[1], "<=", count, f"The subset_by_index of {name} ends at {{0}}, but there are {{1}} values."
    )
    return slice(*bounds)


def eig(
    x: ArrayLike, *, compute_left_eigenvectors: bool = True, compute_right_eigenvectors: bool = True
) -> list[Array]:
    """The eigenvalues, and then the left and the right eigenvectors that are asked for."""
    values, *right = linalg.eigen.eig(
        square("eig", x), compute_left_eigenvectors or compute_right_eigenvectors
    )
    left = [_left_vectors(*right)] if compute_left_eigenvectors else []
    return [values, *left, *right * compute_right_eigenvectors]


def _left_vectors(right: Array) -> Array:
    vectors = adjoint(linalg.lu.inverse(right))
    lengths = vector_norm(vectors, axis=-2)
    return vectors * by_column(standard_turns(vectors, lengths.sum(-1)) / lengths, vectors.shape)


def lu(x: ArrayLike) -> tuple[Array, Array, Array]:
    """Both triangular factors in one matrix, the row swapped in at each step, and the final order of rows."""
    packed, pivots = linalg.lu.lu(matrices("lu", x))
    return packed, pivots, linalg.lu.permutation(pivots, packed.shape[-2])


def checked_pivots(name: str, pivots: ArrayLike, rows: Dim) -> Array:
    """Pivots from a user, which must name rows that exist."""
    given = operand(pivots)
    if not given.ndim:
        raise ShapeError(f"{name} needs a vector of pivots or a batch of them, not a scalar.")
    require(given.shape[-1], "<=", rows, f"{name} got {{0}} pivots for {{1}} rows.")
    return convert(indexing.checked_index(given, rows, given.ndim - 1), linalg.lu.INT32)


def lu_pivots_to_permutation(pivots: ArrayLike, permutation_size: Dim) -> Array:
    """The order in which the swaps of `lu` leave `permutation_size` rows."""
    size = as_size(permutation_size)
    return linalg.lu.permutation(checked_pivots("lu_pivots_to_permutation", pivots, size), size)


def qr(x: ArrayLike, *, pivoting: bool = False, full_matrices: bool = True) -> tuple[Array, ...]:
    """`q` and `r`, and with `pivoting` the order `p` of columns for which `x[:, p] == q @ r`."""
    return tuple(linalg.qr.qr(matrices("qr", x), bool(full_matrices), bool(pivoting)))


def householder_product(a: ArrayLike, taus: ArrayLike) -> Array:
    """The first columns of the product of the reflections below the diagonal of `a`, of weights `taus`."""
    packed, weights = inexact(a, taus)
    rows, columns = matrices("householder_product", packed).shape[-2:]
    problem = f"householder_product cannot take the shapes {packed.shape} and {weights.shape}"
    if not weights.ndim:
        raise ShapeError(f"{problem}.")
    require(columns, "<=", rows, f"{problem}: there are more columns than rows.")
    require(weights.shape[-1], "<=", columns, f"{problem}: there are more weights than columns.")
    return linalg.qr.product_of_reflections(packed, with_batch(weights, packed.shape[:-2], 1), columns)


def svd(
    x: ArrayLike,
    *,
    full_matrices: bool = True,
    compute_uv: bool = True,
    subset_by_index: tuple[int, int] | None = None,
) -> Any:
    """`u`, the descending singular values and `vh`; or without `compute_uv`, only the values."""
    a = matrices("svd", x)
    kept = subset("svd", subset_by_index, linalg.matrices.rank_limit(a.shape))
    if not compute_uv:
        return linalg.svd.singular_values(a)[..., kept]
    if full_matrices and subset_by_index is not None:
        raise ValueError("svd takes subset_by_index only with full_matrices=False.")
    u, values, vh = linalg.svd.svd(a, bool(full_matrices))
    return u[..., kept], values[..., kept], vh[..., kept, :]


def triangular_solve(
    a: ArrayLike,
    b: ArrayLike,
    *,
    left_side: bool = False,
    lower: bool = False,
    transpose_a: bool = False,
    conjugate_a: bool = False,
    unit_diagonal: bool = False,
) -> Array:
    """The `x` with `x @ a == b`, or on the `left_side` with `a @ x == b`. One triangle of `a` is read."""
    matrix, given = inexact(a, b)
    matrix, is_vector = square("triangular_solve", matrix), given.ndim == matrix.ndim - 1
    matrix = conj(matrix) if conjugate_a else matrix
    if bool(transpose_a) == bool(left_side):
        matrix, lower = transposed(matrix), not lower

    def solve(a: Array, b: Array) -> Array:
        return linalg.triangular.solve_triangular(
            with_batch(a, b.shape[:-2]), b, bool(lower), bool(unit_diagonal)
        )

    if left_side or is_vector:
        return solved("triangular_solve", solve, matrix, given, is_vector)
    columns = transposed(matrices("triangular_solve", given))
    return transposed(solved("triangular_solve", solve, matrix, columns, is_vector=False))
