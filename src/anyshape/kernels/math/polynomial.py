"""Evaluating the fits of `coefficients`."""

from collections.abc import Mapping, Sequence

from anyshape.loops import Value, as_value, fma
from anyshape.loops.arithmetic import Number

from .floats import format_of

Coefficients = Sequence[float]


def _horner(x: Value, coefficients: Sequence[Number]) -> Value:
    total = as_value(coefficients[-1], x)
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def _two_chains(x: Value, coefficients: Coefficients) -> Value:
    """Horner's rule in `x * x`, for the even and the odd terms side by side. That halves the latency."""
    if len(coefficients) < 4:
        return _horner(x, coefficients)
    return fma(_horner(x * x, coefficients[1::2]), x, _horner(x * x, coefficients[::2]))


def _evaluate(x: Value, coefficients: Coefficients, leading: int) -> Value:
    rest = [_two_chains(x, coefficients[leading:])] if coefficients[leading:] else []
    return _horner(x, [*coefficients[:leading], *rest])


def polynomial(x: Value, fit: Mapping[int, Coefficients], leading: int = 1) -> Value:
    """The `leading` terms are added last, by Horner's rule, so that they are rounded only once."""
    return _evaluate(x, fit[format_of(x).bits], leading)


def fraction(x: Value, fit: Mapping[int, Sequence[Coefficients]], leading: int = 1) -> tuple[Value, Value]:
    """The numerator and the denominator of a rational function."""
    numerator, denominator = (_evaluate(x, side, leading) for side in fit[format_of(x).bits])
    return numerator, denominator


def rational(x: Value, fit: Mapping[int, Sequence[Coefficients]], leading: int = 1) -> Value:
    numerator, denominator = fraction(x, fit, leading)
    return numerator / denominator


def odd_polynomial(x: Value, fit: Mapping[int, Coefficients], leading: int = 1) -> Value:
    """`x + x**3 * P(x**2)`."""
    return fma(x * x * x, polynomial(x * x, fit, leading), x)
