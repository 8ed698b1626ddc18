"""Elementwise operations under their `lax` names. Unlike JAX's, they promote and broadcast."""

import enum
import operator
from typing import Any

import numpy as np

from anyshape import numpy as xp
from anyshape.core import Array, dtypes, pytrees
from anyshape.core.values import SCALAR_KINDS
from anyshape.numpy import _logic
from anyshape.numpy._bits import reinterpret
from anyshape.numpy._products import factors
from anyshape.numpy._promotion import ArrayLike, DTypeLike, as_dtype, promote, promote_inexact
from anyshape.numpy._ufunc import ufunc
from anyshape.ops import arithmetic, choice, elementwise, transcendental
from anyshape.ops.elementwise import FLOAT, INEXACT, INTEGER, NUMBER

add, sub, neg, rem, pow = xp.add, xp.subtract, xp.negative, xp.fmod, xp.power
abs, sign, max, min, floor, ceil = xp.abs, xp.sign, xp.maximum, xp.minimum, xp.floor, xp.ceil
sqrt, square, reciprocal, real, imag, conj = xp.sqrt, xp.square, xp.reciprocal, xp.real, xp.imag, xp.conj
exp, expm1, log, log1p, sin, cos, tanh = xp.exp, xp.expm1, xp.log, xp.log1p, xp.sin, xp.cos, xp.tanh
eq, ne, lt, le, gt, ge = xp.equal, xp.not_equal, xp.less, xp.less_equal, xp.greater, xp.greater_equal
bitwise_and, bitwise_or, bitwise_xor, bitwise_not = xp.bitwise_and, xp.bitwise_or, xp.bitwise_xor, xp.invert
shift_left, is_finite = xp.left_shift, xp.isfinite


class RoundingMethod(enum.IntEnum):
    """Where `round` takes a half."""

    AWAY_FROM_ZERO = 0
    TO_NEAREST_EVEN = 1


def mul(x: ArrayLike, y: ArrayLike, *, out_dtype: DTypeLike = None) -> Array:
    """`x * y`, worked out in `out_dtype` if that is given."""
    return xp.multiply(*((x, y) if out_dtype is None else factors(x, y, dtype=out_dtype)))


@ufunc(kinds=NUMBER)
def div(x: Array, y: Array) -> Array:
    """`x / y`. For integers it rounds towards zero, as in C."""
    return x / y if dtypes.is_inexact(x.dtype) else (x - rem(x, y)) // y


def integer_pow(x: ArrayLike, y: int) -> Array:
    """`x ** y` for a constant integer `y`, by multiplications."""
    return xp.power(x, operator.index(y))


@ufunc(promote_inexact, INEXACT)
def rsqrt(x: Array) -> Array:
    """`1 / sqrt(x)`."""
    return 1 / arithmetic.sqrt(x)


@ufunc(promote_inexact, FLOAT)
def logistic(x: Array) -> Array:
    """`1 / (1 + exp(-x))`."""
    return transcendental.logistic(x)


def round(x: ArrayLike, rounding_method: RoundingMethod = RoundingMethod.AWAY_FROM_ZERO) -> Array:
    """The nearest whole number."""
    if RoundingMethod(rounding_method) == RoundingMethod.TO_NEAREST_EVEN:
        return xp.rint(x)
    x = elementwise.stop_gradient(promote_inexact(x)[0])
    whole = xp.trunc(x)
    return choice.select(abs(x - whole) >= 0.5, whole + sign(x), whole)


@ufunc(promote_inexact, FLOAT)
def complex(x: Array, y: Array) -> Array:
    """The complex number with real part `x` and imaginary part `y`."""
    return elementwise.make_complex(x, y)


def _shift_right(x: Array, count: Array, kind: str) -> Array:
    dtype = np.dtype(f"{kind}{x.dtype.itemsize}")
    shifted = arithmetic.shift_right(choice.convert(x, dtype), choice.convert(count, dtype))
    return choice.convert(shifted, x.dtype)


@ufunc(kinds=INTEGER)
def shift_right_arithmetic(x: Array, count: Array) -> Array:
    """A shift that repeats the top bit."""
    return _shift_right(x, count, "i")


@ufunc(kinds=INTEGER)
def shift_right_logical(x: Array, count: Array) -> Array:
    """A shift that brings in zeros."""
    return _shift_right(x, count, "u")


@ufunc(kinds=INTEGER)
def population_count(x: Array) -> Array:
    """The number of set bits."""
    return arithmetic.count_ones(x)


@ufunc(kinds=INTEGER)
def clz(x: Array) -> Array:
    """The number of zeros above the highest set bit."""
    for doubling in range((8 * x.dtype.itemsize).bit_length() - 1):
        x |= x >> 2**doubling
    return arithmetic.count_ones(~x)


def clamp(min: ArrayLike, x: ArrayLike, max: ArrayLike) -> Array:
    """`x` limited to the range from `min` to `max`."""
    return xp.clip(x, min, max)


def select(pred: ArrayLike, on_true: ArrayLike, on_false: ArrayLike) -> Array:
    """`on_true` where `pred` holds, and `on_false` elsewhere."""
    return _logic.where(pred, on_true, on_false)


def select_n(which: ArrayLike, *cases: ArrayLike) -> Array:
    """For each element, that of case number `which`, clamped to the cases there are."""
    if not cases:
        raise ValueError("select_n needs at least one case.")
    result, *others = promote(*cases)
    for number, case in enumerate(others, 1):
        result = select(ge(which, number), case, result)
    return result


def stop_gradient(x: Any) -> Any:
    """The pytree `x`, through which no derivative passes."""
    leaves, structure = pytrees.flatten_arrays(x)
    stopped = [elementwise.stop_gradient(v) if dtypes.is_inexact(v.dtype) else v for v in leaves]
    return structure.unflatten(stopped)


def convert_element_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """`operand.astype(new_dtype)`. Python's `int`, `float` and `complex` give a weak type."""
    is_weak = any(new_dtype is kind for kind in SCALAR_KINDS)
    return as_dtype(operand, dtypes.canonical(new_dtype), is_weak and new_dtype is not bool)


def bitcast_convert_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """The same bits as another dtype. A narrower one adds a last axis, and a wider one uses it up."""
    return reinterpret(xp.asarray(operand), dtypes.canonical(new_dtype))
