"""Programs that lead each pass of the loop IR to its edge cases, run with every load and store checked."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.codegen import emit
from anyshape.runtime import loaded

rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def checked_memory(monkeypatch):
    monkeypatch.setattr(ax.config, "check_memory", True)


EDGES = {
    "roll": lambda xp, x: xp.roll(x, 1, 0) + xp.roll(xp.roll(x, -1, 1), -1, 0) * x,
    "pad": lambda xp, x: (lambda p: p[2:, 1:-2] - p[:-2, 3:])(xp.pad(x, ((1, 1), (2, 1)), constant_values=7)),
    "ends": lambda xp, x: xp.concatenate([x[:, :1], 0 * x[:, :2], x, -x[:, -1:]], 1).sum(0),
    "reversed": lambda xp, x: xp.pad(x, 1)[::-1, ::2] * 2,
    "product": lambda xp, x: xp.pad(x, 1) @ xp.pad(x, 1).T,
}
columns = lambda y: y[1:, ::2].sum(1) * y[:-1, 2:0:-1].prod(1) + y[:, ::-3].sum() * y[-1:].sum()
STENCILS = {
    **EDGES,
    "columns": lambda xp, x: columns(xp.sum(x, 1, keepdims=True) * xp.arange(1, 4)),
    "cross": lambda xp, x: x[2:, 1:-1] * x[:-2, 1:-1] + x[1:-1, 2:] * x[1:-1, :-2],
    "corners": lambda xp, x: x[1:].sum() * x[:1].sum() + x[:, -2:].sum() * x[:1, :1].sum() + x[::2].sum(),
}


@pytest.mark.parametrize("name", EDGES)
def test_thin_edges_fuse_into_their_readers(name):
    f = lambda x: EDGES[name](xp, x)
    any_size = ax.jit(f, shapes=["(n, m)"])
    for shape in [(0, 3), (2, 0), (1, 1), (2, 3), (5, 40), (25, 31)]:
        x = rng.integers(9, size=shape).astype(float)
        assert_array_equal(any_size(x), EDGES[name](np, x))
    assert_array_equal(ax.jit(f)(x), EDGES[name](np, x))


@pytest.mark.parametrize("name", STENCILS)
def test_derivatives_of_stencils(name):
    slope = ax.grad(lambda x: xp.sum(STENCILS[name](xp, x) ** 2))
    any_size = ax.jit(slope, shapes=["(n, m)"])
    for shape in [(0, 3), (1, 1), (2, 3), (40, 3), (25, 31)]:
        x = rng.integers(3, size=shape).astype(float)
        for compiled in [any_size, ax.jit(slope)][: 1 + (shape[0] > 9)]:
            assert_array_equal(compiled(x), slope(x))


def test_adding_to_a_slice_keeps_the_zeros_beside_it_negative():
    result = ax.jit(lambda x: (-x).at[1:-1].add(x[2:] + 1).at[:1].add(x[:1] + 1))(np.zeros(50))
    assert_array_equal(np.signbit(result), [False] * 49 + [True])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.complex64])
@pytest.mark.parametrize("width", [2, 3, 7])
def test_lanes_across_short_rows(dtype, width):
    def mix(xp, x):
        return xp.stack([x[:, k] * x[:, k - 1] * x[:, k - 1] + k for k in range(width)], 1)

    x = rng.integers(9, size=(1003, width)).astype(dtype)
    assert_array_equal(ax.jit(lambda x: mix(xp, x), shapes=["(n, _)"])(x), mix(np, x))


@pytest.mark.parametrize("lengths", [[3000], [3000, 5, 0, 700, 2], [*range(40)], [2000, 1900, *[3] * 30]])
def test_large_items_run_alone_and_small_ones_side_by_side(lengths):
    def loss(w, x):
        decayed = lax.scan(lambda c, v: (xp.tanh(w * c + v),) * 2, 0.0, x)[1]
        return xp.sum((decayed - x.sum() * w) ** 2)

    batch = ax.ragged([rng.normal(size=n) for n in lengths])
    together = ax.jit(ax.grad(lambda w, batch: ax.vmap(loss, (None, 0))(w, batch).sum()))(0.5, batch)
    alone = ax.jit(ax.grad(loss), shapes=[None, "n"])
    assert_allclose(together, sum(alone(0.5, x) for x in batch), rtol=1e-12)


@pytest.mark.parametrize("shape, axis", [((2**24,), 0), ((2**21, 3), 0), ((3, 2**21), 1), ((2**18, 40), 0)])
def test_long_sums_keep_their_accuracy(shape, axis):
    x, exact = np.full(shape, 0.1, np.float32), shape[axis] * float(np.float32(0.1))
    for shapes in (None, ["(..., n)" if axis else "(n" + ", _" * (len(shape) - 1) + ")"]):
        assert_allclose(ax.jit(lambda x: x.sum(axis), shapes=shapes)(x), exact, rtol=5e-6)


@pytest.mark.parametrize("width", [3, 40])
@pytest.mark.parametrize("how", ["set", "add", "max"])
def test_threads_that_own_parts_of_a_scatter_keep_the_order_of_its_updates(how, width):
    f = lambda x, rows, terms: getattr(x.at[rows], how)(terms, mode="drop")
    any_size = ax.jit(f, shapes=["(n, m)", "k", "(k, m)"])
    for count in (600_003 // width, 5):
        x, terms = rng.integers(99, size=(2, count, width)).astype(float)
        rows = rng.integers(-count, count + 9, count)
        assert_array_equal(any_size(x, rows, terms), f(xp.asarray(x), rows, terms))


@pytest.mark.parametrize("place", [lambda i: i[0], lambda i: (i, 2), lambda i: (i[:, None], i[:2] % 3)])
def test_setting_a_few_places_for_one_reader_makes_no_copy(place):
    f = lambda x, i, y: (x.at[place(i)].set(y[place(i)] + 1).T * y.T).sum()
    (x, y), i = rng.integers(9, size=(2, 2000, 3)).astype(float), np.array([1999, 4, 1999])
    assert ax.jit(f)(x, i, y) == f(xp.asarray(x), i, y)
    assert "local float64[6000]" not in ax.jit(f).lower(x, i, y).loops()


def test_a_crowded_segment_keeps_its_accuracy():
    x = rng.uniform(size=10**6).astype(np.float32)
    totals = ax.jit(lambda x, i: ax.ops.segment_sum(x, i, 10**5))(x, np.zeros(len(x), int))
    assert_allclose(totals[0], x.sum(dtype=float), rtol=5e-6)


def test_a_load_leaves_a_loop_only_if_the_loop_does_not_write_its_array():
    f = ax.jit(lambda x, n: lax.fori_loop(0, n, lambda i, y: y.at[i].add(y[2] * x[1]), x))
    assert_array_equal(f(np.ones(5000), 5)[:6], [2, 2, 2, 3, 3, 1])


def test_stores_in_descending_order_reach_a_later_load():
    f = lambda x: lax.scan(lambda c, row: (c * row + 1,) * 2, xp.zeros(2), x, reverse=True)[1] + x
    assert_array_equal(ax.jit(f)(np.arange(8.0).reshape(4, 2)), [[1, 21], [13, 22], [9, 11], [7, 8]])


def test_an_update_in_a_loop_leaves_other_readers_the_old_array():
    def f(x):
        def step(i, state):
            x, total = state
            return x.at[i].set(x[i - 1] + 1), total + x.sum()

        return x, lax.fori_loop(0, x.shape[0], step, (x, 0.0))

    x = np.arange(40.0)
    with ax.disable_jit():
        expected = f(xp.asarray(x))
    ax.tree.map(assert_array_equal, ax.jit(f, shapes=["n"])(x), expected)
    assert_array_equal(x, np.arange(40.0))


def test_a_long_program_is_compiled_in_pieces_that_pass_on_values_and_failures():
    def f(x, position):
        early = x * 2
        for step in range(50):
            x = xp.sin(x) + early.sum() / (9 + step)
        return x[position] + early

    x, compiled = rng.normal(size=(50, 3)), ax.jit(ax.vmap(f))
    assert compiled.lower(x, np.zeros(50, int)).assembly().count("@function") > 3
    assert_allclose(compiled(x, np.zeros(50, int)), ax.vmap(f)(x, np.zeros(50, int)), rtol=1e-10)
    with pytest.raises(IndexError, match="Index 3 "):
        compiled(x, np.arange(50))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_blocked_transposes(dtype):
    x = rng.integers(9, size=(2051, 1027)).astype(dtype)
    f = lambda x: (x.T.flatten(), lax.cumsum(x, 1, reverse=True))
    for shapes in (None, ["(n, m)"]):
        ax.tree.map(assert_array_equal, ax.jit(f, shapes=shapes)(x), f(xp.asarray(x)))


def test_the_cost_model_survives_integers_of_any_size():
    def f(x, k):
        for _ in range(12):
            k = k * k
        shifted = x >> xp.where(x > 0, x, -(2**40))
        return lax.fori_loop(0, k - k * k + 3, lambda i, y: y + i, shifted)

    x = np.arange(-5, 40)
    assert_array_equal(ax.jit(f)(x, 1), np.where(x < 0, -1, 0) + 3)


def test_a_module_that_is_divided_among_threads_keeps_its_tables(monkeypatch):
    monkeypatch.setattr(emit, "_SHORTEST_SHARE", 1)
    monkeypatch.setenv("ANYSHAPE_NUM_THREADS", "3")
    modules, compile_all = [], loaded.object_files
    monkeypatch.setattr(loaded, "object_files", lambda *args: modules.extend(args[0]) or compile_all(*args))

    def f(xp, x):
        for function in (xp.sin, xp.cos, xp.sin):
            x = function(1e20 * xp.sign(x[::-1]) + x)
        return x

    x, compiled = rng.normal(size=100_001), ax.jit(lambda x: f(xp, x))
    assert_allclose(compiled(x), f(np, x), rtol=1e-14)
    assert len(modules) > 1 and "@table" in modules[1]
