"""Cholesky and LU factorisations, and triangular systems.

In each step one task brings the next panel of columns up to date and factorises it, while the others update
the rest. So the panels, which one thread must do alone, seldom keep the other threads waiting.
"""

import math
from collections.abc import Iterator

from anyshape.core import dtypes
from anyshape.kernels.linalg import copy_lower
from anyshape.kernels.linalg.common import copy_across, matrix, real, swap
from anyshape.kernels.linalg.padding import Matrix
from anyshape.loops import (
    Dense,
    Readable,
    Value,
    View,
    arithmetic,
    ceil_divide,
    const,
    convert,
    eq,
    fill,
    loop,
    maximum,
    minimum,
    select,
    variable,
    when,
)

from ..blas import INTEGER, Block, gemm, invoke, succeeds, trsm
from ..deferred import deferred
from .tasks import cycles_of, panel_and_others, spans, tasks

_LARGEST_UNBLOCKED = 160
_WIDEST_SOLVED = 256


def _panel_width(size: Value) -> Value:
    return arithmetic.select(size <= _LARGEST_UNBLOCKED, size, minimum(maximum(size // 192 * 16, 48), 256))


def _steps(a: Matrix, width: Value, group: int) -> Iterator[tuple[Value, Value, Value]]:
    """The first column that is not factorised, and within that, tasks over the start and count of columns."""
    rows, columns = a.shape
    for step in loop(ceil_divide(minimum(rows, columns), width) + 1):
        first = step * width
        others = select(step > 0, columns - first - width, 0)
        for left, count in panel_and_others(
            first,
            minimum(columns - first, width),
            others,
            group * width,
            cycles_of((rows - first + width, width), others),
        ):
            yield first, left, count


def cholesky(a: Readable, factor: Matrix) -> Value:
    """`factor` may have either layout."""
    size = a.shape[0]
    if a is not factor:
        copy_lower(a, factor)
    is_definite = variable(const(True, dtypes.BOOL))
    _cholesky(factor, is_definite, cycles=cycles_of(a.shape, size // 3))
    return real(is_definite.value)


@deferred
def _cholesky(factor: Matrix, is_definite: Dense) -> None:
    a, dtype, width = Block.of(factor), factor.dtype, _panel_width(factor.shape[0])
    half, how = ("U", "C") if a.is_turned else ("L", "N")
    one, minus_one = (variable(const(x, dtypes.real_of(dtype))) for x in (1, -1))
    for first, left, count in _steps(factor, width, 2):
        corner, below = a.part(left, left, count, count), a.part(left + count, left, None, count)
        with when(first > 0):
            done, rest = (
                a.part(left, first - width, count, width),
                a.part(left + count, first - width, None, width),
            )
            invoke(
                "herk" if dtype.kind == "c" else "syrk",
                dtype,
                half,
                how,
                count,
                width,
                minus_one,
                done,
                one,
                corner,
            )
            gemm(below, rest, done.transposed(), -1.0, 1.0, conjugates="b")
        with when(eq(left, first)):
            is_definite.value &= succeeds("potrf", dtype, half, count, corner)
            trsm(corner, below.transposed(), lower=True, conjugates=True)
    for j in loop(factor.shape[0]):
        is_definite.value &= real(factor[j, j]) < math.inf


def solve_triangular(a: Matrix, b: Readable, x: Matrix, lower: bool, unit_diagonal: bool) -> None:
    """`a` and `x` may have either layout."""
    if b is not x:
        fill(x, b.__getitem__)
    _solve_triangular(a, x, lower, unit_diagonal, cycles=cycles_of(a.shape, x.shape[1]))


@deferred
def _solve_triangular(a: Matrix, x: Matrix, lower: bool, unit_diagonal: bool) -> None:
    for left, count in spans(x.shape[1], _WIDEST_SOLVED, cycles_of(a.shape, x.shape[1]) // 2):
        trsm(Block.of(a), Block.of(x).part(0, left, None, count), lower, unit_diagonal)


def lu(a: Matrix, pivots: Dense) -> None:
    """Rows should be contiguous, so that swapping them is cheap."""
    _lu(a, pivots, cycles=cycles_of(a.shape, pivots.shape[0]))


def _swap_rows(columns: Block, pivots: Dense, start: Value, stop: Value) -> None:
    for k in loop(start, stop):
        swap(columns.view, k, pivots[k])


@deferred
def _lu(packed: Matrix, pivots: Dense) -> None:
    a, steps, width = Block.of(packed), pivots.shape[0], _panel_width(packed.shape[1])
    for first, left, count in _steps(packed, width, 3):
        columns, top, stop = a.part(0, left, None, count), first - width, minimum(first, steps)
        with when(first > 0):
            _swap_rows(columns, pivots, top, stop)
            upper = columns.part(top, 0, stop - top)
            trsm(a.part(top, top), upper, lower=True, unit_diagonal=True)
            gemm(columns.part(stop, 0), a.part(stop, top, None, stop - top), upper, -1.0, 1.0)
        with when(eq(left, first) & (first < steps)):
            _factor_panel(
                columns.part(first, 0).view, pivots.reshaped([minimum(steps - first, count)], first), first
            )
    for panel in tasks(ceil_divide(steps, width) - 1, steps * steps):
        _swap_rows(a.part(0, panel * width, None, width), pivots, (panel + 1) * width, steps)


def _factor_panel(panel: View, pivots: Dense, first: Value) -> None:
    by_columns = matrix(panel.dtype, *panel.shape)
    copy_across(by_columns, panel)
    succeeds("getrf", panel.dtype, *panel.shape, Block.of(by_columns), pivots)
    copy_across(panel, by_columns)
    # The bounds hold whatever LAPACK makes of NaN.
    last, offset = convert(panel.shape[0], INTEGER), convert(first - 1, INTEGER)
    fill(pivots, lambda index: maximum(minimum(pivots[index], last), 1) + offset)
