"""Comparisons, logic, bit operations and elementwise choice."""

import math
from collections.abc import Sequence

import numpy as np

from anyshape.core import Array, dtypes
from anyshape.ops import arithmetic, choice, elementwise
from anyshape.ops.elementwise import BITS, FLOAT, INTEGER, ORDERED, Elementwise
from anyshape.ops.indexmap import full

from ._promotion import ArrayLike, as_dtype, operand, promote, promote_inexact, promote_numeric, truths
from ._replay import replayed
from ._ufunc import ufunc


def _comparable(x: ArrayLike, y: ArrayLike) -> list[Array]:
    """A Python integer may lie outside the range of the array that it is compared with."""
    try:
        return promote(x, y)
    except OverflowError:
        if type(x) is type(y):
            raise
        # Far enough from every value of the array that rounding changes no answer.
        return [
            as_dtype(2.0**65 * (1 if v > 0 else -1) if type(v) is int else v, dtypes.FLOAT64) for v in (x, y)
        ]


@ufunc(_comparable)
def equal(x: Array, y: Array, /) -> Array:
    """`x == y`."""
    return arithmetic.eq(x, y)


@ufunc(_comparable)
def not_equal(x: Array, y: Array, /) -> Array:
    """`x != y`."""
    return arithmetic.ne(x, y)


def _ordered(compare: Elementwise, x: Array, y: Array) -> Array:
    """Complex numbers are ordered by their real parts, and then by their imaginary parts."""
    if x.dtype.kind != "c":
        return compare(x, y)
    (a, b), (c, d) = ((elementwise.real(z), elementwise.imag(z)) for z in (x, y))
    return choice.select(a == c, compare(b, d), compare(a, c))


@ufunc(_comparable, ORDERED + "c")
def less(x: Array, y: Array, /) -> Array:
    """`x < y`."""
    return _ordered(arithmetic.lt, x, y)


@ufunc(_comparable, ORDERED + "c")
def less_equal(x: Array, y: Array, /) -> Array:
    """`x <= y`."""
    return _ordered(arithmetic.le, x, y)


@ufunc(_comparable, ORDERED + "c")
def greater(x: Array, y: Array, /) -> Array:
    """`x > y`."""
    return _ordered(arithmetic.lt, y, x)


@ufunc(_comparable, ORDERED + "c")
def greater_equal(x: Array, y: Array, /) -> Array:
    """`x >= y`."""
    return _ordered(arithmetic.le, y, x)


@ufunc(truths)
def logical_and(x: Array, y: Array, /) -> Array:
    """Whether both are true."""
    return arithmetic.bitwise_and(x, y)


@ufunc(truths)
def logical_or(x: Array, y: Array, /) -> Array:
    """Whether either is true."""
    return arithmetic.bitwise_or(x, y)


@ufunc(truths)
def logical_xor(x: Array, y: Array, /) -> Array:
    """Whether exactly one is true."""
    return arithmetic.bitwise_xor(x, y)


@ufunc(truths)
def logical_not(x: Array, /) -> Array:
    """Whether `x` is false."""
    return arithmetic.invert(x)


@ufunc(kinds=BITS)
def bitwise_and(x: Array, y: Array, /) -> Array:
    """`x & y`."""
    return arithmetic.bitwise_and(x, y)


@ufunc(kinds=BITS)
def bitwise_or(x: Array, y: Array, /) -> Array:
    """`x | y`."""
    return arithmetic.bitwise_or(x, y)


@ufunc(kinds=BITS)
def bitwise_xor(x: Array, y: Array, /) -> Array:
    """`x ^ y`."""
    return arithmetic.bitwise_xor(x, y)


@ufunc(kinds=BITS)
def invert(x: Array, /) -> Array:
    """`~x`."""
    return arithmetic.invert(x)


@ufunc(promote_numeric, INTEGER)
def left_shift(x: Array, count: Array, /) -> Array:
    """`x << count`. A count of the width or more moves every bit out."""
    return arithmetic.shift_left(x, count)


@ufunc(promote_numeric, INTEGER)
def right_shift(x: Array, count: Array, /) -> Array:
    """`x >> count`, which keeps the sign."""
    return arithmetic.shift_right(x, count)


