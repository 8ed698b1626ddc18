"""`Ragged` as a type: making one, picking items, arithmetic, other formats, and transforms."""

import pickle

import numpy as np
import pyarrow
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import anyshape as ax
import anyshape.numpy as xp
from anyshape import Ragged, lax

rng = np.random.default_rng(0)
ROWS = [rng.normal(size=(n, 3)) for n in (2, 0, 5, 1)]
SQUARES = [rng.normal(size=(n, n)) for n in (3, 1, 0, 4)]
COLUMNS = [rng.normal(size=(2, n, 3)) for n in (1, 4, 2, 0)]
LAYOUTS = pytest.mark.parametrize("items, axes", [(ROWS, 0), (SQUARES, (0, 1)), (COLUMNS, -2)])
WAYS = pytest.mark.parametrize("wrap", [lambda f: f, ax.jit], ids=["eager", "jit"])


def assert_items(batch, items):
    assert isinstance(batch, Ragged)
    for got, want in zip(batch, items, strict=True):
        assert_allclose(np.asarray(got), want, rtol=1e-13, strict=True)


@LAYOUTS
def test_items_come_back(items, axes):
    batch = ax.ragged(items, axes)
    assert len(batch) == 4
    assert_items(batch, items)
    assert_array_equal(batch[-2], items[-2])
    assert_items(pickle.loads(pickle.dumps(batch)), items)
    assert_items(ax.ragged(map(xp.asarray, items), axes), items)


def test_items_as_users_have_them():
    assert_items(ax.ragged([[1, 2], [], range(3)]), [np.array(x, int) for x in ([1, 2], [], [0, 1, 2])])
    assert ax.ragged([[[1.0, 2.0]], []]).shape == (2, None, 2)
    odd = [np.asfortranarray(ROWS[0]), ROWS[2].astype(">f8")[::-1], ROWS[3].astype(np.float32)]
    assert_items(ax.ragged(odd), [x.astype(float) for x in odd])
    assert_items(ax.ragged([x.T for x in SQUARES], (0, 1)), [x.T for x in SQUARES])
    assert len(ax.ragged([])) == 0


def test_a_batch_does_not_follow_its_source():
    source = np.ones(3)
    batch = ax.ragged([source])
    source[:] = 2
    assert_array_equal(batch[0], np.ones(3))
    with pytest.raises(AttributeError):
        batch.elements = xp.ones(1)


@pytest.mark.parametrize(
    "items, axes, error, message",
    [
        ([np.ones((2, 3)), np.ones((2, 4))], 0, ax.ShapeError, r"Item 1 has shape \(2, 4\)"),
        ([np.ones((2, 3)), np.ones((3, 3))], 1, ax.ShapeError, "Item 1"),
        ([np.ones(2), np.ones((2, 3))], 0, ax.ShapeError, "one rank"),
        ([1.0, 2.0], 0, ax.ShapeError, "at least one axis"),
        ([np.ones(2)], 1, np.exceptions.AxisError, "axis 1"),
        ([np.array(["a"])], 0, TypeError, "dtype"),
        ([np.ma.masked_less([1.0, 2.0], 2)], 0, TypeError, "masked"),
    ],
)
def test_bad_items(items, axes, error, message):
    with pytest.raises(error, match=message):
        ax.ragged(items, axes)


@LAYOUTS
@WAYS
def test_minibatches(items, axes, wrap):
    batch, picks = ax.ragged(items, axes), np.array([2, -4, 2])
    assert_items(wrap(lambda b, i: b[i])(batch, picks), [items[i] for i in picks])
    assert_items(wrap(lambda b: b[1::2])(batch), items[1::2])
    assert_array_equal(wrap(lambda b, i: b[i])(batch, 2), items[2])
    with pytest.raises(IndexError):
        wrap(lambda b, i: b[i])(batch, np.array([4]))


def test_a_mask_picks_items():
    batch = ax.ragged(ROWS)
    assert_items(batch[batch.sizes[0] > 1], [ROWS[0], ROWS[2]])


