"""Indexing and updates against NumPy's, on random indices, and what happens out of range."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.errors import ConcretizationTypeError

SHAPE = (4, 3, 5)
VALUES = np.arange(60.0).reshape(SHAPE)

eager_and_compiled = pytest.mark.parametrize("wrap", [lambda f: f, ax.jit], ids=["eager", "jit"])


def random_entries(rng, size):
    bound = lambda: rng.choice([None, *range(-6, 7)])
    choices = [
        [int(rng.integers(-size, size))],
        [slice(bound(), bound(), rng.choice([None, 1, 2, -1, -3]))],
        [slice(None)],
        [rng.integers(-size, size, [(2,), (3, 1), (), (1,)][rng.integers(4)])],
        [np.isin(np.arange(size), rng.permutation(size)[:2])],
    ]
    return choices[rng.integers(len(choices))] + [None] * (rng.random() < 0.2)


def random_index(seed):
    """An index of any of NumPy's kinds, with a `...` that stands for some axes or for none."""
    rng = np.random.default_rng(seed)
    start, stop = sorted(rng.integers(0, 4, 2))
    entries = [random_entries(rng, size) for size in SHAPE]
    if rng.random() < 0.5:
        entries[start:stop] = [[...]]
    else:
        entries = entries[: stop + 1]
    return tuple(entry for group in entries for entry in group)


def test_random_indices_read_and_write_as_in_numpy():
    for index in map(random_index, range(600)):
        selected = VALUES[index]
        updates = -np.arange(selected.size).reshape(selected.shape)
        replaced, added, x = VALUES.copy(), VALUES.copy(), xp.asarray(VALUES)
        replaced[index] = updates
        np.add.at(added, index, updates)
        got = x[index], x.at[index].get(), x.at[index].set(updates), x.at[index].add(updates, mode="drop")
        for result, want in zip(got, (selected, selected, replaced, added)):
            np.testing.assert_array_equal(result, want, str(index), strict=True)


@pytest.mark.parametrize("first", range(0, 60, 10))
def test_random_indices_at_run_time_sizes(first):
    indices = [random_index(seed) for seed in range(first, first + 10)]
    f = lambda x: [(x[index], x.at[index].multiply(2.0)) for index in indices]
    got = ax.jit(f, shapes=["(n, m, k)"])(VALUES)
    for result, want in zip(ax.tree.leaves(got), ax.tree.leaves(f(xp.asarray(VALUES))), strict=True):
        np.testing.assert_array_equal(result, want, strict=True)


@eager_and_compiled
@pytest.mark.parametrize(
    "use",
    [
        lambda x, i: x[:, i],
        lambda x, i: x.at[:, i].set(1.0),
        lambda x, i: x.at[1, i].add(1.0, mode="promise_in_bounds"),
        lambda x, i: xp.take(x, i, 1),
        lambda x, i: xp.take_along_axis(x, xp.full((4, 1, 5), i), 1),
    ],
)
def test_an_index_out_of_range_raises(wrap, use):
    f = wrap(use)
    for index in (3, -4, 2**32):
        with pytest.raises(IndexError, match=f"Index {index} is out of bounds for axis 1 with size 3"):
            f(xp.asarray(VALUES), xp.asarray(index))


@eager_and_compiled
def test_modes_say_what_happens_out_of_range(wrap):
    @wrap
    def f(x, i):
        return (
            x.at[i].get(mode="clip"),
            x.at[i].get(mode="fill"),
            x.at[i].get(fill_value=9, wrap_negative_indices=False),
            x.at[i].add(10, mode="clip"),
            x.at[i].max(10, mode="drop"),
        )

    got = f(xp.array([1.0, 2.0, 3.0]), xp.array([-9, -1, 1, 3]))
    want = [1, 3, 2, 3], [np.nan, 3, 2, np.nan], [9, 9, 2, 9], [11, 12, 23], [1, 10, 10]
    for result, expected in zip(got, want, strict=True):
        np.testing.assert_array_equal(result, expected)


@eager_and_compiled
def test_an_unsigned_index_does_not_count_from_the_end(wrap):
    with pytest.raises(IndexError):
        wrap(lambda x, i: x[i])(xp.arange(3), xp.array([2**64 - 1], xp.uint64))


def test_nothing_can_be_read_from_an_empty_axis():
    for read in (lambda x: x[0], lambda x: x.at[5].get(mode="clip"), lambda x: xp.take(x, 1, mode="wrap")):
        with pytest.raises(IndexError):
            ax.jit(read, shapes=["n"])(np.zeros(0))


@pytest.mark.parametrize(
    "index, message",
    [
        ((0, 0, 0, 0), "Too many indices"),
        ((..., 0, ...), "only one ellipsis"),
        (1.0, "must be an integer"),
        ("a", "must be an integer"),
        (([0, 1], [0, 1, 2]), "Cannot broadcast"),
        (np.ones(3, bool), "does not fit"),
        (2**70, "out of bounds"),
    ],
)
def test_a_malformed_index_says_what_is_wrong(index, message):
    with pytest.raises(IndexError, match=message):
        xp.asarray(VALUES)[index]


def test_a_traced_slice_points_to_dynamic_slice():
    with pytest.raises(ConcretizationTypeError, match="dynamic_slice"):
        ax.jit(lambda x, i: x[i : i + 2])(VALUES, 1)


def test_a_mask_that_is_a_constant_works_when_traced():
    mask = np.array([True, False, True, False])
    np.testing.assert_array_equal(ax.jit(lambda x: x[mask])(VALUES), VALUES[mask])


def test_the_last_write_wins_and_alone_has_a_gradient():
    write = lambda v: xp.zeros(2).at[xp.array([1, 1, 0])].set(v) @ xp.array([3.0, 5.0])
    np.testing.assert_array_equal(ax.grad(write)(xp.ones(3)), [0, 5, 3])


def test_a_window_larger_than_its_array_raises():
    with pytest.raises(ax.ShapeError, match="dynamic_slice"):
        ax.jit(lambda x, i: lax.dynamic_slice(x, [i], [3]), shapes=["n", ""])(np.ones(2), 0)


def test_an_update_keeps_the_dtype_and_leaves_the_original():
    x = xp.zeros(2, xp.float32)
    assert x.at[0].set(np.float64(1)).dtype == np.float32
    assert x.tolist() == [0, 0]
    with pytest.raises(TypeError, match="immutable"):
        x[0] = 1