@ufunc(promote_numeric, INTEGER)
def bitwise_count(x: Array, /) -> Array:
    """The number of set bits in `abs(x)`, as uint8."""
    return choice.convert(arithmetic.count_ones(abs(x)), np.dtype(np.uint8))


@ufunc()
def isnan(x: Array, /) -> Array:
    """Whether `x`, or a part of it, is NaN."""
    return arithmetic.ne(x, x)


@ufunc()
def isinf(x: Array, /) -> Array:
    """Whether `x`, or a part of it, is infinite."""
    if x.dtype.kind == "c":
        return isinf(elementwise.real(x)) | isinf(elementwise.imag(x))
    return abs(x) == math.inf if x.dtype.kind == "f" else full(x.shape, False, dtypes.BOOL)


@ufunc()
def isfinite(x: Array, /) -> Array:
    """Whether `x` is neither infinite nor NaN."""
    if x.dtype.kind == "c":
        return isfinite(elementwise.real(x)) & isfinite(elementwise.imag(x))
    return abs(x) < math.inf if x.dtype.kind == "f" else full(x.shape, True, dtypes.BOOL)


@ufunc(kinds=ORDERED)
def isposinf(x: Array, /) -> Array:
    """Whether `x` is positive infinity."""
    return x == math.inf


@ufunc(kinds=ORDERED)
def isneginf(x: Array, /) -> Array:
    """Whether `x` is negative infinity."""
    return x == -math.inf


@ufunc()
def iscomplex(x: Array, /) -> Array:
    """Whether the imaginary part is not zero."""
    return elementwise.imag(x) != 0 if x.dtype.kind == "c" else full(x.shape, False, dtypes.BOOL)


@ufunc()
def isreal(x: Array, /) -> Array:
    """Whether the imaginary part is zero."""
    return ~iscomplex(x)


@ufunc(kinds=ORDERED)
def signbit(x: Array, /) -> Array:
    """Whether the sign bit is set, as it is for -0.0."""
    return (choice.bitcast(x, np.dtype(f"i{x.dtype.itemsize}")) if x.dtype.kind == "f" else x) < 0


@ufunc(promote_inexact, FLOAT)
def copysign(x: Array, y: Array, /) -> Array:
    """The magnitude of `x` with the sign of `y`."""
    return choice.select(signbit(x) == signbit(y), x, -x)


@replayed
def isclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    x, y = promote_inexact(a, b)
    close = equal(x, y) | (less_equal(abs(x - y), abs(y) * rtol + atol) & isfinite(x) & isfinite(y))
    return close | (isnan(x) & isnan(y)) if equal_nan else close


def _choice_operands(condition: ArrayLike, *choices: ArrayLike) -> list[Array]:
    return [*truths(condition), *promote(*choices)]


@replayed
def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """`x` with NaN replaced by `nan`, and infinities by default by the largest finite numbers."""
    if not copy:
        raise ValueError("Arrays are immutable, so nan_to_num cannot work in place.")
    x = operand(x)
    if x.dtype.kind == "c":
        parts = elementwise.real(x), elementwise.imag(x)
        return elementwise.make_complex(*(nan_to_num(part, True, nan, posinf, neginf) for part in parts))
    if x.dtype.kind != "f":
        return operand(x)
    largest = float(np.finfo(x.dtype).max)
    values = nan, largest if posinf is None else posinf, -largest if neginf is None else neginf
    return select([isnan(x), isposinf(x), isneginf(x)], [as_dtype(v, x.dtype) for v in values], x)


@ufunc(_choice_operands)
def where(condition: Array, x: Array, y: Array, /) -> Array:
    """The elementwise form of `anyshape.numpy.where`."""
    return choice.select(condition, x, y)


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> Array:
    """For each element, the choice of the first condition that holds, or `default`."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(
            f"select needs one choice for each condition, not {len(choicelist)} for {len(condlist)}."
        )
    result, *choices = promote(default, *choicelist)
    for condition, chosen in reversed(list(zip(condlist, choices))):
        result = where(condition, chosen, result)
    return result


bitwise_not = bitwise_invert = invert
bitwise_left_shift, bitwise_right_shift = left_shift, right_shift
