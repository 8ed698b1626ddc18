"""Reflections that bring a large matrix to two real diagonals, with one pass over its rest for each step.

That pass applies the reflections of the last step and multiplies by those of this one. It takes a group of
columns at a time, from a copy that is padded with zeros. The vectors are zero outside the part that is left,
so the pass may begin and end on whole groups and whole registers.
"""

from collections.abc import Iterator

from anyshape.core import DType
from anyshape.loops import (
    Dense,
    Scalar,
    Value,
    View,
    array,
    ceil_divide,
    conj,
    eq,
    fill,
    loop,
    maximum,
    minimum,
    number,
    on_one_thread,
    parallel,
    product,
    select,
    variable,
    when,
)

from ..math.floats import format_of
from ..tiles import add_product, in_pairs
from .common import less, matrix, over, real, size_of
from .householder import reflect

_ALIGNMENT = 16
_MOST_PARTS = 16
# A part of this many elements stays in the L2 cache of the core that takes it, more or less.
_LARGEST_PART, _LEAST_SHARED = 1 << 18, 1 << 14


def _group_size(dtype: DType) -> int:
    return 2 if dtype.kind == "c" else 4


def _padded(a: View) -> Dense:
    rows, columns = (ceil_divide(size, _ALIGNMENT) * _ALIGNMENT for size in a.shape)
    # An odd number of cache lines keeps the columns of a group in different sets.
    work = matrix(a.dtype, rows | _ALIGNMENT, columns)
    for j in parallel(columns):
        used = select(j < a.shape[1], a.shape[0], 0)
        for i in parallel(used):
            work[i, j] = a[i, j]
        for i in parallel(used, work.shape[0]):
            work[i, j] = 0
    return work


def _zeros(dtype: DType, length: Value) -> Dense:
    vector = array(dtype, [length])
    with on_one_thread():
        fill(vector, lambda _: 0)
    return vector


