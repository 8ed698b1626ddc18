"""The steps that several factorisations share."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from anyshape.core import DType, dtypes
from anyshape.loops import (
    Complex,
    Dense,
    Extent,
    Readable,
    Scalar,
    Value,
    View,
    array,
    bitcast,
    ceil_divide,
    conj,
    convert,
    copysign,
    eq,
    fill,
    fma,
    loop,
    minimum,
    number,
    parallel,
    parts,
    product,
    reduce_over,
    select,
    sqrt,
    variable,
)

from ..math.floats import at_least, at_most, bits_of, format_of
from ..tiles import add_product
from .padding import along

# Among this few, visiting every candidate is cheaper than an index that differs between lanes.
_MOST_SELECTED = 8
# The sums of a block of rows share what they load, and hide each other's latency.
_BLOCK = 4
_STRIP = 64


def matrix(dtype: DType, rows: Extent, columns: Extent) -> Dense:
    """Scratch memory in which columns are contiguous."""
    return array(dtype, [columns, rows]).transposed()


def copy_across(result: View, source: Readable) -> None:
    """Copy a matrix into the other layout, in strips whose lines of `source` stay in the cache."""
    if result.memory_order[-1] == 0:
        result, source = result.transposed(), source.transposed()
    rows, columns = result.shape
    for strip in parallel(ceil_divide(columns, _STRIP), lanes=1):
        for i in loop(rows):
            for j in parallel(strip * _STRIP, minimum((strip + 1) * _STRIP, columns)):
                result[i, j] = source[i, j]


def as_row(vector: View) -> View:
    return vector.mapped([1, vector.shape[0]], lambda index: index[1:])


def real(x: Scalar) -> Value:
    return parts(x)[0]


def squared(x: Scalar) -> Value:
    """`abs(x) ** 2`, for a sum of squares."""
    first, *second = parts(x)
    return fma(first, first, second[0] * second[0]) if second else product(first, first)


def size_of(x: Scalar) -> Value:
    """LAPACK's cheap measure: the absolute values of the parts, added."""
    first, *others = map(abs, parts(x))
    return sum(others, first)


def reciprocal_unit(size: Value) -> Value:
    """A power of two that brings `size` near 1, so that its square neither overflows nor underflows."""
    form = format_of(size)
    size = at_most(at_least(size, form.smallest_normal), 1 / form.smallest_normal)
    exponent = bits_of(size) & form.pattern(math.inf)
    return bitcast(2 * form.pattern(1) - exponent, size.dtype)


def subtract_product(view: View, index: Any, x: Scalar, y: Scalar) -> None:
    add_product(view, index, -x, y)


def less(x: Scalar, *pairs: tuple[Scalar, Scalar]) -> Scalar:
    """`x` less the products of the `pairs`."""
    rest = variable(x)
    for pair in pairs:
        subtract_product(rest, (), *pair)
    return rest.value


def over(
    start: Extent, stop: Extent, term: Callable[[Value], Scalar], dtype: DType, combine: str = "sum"
) -> Scalar:
    return reduce_over(stop - start, lambda step: term(step + start), dtype, combine)


def squared_length(a: View, column: Value, top: Extent = 0) -> Value:
    length: Value = over(top, a.shape[0], lambda i: squared(a[i, column]), dtypes.real_of(a.dtype))
    return length


def set_identity(a: View) -> None:
    fill(a, lambda index: select(eq(*index), number(1, a.dtype), number(0, a.dtype)))


def position_type(dtype: DType) -> DType:
    """Integers as wide as the floats beside them, so that one mask serves both."""
    return np.dtype(f"i{dtypes.real_of(dtype).itemsize}")


def first_largest(start: Value, stop: Value, size: Callable[[Value], Value]) -> Value:
    largest = variable(size(start))
    position = variable(convert(start, position_type(largest.dtype)))
    for i in loop(start + 1, stop):
        candidate = size(i)
        is_larger = candidate > largest.value
        position.value = select(is_larger, convert(i, position.dtype), position.value)
        largest.value = select(is_larger, candidate, largest.value)
    return real(position.value)


def is_few(count: Value, most: int = _MOST_SELECTED) -> bool:
    return count.known is not None and count.known <= most


def swap(a: View, row: Value, other: Value, first: Extent | None = None) -> None:
    """Exchange two rows. `other` is `row`, or else not before `first`, which by default follows `row`."""
    if not is_few(a.shape[0]):
        other = convert(other, dtypes.INT64)
        for j in along(a, 1):
            a[row, j], a[other, j] = a[other, j], a[row, j]
        return
    for i in loop(row + 1 if first is None else first, a.shape[0]):
        is_other = eq(convert(i, other.dtype), other)
        for j in parallel(a.shape[1]):
            upper, lower = a[row, j], a[i, j]
            a[i, j], a[row, j] = select(is_other, upper, lower), select(is_other, lower, upper)


def sort_columns(values: View, *matrices: View, descending: bool) -> None:
    """Sort `values` by selection, and the columns of `matrices` with them."""
    for k in loop(values.shape[0] - 1):
        other = first_largest(k, values.shape[0], lambda i: values[i] if descending else -values[i])
        for a in (as_row(values), *matrices):
            swap(a.transposed(), k, other)


def wilkinson_shift(first: Value, second: Value, coupling: Value) -> Value:
    """The eigenvalue of a 2x2 block that is nearer to `first`."""
    half_gap, square = (second - first) * 0.5, coupling * coupling
    return first - square / (half_gap + copysign(sqrt(fma(half_gap, half_gap, square)), half_gap))


def rotation(x: Value, y: Value) -> tuple[Value, Value, Value]:
    """The cosine and sine that turn `(x, y)` onto the first axis, and where it lands."""
    square, form = fma(x, x, y * y), format_of(x)
    is_safe, length = square > form.smallest_normal / form.epsilon, sqrt(square)
    return select(is_safe, x / length, 1), select(is_safe, y / length, 0), select(is_safe, length, x)


def rotate_columns(a: View, first: Value, second: Value, cosine: Value, sine: Scalar) -> None:
    for i in along(a, 0):
        x, y = a[i, first], a[i, second]
        a[i, first], a[i, second] = (
            _plus_product(-conj(sine) * y, cosine, x),
            _plus_product(sine * x, cosine, y),
        )


def _plus_product(total: Scalar, factor: Value, x: Scalar) -> Scalar:
    sums = [fma(factor, part, addend) for part, addend in zip(parts(x), parts(total))]
    return Complex(*sums) if isinstance(x, Complex) else sums[0]


def blocks(count: Value) -> Iterator[tuple[Value, int]]:
    """Loops over `range(count)` that give a start and a length: a block at a time, and then one by one."""
    length = 1 if is_few(count) else _BLOCK
    for step in loop(count // length):
        yield step * length, length
    for start in loop(count // length * length, count):
        yield start, 1
