"""What each rank runs in `test_mpi.py`: `ranks.py SCENARIO`."""

import sys

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import distributed, lax
from anyshape.distributed import shard, spmd

RNG = np.random.default_rng(0)
BATCH = ax.ragged([RNG.normal(size=(n, 3)) for n in (30, 2, 0, 7, 11, 1, 9)])
WEIGHTS = RNG.normal(size=3)
RANK, SIZE = distributed.rank(), distributed.size()


def same(found, expected):
    for x, y in zip(*map(ax.tree.leaves, (found, expected)), strict=True):
        x, y = (z.values if isinstance(z, ax.Ragged) else z for z in (x, y))
        np.testing.assert_allclose(x, y, rtol=1e-12, atol=1e-13, strict=True)


def model(total):
    """A loss that is not a plain sum over the items, and has a term that belongs to none."""

    def loss(w, batch):
        mean = total(ax.vmap(lambda x: x.sum(0))(batch).sum(0)) / total(batch.values.shape[0])
        return xp.log(total(ax.vmap(lambda x: xp.cosh((x - mean) @ w).sum())(batch).sum())) + w @ w

    return loss


def derivatives():
    alone, summed = model(lambda x: x), model(lambda x: lax.psum(x, "ranks"))
    together, part = spmd(summed, local_argnums=1), shard(BATCH)
    expected = ax.value_and_grad(alone)(WEIGHTS, BATCH)
    same(ax.jit(ax.value_and_grad(together))(WEIGHTS, part), expected)
    same(ax.value_and_grad(together)(WEIGHTS, part), expected)
    same(ax.value_and_grad(ax.jit(ax.checkpoint(together)))(WEIGHTS, part), expected)
    closed = lambda w, part: spmd(lambda own: summed(w, own), local_argnums=0)(part)
    same(ax.jit(ax.value_and_grad(closed))(WEIGHTS, part), expected)
    inside = spmd(lambda w, own: lax.pmean(ax.grad(summed)(w, own), "ranks"), local_argnums=1)
    same(ax.jit(inside)(WEIGHTS, part), expected[1])
    same(distributed.gather(ax.jit(ax.grad(together, 1))(WEIGHTS, part)), ax.grad(alone, 1)(WEIGHTS, BATCH))
    for second in (ax.hessian, lambda f: ax.jacrev(ax.grad(f))):
        same(ax.jit(second(together))(WEIGHTS, part), ax.jit(ax.hessian(alone))(WEIGHTS, BATCH))
    one = BATCH[:1]  # Some rank gets nothing.
    same(ax.jit(ax.grad(together))(WEIGHTS, shard(one)), ax.grad(alone)(WEIGHTS, one))


def collectives():
    rows = np.arange(SIZE * 6.0).reshape(SIZE, 2, 3) / 7
    own = rows[RANK]

    def function(x):
        looped = lax.scan(lambda c, row: (xp.sin(lax.pmean(c * row, "i")), None), xp.ones(3), x)[0]
        tiled = lax.all_gather(x, "i", axis=1, tiled=True)
        return looped, lax.all_gather(x, "i", axis=-1), tiled, lax.pmax(x, "i"), lax.pmin(x, "i")

    def whole(xs):
        looped = lax.scan(lambda c, row: (xp.sin(c * row), None), xp.ones(3), xs.mean(0))[0]
        return looped, xp.moveaxis(xs, 0, -1), xp.concatenate(list(xs), 1), xs.max(0), xs.min(0)

    together = spmd(function, "i", local_argnums=0)
    scalar = lambda f: lambda x: sum((y**3).sum() for y in f(x))
    same(ax.jit(together)(own), whole(xp.asarray(rows)))
    same(ax.jit(ax.grad(scalar(together)))(own), ax.grad(scalar(whole))(rows)[RANK])
    same(ax.vmap(together)(np.stack([own, 2 * own])), ax.vmap(whole)(np.stack([rows, 2 * rows])))
    others = lambda: (lax.psum({"n": True, "z": xp.complex64(1j)}, "i"), lax.axis_index("i"))
    sums, index = spmd(others, "i", local_results=(False, True))()
    assert (sums["n"], sums["z"], index) == (SIZE, SIZE * 1j, RANK)


def sharding():
    batch = {"items": BATCH, "labels": np.arange(7)}
    same(distributed.gather(shard(batch)), batch)
    sizes = distributed.gather(np.array([len(shard(BATCH).values)])).tolist()
    assert sizes == {2: [30, 30], 3: [30, 9, 21]}[SIZE], sizes
    assert shard(np.arange(7), [0, 0, 0, 0, 1, 1, 1]).tolist()[-1] == {2: [4, 6], 3: [4, 5, 6]}[SIZE][RANK]


def disagreements():
    with pytest.raises(ValueError, match=r"disagree on a shared result.*psum"):
        ax.jit(spmd(lambda own: own.sum(), local_argnums=0))(shard(BATCH))
    with pytest.raises(ValueError, match=r"disagree on a shared input.*local_argnums"):
        spmd(xp.sum)(WEIGHTS + RANK)
    with pytest.raises(RuntimeError, match=r"psum of float64\[\d\], but rank.*one shape"):
        spmd(lambda own: lax.psum(own, "ranks"), local_argnums=0)(np.ones(RANK))
    assert spmd(lambda x: x)(np.array(1 + RANK * 2e-16)).item() == 1


def everything():
    for scenario in (derivatives, collectives, sharding, disagreements):
        scenario()
    print("passed")


def index_error():
    pick = ax.jit(spmd(lambda own, k: lax.psum(own[k], "ranks"), local_argnums=(0, 1)))
    pick(WEIGHTS, 5 * RANK)


def early_exit():
    if RANK == 1:
        sys.exit(0)
    spmd(lambda: lax.psum(1.0, "ranks"))()


globals()[sys.argv[1]]()