def _groups(
    total: View, first: Value, stop: Value, top: Value, elements: Value
) -> Iterator[tuple[list[Value], View]]:
    """A parallel loop over groups of columns, each with a vector whose sum is `total` from `top`."""
    size, length = _group_size(total.dtype), total.shape[0]
    count = select(elements < _LEAST_SHARED, 1, minimum(in_pairs(elements, _LARGEST_PART), _MOST_PARTS))
    partials = array(total.dtype, [_MOST_PARTS, length])
    for part in parallel(count, lanes=1):
        for i in parallel(top, length):
            partials[part, i] = 0
        # A group stays with one part from step to step, and so mostly with one core.
        for turn in loop(
            ceil_divide(first // size - part, count), ceil_divide(ceil_divide(stop, size) - part, count)
        ):
            yield [(turn * count + part) * size + j for j in range(size)], partials.item(part)
    with on_one_thread():
        for part in loop(count):
            for i in parallel(top, length):
                total[i] = partials[part, i] + select(part > 0, total[i], 0)


def _unpack(vector: View, packed: View, top: Value, column: Value) -> None:
    """The vector of a reflection, with its leading 1 and the zeros that its predecessors lacked."""
    for i in parallel(maximum(top - 2, 0), packed.shape[0]):
        vector[i] = select(i > top, packed[i, column], select(eq(i, top), number(1, vector.dtype), 0))


def tridiagonalize(a: View, weights: View, diagonal: View, below: View) -> None:
    """Overwrite a Hermitian `a` with reflections that start one row below its diagonal."""
    size, dtype, work = a.shape[0], a.dtype, _padded(a)
    length = work.shape[0]
    # The matrix is `work - outer(v, conj(w)) - outer(w, conj(v))`.
    v, w, next_v, image = (_zeros(dtype, length) for _ in range(4))

    def current(i: Value, j: Value) -> Scalar:
        return less(work[i, j], (v[i], conj(w[j])), (w[i], conj(v[j])))

    for k in loop(size - 1):
        with on_one_thread():
            for i in parallel(k, size):
                a[i, k] = current(i, k)
            weights[k] = reflect(a, k + 1, k)
            diagonal[k], below[k] = real(a[k, k]), real(a[k + 1, k])
            _unpack(next_v, a, k + 1, k)
        top = (k + 1) // _ALIGNMENT * _ALIGNMENT
        for columns, partial in _groups(image, k + 1, size, top, (size - k) * (size - k) // 2):
            of_v, of_w, of_next = ([x[j] for j in columns] for x in (v, w, next_v))
            sums = [variable(number(0, dtype)) for _ in columns]
            # The block on the diagonal is whole, so only the rows below it stand for a mirror image too.
            for start, count, is_below in (columns[0], len(columns), False), (columns[-1] + 1, None, True):
                for i in parallel(start, start + count if count else ceil_divide(size, 4) * 4, reduces=sums):
                    v_i, w_i, next_i, across = v[i], w[i], next_v[i], variable(partial[i])
                    for j, v_j, w_j, next_j, total in zip(columns, of_v, of_w, of_next, sums):
                        work[i, j] = entry = less(work[i, j], (v_i, conj(w_j)), (w_i, conj(v_j)))
                        add_product(total, (), conj(entry), next_i)
                        add_product(across, (), entry, next_j)
                    if is_below:
                        partial[i] = across.value
            for j, total in zip(columns, sums):
                partial.update(j, total.value)
        with on_one_thread():
            weight = weights[k]
            overlap = over(k + 1, size, lambda i: product(conj(image[i]), next_v[i]), dtype)
            share = overlap * conj(weight) * weight * 0.5
            for i in parallel(k + 1, size):
                v[i], w[i] = next_v[i], less(image[i] * weight, (share, next_v[i]))
            v[k] = w[k] = 0
    diagonal[size - 1] = real(current(size - 1, size - 1))


def bidiagonalize(
    a: View, weights: View, right: View, right_weights: View, diagonal: View, above: View
) -> None:
    """Overwrite a tall `a` with its left reflections. The `right` ones start one row below the diagonal."""
    (rows, count), dtype, work = a.shape, a.dtype, _padded(a)
    length, form = work.shape[0], format_of(diagonal[0])
    # The matrix is `work - outer(x, conj(u))`.
    x, v, image = (_zeros(dtype, length) for _ in range(3))
    u, row = (_zeros(dtype, work.shape[1]) for _ in range(2))
    overlap = array(dtype)
    for k in loop(count):
        with on_one_thread():
            for i in parallel(k, rows):
                a[i, k] = less(work[i, k], (x[i], conj(u[k])))
            weights[k] = reflect(a, k, k)
            diagonal[k] = real(a[k, k])
            _unpack(v, a, k, k)
            overlap.value = over(k, rows, lambda i: product(conj(v[i]), x[i]), dtype)
        top, bottom = k // _ALIGNMENT * _ALIGNMENT, ceil_divide(rows, _ALIGNMENT) * _ALIGNMENT
        for columns, partial in _groups(image, k + 1, count, top, (rows - k) * (count - k)):
            sums, of_u = [variable(number(0, dtype)) for _ in columns], [conj(u[j]) for j in columns]
            for i in parallel(top, bottom, reduces=sums):
                for j, total in zip(columns, sums):
                    add_product(total, (), conj(v[i]), work[i, j])
            shares = [
                less(total.value, (overlap.value, u_j)) * conj(weights[k]) for total, u_j in zip(sums, of_u)
            ]
            # The next row is known before its reflection is, and the matrix can be multiplied by that.
            # Entries whose products would underflow are far below rounding.
            entries = [conj(less(work[k, j], (x[k], u_j)) - s) for j, u_j, s in zip(columns, of_u, shares)]
            least = form.smallest_normal / form.epsilon
            entries = [select((j > k) & (size_of(r) > least), r, 0) for j, r in zip(columns, entries)]
            for j, entry in zip(columns, entries):
                row[j] = entry
            for i in parallel(top, bottom):
                x_i, v_i, across = x[i], v[i], variable(partial[i])
                for j, u_j, share, entry in zip(columns, of_u, shares, entries):
                    work[i, j] = new = less(work[i, j], (x_i, u_j), (v_i, share))
                    add_product(across, (), new, entry)
                partial[i] = across.value
        with when(k + 1 < count), on_one_thread():
            for j in parallel(k + 1, count):
                right[j, k] = row[j]
            right_weights[k] = weight = reflect(right, k + 1, k)
            above[k] = real(right[k + 1, k])
            _unpack(u, right, k + 1, k)
            scale = 1 / above[k]
            for i in parallel(k + 1, rows):
                x[i] = select(eq(weight, 0), 0, work[i, k + 1] - image[i] * scale)
            x[k] = 0
