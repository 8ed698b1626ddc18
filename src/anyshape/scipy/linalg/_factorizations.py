"""Factorisations, with SciPy's signatures."""

from typing import Any, Literal

import anyshape.numpy as xp
from anyshape import dims, lax
from anyshape.core import Array, dtypes
from anyshape.lax.linalg._primitives import subset
from anyshape.numpy._replay import replayed
from anyshape.numpy.linalg._operands import (
    check_choice,
    hermitian,
    inexact,
    matrices,
    solved,
    with_batch,
)
from anyshape.ops import linalg
from anyshape.ops.linalg.matrices import adjoint, block, hermitian_part, identity, padded, rank_limit
from anyshape.ops.linalg.triangular import solve_triangular
from anyshape.typing import ArrayLike


@replayed
def cholesky(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Array:
    """The upper, or `lower`, Cholesky factor, from that triangle of `a`. It is NaN if there is none."""
    return xp.linalg.cholesky(a, upper=not lower, symmetrize_input=False)


@replayed
def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """The Cholesky factor and `lower`, for `cho_solve`."""
    return cholesky(a, lower), lower


@replayed
def lu_factor(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """Both triangular factors in one matrix, and the row swapped in at each step, for `lu_solve`."""
    return linalg.lu.lu(matrices("lu_factor", a))


@replayed
def lu(
    a: ArrayLike,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[Array, ...]:
    """A real permutation matrix `p`, a unit lower `l` and an upper `u`, with `p @ l @ u == a`.

    `permute_l` gives `p @ l` and `u`. With `p_indices`, `p` is a vector, and `l[p] @ u == a`.
    """
    packed, pivots = linalg.lu.lu(matrices("lu", a))
    (lower, upper), rows = linalg.lu.unpacked(packed), packed.shape[-2]
    if permute_l:
        return linalg.lu.swap_rows(pivots, lower, undo=True), upper
    if p_indices:
        return linalg.lu.permutation(pivots, rows, undo=True), lower, upper
    unswapped = identity((*packed.shape[:-1], rows), dtypes.real_of(packed.dtype))
    return linalg.lu.swap_rows(pivots, unswapped, undo=True), lower, upper


@replayed
def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: Literal["full", "economic", "r"] = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Array, ...]:
    """`q` (unless `mode` is "r") and `r`, and with `pivoting` the order `p` for which `a[:, p] == q @ r`."""
    check_choice("qr", "mode", mode, ["full", "economic", "r"])
    x = matrices("qr", a)
    q, r, *order = linalg.qr.qr(x, mode == "full", bool(pivoting))
    return (padded(r, x.shape), *order) if mode == "r" else (q, r, *order)


@replayed
def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: tuple[int, int] | None = None,
) -> Any:
    """The ascending eigenvalues and the eigenvectors of a Hermitian matrix, of which one triangle is read.

    With a positive definite `b`, the problem of `type` 1 is `a @ v == w * b @ v`, that of 2 is
    `a @ b @ v == w * v`, and that of 3 is `b @ a @ v == w * v`. `subset_by_index` includes both its ends.
    """
    check_choice("eigh", "type", type, [1, 2, 3])
    x, *metric = (hermitian("eigh", y, lower, False) for y in inexact(a, *([] if b is None else [b])))
    if metric:
        x = solved("eigh", lambda _, x: x, metric[0], x, is_vector=False)
        factor = with_batch(linalg.cholesky.cholesky(metric[0]), x.shape[:-2])
        half = (lambda y: solve_triangular(factor, y, True)) if type == 1 else (lambda y: adjoint(factor) @ y)
        x = hermitian_part(half(adjoint(half(x))))
    results = linalg.eigen.eigh(x, vectors=not eigvals_only)
    if metric and not eigvals_only:
        results[1] = (
            factor @ results[1] if type == 3 else solve_triangular(adjoint(factor), results[1], False)
        )
    if subset_by_index is not None:
        kept = subset("eigh", (subset_by_index[0], subset_by_index[1] + 1), x.shape[-1])
        results = [result[..., kept] for result in results]
    return results[0] if eigvals_only else tuple(results)


@replayed
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """`u`, the descending singular values and `vh`; or without `compute_uv`, only the values."""
    return lax.linalg.svd(a, full_matrices=full_matrices, compute_uv=compute_uv)


@replayed
def det(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The determinant."""
    return xp.linalg.det(a)


def _nearest_orthonormal(a: Array, max_iterations: int | None) -> Array:
    """The first polar factor for any shape, even if it is not known which side is the longer."""
    (rows, columns), count = a.shape[-2:], rank_limit(a.shape)

    def factor_of(tall: Array) -> Array:
        return lax.linalg.qdwh(tall, max_iterations=max_iterations)[0]

    if count == columns:
        return factor_of(a)
    if count == rows:
        return adjoint(factor_of(adjoint(a)))
    is_tall, batch, longer = xp.asarray(rows) >= columns, a.shape[:-2], dims.maximum(rows, columns)
    upright, turned = (padded(block(x, x.shape[-2], count), (*batch, longer, count)) for x in (a, adjoint(a)))
    u = factor_of(xp.where(is_tall, upright, turned))
    return xp.where(
        is_tall, padded(block(u, rows, count), a.shape), padded(adjoint(block(u, columns, count)), a.shape)
    )


@replayed
def polar(
    a: ArrayLike,
    side: Literal["right", "left"] = "right",
    *,
    method: Literal["qdwh", "svd"] = "qdwh",
    max_iterations: int | None = None,
) -> tuple[Array, Array]:
    """`u` with orthonormal rows or columns and Hermitian semidefinite `p`, with `a == u @ p`.

    On the "left", `a == p @ u`. The matrix may have any shape and rank.
    """
    check_choice("polar", "side", side, ["right", "left"])
    check_choice("polar", "method", method, ["qdwh", "svd"])
    x = matrices("polar", a)
    if method == "qdwh":
        u = _nearest_orthonormal(x, max_iterations)
    elif max_iterations is None:
        left, _, right = linalg.svd.svd(x)
        u = left @ right
    else:
        raise ValueError("polar takes max_iterations only with method='qdwh'.")
    return u, hermitian_part(adjoint(u) @ x if side == "right" else x @ adjoint(u))
