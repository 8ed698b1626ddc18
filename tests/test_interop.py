"""Fitting in with NumPy, SciPy, pickle and multiprocessing. `integration/` has the heavier neighbours."""

import copy
import io
import itertools
import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from scipy import optimize

import anyshape as ax
import anyshape.numpy as xp
from anyshape import distributed, lax, random

ARRAYS = [
    np.float32(1.5),
    np.arange(6).reshape(2, 3),
    np.linspace(0, 1, 2000),
    np.zeros((0, 2)),
    np.array([1j]),
]


@pytest.mark.parametrize("data", ARRAYS)
def test_arrays_go_to_numpy_and_print_as_its_own_do(data):
    x = xp.asarray(data)
    np.save(file := io.BytesIO(), x)
    for back in (np.asarray(x), np.from_dlpack(x), np.load(io.BytesIO(file.getvalue()))):
        np.testing.assert_array_equal(back, data, strict=True)
    assert str(x) == f"{x}" == str(data) and x.tobytes() == data.tobytes()
    assert x.__array_namespace__() is xp


def test_repr_and_format():
    assert repr(xp.zeros(2000, "int8")) == "Array([0, 0, 0, ..., 0, 0, 0], shape=(2000,), dtype=int8)"
    assert f"{xp.asarray(2 / 3):.2f}" == "0.67"


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_pickle_keeps_types_and_shared_sizes(duplicate):
    batch, weak, key = ax.ragged([[1.0], [2.0, 3.0]]), xp.asarray(1.0), random.key(3)
    assert duplicate(weak).weak_type and random.normal(duplicate(key)) == random.normal(key)
    assert duplicate(batch).sizes[0] is batch.sizes[0] and (duplicate(batch) - batch).max() == 0


@pytest.mark.parametrize("method", ["BFGS", "L-BFGS-B", "CG", "SLSQP", "TNC", "Newton-CG", "trust-exact"])
def test_scipy_minimises_a_compiled_function(method):
    cost = lambda p, target: xp.cosh(p - target).sum()
    second = {"hess": ax.jit(ax.hessian(cost))} if method in ("Newton-CG", "trust-exact") else {}
    target = np.array([1.0, -0.5])
    fit = optimize.minimize(ax.jit(ax.value_and_grad(cost)), [0, 0], (target,), method, jac=True, **second)
    np.testing.assert_allclose(fit.x, target, atol=1e-3)


def test_multiprocessing(tmp_path):
    script = """
        import multiprocessing, anyshape as ax, anyshape.numpy as xp

        @ax.jit
        @ax.vmap
        def running(x):
            return xp.cumsum(x)

        def cubes(batch):
            return (batch**3).sum()

        if __name__ == "__main__":
            batches = [ax.ragged([[1.0], [2.0, 3.0]]), ax.ragged([[1.0, 1.0, 1.0]])]
            running(batches[0])
            for method in ("spawn", "fork"):
                with multiprocessing.get_context(method).Pool(2) as pool:
                    results = pool.map(running, batches) + pool.map(ax.jit(ax.grad(cubes)), batches[:1])
                print([[item.tolist() for item in batch] for batch in results])
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    result = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=200
    )
    expected = "[[[1.0], [2.0, 5.0]], [[1.0, 2.0, 3.0]], [[3.0], [12.0, 27.0]]]\n"
    assert result.stdout == 2 * expected, result.stderr


@pytest.mark.parametrize("parts", [1, 2, 7, 300])
def test_shards_are_balanced_to_within_one_item(parts):
    costs = np.random.default_rng(0).lognormal(size=200)
    cuts = distributed.sharding.boundaries(costs, parts)
    loads = [costs[start:stop].sum() for start, stop in itertools.pairwise(cuts)]
    assert len(loads) == parts and np.isclose(sum(loads), costs.sum())
    assert max(loads) <= costs.sum() / parts + costs.max()


def test_distributed_code_says_what_it_lacks(monkeypatch):
    with pytest.raises(NameError, match=r"distributed.spmd\(fun, 'unheard of'\)"):
        lax.psum(1.0, "unheard of")
    with pytest.raises(ax.ShapeError, match="one number of items"):
        distributed.shard([np.ones(2), np.ones(3)])
    with pytest.raises(ValueError, match="2 finite numbers"):
        distributed.shard(np.ones(2), [1, -1])
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with pytest.raises(ImportError, match=r"\[mpi\]"):
        distributed.world.communicator.__wrapped__()
