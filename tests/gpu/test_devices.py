"""Placing arrays, and running where they live."""

import copy
import pickle
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape.compiler import gpu as compiler
from anyshape.runtime.gpu import cards

from .support import DEVICE, assert_on_device, batch, normal, put


@pytest.mark.parametrize(
    "x", [normal(3, 4).T, np.array(True), np.zeros((0, 2), np.int8), np.arange(3, dtype=">f4") * 1j, 2.5]
)
def test_there_and_back(x):
    there = put(x)
    back = ax.device_put(there, "cpu")
    assert (there.device, back.device) == (ax.devices(DEVICE)[0], "cpu")
    assert there.type == back.type == xp.asarray(x).type
    np.testing.assert_array_equal(back, x)


def test_an_array_knows_its_device():
    x = put(np.arange(2))
    assert (x.device.platform, x.device.id, repr(x)) == (
        DEVICE,
        0,
        f"Array([0, 1], dtype=int64, device={DEVICE}:0)",
    )
    assert put(x) is ax.device_put(x) is x.to_device(x.device) is copy.deepcopy(x) is x
    assert pickle.loads(pickle.dumps(x)).device == "cpu"
    assert_on_device([xp.zeros(3, device=x.device), xp.asarray([1], device=DEVICE), xp.ones_like(x)])


def test_a_ragged_batch_stays_on_the_device():
    on_cpu = batch([2, 0, 3], 2)
    result = (put(on_cpu) * 2)[::-1]
    assert_on_device([result, result[0], result.to_padded(), result.sum(1)])
    np.testing.assert_array_equal(ax.device_get(result).to_padded(), 2 * on_cpu.to_padded()[::-1])


def test_arrays_on_the_cpu_follow_the_others():
    x, constant = normal(4), normal(4, seed=1)
    f = lambda x, y: xp.sum(x * y * constant + xp.arange(4))
    results = [f(put(x), x), ax.jit(f)(x, put(x)), ax.grad(ax.jit(f))(put(x), x)[0]]
    assert_on_device(results)
    np.testing.assert_allclose(results, [f(x, x), f(x, x), x[0] * constant[0]])
    assert ax.jit(f)(x, x).device == "cpu"


def test_keys_give_the_same_bits():
    key = ax.random.key(7)
    np.testing.assert_array_equal(
        ax.jit(lambda k: ax.random.bits(k, (9,)))(put(key)), ax.random.bits(key, (9,))
    )


def test_an_eager_call_compiles_once_for_all_shapes():
    f = lambda x: xp.argsort(xp.sum(x[1:] * 2, 0))
    f(put(normal(9, 4)))
    with mock.patch.object(compiler, "GpuExecutable", side_effect=AssertionError):
        np.testing.assert_allclose(f(put(normal(30, 7))), f(normal(30, 7)))


@pytest.mark.parametrize("f", [xp.add, ax.jit(xp.add)])
def test_mixed_devices_are_refused(f):
    with pytest.raises(ValueError, match=r"different devices, emulator:0 and emulator:1.*test_devices.py"):
        f(*(ax.device_put(1.0, device) for device in ax.devices("emulator")))


@pytest.mark.parametrize(
    ("device", "error", "message"),
    [
        ("tpu", ValueError, "no platform"),
        ("emulator:2", ValueError, "has emulator:0"),
        (0, TypeError, "a name"),
    ],
)
def test_a_device_that_is_not_there(device, error, message):
    with pytest.raises(error, match=message):
        ax.device_put(1.0, device)


@pytest.mark.parametrize("size", [10**7, 10**10])
def test_exhausted_memory_is_an_error_that_the_device_survives(size):
    x = put(np.ones(()))
    with pytest.raises(MemoryError, match=rf"Cannot allocate [\d,]+ bytes on {DEVICE}:0"):
        xp.broadcast_to(x, (size, size))
    assert x + x == 2


def test_without_cupy_the_error_names_the_extras(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(cards, "cards", cards.cards.__wrapped__)
    with pytest.raises(RuntimeError, match=r'needs CuPy.*"cuda".*"rocm"'):
        ax.device_put(1.0, "gpu")
    assert ax.devices() == ["cpu"]


def test_the_cpu_imports_nothing_for_gpus():
    code = "import sys, anyshape as ax; ax.jit(abs)(ax.device_put(1.0, 'cpu')); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "anyshape.compiler" in modules and "gpu" not in modules and "cupy" not in modules
