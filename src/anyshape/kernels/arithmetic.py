"""The arithmetic that takes more than one instruction to give NumPy's results."""

from anyshape import loops
from anyshape.loops import (
    Complex,
    Scalar,
    Value,
    convert,
    copysign,
    eq,
    floor,
    fmod,
    is_nan,
    ne,
    routine,
    select,
)


def sign(x: Value) -> Value:
    unit = convert(x > 0, x.dtype) - convert(x < 0, x.dtype)
    return select(is_nan(x), x, unit)  # type: ignore[no-any-return]


@routine
def _float_remainder(x: Value, y: Value) -> Value:
    rest = fmod(x, y)
    return select(eq(rest, 0), copysign(rest, y), select(ne(rest < 0, y < 0), rest + y, rest))  # type: ignore[no-any-return]


@routine
def _float_floor_divide(x: Value, y: Value) -> Value:
    rest = fmod(x, y)
    quotient = (x - rest) / y - convert(ne(rest, 0) & ne(rest < 0, y < 0), x.dtype)
    nearest = floor(quotient) + convert(quotient - floor(quotient) > 0.5, x.dtype)
    return select(eq(y, 0), x / y, select(eq(quotient, 0), copysign(quotient, x / y), nearest))  # type: ignore[no-any-return]


def remainder(x: Value, y: Value) -> Value:
    return _float_remainder(x, y) if x.dtype.kind == "f" else x % y


def floor_divide(x: Value, y: Value) -> Value:
    return _float_floor_divide(x, y) if x.dtype.kind == "f" else x // y


def absolute(x: Scalar) -> Value:
    if not isinstance(x, Complex):
        return abs(x)  # type: ignore[no-any-return]
    large, small = loops.maximum(abs(x.real), abs(x.imag)), loops.minimum(abs(x.real), abs(x.imag))
    ratio = select(eq(large, 0), 0, small / large)
    is_infinite = eq(abs(x.real), float("inf")) | eq(abs(x.imag), float("inf"))
    return select(is_infinite, float("inf"), large * loops.sqrt(loops.fma(ratio, ratio, 1)))  # type: ignore[no-any-return]


def sqrt(x: Scalar) -> Scalar:
    if not isinstance(x, Complex):
        return loops.sqrt(x)
    large = loops.sqrt(abs(x.real) / 2 + absolute(x / 2))
    small = select(eq(large, 0), 0, abs(x.imag) / (2 * large))
    return Complex(select(x.real < 0, small, large), copysign(select(x.real < 0, large, small), x.imag))
