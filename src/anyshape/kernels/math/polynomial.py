"""Evaluating the fits of `coefficients`."""

from collections.abc import Mapping, Sequence

from anyshape.loops import Value, as_value, fma

from .floats import format_of

Coefficients = Sequence[float]


def estrin(x: Value, coefficients: Coefficients) -> Value:
    """A polynomial as a tree of products, whose latency grows only with the logarithm of the degree."""
    if len(coefficients) == 1:
        return as_value(coefficients[0], x)
    half, power = 1, x
    while 2 * half < len(coefficients):
        half, power = 2 * half, power * power
    return fma(estrin(x, coefficients[half:]), power, estrin(x, coefficients[:half]))


def _evaluate(x: Value, coefficients: Coefficients, leading: int) -> Value:
    if not leading or len(coefficients) == 1:
        return estrin(x, coefficients)
    return fma(_evaluate(x, coefficients[1:], leading - 1), x, coefficients[0])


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
