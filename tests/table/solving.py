"""The higher-order functions of `lax` that are not loops or branches."""

import numpy as np

import anyshape.numpy as xp
from anyshape import lax
from anyshape.scipy.sparse.linalg import cg

from .row import Row, complexes, positive, reals

MODULES = ["scipy.sparse.linalg"]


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


def divided(d, b):
    solve = lambda _, y: (y / lax.stop_gradient(d), d.shape[0])
    return lax.custom_linear_solve(lambda x: d * x, b, solve, symmetric=True, has_aux=True)


def definite(a):
    return a @ a.conj().T / 10 + xp.eye(a.shape[0], dtype=a.dtype)


ROWS = [
    Row("lax.custom_linear_solve", divided, lambda d, b: (b / d, len(d)), [positive("n"), reals("n")]),
    Row(
        "scipy.sparse.linalg.cg",
        lambda a, b, x0: cg(definite(a), b, x0, tol=1e-14, M=lambda x: x / 2)[0],
        lambda a, b, x0: np.linalg.solve(definite(a), b),
        [complexes("n, n"), complexes("n"), complexes("n")],
        rtol=1e-11,
    ),
    Row(
        "lax.associative_scan",
        lambda a, b: (lax.associative_scan(compose, (a, b), True, -1), lax.associative_scan(xp.maximum, a)),
        lambda a, b: (composed_from_the_end(a, b), np.maximum.accumulate(a)),
        [reals("m, n"), reals("m, n")],
    ),
    Row("lax.custom_root", cube_root, np.cbrt, [positive("n")]),
]
