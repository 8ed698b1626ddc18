"""The Cholesky factorisation, a few columns at a time."""

import math

from anyshape.loops import Readable, Scalar, Value, View, conj, eq, loop, parallel, sqrt, variable

from .common import blocks, real, subtract_product


def cholesky(a: Readable, factor: View) -> Value:
    """Write the lower `factor` of a Hermitian `a`. Return whether every pivot was positive and finite."""
    size, is_definite = a.shape[0], variable(eq(0, 0))
    for first, width in blocks(size):
        columns = [first + step for step in range(width)]
        for i in parallel(first, size):
            rests = [variable(a[i, j]) for j in columns]
            for k in loop(first):
                for rest, j in zip(rests, columns):
                    subtract_product(rest, (), factor[i, k], conj(factor[j, k]))
            for rest, j in zip(rests, columns):
                factor[i, j] = rest.value
        corner: list[list[Scalar]] = []
        for step, j in enumerate(columns):
            *row, pivot = _finish_row(factor, j, columns[: step + 1], corner)
            is_definite.value &= (pivot > 0) & (pivot < math.inf)
            factor[j, j] = root = sqrt(pivot)
            corner.append([*row, 1 / root])
        for i in parallel(first + width, size):
            _finish_row(factor, i, columns, corner)
    for j in loop(size):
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
        factor[i, columns[step]] = entry = rest.value * corner[step][-1]
        row.append(entry)
    return row
