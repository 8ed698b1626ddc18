"""The compiled sort, at the sizes where it merges runs and shares the work between threads."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp

SIZES = [0, 1, 31, 32, 33, 64, 200, 2049, 4096, 70_001]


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
