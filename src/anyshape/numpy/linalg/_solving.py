"""Linear systems, inverses and least squares."""

import math

import numpy as np

from anyshape import dims
from anyshape.core import Array, as_axes, dtypes, size_value
from anyshape.ops import linalg
from anyshape.ops.choice import convert, where
from anyshape.ops.indexmap import reshape, transpose
from anyshape.ops.linalg.kinds import Composite
from anyshape.ops.linalg.matrices import adjoint, by_column, conj, over_columns, real

from .. import _reductions
from .._promotion import ArrayLike, as_dtype
from .._replay import replayed
from ._factorizations import svd
from ._operands import inexact, matrices, solved, square, with_batch


def solve_general(a: Array, b: Array) -> Array:
    """Each matrix is factorised once, however many right-hand sides it is broadcast to."""
    (factors, pivots), batch = linalg.lu.factor(a), b.shape[:-2]
    return linalg.lu.solve_factored(with_batch(factors, batch), with_batch(pivots, batch, 1), b)


@replayed
def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The `x` with `a @ x == b`, for one vector `b` or else matrices. A singular `a` gives inf or NaN."""
    a, b = inexact(a, b)
    return solved("solve", solve_general, square("solve", a), b, is_vector=b.ndim == 1)


@replayed
def inv(a: ArrayLike) -> Array:
    """The inverse. A singular matrix gives inf or NaN."""
    return linalg.lu.inverse(square("inv", a))


@replayed
def tensorsolve(a: ArrayLike, b: ArrayLike, axes: tuple[int, ...] | None = None) -> Array:
    """The `x` with `tensordot(a, x, x.ndim) == b`, after the `axes` of `a` are moved to its end."""
    a, b = inexact(a, b)
    moved = () if axes is None else as_axes(axes, a.ndim)
    a = transpose(a, [*(axis for axis in range(a.ndim) if axis not in moved), *moved])
    matrix = square("tensorsolve", reshape(a, [math.prod(a.shape[: b.ndim]), math.prod(a.shape[b.ndim :])]))
    return reshape(
        solved("tensorsolve", solve_general, matrix, reshape(b, [b.size]), True), a.shape[b.ndim :]
    )


@replayed
def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse of `a` as a map from its other axes to its first `ind`."""
    if ind <= 0:
        raise ValueError(f"The ind of tensorinv must be positive, not {ind}.")
    (x,) = inexact(a)
    first, last = x.shape[:ind], x.shape[ind:]
    return reshape(inv(square("tensorinv", reshape(x, [math.prod(first), math.prod(last)]))), last + first)


def _rounding_level(a: Array) -> Array:
    """The share of the largest singular value below which the others may be no more than rounding."""
    longer = size_value(dims.maximum(*a.shape[-2:]))
    return convert(longer, dtypes.real_of(a.dtype)) * float(np.finfo(a.dtype).eps)


def _is_kept(values: Array, share: Array) -> Array:
    """Which singular values count. NaN does, so that it reaches the result."""
    return ~(values <= share[..., None] * _reductions.max(values, -1, keepdims=True, initial=0))


def _share(name: str, a: Array, default: Array, *given: ArrayLike) -> Array:
    chosen = [as_dtype(share, default.dtype) for share in given if share is not None]
    if len(chosen) > 1:
        raise ValueError(f"{name} takes only one tolerance.")
    return with_batch((chosen or [default])[0][..., None], a.shape[:-2], 1)[..., 0]


def _tangent_if_tall(a: Array, p: Array, of_a: Array) -> Array:
    """That of the pseudo-inverse `p`, in an order that squares neither the longer side nor the scale."""
    unit_p, unit = linalg.matrices.normalized(p)
    outside_range = (unit_p @ adjoint(p)) @ adjoint(of_a * linalg.matrices.by_member(unit, a.shape))
    turned = p @ of_a
    factor = adjoint(turned) - p @ a @ adjoint(turned) - turned - outside_range @ a
    result: Array = outside_range + factor @ p
    return result


