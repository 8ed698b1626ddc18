"""The higher-order functions of `lax` that are not loops or branches."""

import numpy as np

import anyshape.numpy as xp
from anyshape import lax

from .row import Row, positive, reals


def compose(first, second):
    """Of the maps `x -> a * x + b`."""
    return first[0] * second[0], first[1] * second[0] + second[1]


def composed_from_the_end(a, b):
    a, b = a.copy(), b.copy()
    for k in reversed(range(a.shape[1] - 1)):
        a[:, k], b[:, k] = compose((a[:, k + 1], b[:, k + 1]), (a[:, k], b[:, k]))
    return a, b


def cube_root(y):
    newton = lambda f, x: lax.fori_loop(0, 30, lambda _, x: x - f(x) / (3 * x * x), x)
    return lax.custom_root(lambda x: x**3 - y, xp.ones_like(y), newton, lambda g, t: t / g(xp.ones_like(t)))


ROWS = [
    Row(
        "lax.associative_scan",
        lambda a, b: (lax.associative_scan(compose, (a, b), True, -1), lax.associative_scan(xp.maximum, a)),
        lambda a, b: (composed_from_the_end(a, b), np.maximum.accumulate(a)),
        [reals("m, n"), reals("m, n")],
    ),
    Row("lax.custom_root", cube_root, np.cbrt, [positive("n")]),
]
