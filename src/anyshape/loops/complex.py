"""Complex numbers as pairs of values. The IR itself has only real types."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from anyshape.core import DType, dtypes

from . import arithmetic
from .builder import as_value, const
from .ir import Value


@dataclass(frozen=True, eq=False, slots=True)
class Complex:
    real: Value
    imag: Value

    @property
    def dtype(self) -> DType:
        return dtypes.complex_of(self.real.dtype)

    def __neg__(self) -> Complex:
        return Complex(-self.real, -self.imag)

    def __add__(self, other: Any) -> Complex:
        if isinstance(other, Complex):
            return Complex(self.real + other.real, self.imag + other.imag)
        return Complex(self.real + other, self.imag)

    def __sub__(self, other: Any) -> Complex:
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> Complex:
        return (-self).__add__(other)

    def __mul__(self, other: Any) -> Complex:
        if not isinstance(other, Complex):
            return Complex(self.real * other, self.imag * other)
        a, b, c, d = self.real, self.imag, other.real, other.imag
        return Complex(a * c - b * d, a * d + b * c)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Complex:
        """Smith's method, which never squares the divisor."""
        if not isinstance(other, Complex):
            return Complex(self.real / other, self.imag / other)
        is_tall = abs(other.real) < abs(other.imag)
        top, bottom = (select(is_tall, Complex(z.imag, -z.real), z) for z in (self, other))
        ratio = select(arithmetic.eq(bottom.real, 0), 0, bottom.imag / bottom.real)
        scale = bottom.real + bottom.imag * ratio
        return Complex((top.real + top.imag * ratio) / scale, (top.imag - top.real * ratio) / scale)

    def __rtruediv__(self, other: Any) -> Complex:
        return as_complex(other, self.real) / self


Scalar: TypeAlias = Any
"""A `Value` or a `Complex`. Kernels are written once for both."""


def as_complex(x: Any, like: Value) -> Complex:
    if isinstance(x, Complex):
        return x
    real, imag = (x, 0) if isinstance(x, Value) else (x.real, x.imag)
    return Complex(as_value(real, like), as_value(imag, like))


def number(value: Any, dtype: DType) -> Scalar:
    """A constant of any dtype."""
    return as_complex(value, const(0, dtypes.real_of(dtype))) if dtype.kind == "c" else const(value, dtype)


def parts(x: Scalar) -> tuple[Value, ...]:
    return (x.real, x.imag) if isinstance(x, Complex) else (x,)


def select(condition: Value, if_true: Scalar, if_false: Scalar) -> Scalar:
    like = next((x.real for x in (if_true, if_false) if isinstance(x, Complex)), None)
    if like is None:
        return arithmetic.select(condition, if_true, if_false)
    pairs = zip(parts(as_complex(if_true, like)), parts(as_complex(if_false, like)))
    return Complex(*(arithmetic.select(condition, *pair) for pair in pairs))


def eq(x: Scalar, y: Scalar) -> Value:
    if not isinstance(x, Complex):
        return arithmetic.eq(x, y)
    other = as_complex(y, x.real)
    return arithmetic.eq(x.real, other.real) & arithmetic.eq(x.imag, other.imag)


def ne(x: Scalar, y: Scalar) -> Value:
    return ~eq(x, y) if isinstance(x, Complex) else arithmetic.ne(x, y)


def conj(x: Scalar) -> Scalar:
    return Complex(x.real, -x.imag) if isinstance(x, Complex) else x


def convert(x: Scalar, dtype: DType) -> Scalar:
    if dtype.kind != "c":
        return ne(x, 0) if dtype.kind == "b" else arithmetic.convert(parts(x)[0], dtype)
    real, *imag = (arithmetic.convert(part, dtypes.real_of(dtype)) for part in parts(x))
    return Complex(real, imag[0] if imag else as_value(0, real))


def scale(x: Scalar, y: Scalar) -> Scalar:
    """`x * y`, or 0 if either is 0."""
    if isinstance(x, Value) and isinstance(y, Value):
        return arithmetic.scale(x, y)
    return select(eq(x, 0) | eq(y, 0), 0, x * y)


def product(x: Scalar, y: Scalar) -> Scalar:
    """`x * y`, for sums of products: it may be fused into the update that adds it."""
    if isinstance(x, Value) and isinstance(y, Value) and x.dtype.kind == "f":
        return arithmetic.product(x, y)
    return x * y
