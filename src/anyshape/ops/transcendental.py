"""The elementary functions."""

import numpy as np

from anyshape.core import Array, Data

from .choice import where
from .elementwise import FLOAT, INEXACT, NUMBER, Elementwise, unary


def _logistic(x: Data) -> Data:
    tail = np.exp(-np.abs(x))
    result: Data = np.where(x < 0, tail, 1) / (1 + tail)
    return result


exp = unary("exp", INEXACT, np.exp, lambda x, y: y)
expm1 = unary("expm1", INEXACT, np.expm1, lambda x, y: exp(x))
log = unary("log", INEXACT, np.log, lambda x, y: 1 / x)
log1p = unary("log1p", INEXACT, np.log1p, lambda x, y: 1 / (1 + x))
tanh = unary("tanh", INEXACT, np.tanh, lambda x, y: (1 - y) * (1 + y))
sin: Elementwise = unary("sin", INEXACT, np.sin, lambda x, y: cos(x))
cos: Elementwise = unary("cos", INEXACT, np.cos, lambda x, y: -sin(x))
logistic: Elementwise = unary("logistic", FLOAT, _logistic, lambda x, y: y * logistic(-x))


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
