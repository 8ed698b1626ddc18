"""The compiled sort, at the sizes where it changes its method or shares the work between threads."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp

SIZES = [0, 1, 2, 16, 17, 24, 25, 33, 200, 4095, 4096, 16_384, 16_385, 70_001]


def with_ties_and_extremes(dtype, size):
    rng = np.random.default_rng(size)
    if dtype is np.bool_:
        return rng.random(size) < 0.5
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        pool = [limits.min, limits.max, *rng.integers(limits.min, limits.max, 50, dtype)]
    else:
        tiny = np.finfo(dtype).smallest_subnormal
        pool = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, tiny, -tiny, *rng.standard_normal(50)]
    return rng.choice(np.array(pool, dtype), size)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.uint64, np.int8, np.bool_])
def test_argsort_is_stable_at_every_size(dtype):
    argsort = ax.jit(xp.argsort, shapes=["n"])
    for size in SIZES:
        x = with_ties_and_extremes(dtype, size)
        np.testing.assert_array_equal(argsort(x), np.argsort(x, stable=True))


@pytest.mark.parametrize("shape", [(37, 5), (20, 32), (9, 300), (2, 5000)])
def test_each_row_is_sorted_by_several_keys(shape):
    keys = [with_ties_and_extremes(dtype, np.prod(shape)).reshape(shape) for dtype in (np.float32, np.int8)]
    for shapes in (None, ["(m, n)"]):
        np.testing.assert_array_equal(ax.jit(xp.lexsort, shapes=shapes)(keys), np.lexsort(keys))


def test_a_descending_sort_is_stable_and_starts_with_nan():
    x = np.array([1.0, np.nan, 2.0, 1.0])
    for argsort in (xp.argsort, ax.jit(xp.argsort, static_argnames="descending")):
        assert argsort(x, descending=True).tolist() == [1, 2, 0, 3]


def test_searchsorted_at_every_size():
    search = ax.jit(xp.searchsorted, shapes=["n", "m"])
    for size in SIZES:
        table, values = (
            np.sort(with_ties_and_extremes(np.float64, size)),
            with_ties_and_extremes(np.float64, 99),
        )
        np.testing.assert_array_equal(search(table, values), np.searchsorted(table, values))


SPREADS = {
    "normal": lambda rng, size: rng.standard_normal(size),
    "heavy tails": lambda rng, size: rng.standard_cauchy(size) ** 9,
    "any bits": lambda rng, size: rng.integers(0, 2**64, size, np.uint64).view(float),
    "clusters": lambda rng, size: rng.choice([-1e300, 1, 1e308], size) * (1 + 1e-14 * rng.random(size)),
    "subnormal": lambda rng, size: rng.integers(-999, 999, size) * 5e-324,
    "falling": lambda rng, size: 0.99 ** np.arange(size),
    "constant": lambda rng, size: np.ones(size),
}


@pytest.mark.parametrize("spread", SPREADS)
def test_the_order_does_not_depend_on_how_the_keys_are_spread(spread):
    both = ax.jit(lambda x, k: (xp.argsort(x), ax.lax.top_k(x, k.shape[0])[1]), shapes=["n", "k"])
    for size in SIZES:
        x = SPREADS[spread](np.random.default_rng(size), size)
        falling = size - 1 - np.argsort(x[::-1], stable=True)[::-1]
        for count in {0, min(3, size), size // 40, size}:
            order, largest = both(x, np.zeros(count))
            np.testing.assert_array_equal(order, np.argsort(x, stable=True))
            np.testing.assert_array_equal(largest, falling[:count])


@pytest.mark.parametrize("shape", [(3, 9), (7, 40), (1500, 101), (1, 140_000)])
def test_sorted_values_keep_the_order_of_their_zeros(shape):
    x = with_ties_and_extremes(np.float32, np.prod(shape)).reshape(shape)
    order = np.argsort(x, stable=True)
    want = np.take_along_axis(x, order, 1)
    for sort in (xp.sort, ax.jit(xp.sort), ax.jit(xp.sort, shapes=["(m, n)"])):
        np.testing.assert_array_equal(sort(x), want)
        np.testing.assert_array_equal(np.signbit(sort(x))[want == 0], np.signbit(want)[want == 0])
    np.testing.assert_array_equal(xp.argsort(x), order)
    np.testing.assert_array_equal(ax.lax.top_k(x, 3)[0], want[:, :-4:-1])
