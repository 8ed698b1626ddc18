"""The singular value decomposition: reflections to a real bidiagonal matrix, then implicit QR steps.

They are Golub and Kahan's, or Demmel and Kahan's with no shift, which deflate a zero on the diagonal.
"""

import math

from anyshape.loops import (
    Value,
    View,
    array,
    conj,
    convert,
    eq,
    fill,
    fma,
    loop,
    maximum,
    number,
    repeat_while,
    select,
    variable,
    when,
)

from ..math.floats import at_least, format_of
from .common import is_few, position_type, real, rotate_columns, rotation, sort_columns, wilkinson_shift
from .householder import form_q, reflect, reflect_columns
from .jacobi import jacobi_svd

MOST_FOR_JACOBI = 4
_SPARE_STEPS = 40


def svd(a: View, values: View, u: View | None, vh: View | None) -> None:
    """For a finite `a` with entries near 1 and no more columns than rows, which is destroyed."""
    count, turned, conj_v = a.shape[1], a.transposed(), vh and vh.transposed()
    if is_few(count, MOST_FOR_JACOBI):
        return jacobi_svd(a, values, u, vh)
    left, right = array(a.dtype, [count]), array(a.dtype, [maximum(count - 1, 0)])
    above, largest = array(values.dtype, [count]), variable(number(1, values.dtype))
    for k in loop(count):
        left[k] = reflect(a, k, k)
        reflect_columns(a, k, k, conj(left[k]), a, k + 1)
        values[k] = real(a[k, k])
        with when(k + 1 < count):
            right[k] = reflect(turned, k + 1, k)
            reflect_columns(turned, k + 1, k, conj(right[k]), turned, k + 1)
            above[k] = real(a[k, k + 1])
            largest.value = at_least(abs(values[k]) + abs(above[k]), largest.value)
    if u and conj_v:
        form_q(a, left, u)
        form_q(turned, right, conj_v, drop=1)
    rounding = largest.value * (format_of(largest.value).epsilon / 2)
    for k in loop(1, count, reverse=True):
        _isolate(values, above, u, conj_v, k, rounding)
    if conj_v:
        fill(conj_v, lambda index: select(values[index[1]] < 0, -conj_v[index], conj_v[index]))
    fill(values, lambda index: abs(values[index]))
    sort_columns(values, *([u, conj_v] if u and conj_v else []), descending=True)


def _isolate(diagonal: View, above: View, u: View | None, v: View | None, k: Value, rounding: Value) -> None:
    """Iterate until `diagonal[k]` is a singular value, apart from its sign."""
    numbers = position_type(diagonal.dtype)
    # Where a small shift is lost against large entries, the steps must first sort the diagonal.
    again, steps_left = (
        variable(abs(above[k - 1]) > rounding),
        variable(convert(4 * k + _SPARE_STEPS, numbers)),
    )
    with repeat_while(again):
        _step(diagonal, above, u, v, k, rounding)
        steps_left.value -= 1
        again.value = (abs(above[k - 1]) > rounding) & (steps_left.value > 0)
    diagonal[k] = select(steps_left.value > 0, diagonal[k], math.nan)


def _last_block(diagonal: View, above: View, k: Value, rounding: Value) -> tuple[Value, Value]:
    """The start of the block that ends at `k` and does not split, and whether its diagonal has a zero."""
    start, has_zero = variable(number(0, position_type(diagonal.dtype))), variable(eq(0, 1))
    for i in loop(k + 1):
        is_zero, splits = abs(diagonal[i]) <= rounding, (i < k) & (abs(above[i]) <= rounding)
        diagonal[i] = select(is_zero, 0, diagonal[i])
        start.value = select(splits, convert(i + 1, start.dtype), start.value)
        has_zero.value = (has_zero.value | is_zero) & ~splits
    return start.value, has_zero.value


def _step(diagonal: View, above: View, u: View | None, v: View | None, k: Value, rounding: Value) -> None:
    """Chase a bulge down the last block, with a rotation from the right and one from the left in each row.

    The loop visits all rows wherever the block starts, so that matrices in neighbouring lanes stay in step.
    """
    start, has_zero = _last_block(diagonal, above, k, rounding)
    last, before, coupling = diagonal[k], diagonal[k - 1], above[k - 1]
    shift = wilkinson_shift(last * last, fma(before, before, coupling * coupling), coupling * last)
    # The last left rotation has yet to mix `upper` with `pivot` below it, and the rest of those rows.
    cosine, sine, upper, pivot = (variable(number(first, diagonal.dtype)) for first in (1, 0, 0, 0))
    for i in loop(k):
        with when(convert(i, start.dtype) >= start):
            is_first = eq(convert(i, start.dtype), start)
            c, s, t, e = cosine.value, sine.value, upper.value, above[i]
            d = select(is_first, diagonal[i], pivot.value)
            x, y = select(is_first, fma(d, d, -shift), fma(c, t, s * d)), select(is_first, d, s) * e
            right_c, right_s, length = rotation(select(has_zero, d, x), select(has_zero, e, y))
            previous = maximum(i - 1, 0)
            above[previous] = select(is_first, 0, select(has_zero, s * length, length))
            d, e = fma(c, d, -s * t), c * e
            upper.value = select(has_zero, 0, fma(right_c, e, -right_s * d))
            pivot.value = right_c * diagonal[i + 1]
            left_c, left_s, diagonal[i] = rotation(fma(right_c, d, right_s * e), right_s * diagonal[i + 1])
            cosine.value, sine.value = left_c, left_s
            if u and v:
                rotate_columns(v, i, i + 1, right_c, -right_s)
                rotate_columns(u, i, i + 1, left_c, -left_s)
    above[k - 1] = fma(cosine.value, upper.value, sine.value * pivot.value)
    diagonal[k] = fma(cosine.value, pivot.value, -sine.value * upper.value)
