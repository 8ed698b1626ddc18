"""Factorisations, eigenvalues and determinants."""

from typing import Any, Literal, NamedTuple, overload

from anyshape.core import Array
from anyshape.ops import linalg
from anyshape.ops.choice import where
from anyshape.ops.linalg.matrices import (
    adjoint,
    block,
    by_column,
    hermitian_part,
    rank_limit,
    transposed,
    triangle,
)

from .._promotion import ArrayLike
from .._replay import replayed
from .._sorting import argsort
from .._taking import take_along_axis
from ._operands import check_choice, hermitian, matrices, square


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


@replayed
def cholesky(a: ArrayLike, *, upper: bool = False, symmetrize_input: bool = True) -> Array:
    """The lower triangular `L` with `L @ L.conj().T == a`, or NaN if `a` is not positive definite."""
    factor = linalg.cholesky.cholesky(hermitian("cholesky", a, not upper, symmetrize_input))
    return adjoint(factor) if upper else factor


@replayed
def det(a: ArrayLike) -> Array:
    """The determinant. Its gradient is the matrix of cofactors, at singular matrices too."""
    return linalg.determinant.determinant(square("det", a))


@replayed
def slogdet(a: ArrayLike, *, method: Literal["lu", "qr"] | None = None) -> SlogdetResult:
    """The sign of the determinant and the log of its size. `method` is a hint that has no effect."""
    check_choice("slogdet", "method", method, [None, "lu", "qr"])
    return SlogdetResult(*linalg.determinant.sign_and_log(square("slogdet", a)))


def _hermitian_operand(name: str, a: ArrayLike, half: str | None, symmetrize: bool) -> Array:
    check_choice(name, "UPLO", half, [None, "L", "U", "l", "u"])
    return hermitian(name, a, half not in ("U", "u"), symmetrize)


@replayed
def eigh(a: ArrayLike, UPLO: str | None = None, symmetrize_input: bool = True) -> EighResult:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns.

    The matrix is the Hermitian part of `a`, or without `symmetrize_input` the triangle `UPLO` mirrored.
    """
    return EighResult(*linalg.eigen.eigh(_hermitian_operand("eigh", a, UPLO, symmetrize_input)))


@replayed
def eigvalsh(a: ArrayLike, UPLO: str | None = "L", *, symmetrize_input: bool = True) -> Array:
    """The eigenvalues that `eigh` gives."""
    return linalg.eigen.eigh(_hermitian_operand("eigvalsh", a, UPLO, symmetrize_input), vectors=False)[0]


@replayed
def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues of any square matrix and its right eigenvectors of length 1. Both are complex."""
    return EigResult(*linalg.eigen.eig(square("eig", a)))


@replayed
def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues that `eig` gives."""
    return linalg.eigen.eig(square("eigvals", a), vectors=False)[0]


@overload
def qr(a: ArrayLike, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete", "full", "raw"] = ...) -> QRResult: ...
@replayed
def qr(a: ArrayLike, mode: str = "reduced") -> Array | QRResult:
    """`Q` with orthonormal columns and upper triangular `R`, whose product is `a`.

    "complete" makes `Q` square, "r" gives only `R`, and "raw" gives LAPACK's reflections and their weights.
    """
    check_choice("qr", "mode", mode, ["reduced", "complete", "full", "r", "raw"])
    x = matrices("qr", a)
    if mode not in ("r", "raw"):
        return QRResult(*linalg.qr.qr(x, full=mode == "complete"))
    packed, weights = linalg.qr.reflectors_p.bind(x)
    if mode == "raw":
        return QRResult(transposed(packed), weights)
    return triangle(block(packed, rank_limit(x.shape), x.shape[-1]), lower=False)


def _hermitian_svd(a: Array, vectors: bool) -> Any:
    values, *bases = linalg.eigen.eigh(hermitian_part(a), vectors)
    order = argsort(-abs(values))
    values = take_along_axis(values, order, -1)
    if not vectors:
        return abs(values)
    u = linalg.qr.take_columns(bases[0], order)
    return SVDResult(u, abs(values), adjoint(where(by_column(values < 0, u.shape), -u, u)))


@overload
def svd(
    a: ArrayLike, full_matrices: bool = ..., compute_uv: Literal[True] = ..., hermitian: bool = ...
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = ..., *, compute_uv: Literal[False], hermitian: bool = ...
) -> Array: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = ..., compute_uv: bool = ..., hermitian: bool = ...
) -> Array | SVDResult: ...
@replayed
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Array | SVDResult:
    """`U`, the descending singular values `S`, and `Vh`; or without `compute_uv`, only `S`."""
    if hermitian:
        result: Array | SVDResult = _hermitian_svd(square("svd", a), compute_uv)
        return result
    x = matrices("svd", a)
    return SVDResult(*linalg.svd.svd(x, bool(full_matrices))) if compute_uv else linalg.svd.singular_values(x)


@replayed
def svdvals(x: ArrayLike, /) -> Array:
    """The singular values, in descending order."""
    return linalg.svd.singular_values(matrices("svdvals", x))
