"""The factorisations of `kernels.linalg`, with the same arguments, as calls of LAPACK.

Matrices are dense, with contiguous columns unless a routine says otherwise, and are not empty.
"""

import math
from typing import Any

import numpy as np

from anyshape.core import DType, dtypes
from anyshape.kernels.linalg.common import real
from anyshape.loops import (
    Dense,
    Readable,
    Value,
    View,
    array,
    as_value,
    call,
    const,
    convert,
    eq,
    fill,
    loop,
    maximum,
    minimum,
    number,
    parallel,
    variable,
    when,
)

from . import blas

_INT32, _CHARACTER = np.dtype(np.int32), np.dtype(np.uint8)
_PREFIXES = {"f": "s", "d": "d", "F": "c", "D": "z"}


class _Workspace:
    """Stands for a work array and its length, which LAPACK is asked for."""

    def __init__(self, dtype: DType) -> None:
        self.wanted = array(dtype, [1])

    def allocated(self) -> list[Any]:
        length = real(self.wanted[0])
        # A length that came as a float32 may have been rounded down.
        count = convert(length, dtypes.INT64)
        count += count >> 20
        return [array(self.wanted.dtype, [count]), count]


def _in_memory(argument: Any) -> list[View]:
    """A matrix is followed by its leading dimension."""
    if isinstance(argument, str):
        return [variable(const(ord(argument), _CHARACTER))]
    if not isinstance(argument, View):
        return [variable(convert(as_value(argument), _INT32))]
    if len(argument.shape) < 2:
        return [argument]
    return [argument, *_in_memory(maximum(argument.shape[argument.memory_order[-1]], 1))]


def _call(name: str, dtype: DType, *arguments: Any) -> None:
    addresses = [view.address for argument in arguments for view in _in_memory(argument)]
    call(blas.routine(_PREFIXES[dtype.char] + name, len(addresses)), addresses)


def _succeeds(name: str, dtype: DType, *arguments: Any) -> Value:
    """Call a routine of LAPACK, and before that, if it takes workspace, ask it how much."""
    status = variable(const(0, _INT32))

    def spelled(workspace: Any) -> list[Any]:
        return [
            x for given in arguments for x in (workspace(given) if isinstance(given, _Workspace) else [given])
        ]

    if any(isinstance(given, _Workspace) for given in arguments):
        _call(name, dtype, *spelled(lambda space: [space.wanted, -1]), status)
    _call(name, dtype, *spelled(_Workspace.allocated), status)
    return eq(status.value, 0)


def _if_complex(dtype: DType, *arguments: Any) -> tuple[Any, ...]:
    return arguments if dtype.kind == "c" else ()


def _count_from_zero(positions: View, count: Value) -> None:
    """The bounds hold whatever LAPACK makes of NaN."""
    fill(positions, lambda index: maximum(minimum(positions[index], convert(count, _INT32)), 1) - 1)


def _has_rows_together(a: Readable) -> bool:
    """If so, LAPACK sees the transpose."""
    return a.memory_order[-1] == 1


def cholesky(a: Readable, factor: View) -> Value:
    """`factor` may have either layout."""
    size, is_by_rows = a.shape[0], _has_rows_together(factor)
    for line in parallel(size):
        at = lambda step: (line, step) if is_by_rows else (step, line)  # noqa: B023
        for step in parallel(line + 1) if is_by_rows else parallel(line, size):
            factor[at(step)] = a[at(step)]
        for step in parallel(line + 1, size) if is_by_rows else parallel(line):
            factor[at(step)] = 0
    is_definite = variable(_succeeds("potrf", a.dtype, "U" if is_by_rows else "L", size, factor))
    for j in loop(size):
        is_definite.value &= real(factor[j, j]) < math.inf
    return real(is_definite.value)


def solve_triangular(a: Dense, b: Readable, x: View, lower: bool, unit_diagonal: bool) -> None:
    """`a` may have either layout. The rows of `x` are contiguous, so this solves the transposed system."""
    fill(x, b.__getitem__)
    is_turned, one = _has_rows_together(a), variable(number(1, x.dtype))
    options = (
        "R",
        "L" if lower != is_turned else "U",
        "N" if is_turned else "T",
        "U" if unit_diagonal else "N",
    )
    _call("trsm", x.dtype, *options, *x.shape[::-1], one, a, x)


def lu(a: View, pivots: View) -> None:
    _succeeds("getrf", a.dtype, *a.shape, a, pivots)
    _count_from_zero(pivots, a.shape[0])


def qr(a: View, weights: View, order: View | None = None) -> None:
    if not order:
        _succeeds("geqrf", a.dtype, *a.shape, a, weights, _Workspace(a.dtype))
        return
    # A zero leaves a column free to move.
    fill(order, lambda _: 0)
    lengths = _if_complex(a.dtype, array(dtypes.real_of(a.dtype), [2 * a.shape[1]]))
    _succeeds("geqp3", a.dtype, *a.shape, a, order, weights, _Workspace(a.dtype), *lengths)
    _count_from_zero(order, a.shape[1])


def form_q(packed: View, weights: View, q: View) -> None:
    for j in parallel(weights.shape[0]):
        for i in parallel(q.shape[0]):
            q[i, j] = packed[i, j]
    name = "ungqr" if q.dtype.kind == "c" else "orgqr"
    _succeeds(name, q.dtype, *q.shape, weights.shape[0], q, weights, _Workspace(q.dtype))


def _spoil_unless(succeeded: Value, *results: View | None) -> None:
    with when(~succeeded):
        for result in filter(None, results):
            fill(result, lambda _: math.nan)


def eigh(a: View, values: View, vectors: View | None) -> None:
    spaces = map(_Workspace, [a.dtype, *_if_complex(a.dtype, values.dtype), _INT32])
    name, job = "heevd" if a.dtype.kind == "c" else "syevd", "V" if vectors else "N"
    succeeded = _succeeds(name, a.dtype, job, "L", a.shape[0], a, values, *spaces)
    if vectors:
        fill(vectors, a.__getitem__)
    _spoil_unless(succeeded, values)


def svd(a: View, values: View, u: View | None, vh: View | None) -> None:
    rows, count = a.shape
    real_work = count * (maximum(5 * count + 7, 2 * (rows + count) + 1) if u else 7)
    fixed = *_if_complex(a.dtype, array(values.dtype, [real_work])), array(_INT32, [8 * count])
    # Without vectors, LAPACK does not touch the arrays that are given for them.
    arguments = "S" if u else "N", rows, count, a, values, u or a, vh or a, _Workspace(a.dtype), *fixed
    _spoil_unless(_succeeds("gesdd", a.dtype, *arguments), values)
