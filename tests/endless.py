"""Compiled loops that only Ctrl-C ends."""

import numpy as np

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax


def until_negative(x):
    return lax.while_loop(lambda y: y >= 0, xp.sqrt, x)


# Each would run for hours or for ever at the second argument, and ends at once at the first.
_LOOPS = {
    "while": (until_negative, -1.0, 2.0),
    "fori": (lambda n: lax.fori_loop(0, n, lambda i, x: x / 2 + 1, 0.0), 3, 10**15),
    "short loops in a long one": (
        lambda n: lax.fori_loop(0, n, lambda i, x: xp.cumsum(x) / 999, xp.ones(500)),
        1,
        10**15,
    ),
    "updates of a short array": (
        lambda n: lax.fori_loop(0, n, lambda i, x: x.at[i & 511].add(1, mode="clip"), xp.ones(512)),
        1,
        10**15,
    ),
    "one item of many": (ax.vmap(until_negative), -np.ones(100_000), np.arange(100_000.0) - 99_999),
    "every item": (ax.vmap(until_negative), -np.ones(100_000), np.ones(100_000)),
    "threads in a loop": (lambda n: lax.fori_loop(0, n, lambda i, x: xp.sin(x), xp.ones(10**5)), 1, 10**15),
}
ENDLESS = {name: (ax.jit(function), *args) for name, (function, *args) in _LOOPS.items()} | {
    "pairs": (ax.jit(lambda x: xp.sum(xp.sin(x[:, None] - x)), shapes=["n"]), np.ones(2), np.ones(5 * 10**6)),
}
