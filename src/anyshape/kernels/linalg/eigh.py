"""Hermitian eigenproblems: reflections to a real tridiagonal matrix, and then the implicit QL iteration."""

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
    product,
    repeat_while,
    select,
    variable,
    when,
)

from ..math.floats import at_least, format_of
from ..tiles import add_product
from .common import less, over, position_type, real, rotate_columns, rotation, sort_columns, wilkinson_shift
from .householder import form_q, reflect
from .padding import along, unless_early, whole

_USUAL_STEPS, _MOST_STEPS_FOR_A_VALUE = 5, 40


def eigh(a: View, values: View, vectors: View | None) -> None:
    """For a finite `a` with entries near 1, which is destroyed. The values ascend."""
    size = a.shape[0]
    # The last entry below the diagonal needs a reflection only to make it real.
    weights = array(a.dtype, [maximum(size - (1 if a.dtype.kind == "c" else 2), 0)])
    for k in loop(weights.shape[0]):
        _clear_column(a, k, weights)
    below = array(values.dtype, [size])
    fill(values, lambda index: real(a[index[0], index[0]]))
    for k in loop(size - 1):
        below[k] = real(a[k + 1, k])
    if vectors:
        form_q(a, weights, vectors, drop=1)
    # At first the floor only keeps every square in the range of normal numbers.
    form = format_of(number(0, values.dtype))
    floor, largest = (
        variable(number(form.smallest_normal**0.25, values.dtype)),
        variable(number(1, values.dtype)),
    )
    for k in loop(size - 1):
        largest.value = at_least(abs(values[k + 1]) + abs(below[k]), largest.value)
    rounding = largest.value * form.epsilon
    for k in loop(size - 1):
        _isolate(values, below, vectors, k, floor, rounding)
    sort_columns(values, *([vectors] if vectors else []), descending=False)


def _clear_column(a: View, k: Value, weights: View) -> None:
    """Reflect from both sides, as the update `a - outer(v, conj(w)) - outer(w, conj(v))`."""
    top, size, w = k + 1, a.shape[0], array(a.dtype, whole(a).shape[:1])
    weights[k] = weight = reflect(a, top, k)
    image, a[top, k] = a[top, k], 1
    for i in along(a, 0, top):
        total = variable(number(0, a.dtype))
        for j in loop(top, size):
            add_product(total, (), a[i, j], a[j, k])
        w[i] = total.value * weight
    overlap = over(top, size, lambda i: product(conj(w[i]), a[i, k]), a.dtype) * weight * 0.5
    for i in along(a, 0, top):
        w[i] = unless_early(a, 0, i < top, less(w[i], (overlap, a[i, k])))
    for j in loop(top, size):
        of_v, of_w = conj(w[j]), conj(a[j, k])
        for i in along(a, 0, top):
            a[i, j] = less(a[i, j], (unless_early(a, 0, i < top, a[i, k]), of_v), (w[i], of_w))
    a[top, k] = image


def _is_negligible(diagonal: View, below: View, i: Value, floor: Value) -> Value:
    level = fma(abs(diagonal[i]) + abs(diagonal[i + 1]), format_of(floor).epsilon / 2, floor)
    return abs(below[i]) <= level  # type: ignore[no-any-return]


def _isolate(
    diagonal: View, below: View, vectors: View | None, k: Value, floor: View, rounding: Value
) -> None:
    """Iterate until `diagonal[k]` is an eigenvalue.

    A shift is lost on its way past far larger entries, as near the zeros of a singular matrix. So once a
    value is slow to settle, the `floor` rises to the `rounding` of the whole matrix.
    """
    again = variable(~_is_negligible(diagonal, below, k, floor.value))
    steps = variable(number(0, position_type(diagonal.dtype)))
    with repeat_while(again):
        _shifted_step(diagonal, below, vectors, k, floor.value)
        steps.value += 1
        floor.value = select(steps.value < _USUAL_STEPS, floor.value, rounding)
        again.value = ~_is_negligible(diagonal, below, k, floor.value) & (
            steps.value < _MOST_STEPS_FOR_A_VALUE
        )
    diagonal[k] = select(steps.value < _MOST_STEPS_FOR_A_VALUE, diagonal[k], math.nan)


def _shifted_step(diagonal: View, below: View, vectors: View | None, k: Value, floor: Value) -> None:
    """Chase a bulge up to row `k`, from the end of the block that does not split.

    The loops visit all rows wherever that is, so that matrices in neighbouring lanes stay in step.
    """
    last, numbers = diagonal.shape[0] - 1, position_type(diagonal.dtype)
    end, at_end = variable(convert(last, numbers)), variable(diagonal[last])
    for i in loop(k + 1, last, reverse=True):
        splits = _is_negligible(diagonal, below, i, floor)
        end.value = select(splits, convert(i, numbers), end.value)
        at_end.value = select(splits, diagonal[i], at_end.value)
    pivot = variable(at_end.value - wilkinson_shift(diagonal[k], diagonal[k + 1], below[k]))
    cosine, sine, moved = (variable(number(start, diagonal.dtype)) for start in (1, 1, 0))
    for i in loop(k, last, reverse=True):
        row = convert(i + 1, numbers)
        with when(row <= end.value):
            bulge, coupling = sine.value * below[i], cosine.value * below[i]
            cosine.value, sine.value, length = c, s, _ = rotation(pivot.value, bulge)
            below[i + 1] = select(eq(row, end.value), 0, length)
            lower = diagonal[i + 1] - moved.value
            change = fma(diagonal[i] - lower, s, c * (2 * coupling))
            moved.value, pivot.value = s * change, fma(c, change, -coupling)
            diagonal[i + 1] = fma(s, change, lower)
            if vectors:
                rotate_columns(vectors, i, i + 1, c, s)
    diagonal[k], below[k] = diagonal[k] - moved.value, pivot.value
