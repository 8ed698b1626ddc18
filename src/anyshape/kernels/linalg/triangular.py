"""Substitution in triangular systems."""

import contextlib

from anyshape.loops import Readable, Value, View, briefly, loop, parallel, product, variable

from .common import blocks, over, subtract_product
from .padding import along, is_padded_along


def solve_triangular(a: Readable, b: Readable, x: View, lower: bool, unit_diagonal: bool) -> None:
    """`x = inv(a) @ b`. Rows of `x` should be contiguous. If they are padded, `b` must be `x` itself."""
    for j in along(x, 1):
        with briefly() if is_padded_along(x, 1) else contextlib.nullcontext():
            _substitute(a, b, x, j, lower, unit_diagonal)


def _substitute(a: Readable, b: Readable, x: View, j: Value, lower: bool, unit_diagonal: bool) -> None:
    size = b.shape[0]
    for done, height in blocks(size):
        rows = [done + step if lower else size - 1 - done - step for step in range(height)]
        rests = [variable(b[row, j]) for row in rows]
        for k in loop(done) if lower else loop(size - done, size, reverse=True):
            for rest, row in zip(rests, rows):
                subtract_product(rest, (), a[row, k], x[k, j])
        for step, row in enumerate(rows):
            x[row, j] = found = rests[step].value if unit_diagonal else rests[step].value / a[row, row]
            for rest, later in zip(rests[step + 1 :], rows[step + 1 :]):
                subtract_product(rest, (), a[later, row], found)


def solve_column(a: Readable, b: Readable, x: View, j: Value, lower: bool, unit_diagonal: bool) -> None:
    """Column `j` alone. The inner loop follows `a` in memory: a sum along a row, or an update of a column."""
    size, is_by_rows = a.shape[0], a.memory_order[-1] == 1
    for i in parallel(size):
        x[i, j] = b[i, j]
    for i in loop(size, reverse=not lower):
        start, stop = (0, i) if lower == is_by_rows else (i + 1, size)
        rest = x[i, j]
        if is_by_rows:
            rest -= over(start, stop, lambda k: product(a[i, k], x[k, j]), x.dtype)  # noqa: B023
        x[i, j] = found = rest if unit_diagonal else rest / a[i, i]
        for k in () if is_by_rows else parallel(start, stop):
            subtract_product(x, (k, j), a[k, i], found)
