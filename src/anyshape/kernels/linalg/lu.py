"""Elimination with row swaps, and what is computed from its results."""

from anyshape.core import dtypes
from anyshape.loops import (
    Readable,
    View,
    array,
    convert,
    eq,
    fill,
    loop,
    number,
    parallel,
    select,
    variable,
)

from .common import as_row, first_largest, is_few, position_type, size_of, subtract_product, swap
from .padding import along, unless_early

# Picking a row from more than this costs more than a gather.
_MOST_PICKED = 4


def lu(a: View, pivots: View) -> None:
    """Overwrite `a` with both factors. Below a zero pivot all is zero, so that step changes nothing.

    Rows should be contiguous.
    """
    rows = a.shape[0]
    for k in loop(pivots.shape[0]):
        largest = first_largest(k, rows, lambda i: size_of(a[i, k]))  # noqa: B023
        pivots[k] = convert(largest, pivots.dtype)
        swap(a, k, largest)
        pivot = select(eq(a[k, k], 0), 1, a[k, k])
        for i in loop(k + 1, rows):
            a[i, k] /= pivot
        for j in along(a, 1, k + 1):
            top = unless_early(a, 1, j <= k, a[k, j])
            for i in parallel(k + 1, rows):
                subtract_product(a, (i, j), a[i, k], top)


def swap_rows(pivots: Readable, b: Readable, result: View, undo: bool) -> None:
    """`b` with each row `k` in turn exchanged with row `pivots[k]`."""
    is_picked, order = is_few(b.shape[0], _MOST_PICKED), array(position_type(b.dtype), b.shape[:1])
    if is_picked:
        fill(result, b.__getitem__)
    fill(order, lambda index: convert(index[0], order.dtype))
    for k in loop(pivots.shape[0], reverse=undo):
        swap(result if is_picked else as_row(order).transposed(), k, convert(pivots[k], order.dtype), first=0)
    if not is_picked:
        fill(result, lambda index: b[convert(order[index[0]], dtypes.INT64), index[1]])


def upper_adjugate(upper: Readable, result: View) -> None:
    """Substitution, in which the rest of a row is multiplied by a pivot where one entry would be divided."""
    size = upper.shape[0]
    minor = variable(number(1, upper.dtype))
    fill(result, lambda _: 0)
    for k in loop(size):
        result[k, k], minor.value = minor.value, minor.value * upper[k, k]
    for i in parallel(size, lanes=1):
        for j in loop(i, size):
            # On the diagonal, the pivot would only multiply zeros.
            entry, pivot = result[i, j], select(j > i, upper[j, j], number(1, upper.dtype))
            for k in parallel(i, j):
                result[i, k] *= pivot
            for k in parallel(j + 1, size):
                result[i, k] *= pivot
                subtract_product(result, (i, k), entry, upper[j, k])
