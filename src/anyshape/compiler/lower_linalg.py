"""Factorisations: a loop over the batch, around our kernel for small matrices and LAPACK for large."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from anyshape.core import DType, Equation, dtypes
from anyshape.kernels import linalg as kernels
from anyshape.kernels.linalg.common import is_few, matrix
from anyshape.kernels.linalg.padding import Matrix, is_long, scratch, scratch_copy
from anyshape.kernels.tiles import size_bound
from anyshape.loops import (
    Dense,
    Value,
    View,
    array,
    briefly,
    const,
    fill,
    loop,
    maximum,
    minimum,
    nest,
    select,
    variable,
    when,
)
from anyshape.ops import linalg
from anyshape.runtime import lapack

from .scope import Scope, Sink, lowers
from .tensors import Tensor, combining, copy_of

LARGEST_OWN = {"cholesky": 192, "solve_triangular": 192, "lu": 96, "qr": 96, "eigh": 96, "svd": 96}
"""For each factorisation, the shorter side up to which our kernel runs. Above it, LAPACK is faster."""
# Our kernels pass over a whole matrix for each column, so a long one must go in blocks if it has a few more.
_MOST_ELEMENTS, _THIN = 1 << 16, 16
# Lanes across a batch multiply the memory in use. These two come with several matrices, which must share it.
_MOST_BYTES_IN_A_LANE = 4608


def _is_large(name: str, shape: Sequence[Value]) -> Value:
    side = minimum(*shape)
    return (side > LARGEST_OWN[name]) | ((side > _THIN) & (shape[0] * shape[1] > _MOST_ELEMENTS))


def _without_threads(size: Value) -> contextlib.AbstractContextManager[None]:
    """The scheduler sees for itself how little work a constant size makes."""
    return briefly() if size.known is None else contextlib.nullcontext()


def _is_padded(scope: Scope, name: str, dtype: DType, shape: Sequence[Value]) -> bool:
    """Whether our kernel may run, with its lanes along the rows or columns of one matrix."""
    is_heavy = (
        name in ("lu", "svd") and size_bound(shape[1], shape[1]) * dtype.itemsize > _MOST_BYTES_IN_A_LANE
    )
    return (
        (is_heavy or is_long(shape[1])) and _is_large(name, shape).known is not True and not scope.context.gpu
    )


def _libraries(scope: Scope, name: str, shape: Sequence[Value], is_short: bool = True) -> Iterator[Any]:
    """Our kernels and then LAPACK, each in the branch for its sizes. A constant size takes only one."""
    size, is_large = minimum(*shape), _is_large(name, shape)
    if scope.context.gpu:
        yield from scope.context.gpu.libraries(size)
        return
    if is_large.known is not True:
        with when(~is_large), _without_threads(size) if is_short else contextlib.nullcontext():
            yield kernels
    if is_large.known is not False:
        with when(is_large):
            yield lapack


def _each_member(function: Callable[..., Sequence[Tensor]]) -> Callable[..., Any]:
    """The rule that runs `function(scope, equation, *matrices, **params)` on each member of the batch."""

    def rule(scope: Scope, equation: Equation, *operands: Tensor, **params: Any) -> Any:
        batch = operands[-1].shape[:-2]
        if batch:
            results: Sequence[Tensor] = [scope.allocate(var) for var in equation.outputs]
            for index in nest(batch):
                members = function(scope, equation, *(x.item(*index) for x in operands), **params)
                for result, member in zip(results, members, strict=True):
                    Sink(result.item(*index)).write(member)  # type: ignore[arg-type]
        else:
            results = function(scope, equation, *operands, **params)
        return results if equation.primitive.multiple_results else results[0]

    return rule


@lowers(linalg.cholesky.cholesky_p)
@_each_member
def _cholesky(scope: Scope, equation: Equation, a: Tensor) -> list[Tensor]:
    (var,), size, is_padded = equation.outputs, a.shape[0], _is_padded(scope, "cholesky", a.dtype, a.shape)
    # LAPACK can work on one large matrix right where the result is wanted.
    result = scope.allocate(var) if var.type.ndim == 2 and _is_large("cholesky", a.shape).known else None
    factor = result if isinstance(result, Dense) else scratch(a.dtype, a.shape, False, is_padded)
    is_definite = variable(const(True, dtypes.BOOL))
    if is_padded:
        kernels.copy_lower(a, factor)
    for library in _libraries(scope, "cholesky", a.shape):
        is_definite.value = library.cholesky(factor if is_padded else a, factor)
    with when(~is_definite.value), _without_threads(size):
        for i in loop(size):
            for j in loop(i + 1):
                factor[i, j] = math.nan
    return [factor]


@lowers(linalg.triangular.triangular_solve_p)
@_each_member
def _triangular_solve(
    scope: Scope, equation: Equation, a: Tensor, b: Tensor, **options: bool
) -> list[Tensor]:
    size, columns = b.shape
    if is_few(columns, 2) and not is_few(size):
        # One pass over `a` is all that this costs, so LAPACK has nothing to add.
        column = array(b.dtype, b.shape)
        with _without_threads(size):
            for j in loop(columns):
                kernels.solve_column(a, b, column, j, **options)
        return [column]
    a = a if isinstance(a, Matrix) else copy_of(a)
    # With few columns, LAPACK's copy of `a` would cost more than all the rest.
    is_thin = a.memory_order[-1] == 1 and is_few(columns, _THIN) and not scope.context.gpu
    is_padded = columns.known is None and not scope.context.gpu
    x = scratch_copy(b, True, is_padded) if is_padded else array(b.dtype, b.shape)
    for library in _libraries(
        scope, "solve_triangular", [columns] * 2 if is_thin else a.shape, is_short=False
    ):
        library.solve_triangular(a, x if is_padded else b, x, **options)
    return [x]


@lowers(linalg.lu.lu_p, linalg.lu.factor_p)
@_each_member
def _lu(scope: Scope, equation: Equation, a: Tensor) -> list[Tensor]:
    packed = scratch_copy(a, True, _is_padded(scope, "lu", a.dtype, a.shape))
    pivots = array(linalg.lu.INT32, [minimum(*a.shape)])
    for library in _libraries(scope, "lu", a.shape):
        library.lu(packed, pivots)
    return [packed, pivots]


@lowers(linalg.lu.swap_rows_p)
@_each_member
def _swap_rows(scope: Scope, equation: Equation, pivots: Tensor, b: Tensor, *, undo: bool) -> list[Tensor]:
    result = array(b.dtype, b.shape)
    kernels.swap_rows(pivots, b, result, undo)
    return [result]


@lowers(linalg.determinant.upper_adjugate_p)
@_each_member
def _upper_adjugate(scope: Scope, equation: Equation, upper: Tensor) -> list[Tensor]:
    result = array(upper.dtype, upper.shape)
    kernels.upper_adjugate(upper, result)
    return [result]


def _reflected(scope: Scope, a: Tensor, order: View | None = None, q: View | None = None) -> list[Tensor]:
    """With many columns the lanes run along rows, where they need no sum across them."""
    is_padded = _is_padded(scope, "qr", a.dtype, a.shape)
    packed, weights = scratch_copy(a, is_padded, is_padded), array(a.dtype, [minimum(*a.shape)])
    for library in _libraries(scope, "qr", a.shape):
        library.qr(packed, weights, order)
        if q:
            library.form_q(packed, weights, q)
    return [packed, weights]


@lowers(linalg.qr.reflectors_p)
@_each_member
def _reflectors(scope: Scope, equation: Equation, a: Tensor) -> list[Tensor]:
    return _reflected(scope, a)


@lowers(linalg.qr.qr_p)
@_each_member
def _qr(scope: Scope, equation: Equation, a: Tensor, *, full: bool, pivoting: bool) -> list[Tensor]:
    of_q, of_r = (scope.shape(var.type)[-2:] for var in equation.outputs[:2])
    is_padded = _is_padded(scope, "qr", a.dtype, a.shape)
    q, orders = scratch(a.dtype, of_q, is_padded, is_padded), [array(linalg.lu.INT32, a.shape[1:])] * pivoting
    packed = _reflected(
        scope, a, orders[0] if pivoting else None, q if scope.uses[equation.outputs[0]] else None
    )[0]
    return [
        q,
        combining(a.dtype, of_r, lambda ij: select(ij[0] > ij[1], 0, packed[ij]), [packed], 1),
        *orders,
    ]


@lowers(linalg.eigen.diagonalize_hermitian_p)
@_each_member
def _diagonalize(scope: Scope, equation: Equation, a: Tensor, *, vectors: bool) -> list[Tensor]:
    vectors_wanted = vectors and scope.uses[equation.outputs[1]]
    values, is_padded = (
        array(dtypes.real_of(a.dtype), a.shape[:1]),
        _is_padded(scope, "eigh", a.dtype, a.shape),
    )
    work, basis = scratch_copy(a, False, is_padded), scratch(a.dtype, a.shape, False, is_padded)
    for library in _libraries(scope, "eigh", a.shape):
        library.eigh(work, values, basis if vectors_wanted else None)
    return [values, *[basis] * vectors]


def _turned_if(is_wide: Value, x: Tensor, other: Tensor, shape: Sequence[Value]) -> Tensor:
    """`x`, or if `is_wide` the transpose of `other`."""
    if is_wide.known is not None:
        return other.transposed() if is_wide.known else x
    result = matrix(x.dtype, *shape)
    for source, applies in ((x, ~is_wide), (other.transposed(), is_wide)):
        with when(applies):
            fill(result, source.__getitem__)
    return result


@lowers(linalg.svd.decompose_p)
@_each_member
def _decompose(scope: Scope, equation: Equation, a: Tensor, *, vectors: bool) -> list[Tensor]:
    """A wide matrix is decomposed as its transpose."""
    (rows, columns), is_wide = a.shape, a.shape[0] < a.shape[1]
    longer, count = maximum(rows, columns), minimum(rows, columns)
    values, is_padded = (
        array(dtypes.real_of(a.dtype), [count]),
        _is_padded(scope, "svd", a.dtype, (longer, count)),
    )
    work = scratch_copy(_turned_if(is_wide, a, a, (longer, count)), False, is_padded)
    u, vh = (
        scratch(a.dtype, (longer, count), False, is_padded),
        scratch(a.dtype, (count, count), True, is_padded),
    )
    for library in _libraries(scope, "svd", a.shape):
        library.svd(
            work, values, *((u, vh) if any(map(scope.uses.get, equation.outputs[1:])) else (None, None))
        )
    bases = [_turned_if(is_wide, u, vh, (rows, count)), _turned_if(is_wide, vh, u, (count, columns))]
    return [values, *bases * vectors]
