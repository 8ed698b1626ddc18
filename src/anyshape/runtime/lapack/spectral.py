"""Eigenvalues and singular values: our reduction to two diagonals, and then LAPACK's divide and conquer."""

import math

from anyshape.core import dtypes
from anyshape.kernels.linalg.common import matrix
from anyshape.kernels.linalg.padding import Matrix
from anyshape.kernels.linalg.reduction import bidiagonalize, tridiagonalize
from anyshape.loops import Dense, Value, View, array, conj, const, fill, on_one_thread, parallel, select, when

from ..blas import INTEGER, Block, own_threads, succeeds
from ..deferred import deferred
from .reflections import apply_q, qr
from .tasks import cycles_of

# The threads of BLAS spin for a while after their work, which only a call this long makes up for.
_LARGEST_ON_ONE_THREAD = 1200


def _spoil_unless(succeeded: Value, values: View) -> None:
    with when(~succeeded), on_one_thread():
        fill(values, lambda _: math.nan)


def _on_top(whole: View, square: View) -> None:
    """Fill `whole` with `square` and then rows of zeros."""
    for j in parallel(whole.shape[1]):
        for i in parallel(square.shape[0]):
            whole[i, j] = square[i, j]
        for i in parallel(square.shape[0], whole.shape[0]):
            whole[i, j] = 0


def eigh(a: Matrix, values: Dense, vectors: Matrix | None) -> None:
    _eigh(a, values, vectors, cycles=8 * cycles_of(a.shape, a.shape[0]))


@deferred
def _eigh(a: Matrix, values: Dense, vectors: Matrix | None) -> None:
    size, dtype = a.shape[0], values.dtype
    below, weights = array(dtype, [size]), array(a.dtype, [size - 1])
    tridiagonalize(a, weights, values, below)
    if not vectors:
        return _spoil_unless(succeeds("sterf", dtype, size, values, below), values)
    basis = vectors if a.dtype == dtype else matrix(dtype, size, size)
    work, integers = array(dtype, [size * (size + 4) + 1]), array(INTEGER, [5 * size + 3])
    with own_threads(size > _LARGEST_ON_ONE_THREAD):
        spaces = work, *work.shape, integers, *integers.shape
        _spoil_unless(succeeds("stedc", dtype, "I", size, values, below, Block.of(basis), *spaces), values)
    if basis is not vectors:
        _on_top(vectors, basis)
    apply_q(a, weights, vectors, drop=1)


def svd(a: Matrix, values: Dense, u: Matrix | None, vh: Matrix | None) -> None:
    (rows, count), cycles = a.shape, 8 * cycles_of(a.shape, a.shape[1])
    with when(rows < 2 * count):
        _svd(a, values, u, vh, cycles=cycles)
    with when(rows >= 2 * count):
        _svd_after_qr(a, values, u, vh, cycles=cycles)


@deferred
def _svd_after_qr(a: Matrix, values: Dense, u: Matrix | None, vh: Matrix | None) -> None:
    count = a.shape[1]
    weights, r, square_u = (
        array(a.dtype, [count]),
        matrix(a.dtype, count, count),
        u and matrix(a.dtype, count, count),
    )
    qr(a, weights)
    fill(r, lambda index: select(index[0] > index[1], 0, a[index]))
    _svd(r, values, square_u, vh, cycles=0)
    if u and square_u:
        _on_top(u, square_u)
        apply_q(a, weights, u)


@deferred
def _svd(a: Matrix, values: Dense, u: Matrix | None, vh: Matrix | None) -> None:
    count, dtype = a.shape[1], dtypes.real_of(a.dtype)
    left_weights, right_weights, above = (
        array(a.dtype, [count]),
        array(a.dtype, [count - 1]),
        array(dtype, [count]),
    )
    right = matrix(a.dtype, count, count)
    bidiagonalize(a, left_weights, right, right_weights, values, above)
    # Without vectors, LAPACK does not touch the arrays that are given for them.
    side = count if u else const(1)
    bases, work = [matrix(dtype, side, side) for _ in "uv"], array(dtype, [count * (3 * side + 4)])
    unused, integers = (work, array(INTEGER, [1])), array(INTEGER, [8 * count])
    with own_threads(side > _LARGEST_ON_ONE_THREAD):
        arguments = (
            "U",
            "I" if u else "N",
            count,
            values,
            above,
            *map(Block.of, bases),
            *unused,
            work,
            integers,
        )
        _spoil_unless(succeeds("bdsdc", dtype, *arguments), values)
    if u and vh:
        _on_top(u, bases[0])
        apply_q(a, left_weights, u)
        v = matrix(a.dtype, count, count)
        _on_top(v, bases[1].transposed())
        apply_q(right, right_weights, v, drop=1)
        fill(vh, lambda index: conj(v[index[::-1]]))
