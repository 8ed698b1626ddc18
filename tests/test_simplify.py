"""What the optimiser of programs must do, and must not change."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax, nn
from anyshape.compiler.simplify import simplify

rng = np.random.default_rng(0)
SERIES = ax.ragged([rng.normal(size=(n, 3)) for n in (4, 1, 7, 2, 9)])
W, HEAD, TARGETS = rng.normal(size=(3, 3)), rng.normal(size=(3, 2)), rng.normal(size=(5, 3))


def states(w, x):
    return lax.scan(lambda h, row: (xp.tanh(w @ h + row),) * 2, xp.zeros(3), x)


def last_states(w, batch):
    return ax.vmap(lambda x: states(w, x)[0])(batch)


def count(name, function, *args):
    return sum(equation.primitive.name == name for equation in simplify(ax.make_ir(function)(*args)).walk())


LOSSES = {
    "sum": (lambda w, batch: last_states(w, batch).sum(), 1),
    "squares": (lambda w, batch: xp.mean((last_states(w, batch) - TARGETS) ** 2), 1),
    "classifier": (lambda w, batch: -nn.log_softmax(last_states(w, batch) @ HEAD)[:, 0].sum(), 1),
    "columns": (lambda w, batch: xp.sum(xp.sin(last_states(w, batch)[:, 1:].reshape(-1, 2, 1))), 1),
    "every step": (lambda w, batch: ((ax.vmap(lambda x: states(w, x)[1])(batch) - batch) ** 2).sum(), 1),
    "across items": (lambda w, batch: xp.var(last_states(w, batch), 0).sum(), 2),
    "reversed items": (lambda w, batch: (lambda h: xp.sum(h * h[::-1]))(last_states(w, batch)), 2),
    "pairs of items": (lambda w, batch: (lambda h: xp.sum(xp.sin(h @ h.T)))(last_states(w, batch)), 2),
}


@pytest.mark.parametrize("name", LOSSES)
def test_reverse_mode_runs_a_map_once_if_the_loss_takes_items_one_by_one(name):
    loss, maps = LOSSES[name]
    both = lambda w: ax.value_and_grad(loss)(w, SERIES)
    assert count("parallel_map", both, W) == maps
    with ax.disable_jit():
        value, slope = both(W)
    for got, want in zip(ax.jit(both)(W), (value, slope)):
        assert_allclose(got, want, rtol=1e-11)


def test_a_batch_of_scans_keeps_what_its_items_share_unbatched():
    def walk(x):
        return lax.scan(lambda c, v: ((c[0] + 1, xp.sin(c[1] + v * c[0])), None), (0, 0.0), x)[0]

    x = rng.normal(size=(6, 5))
    steps, ends = ax.jit(ax.vmap(walk, out_axes=(None, 0)))(x)
    assert steps == 5
    assert_allclose(ends, [walk(row)[1] for row in x])
    assert count("parallel_map", ax.vmap(walk), x) == 1


def test_a_batch_of_scans_does_heavy_shared_work_once():
    def walk(x):
        return lax.scan(lambda c, v: ((xp.tanh(c[0] @ W), c[1] + v * c[0][0, 0]), None), (W, 0.0), x)[0][1]

    assert count("parallel_map", ax.vmap(walk), np.ones((6, 5))) == 0


def test_a_scan_that_carries_nothing_runs_in_parallel_and_fails_at_its_first_error():
    pick = lambda positions: lax.map(lambda k: xp.arange(4)[k], positions)
    assert count("scan", pick, np.arange(3)) == 0
    with pytest.raises(IndexError, match="Index 7 "):
        pick(np.array([0, 1, 7, 9] * 5000))


@pytest.mark.parametrize("width, maps", [(8, 1), (80, 0)])
def test_a_batch_of_while_loops_steps_together_only_for_a_large_matrix(width, maps):
    def settle(w, x):
        return lax.while_loop(lambda s: s[0] @ s[0] > 0.1, lambda s: (xp.tanh(w @ s[0]), s[1] + 1), (x, 0))

    w = rng.normal(size=(width, width)) * 0.6 / width**0.5
    xs = rng.normal(size=(5, width)) * [[0], [1], [0.2], [9], [0.05]]
    batched = ax.vmap(settle, (None, 0))
    assert count("parallel_map", batched, w, xs) == maps
    assert batched(w, xs)[1].tolist() == [settle(w, x)[1] for x in xs]
    assert batched(w, xs[:0])[0].shape == (0, width)
    slope = ax.jit(ax.grad(lambda w: batched(w, xs)[0].sum()))(w)
    with ax.disable_jit():
        assert_allclose(slope, sum(ax.grad(lambda w, x: settle(w, x)[0].sum())(w, x) for x in xs), atol=1e-12)