class _PseudoInverse(Composite):
    """Its derivative, which holds while the rank does not change, needs no gaps between singular values."""

    def expand(self, a: Array, share: Array, *, hermitian: bool) -> Array:
        u, values, vh = svd(a, full_matrices=False, hermitian=hermitian)
        return adjoint(vh) @ adjoint(u * by_column(where(_is_kept(values, share), 1 / values, 0), u.shape))

    def jvp(
        self, primals: list[Array], tangents: list[Array], *, hermitian: bool
    ) -> tuple[Array, Array | None]:
        a, p, of_a = primals[0], self.bind(*primals, hermitian=hermitian), tangents[0]
        if of_a is None:
            return p, None
        rows, columns = a.shape[-2:]
        if dims.is_nonnegative(columns - rows) or (isinstance(rows, int) and not isinstance(columns, int)):
            return p, adjoint(_tangent_if_tall(adjoint(a), adjoint(p), adjoint(of_a)))
        return p, _tangent_if_tall(a, p, of_a)


_pseudo_inverse_p = _PseudoInverse("pinv")


@replayed
def pinv(
    a: ArrayLike, rtol: ArrayLike | None = None, hermitian: bool = False, *, rcond: ArrayLike | None = None
) -> Array:
    """The pseudo-inverse, for which singular values up to `rtol` times the largest count as zero.

    `rcond` is the older name of `rtol`. The default is `10 * max(m, n) * eps`.
    """
    x = linalg.matrices.hermitian_part(square("pinv", a)) if hermitian else matrices("pinv", a)
    share = _share("pinv", x, 10 * _rounding_level(x), rtol, rcond)
    result: Array = _pseudo_inverse_p.bind(x, share, hermitian=bool(hermitian))
    return result


@replayed
def matrix_rank(
    M: ArrayLike, rtol: ArrayLike | None = None, *, hermitian: bool = False, tol: ArrayLike | None = None
) -> Array:
    """How many singular values exceed `tol`, or `rtol` (by default `max(m, n) * eps`) times the largest."""
    (x,) = inexact(M)
    if x.ndim < 2:
        return convert(_reductions.any(x != 0), dtypes.INT64)
    values = svd(x, compute_uv=False, hermitian=hermitian)
    level = _share("matrix_rank", x, _rounding_level(x), rtol, tol)
    return _reductions.sum(_is_kept(values, level) if tol is None else values > level[..., None], -1)


@replayed
def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None, *, numpy_resid: bool = False
) -> tuple[Array, Array, Array, Array]:
    """The shortest `x` with the least `norm(a @ x - b)`, its squared residuals, the rank and singular values.

    Singular values up to `rcond` (by default `max(m, n) * eps`) times the largest count as zero. The
    residuals are always given, unless `numpy_resid` asks for NumPy's empty array when they are not unique,
    which only an eager call can decide.
    """
    a, b = inexact(a, b)
    a, eps = matrices("lstsq", a), float(np.finfo(a.dtype).eps)
    share = _share("lstsq", a, _rounding_level(a), rcond)
    share, residuals = where(share < 0, eps, share), []

    def fit(a: Array, columns: Array) -> Array:
        batch = columns.shape[:-2]
        inverse, a = (
            with_batch(_pseudo_inverse_p.bind(a, share, hermitian=False), batch),
            with_batch(a, batch),
        )
        x = inverse @ columns
        # An explicit inverse leaves a large residual if `a` is ill conditioned. This removes it.
        x += inverse @ (columns - a @ x)
        error = columns - a @ x
        residuals.append(over_columns(real(error * conj(error)), "sum"))
        return x

    x, values = solved("lstsq", fit, a, b, is_vector=b.ndim == 1), svd(a, compute_uv=False)
    rank = _reductions.sum(_is_kept(values, share), -1)
    if numpy_resid and (a.shape[-2] <= a.shape[-1] or _reductions.any(rank < a.shape[-1])):
        residuals[0] = residuals[0][..., :0]
    return x, residuals[0], rank, values