def test_a_loop_over_items_is_differentiable():
    total = lambda b: lax.fori_loop(0, b.shape[0], lambda i, t: t + (i + 1) * xp.sum(b[i] ** 2), 0.0)
    assert_items(ax.jit(ax.grad(total))(ax.ragged(ROWS)), [2 * (i + 1) * x for i, x in enumerate(ROWS)])


@WAYS
def test_arithmetic(wrap):
    row, weights, matrix = np.arange(3.0), np.arange(4.0), rng.normal(size=(3, 2))
    f = lambda b: (
        xp.tanh(2 * b - b / 3) + row,
        weights[:, None, None] * b,
        b @ matrix,
        xp.where(b > 0, b, 0.0),
    )
    results = wrap(f)(ax.ragged(ROWS))
    assert_items(results[0], [np.tanh(2 * x - x / 3) + row for x in ROWS])
    assert_items(results[1], [w * x for w, x in zip(weights, ROWS)])
    assert_items(results[2], [x @ matrix for x in ROWS])
    assert_items(results[3], [np.maximum(x, 0) for x in ROWS])


@WAYS
def test_arithmetic_needs_the_same_sizes(wrap):
    with pytest.raises(ax.ShapeError, match="2 and 1 differ in item 0"):
        wrap(xp.add)(ax.ragged([[1, 2], [3]]), ax.ragged([[1], [2, 3]]))


def test_reductions():
    batch = ax.ragged(ROWS)
    assert_allclose(batch.sum(), sum(x.sum() for x in ROWS))
    assert_allclose(batch.sum(1), [x.sum(0) for x in ROWS])
    assert_items(batch.max(-1), [x.max(-1) for x in ROWS])


@LAYOUTS
@WAYS
def test_padded_arrays(items, axes, wrap):
    batch = ax.ragged(items, axes)
    padded = wrap(lambda b: b.to_padded(-1, capacity=6))(batch)
    for row, item in zip(np.asarray(padded), items):
        assert_array_equal(row[tuple(map(slice, item.shape))], item)
        assert np.sum(row == -1) == row.size - item.size
    assert_items(wrap(lambda x, n: Ragged.from_padded(x, n, axes))(padded, batch.sizes[0]), items)
    with pytest.raises(ax.ShapeError, match="outside the padded axis"):
        wrap(lambda b: b.to_padded(capacity=3))(batch)
    with pytest.raises(ax.ShapeError, match="Item 0 has size -1"):
        wrap(lambda x, n: Ragged.from_padded(x, n, axes))(padded, np.array([-1, 0, 0, 0]))


def test_padding_defaults_to_the_largest_item():
    assert_array_equal(ax.ragged([[1], [2, 3]]).to_padded(), [[1, 0], [2, 3]])
    assert_items(
        Ragged.from_padded(np.ones((2, 3, 4)), [[1, 4], [3, 2]], (0, 1)), [np.ones((1, 4)), np.ones((3, 2))]
    )


@WAYS
def test_offsets(wrap):
    values, offsets = wrap(lambda b: (b.values, b.offsets))(ax.ragged(ROWS))
    assert_array_equal(values, np.concatenate(ROWS))
    assert_array_equal(offsets, [0, 2, 2, 7, 8])
    assert_items(wrap(Ragged.from_offsets)(values, offsets), ROWS)
    for bad in ([1, 8], [0, 9], [0, 5, 3, 8], [0, 2**63 - 1, -2, 8], []):
        with pytest.raises(ax.ShapeError, match="offsets"):
            wrap(Ragged.from_offsets)(values, np.array(bad, int))


