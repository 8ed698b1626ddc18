"""Elementwise arithmetic, comparisons and bit operations. One row says all there is to say about each."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from anyshape.core import Array, Data, DType, Tangent, dtypes

from .choice import convert, where
from .elementwise import (
    BITS,
    FLOAT,
    INEXACT,
    INTEGER,
    NUMBER,
    ORDERED,
    REAL,
    Elementwise,
    conj,
    real,
    scale,
    unary,
)
from .indexmap import full_like

_Number = TypeVar("_Number")
_cheap = functools.partial(Elementwise, is_cheap=True)


def _boolean(_: DType) -> DType:
    return dtypes.BOOL


eq = _cheap("eq", ORDERED + "cV", lambda x, y: x == y, result=_boolean)
ne = _cheap("ne", ORDERED + "cV", lambda x, y: x != y, result=_boolean)
lt = _cheap("lt", ORDERED, np.less, result=_boolean)
le = _cheap("le", ORDERED, np.less_equal, result=_boolean)

invert = _cheap("not", BITS, np.invert)
bitwise_and = _cheap("and", BITS, np.bitwise_and)
bitwise_or = _cheap("or", BITS, np.bitwise_or)
bitwise_xor = _cheap("xor", BITS, np.bitwise_xor)
shift_left = _cheap("shift_left", INTEGER, np.left_shift)
shift_right = _cheap("shift_right", INTEGER, np.right_shift)
count_ones = _cheap("count_ones", INTEGER, lambda x: np.bitwise_count(x.view(f"u{x.itemsize}")))

floor = _cheap("floor", FLOAT, np.floor)
ceil = _cheap("ceil", FLOAT, np.ceil)
trunc = _cheap("trunc", FLOAT, np.trunc)
rint = _cheap("rint", FLOAT, np.rint)
sign = _cheap("sign", REAL, np.sign)


def _share(wins: Array, x: Array, y: Array) -> Array:
    """The slope of a maximum or minimum. A tie is split evenly."""
    return where(wins, 1, where(eq(x, y), 0.5, 0, like=x))


_larger: Callable[..., Array] = lambda x, y, _: _share(lt(y, x), x, y)
_smaller: Callable[..., Array] = lambda x, y, _: _share(lt(x, y), x, y)
maximum = _cheap("max", ORDERED, np.maximum, (_larger, _smaller))
minimum = _cheap("min", ORDERED, np.minimum, (_smaller, _larger))


class _Divide(Elementwise):
    def pull_back(self, cotangent: Array, position: int, *operands: Any, **params: Any) -> Array:
        return super().pull_back(cotangent, position) if position else self(cotangent, operands[1])


div = _Divide("div", INEXACT, np.divide, (lambda x, y, _: 1 / y, lambda x, y, quotient: -quotient / y))
floor_divide = Elementwise("floor_divide", REAL, np.floor_divide)
remainder = Elementwise(
    "remainder", REAL, np.remainder, (lambda x, y, _: full_like(x, 1), lambda x, y, _: -floor_divide(x, y))
)
sqrt = unary("sqrt", INEXACT, np.sqrt, lambda x, root: 0.5 / root)


class _Abs(Elementwise):
    def tangent(self, primals: Any, result: Array, tangents: Any, **params: Any) -> Tangent:
        (x,), (tangent,) = primals, tangents
        if x.dtype.kind != "c":
            return scale(tangent, where(x >= 0, 1, -1, like=x))
        return real(scale(tangent, div(conj(x), convert(where(result == 0, 1, result), x.dtype))))


absolute = _Abs("abs", NUMBER, np.abs, result=dtypes.real_of, is_cheap=True)


def power_by_squaring(x: _Number, exponent: int) -> _Number:
    """`x ** exponent` for a positive exponent, in any type that has `*`."""
    result: Any = x
    for bit in bin(exponent)[3:]:
        result = result * result * x if bit == "1" else result * result
    return result  # type: ignore[no-any-return]


def _integer_power(x: Data, *, exponent: int) -> Data:
    return power_by_squaring(x if exponent > 0 else 1 / x, abs(exponent))


def _power_slope(x: Array, _: Array, *, exponent: int) -> Array:
    return exponent * integer_power(x, exponent - 1)


integer_power_p = unary("integer_power", NUMBER, _integer_power, _power_slope, is_cheap=True)


def integer_power(x: Array, exponent: int) -> Array:
    if exponent < 0 and not dtypes.is_inexact(x.dtype):
        raise ValueError("Integers to negative integer powers are not allowed.")
    if exponent == 0:
        return full_like(x, 1)
    return x if exponent == 1 else integer_power_p(x, exponent=exponent)
