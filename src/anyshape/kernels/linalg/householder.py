"""Householder reflections `identity - weight * outer(v, conj(v))`, with LAPACK's packing and signs.

The first entry of `v` is 1 and is not stored.
"""

import math

from anyshape.core import dtypes
from anyshape.loops import (
    Scalar,
    Value,
    View,
    array,
    conj,
    convert,
    copysign,
    eq,
    fill,
    loop,
    maximum,
    number,
    on_one_thread,
    parallel,
    parts,
    product,
    select,
    sqrt,
    variable,
    when,
)

from ..math.floats import at_least, format_of
from .common import (
    as_row,
    first_largest,
    less,
    over,
    real,
    reciprocal_unit,
    set_identity,
    squared,
    squared_length,
    swap,
)
from .padding import along, is_padded_along, scratch, unless_early, whole


def _largest_part(x: Scalar) -> Value:
    return maximum(abs(x.real), abs(x.imag)) if len(parts(x)) > 1 else abs(x)


def _scale_and_tail(a: View, top: Value, column: Value) -> tuple[Value, Value]:
    """A factor that makes a column from `top` safe to square, and the size of its entries after the first."""
    tail = over(top + 1, a.shape[0], lambda i: _largest_part(a[i, column]), dtypes.real_of(a.dtype), "max")
    return reciprocal_unit(at_least(_largest_part(a[top, column]), tail)), tail


def _scaled_length(a: View, top: Value, column: Value, scale: Value) -> Value:
    return sqrt(over(top, a.shape[0], lambda i: squared(a[i, column] * scale), scale.dtype))


def reflect(a: View, top: Value, column: Value) -> Scalar:
    """Replace a column from `top` with the real number that a reflection leaves, and then its vector.

    Return the weight, which is 0 if the column is that number already.
    """
    first, (scale, tail) = a[top, column], _scale_and_tail(a, top, column)
    is_done = (tail <= 0) & eq(first.imag, 0) if a.dtype.kind == "c" else tail <= 0
    image = -copysign(_scaled_length(a, top, column, scale), real(first))
    step = first * scale - image
    a[top, column], stretch = select(is_done, first, image / scale), select(is_done, 0, 1 / step)
    for i in parallel(top + 1, a.shape[0]):
        a[i, column] = a[i, column] * scale * stretch
    return select(is_done, 0, -step / image)


def reflect_columns(
    vectors: View,
    top: Value,
    column: Value,
    weight: Scalar,
    c: View,
    left: Value,
    lengths: View | None = None,
) -> None:
    """Reflect the columns of `c` from `left`, and note the squared `lengths` of their rest below `top`."""
    rows = c.shape[0]
    for j in along(c, 1, left, lanes=int(rows.known is None)):
        overlap = over(top + 1, rows, lambda i: product(conj(vectors[i, column]), c[i, j]), c.dtype)  # noqa: B023
        share = unless_early(c, 1, j < left, (c[top, j] + overlap) * weight)
        length = variable(number(0, dtypes.real_of(c.dtype)))
        c[top, j] -= share
        for i in parallel(top + 1, rows, reduces=[length]):
            c[i, j] = entry = less(c[i, j], (vectors[i, column], share))
            length.update((), squared(entry))
        if lengths:
            lengths[j] = length.value


def qr(a: View, weights: View, order: View | None = None) -> None:
    """Overwrite `a` with its packed factors. With `order`, the longest remaining column goes first."""
    lengths = order and array(dtypes.real_of(a.dtype), whole(a).shape[1:])
    if order and lengths:
        fill(order, lambda index: convert(index[0], order.dtype))
        fill(lengths, lambda index: squared_length(a, index[0]))
    for k in loop(weights.shape[0]):
        with on_one_thread():
            if order and lengths:
                longest = _longest_column(a, k, lengths)
                swap(a.transposed(), k, longest)
                swap(as_row(order).transposed(), k, longest)
            weights[k] = reflect(a, k, k)
        reflect_columns(a, k, k, conj(weights[k]), a, k + 1, lengths)


def _longest_column(a: View, k: Value, lengths: View) -> Value:
    """Of the block from `[k, k]`. Squared `lengths` that have left their range are measured to scale."""
    dtype, (rows, columns) = lengths.dtype, a.shape
    largest = over(k, columns, lengths.__getitem__, dtype, "max")
    with when(~((largest > format_of(largest).smallest_normal ** 0.5) & (largest < math.inf))):
        largest_in = lambda j: over(k, rows, lambda i: _largest_part(a[i, j]), dtype, "max")
        scale = reciprocal_unit(over(k, columns, largest_in, dtype, "max"))
        for j in loop(k, columns):
            lengths[j] = over(k, rows, lambda i: squared(a[i, j] * scale), dtype)  # noqa: B023
    return first_largest(k, columns, lengths.__getitem__)


def form_q(packed: View, weights: View, q: View, drop: int = 0) -> None:
    """The first columns of the product of the reflections, each of which starts `drop` below the diagonal."""
    if is_padded_along(q, 0):
        form_q(packed, weights, by_rows := scratch(q.dtype, q.shape, by_rows=True, is_padded=True), drop)
        return fill(q, by_rows.__getitem__)
    set_identity(q)
    for k in loop(weights.shape[0], reverse=True):
        reflect_columns(packed, k + drop, k, weights[k], q, k + drop)
