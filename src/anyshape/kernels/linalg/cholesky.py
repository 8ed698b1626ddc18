"""The Cholesky factorisation, a few columns at a time."""

import math

from anyshape.loops import Readable, Scalar, Value, View, conj, eq, loop, parallel, select, sqrt, variable

from .common import blocks, real, subtract_product
from .padding import along, unless_early


def copy_lower(a: Readable, factor: View) -> None:
    """The lower triangle of `a`, with zeros above it."""
    size, is_by_rows = a.shape[0], factor.memory_order[-1] == 1
    for line in parallel(size):
        for step in along(factor, int(is_by_rows)):
            factor[(line, step) if is_by_rows else (step, line)] = 0
        for step in parallel(line + 1) if is_by_rows else parallel(line, size):
            place = (line, step) if is_by_rows else (step, line)
            factor[place] = a[place]


def cholesky(a: Readable, factor: View) -> Value:
    """Write the lower `factor` of a Hermitian `a`. Return whether every pivot was positive and finite.

    `a` may be `factor` itself, after `copy_lower`, and must be if that is padded.
    """
    size, is_definite = a.shape[0], variable(eq(0, 0))
    for first, width in blocks(size):
        columns = [first + step for step in range(width)]
        for i in along(factor, 0, first):
            rests = [variable(a[i, j]) for j in columns]
            for k in loop(first):
                for rest, j in zip(rests, columns):
                    subtract_product(rest, (), factor[i, k], conj(factor[j, k]))
            for rest, j in zip(rests, columns):
                factor[i, j] = select(i < j, 0, rest.value) if a is factor else rest.value
        corner: list[list[Scalar]] = []
        for step, j in enumerate(columns):
            *row, pivot = _finish_row(factor, j, columns[: step + 1], corner)
            is_definite.value &= (pivot > 0) & (pivot < math.inf)
            factor[j, j] = root = sqrt(pivot)
            corner.append([*row, 1 / root])
        for i in along(factor, 0, first + width):
            _finish_row(factor, i, columns, corner)
    for j in () if a is factor else loop(size):
        for i in parallel(j):
            factor[i, j] = 0
    return real(is_definite.value)


def _finish_row(factor: View, i: Value, columns: list[Value], corner: list[list[Scalar]]) -> list[Scalar]:
    """Solve row `i` against the finished rows of the diagonal block, which end in reciprocal roots.

    For the next row of that block, the last result is its pivot.
    """
    row: list[Scalar] = []
    for step, rest in enumerate([variable(factor[i, j]) for j in columns]):
        for entry, above in zip(row, corner[step] if step < len(corner) else row):
            subtract_product(rest, (), entry, conj(above))
        if step == len(corner):
            return [*row, real(rest.value)]
        entry, place = rest.value * corner[step][-1], (i, columns[step])
        is_done = i <= columns[-1] if len(corner) == len(columns) else eq(0, 1)
        factor[place] = unless_early(factor, 0, is_done, entry, factor[place])
        row.append(entry)
    return row
