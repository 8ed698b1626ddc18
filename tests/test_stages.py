"""Sequential loops on scalars, whose other work runs across the steps. Every load and store is checked."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax, random

LENGTHS = [0, 1, 7, 128, 129, 300]
rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def checked_memory(monkeypatch):
    monkeypatch.setattr(ax.config, "check_memory", True)


# All are exact, so any order of the work must give the same bits.
OPERATIONS = [
    lambda x, y: 0.5 * x - y,
    lambda x, y: x / (1 + y * y),
    lambda x, y: xp.sqrt(xp.abs(x) + xp.sqrt(y * y + 1)),
    lambda x, y: xp.where(x < y, x, 0.25 - y),
    lambda x, y: (7 * x) % (1 + xp.abs(y)),
    lambda x, y: xp.arange(5.0)[(xp.abs(9 * x) % 5).astype(int)] / (2 + xp.abs(y)),
    lambda x, y: (xp.stack([x, y, x * y, x - y]) / 3).max(),
    lambda x, y: lax.cond(x > 0, lambda: x / 3, lambda: y / 7),
    lambda x, y: x.astype("float32").astype(float) / 3 + (y > 0),
]


def random_scan(seed):
    def step(carries, row):
        choose, values = np.random.default_rng(seed).integers, [row[0], row[1]]
        results = []
        for carry in carries:
            for _ in range(choose(4)):
                operands = (values[k] for k in choose(len(values), size=2))
                values.append(OPERATIONS[choose(len(OPERATIONS))](*operands))
            results.append(xp.clip(OPERATIONS[choose(len(OPERATIONS))](carry, values[-1]), -9, 9))
            values.append([carry, results[-1]][choose(2)])
        return results[:: 1 if choose(4) else -1], (values[choose(len(values))], xp.sqrt(1 + values[-1] ** 2))

    return lambda rows: lax.scan(step, [0.5, 1.5, -1.0], rows, reverse=seed % 2 == 1)


@pytest.mark.parametrize("seed", range(24))
def test_random_recurrences_keep_their_bits(seed):
    f = random_scan(seed)
    any_size = ax.jit(f, shapes=["(n, 2)"])
    for rows in (rng.standard_normal((length, 2)) for length in LENGTHS[seed % 2 :: 2]):
        with ax.disable_jit():
            expected = f(rows)
        ax.tree.map(assert_array_equal, any_size(rows), expected)


def garch(p, returns):
    def step(state, x):
        variance, total = state
        return (p[0] + p[1] * x * x + p[2] * variance, total + xp.log(variance) + x * x / variance), None

    return lax.scan(step, (1.0, 0.0), returns)[0][1]


def walk(p, pushes):
    def step(state, push):
        key, draw = random.split(state[0])
        return (key, p[2] * state[1] + xp.sin(push) * random.normal(draw)), state[1] ** 2

    return lax.scan(step, (random.key(0), 0.0), pushes)[1].sum()


@pytest.mark.parametrize("model", [garch, walk])
def test_a_model_of_one_series_has_lanes_and_the_right_gradient(model):
    f, p, series = ax.value_and_grad(model), np.array([0.1, 0.2, 0.7]), rng.standard_normal(200)
    with ax.disable_jit():
        expected = f(p, series)
    ax.tree.map(lambda x, y: assert_allclose(x, y, 1e-11), ax.jit(f)(p, series), expected)
    lines = ax.jit(model).lower(p, series).loops().splitlines()
    assert all(" x" in line for line in lines if "= div(" in line)


def test_the_first_bad_index_is_the_one_reported():
    def f(table, first, second):
        def step(total, pair):
            total = total / 2 + xp.exp(table[pair[0]])
            return total, xp.log(total) * table[pair[1]]

        return lax.scan(step, 1.0, (first, second))[1]

    first, second = np.zeros((2, 200), int)
    first[90], second[80] = 10**12, 77
    with pytest.raises(IndexError, match="77"):
        ax.jit(f)(np.ones(5), first, second)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_derivative_is_zero_if_either_factor_is_in_scalars_and_in_lanes(dtype):
    values = np.array([0.0, -0.0, -2.0, np.inf, np.nan, np.finfo(dtype).tiny], dtype)
    x, y = (grid.ravel() for grid in np.meshgrid(values, values))
    slope = lambda x, y: ax.jvp(lambda z: z * y, (xp.ones_like(x),), (x,))[1]
    expected = np.asarray(slope(x, y))
    for result in (np.asarray(ax.jit(slope)(x, y)), np.array([*map(ax.jit(slope), x, y)])):
        assert_array_equal(result, expected)
        assert_array_equal(np.signbit(result[result == 0]), np.signbit(expected[expected == 0]))


def test_vectors_and_scalars_outlive_a_look_for_an_interrupt():
    step = lambda _, state: (state[0] + xp.arange(16.0), state[1] + 1.0)
    vector, scalar = ax.jit(lambda count: lax.fori_loop(0, count, step, (xp.zeros(16), 0.0)))(10**8)
    assert_array_equal(vector, 1e8 * np.arange(16))
    assert scalar == 1e8
