"""Random programs, compiled in each way that users can ask for, against the plain Python evaluator."""

import os

import numpy as np
import pytest
from random_programs import ARGUMENTS, SIZES, SPECS, random_arguments, random_program, shape_of

import anyshape as ax
import anyshape.numpy as xp

# `make fuzz` sets a longer range.
SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0:96").split(":")))


def with_gradient(program):
    def score(*args):
        results = program(*args)
        return sum(xp.sum(xp.tanh(x)) for x in results), results

    def both(*args):
        gradients, results = ax.grad(score, range(len(args)), has_aux=True)(*args)
        return [*results, *gradients]

    return both


def at_fixed_sizes(program, cases):
    return [ax.jit(program)(*cases[0])]


def at_any_size(program, cases):
    compiled = ax.jit(program, shapes=SPECS)
    return [compiled(*args) for args in cases]


def under_mask(program, cases):
    masked, capacity = ax.jit(ax.mask(program, SPECS)), dict.fromkeys("nm", max(SIZES))

    def run(args):
        padded = [np.full(shape_of(axes, capacity), np.nan) for axes in ARGUMENTS]
        for big, x in zip(padded, args):
            big[tuple(map(slice, x.shape))] = x
        results, shapes = masked(padded, {"n": len(args[0]), "m": len(args[2])})
        return [
            np.asarray(x)[tuple(slice(int(size)) for size in real.shape)] for x, real in zip(results, shapes)
        ]

    return list(map(run, cases))


def over_ragged(program, cases):
    def batch(items, axes):
        varying = [axis for axis, name in enumerate(axes) if isinstance(name, str)]
        return ax.ragged(items, varying) if varying else np.stack(items)

    return list(zip(*ax.jit(ax.vmap(program))(*map(batch, zip(*cases), ARGUMENTS))))


def over_a_dense_batch(program, cases):
    return list(zip(*ax.jit(ax.vmap(program))(*map(np.stack, zip(*cases)))))


WAYS = [at_fixed_sizes, at_any_size, under_mask, over_ragged, over_a_dense_batch, over_ragged]


@pytest.mark.parametrize("seed", SEEDS)
def test_compiled_code_agrees_with_the_evaluator(seed):
    rng, way = np.random.default_rng(seed), WAYS[seed % len(WAYS)]
    program = random_program(seed)
    program = with_gradient(program) if rng.random() < 0.4 else program
    choices = SIZES[:-3] if way in (over_ragged, over_a_dense_batch) else SIZES
    sizes = [{name: int(rng.choice(choices)) for name in "nm"} for _ in range(5 if way is over_ragged else 3)]
    if way is over_a_dense_batch:
        sizes = sizes[:1] * int(rng.integers(2, 11))
    cases = [random_arguments(rng, each, np.float64) for each in sizes]
    for results, args in zip(way(program, cases), cases):
        with ax.disable_jit():
            expected = program(*args)
        for result, wanted in zip(results, expected, strict=True):
            np.testing.assert_allclose(
                np.asarray(result), np.asarray(wanted), rtol=1e-8, atol=1e-10, strict=True
            )
