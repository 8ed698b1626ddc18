"""Compiled functions and ragged batches under cloudpickle, and on a real local Dask cluster."""

import pickle

import cloudpickle
import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster
from processes import run

import anyshape as ax
import anyshape.numpy as xp

RNG = np.random.default_rng(0)
BATCHES = [ax.ragged([RNG.normal(size=(n, 2)) for n in RNG.integers(9, size=k)]) for k in (3, 5, 1, 4)]


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_gradients_of_ragged_batches(client):
    offset = xp.asarray([1.0, 2.0])
    loss = lambda w, batch: ax.vmap(lambda x: xp.tanh((x + offset) @ w).sum())(batch).sum()
    slope, w = ax.jit(ax.grad(loss)), np.array([0.3, -0.2])
    expected = [slope(w, batch) for batch in BATCHES]
    found = client.gather(client.map(slope, [w] * len(BATCHES), client.scatter(BATCHES)))
    np.testing.assert_array_equal(found, expected)


def test_ragged_results_and_errors_come_back(client):
    running = client.submit(ax.jit(ax.vmap(lambda x: x.cumsum(0))), BATCHES[1]).result()
    for found, item in zip(running, BATCHES[1], strict=True):
        np.testing.assert_allclose(found, np.cumsum(item, 0))
    with pytest.raises(IndexError, match="Index 99 is out of bounds"):
        client.submit(ax.jit(lambda x, k: x[k]), np.ones(3), 99).result()


def test_blocks_of_unequal_size(client):
    blocks = dask.array.from_array(np.arange(10.0), chunks=((4, 1, 5),))
    squares = blocks.map_blocks(ax.jit(xp.square, shapes=["n"]), meta=np.zeros(0)).map_blocks(np.asarray)
    assert squares.sum().compute() == 285


def test_a_scripts_decorated_functions_travel_by_value():
    sent = run("""
        import cloudpickle

        @ax.custom_jvp
        def grow(x):
            return xp.exp(x)

        @grow.defjvp
        def grow_slope(primals, tangents):
            return grow(*primals), 2 * tangents[0]

        @ax.jit(static_argnums=1)
        @ax.grad
        def slope(x, n):
            return n * grow(x)

        slope(0.0, 1)
        print(cloudpickle.dumps(slope).hex())
    """)
    slope = pickle.loads(bytes.fromhex(sent))
    assert slope(0.0, 3) == 6 and pickle.loads(cloudpickle.dumps(slope))(0.0, 4) == 8
