"""The ways that users can compile a program.

Each runs it on a list of cases, and gives the results of each.
"""

import numpy as np

import anyshape as ax

from .writer import ARGUMENTS, shape_of

SPECS = [f"({', '.join(map(str, axes))})" for axes in ARGUMENTS]
# Sizes on both sides of each vector width, tile and unrolling limit.
SIZES = [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 70]


def at_fixed_sizes(program):
    compiled = ax.jit(program)
    return lambda cases: [compiled(*cases[0])]


def at_any_size(program):
    compiled = ax.jit(program, shapes=SPECS)
    return lambda cases: [compiled(*args) for args in cases]


def under_mask(program):
    masked, capacity = ax.jit(ax.mask(program, SPECS)), dict.fromkeys("nm", max(SIZES))

    def run(args):
        poison = lambda x: np.nan if x.dtype.kind in "fc" else 99
        padded = [np.full(shape_of(axes, capacity), poison(x), x.dtype) for axes, x in zip(ARGUMENTS, args)]
        for big, x in zip(padded, args):
            big[tuple(map(slice, x.shape))] = x
        results, shapes = masked(padded, {"n": len(args[0]), "m": len(args[2])})
        return [
            np.asarray(x)[tuple(slice(int(size)) for size in real.shape)] for x, real in zip(results, shapes)
        ]

    return lambda cases: list(map(run, cases))


def over_ragged(program):
    def batch(items, axes):
        varying = [axis for axis, name in enumerate(axes) if isinstance(name, str)]
        return ax.ragged(items, varying) if varying else np.stack(items)

    compiled = ax.jit(ax.vmap(program))
    return lambda cases: list(zip(*compiled(*map(batch, zip(*cases), ARGUMENTS))))


def over_a_dense_batch(program):
    compiled = ax.jit(ax.vmap(program))
    return lambda cases: list(zip(*compiled(*map(np.stack, zip(*cases)))))


WAYS = [at_fixed_sizes, at_any_size, under_mask, over_ragged, over_a_dense_batch]


def sizes_for(way, rng):
    draw = lambda choices: {name: int(rng.choice(choices)) for name in "nm"}
    if way is over_a_dense_batch:
        return [draw(SIZES[:-3])] * int(rng.integers(2, 11))
    return [draw(SIZES[:-2]) for _ in range(5)] if way is over_ragged else [draw(SIZES) for _ in range(2)]