def test_arrow():
    lists = ax.ragged(ROWS).to_arrow()
    assert lists.to_pylist() == [x.tolist() for x in ROWS]
    assert_items(Ragged.from_arrow(lists[1:]), ROWS[1:])
    assert_items(
        ax.ragged(pyarrow.chunked_array([[[1.5]], [[], [2.5]]])), [np.array(x) for x in ([1.5], [], [2.5])]
    )
    for with_null in ([[1], None], [[1, None]]):
        with pytest.raises(ValueError, match="nulls"):
            ax.ragged(pyarrow.array(with_null))


def test_repr():
    assert repr(ax.ragged([[1, 2], [3]])) == "Ragged(2 items of int64[?],\n  [1, 2],\n  [3])"
    assert repr(ax.ragged([np.ones(1000)] * 1000)).count("\n") == 7


def test_a_batch_is_a_leaf():
    doubled = ax.tree.map(lambda x: 2 * x, {"batch": ax.ragged(ROWS), "scale": 1.0})
    assert_items(doubled["batch"], [2 * x for x in ROWS])


@WAYS
def test_results_of_varying_size(wrap):
    f = lambda x: (x[1:], x @ x.T, xp.concatenate([x, x]).T, x.sum(0))
    *batches, sums = wrap(ax.vmap(f))(ax.ragged(ROWS))
    for position, batch in enumerate(batches):
        assert_items(batch, [np.asarray(f(x)[position]) for x in ROWS])
    assert_allclose(sums, [x.sum(0) for x in ROWS])


@WAYS
def test_derivatives_through_a_chain_of_maps(wrap):
    energy = lambda x: xp.sum(xp.sin(x @ x.T)[1:])
    chained = lambda b: ax.vmap(lambda g: xp.sum(xp.sin(g)[1:]))(ax.vmap(lambda x: x @ x.T)(b)).sum()
    for transform in (lambda f: f, ax.jit):
        gradient = wrap(ax.grad(transform(chained)))(ax.ragged(ROWS))
        assert_items(gradient, [np.asarray(ax.grad(energy)(x)) for x in ROWS])


def test_a_tangent_shares_its_sizes():
    batch = ax.ragged(ROWS)
    assert_items(ax.jvp(ax.vmap(xp.square), (batch,), (batch * 0 + 1,))[1], [2 * x for x in ROWS])
    with pytest.raises(ax.ShapeError, match="tangent"):
        ax.jvp(ax.vmap(xp.square), (batch,), (batch[::-1],))


def test_a_batch_as_a_loop_carry():
    center = ax.vmap(lambda x: x / 2 + x.sum(0))
    want = ROWS
    for _ in range(3):
        want = [x / 2 + x.sum(0) for x in want]
    assert_items(ax.jit(lambda b: lax.fori_loop(0, 3, lambda _, b: center(b), b))(ax.ragged(ROWS)), want)


def test_a_batch_of_traced_items():
    f = lambda x, y: ax.vmap(xp.sum)(ax.ragged([x, y, x[1:]]))
    assert_array_equal(ax.jit(f, shapes=["n", "m"])(np.ones(3), np.ones(5)), [3, 5, 2])


def test_axes_with_equal_sizes_share_a_symbol():
    traces = []

    @ax.jit
    @ax.vmap
    def f(a, x):
        traces.append(a.shape == x.shape * 2)
        return a @ x

    for sizes in ([2, 3], [1, 4, 9]):
        f(ax.ragged([np.ones((n, n)) for n in sizes], (0, 1)), ax.ragged([np.ones(n) for n in sizes]))
    assert traces == [True]


def test_the_functions_that_an_optimiser_needs():
    batch = ax.ragged([[1.0, 4.0], [3.0]])
    assert ax.tree.map(xp.zeros_like, {"x": batch})["x"].tolist() == [[0, 0], [0]]
    assert ax.jit(lambda x: xp.clip(x, 2, 3.5) * xp.full_like(x, x.sum()))(batch).tolist() == [[16, 28], [24]]
    assert (xp.sum(batch), xp.max(batch, 1).tolist(), xp.std(batch, axis=-1).tolist()) == (
        8,
        [4, 3],
        [1.5, 0],
    )
