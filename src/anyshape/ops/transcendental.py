"""The elementary functions, and those that take a float apart."""

import math
from collections.abc import Sequence

import numpy as np

from anyshape.core import Array, Data

from .arithmetic import sqrt
from .choice import where
from .compiled import Compiled
from .elementwise import FLOAT, INEXACT, NUMBER, Elementwise, unary
from .indexmap import full_like


def series(x: Array, coefficients: Sequence[float]) -> Array:
    """A polynomial, from its constant term up. Rules use one where their closed form would cancel."""
    total = full_like(x, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


exp = unary("exp", INEXACT, np.exp, lambda x, y: y)
exp2 = unary("exp2", INEXACT, np.exp2, lambda x, y: math.log(2) * y)
expm1 = unary("expm1", INEXACT, np.expm1, lambda x, y: exp(x))
log = unary("log", INEXACT, np.log, lambda x, y: 1 / x)
log2 = unary("log2", INEXACT, np.log2, lambda x, y: math.log2(math.e) / x)
log10 = unary("log10", INEXACT, np.log10, lambda x, y: math.log10(math.e) / x)
log1p = unary("log1p", INEXACT, np.log1p, lambda x, y: 1 / (1 + x))
logistic: Elementwise = Compiled("logistic", lambda x, y: y * logistic(-x))


def _weight(x: Array, y: Array) -> Array:
    """The share of `exp(x)` in `exp(x) + exp(y)`, also where both are the same infinity."""
    return logistic(where((x == y) & (abs(x) == np.inf), 0, x - y))


logaddexp = Elementwise(
    "logaddexp", FLOAT, np.logaddexp, (lambda x, y, _: _weight(x, y), lambda x, y, _: _weight(y, x))
)
power: Elementwise = Elementwise(
    "power",
    NUMBER,
    np.power,
    (lambda x, y, _: y * power(x, where(y == 0, 1, y - 1)), lambda x, y, z: z * log(where(x == 0, 1, x))),
)
cbrt = unary("cbrt", FLOAT, np.cbrt, lambda x, y: 1 / (3 * y * y))


def _direction(x: Array, length: Array) -> Array:
    return x / where(length == 0, 1, length)


hypot = Elementwise(
    "hypot", FLOAT, np.hypot, (lambda x, y, r: _direction(x, r), lambda x, y, r: _direction(y, r))
)


def _turning(along: Array, other: Array) -> Array:
    """`along / (along**2 + other**2)`, without forming the squares."""
    length = hypot(along, other)
    return where(length == np.inf, 0, along / length / length)


def _sinc_slope(x: Array, y: Array) -> Array:
    terms = [(-(math.pi**2)) ** k * 2 * k / math.factorial(2 * k + 1) for k in range(1, 11)]
    return where(abs(x) < 0.25, x * series(x * x, terms), (cos(math.pi * x) - y) / x)


def _arcsin_slope(x: Array) -> Array:
    return 1 / (sqrt(1 - x) * sqrt(1 + x)) if x.dtype.kind == "c" else 1 / sqrt(_one_minus_square(x))


def _one_minus_square(x: Array) -> Array:
    """Each form keeps the relative accuracy of both the value and its derivative on its own side."""
    return where(abs(x) < 0.5, 1 - x * x, (1 - x) * (1 + x))


def _arcsinh_slope(x: Array, _: Array) -> Array:
    return _arcsin_slope(1j * x) if x.dtype.kind == "c" else 1 / hypot(x, full_like(x, 1))


sin: Elementwise = unary("sin", INEXACT, np.sin, lambda x, y: cos(x))
cos: Elementwise = unary("cos", INEXACT, np.cos, lambda x, y: -sin(x))
tan = unary("tan", INEXACT, np.tan, lambda x, y: 1 + y * y)
sinc = Compiled("sinc", _sinc_slope)
arcsin = unary("arcsin", INEXACT, np.arcsin, lambda x, y: _arcsin_slope(x))
arccos = unary("arccos", INEXACT, np.arccos, lambda x, y: -_arcsin_slope(x))
arctan = unary("arctan", INEXACT, np.arctan, lambda x, y: 1 / (1 + x * x))
arctan2 = Elementwise(
    "arctan2", FLOAT, np.arctan2, (lambda y, x, _: _turning(x, y), lambda y, x, _: -_turning(y, x))
)

sinh: Elementwise = unary("sinh", INEXACT, np.sinh, lambda x, y: cosh(x))
cosh: Elementwise = unary("cosh", INEXACT, np.cosh, lambda x, y: sinh(x))
tanh: Elementwise = unary(
    "tanh", INEXACT, np.tanh, lambda x, y: tanh_slope(x) if x.dtype.kind == "f" else (1 - y) * (1 + y)
)
tanh_slope: Elementwise = unary(
    "tanh_slope", FLOAT, lambda x: np.square(1 / np.cosh(x)), lambda x, y: -2 * tanh(x) * y
)
arcsinh = unary("arcsinh", INEXACT, np.arcsinh, _arcsinh_slope)
arccosh = unary("arccosh", INEXACT, np.arccosh, lambda x, y: 1 / (sqrt(x - 1) * sqrt(x + 1)))
arctanh = unary("arctanh", INEXACT, np.arctanh, lambda x, y: 1 / _one_minus_square(x))


def _ldexp(x: Data, doublings: Data) -> Data:
    result: Data = np.ldexp(x, np.clip(doublings, -(2**16), 2**16).astype(np.int32))
    return result


# Exponents are floats here, since the operands of a primitive share their dtype.
ldexp: Elementwise = Elementwise("ldexp", FLOAT, _ldexp, (lambda x, n, _: ldexp(full_like(x, 1), n), None))
exponent = unary("exponent", FLOAT, lambda x: np.frexp(x)[1])
nextafter = Elementwise("nextafter", FLOAT, np.nextafter, (lambda x, y, _: full_like(x, 1), None))
