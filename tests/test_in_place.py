"""Results that are made where they must end up, and slices that spare work. All in the checked mode."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.compiler import scope

rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def checked_memory(monkeypatch):
    monkeypatch.setattr(ax.config, "check_memory", True)


def has_temporary(f, *args):
    """Whether the code has a local array of more than a few registers."""
    lines = str(ax.jit(f).lower(*args).loops()).splitlines()
    sizes = [line.rpartition("[")[2][:-1] for line in lines if "= local" in line]
    return any(not size.isdecimal() or int(size) > 1000 for size in sizes)


WITHOUT_TEMPORARIES = {
    "flatten": lambda x, i: (x.T + 1).reshape(-1),
    "tile": lambda x, i: xp.tile(x, (2, 3)),
    "concatenate": lambda x, i: xp.concatenate([xp.cumsum(x, 1), xp.pad(x, ((9, 9), (0, 0)))]),
    "carry": lambda x, i: lax.fori_loop(0, 5, lambda k, y: y * x + k, x),
    "segments": lambda x, i: ax.ops.segment_max(x, i[:, 0] - 9, 200),
    "dropped updates": lambda x, i: x.at[i[:, 0] * 2].set(-x, mode="drop"),
    "checked indices": lambda x, i: xp.take_along_axis(x, i, 1),
    "few of many": lambda x, i: xp.tanh(x)[i[:3, 0]],
    "stencil": lambda x, i: ax.grad(lambda y: xp.sum(y[2:, 1:] * x[2:, 1:] - y[:-2, 1:] * x[1:-1, :-1]))(x),
    "flat gather": lambda x, i: ax.grad(lambda y: xp.sum(y**2) + y.ravel()[i[0]].sum())(x),
    "flips": lambda x, i: ax.grad(lambda y: xp.sum(y[::-1] * x + y[:, ::-1] * y[::-1, ::-1]))(x),
}


@pytest.mark.parametrize("name", WITHOUT_TEMPORARIES)
def test_no_copy_is_made_on_the_way(name):
    f, args = WITHOUT_TEMPORARIES[name], (rng.normal(size=(70, 90)), rng.integers(60, size=(70, 30)))
    with ax.disable_jit():
        expected = f(*map(xp.asarray, args))
    for shapes in (None, ["(n, m)", "(n, k)"]):
        assert_allclose(ax.jit(f, shapes=shapes)(*args), expected, rtol=1e-12, atol=1e-12)
    assert not has_temporary(f, *args)


@pytest.mark.parametrize("shapes", [None, ["(n, m)"]])
def test_a_term_that_two_passes_read_is_stored_only_if_it_is_small(shapes, monkeypatch):
    def f(x):
        terms = xp.exp(x)
        return xp.sum((terms - terms.mean(0)) ** 2, 0) + x[0]

    monkeypatch.setattr(scope, "_LARGEST_STORED_BYTES", 20_000)
    for rows in (1, 40, 900):
        x = rng.normal(size=(rows, 50))
        assert_allclose(ax.jit(f, shapes=shapes)(x), np.exp(x).var(0) * rows + x[0], rtol=1e-12)
        assert has_temporary(f, x) == (rows == 40)


def test_nothing_is_written_before_the_guard_that_makes_room_for_it():
    f = ax.jit(lambda x, y: xp.concatenate([xp.cumsum(x), xp.zeros(y.shape[0] - 50)]), shapes=["n", "m"])
    with pytest.raises(ValueError, match="negative"):
        f(np.ones(60), np.ones(3))


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8])
@pytest.mark.parametrize("step", [2, 3, -2])
def test_overlapping_strided_updates_keep_their_order(step, dtype):
    x, values = np.zeros(30, dtype), np.arange(1, 13, dtype=dtype).reshape(3, 4)
    parts = [slice(start, start + 4 * step, step) for start in (12, 12 + step, 13)]

    def update(x, values):
        for part, row in zip(parts, values):
            x = x.at[part].set(row)
        return x

    assert_array_equal(ax.jit(update)(x, values), update(xp.asarray(x), values))


@pytest.mark.parametrize("function", [xp.sort, xp.argsort, lambda x: xp.argsort(x, descending=True)])
def test_the_ends_of_a_sorted_axis_are_found_without_the_rest(function):
    ends = lambda x: (
        [function(x)[:, part] for part in np.s_[:5, 2:4, -3:, :-4:-1]] + [function(x)[:, ::-1][:, :2]]
    )
    any_size = ax.jit(ends, shapes=["(2, n)"])
    for n in (0, 1, 4, 33, 500):
        x = rng.choice([np.nan, -np.inf, -0.0, 0.0, 1, 2], (2, n))
        for results in (any_size(x), *([ax.jit(ends)(x)] if n == 500 else [])):
            for got, want in zip(results, ends(xp.asarray(x)), strict=True):
                assert np.asarray(got).tobytes() == np.asarray(want).tobytes()
    program = ax.jit(ends).lower(x).simplified()
    assert all(
        var.type.size <= 10 for e in program.equations if "sort" in e.primitive.name for var in e.outputs
    )


@pytest.mark.parametrize("shape", [(200_000, 2), (2, 200_000)])
def test_the_derivative_of_a_thin_pseudo_inverse_makes_no_square_of_its_long_side(shape):
    a, direction = rng.normal(size=(2, *shape))
    score = ax.jit(lambda a: xp.sum(xp.linalg.pinv(a) * direction.T) * 1e5)
    difference = (score(a + 1e-5 * direction) - score(a - 1e-5 * direction)) / 2e-5
    assert_allclose(xp.sum(ax.jit(ax.grad(score))(a) * direction), difference, rtol=1e-6)


def test_a_kernel_much_longer_than_its_image():
    x, w = rng.normal(size=(2, 3, 4)), rng.normal(size=(5, 3, 90))
    convolve = lambda x, w: lax.conv_with_general_padding(x, w, [3], [(200, 150)], [2], [3])
    assert_allclose(
        ax.jit(convolve)(x, w), ax.jit(convolve, shapes=["(2, 3, n)", "(5, 3, k)"])(x, w), atol=1e-12
    )


@pytest.mark.parametrize("part", [slice(1, None), slice(None, None, -1), slice(2), slice(-2, None)])
def test_a_slice_that_needs_all_of_a_short_sort(part):
    f = lambda x: xp.argsort(x[:5])[part]
    any_size = ax.jit(f, shapes=["n"])
    for x in map(rng.standard_normal, (0, 1, 3, 9)):
        assert_array_equal(any_size(x), np.argsort(x[:5])[part])
    assert ax.jit(f)(np.zeros(0)).shape == (0,)


def test_a_dropped_update_of_a_few_elements_cannot_raise():
    def update(x, i):
        return x.at[i].power(2, mode="drop"), x.at[i].apply(lambda v: 2 * xp.arange(200)[v], mode="drop")

    squared, doubled = ax.jit(update)(np.arange(100), np.array([3, 999, 3]))
    assert squared[:5].tolist() == [0, 1, 2, 81, 4] and doubled[:5].tolist() == [0, 1, 2, 12, 4]


def test_no_item_is_read_before_the_sizes_of_two_batches_are_compared():
    def f(xs, ys, weights):
        scaled = xp.exp(weights)
        return scaled, ax.vmap(lambda x, y, w: w * (x @ y))(xs, ys, scaled)

    xs, ys = (ax.ragged([np.ones(n) for n in sizes]) for sizes in ([90, 90, 2], [2, 3, 4]))
    with pytest.raises(ValueError, match="item 0"):
        ax.jit(f)(xs, ys, np.ones(3))
