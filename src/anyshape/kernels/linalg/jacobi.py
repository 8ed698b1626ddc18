"""The SVD of a few columns, by one-sided Jacobi rotations that make them orthogonal."""

import math

from anyshape.core import dtypes
from anyshape.loops import (
    Value,
    View,
    array,
    conj,
    convert,
    copysign,
    eq,
    fill,
    fma,
    loop,
    number,
    parallel,
    product,
    repeat_while,
    select,
    sqrt,
    variable,
    when,
)

from ..math.floats import format_of
from .common import (
    position_type,
    real,
    reciprocal_unit,
    rotate_columns,
    set_identity,
    sort_columns,
    squared,
    squared_length,
)
from .householder import form_q, qr

_MOST_SWEEPS = 40


def _negligible(like: Value) -> float:
    """The length below which a column takes no more part."""
    return format_of(like).epsilon ** 2


def jacobi_svd(a: View, values: View, u: View | None, vh: View | None) -> None:
    """For a finite `a` with entries near 1 and no more columns than rows, which is destroyed."""
    count, conj_v = a.shape[1], vh and vh.transposed()
    if conj_v:
        set_identity(conj_v)
    again, sweeps = variable(count > 1), variable(number(0, position_type(a.dtype)))
    with repeat_while(again):
        again.value = False
        for first in loop(count - 1):
            for second in loop(first + 1, count):
                _orthogonalize(a, conj_v, first, second, again)
        sweeps.value += 1
        again.value &= sweeps.value < _MOST_SWEEPS
    fill(
        values, lambda index: select(sweeps.value < _MOST_SWEEPS, sqrt(squared_length(a, index[0])), math.nan)
    )
    sort_columns(values, *([a, conj_v] if conj_v else []), descending=True)
    if u:
        _normalize(a, values, u)


def _orthogonalize(a: View, conj_v: View | None, first: Value, second: Value, again: View) -> None:
    """Rotate two columns, and set `again` if that is enough to disturb the pairs that are done."""
    dtype = dtypes.real_of(a.dtype)
    sums = [variable(number(0, kind)) for kind in (dtype, dtype, a.dtype)]
    for i in parallel(a.shape[0], reduces=sums):
        x, y = a[i, first], a[i, second]
        for total, term in zip(sums, [squared(x), squared(y), product(conj(x), y)]):
            total.update((), term)
    left, right, overlap = (total.value for total in sums)
    takes_part, epsilon = (
        (left > _negligible(left) ** 2) & (right > _negligible(left) ** 2),
        format_of(left).epsilon,
    )
    scale = reciprocal_unit(left + right)
    left, right, overlap = left * scale, right * scale, overlap * scale
    square, rows = squared(overlap), convert(a.shape[0], dtype)
    with when(takes_part & (square > left * right * (rows * epsilon**2))):
        half_gap = (right - left) * 0.5
        radius = sqrt(fma(half_gap, half_gap, square))
        adjacent = abs(half_gap) + radius
        hypotenuse = sqrt(fma(adjacent, adjacent, square))
        cosine, sine = adjacent / hypotenuse, overlap / copysign(hypotenuse, half_gap)
        rotate_columns(a, first, second, cosine, sine)
        if conj_v:
            rotate_columns(conj_v, first, second, cosine, conj(sine))
        # A pair gains the product of one angle and one overlap, which is rounding if both are below this.
        slight = epsilon / convert(a.shape[1], dtype)
        again.value |= (squared(sine) > slight) | (square > left * right * slight)


def _normalize(a: View, values: View, u: View) -> None:
    """Scale the columns to length 1. A negligible one has no direction, so then reflections supply them."""
    count = a.shape[1]
    is_deficient = variable(eq(0, 1))
    for j in loop(count):
        length = values[j]
        is_deficient.value |= length <= 2 * _negligible(length)
        for i in parallel(a.shape[0]):
            u[i, j] = a[i, j] * (1 / length)
    with when(is_deficient.value):
        weights = array(a.dtype, [count])
        qr(a, weights)
        form_q(a, weights, u)
        fill(u, lambda index: select(real(a[index[1], index[1]]) < 0, -u[index], u[index]))
