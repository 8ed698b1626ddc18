"""The calls of CuPy, against the real package. It imports with no card, but then it can run nothing."""

import importlib
import inspect
import struct
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

import anyshape as ax
from anyshape.runtime.gpu import cards
from anyshape.runtime.gpu.emulator import Emulator

from ..support import DEVICE, launched, normal, put
from ..test_libraries import CASES

pytestmark = pytest.mark.skipif(DEVICE != "emulator", reason="On a card, every test calls CuPy.")
H100 = {"name": b"NVIDIA H100", "major": 9, "minor": 0}


@pytest.fixture(scope="module")
def cupy():
    module = importlib.import_module("cupy")
    # Importing these would load NVIDIA's libraries, which the test does not need.
    with mock.patch.dict(vars(module.cuda), cublas=mock.Mock(), cusolver=mock.Mock(), cufft=mock.Mock()):
        importlib.import_module("cupyx.scipy.linalg")
        importlib.import_module("cupyx.scipy.fft")
    return module


class AsCupyTakes:
    """A module of NumPy or SciPy that accepts only the calls that its twin in CuPy would."""

    def __init__(self, module, twin, calls):
        self.module, self.twin, self.calls = module, twin, calls

    def __getattr__(self, name):
        own, twin = getattr(self.module, name), getattr(self.twin, name)
        if inspect.ismodule(own):
            return AsCupyTakes(own, twin, self.calls)

        def call(*args, **kwargs):
            self.calls.append(inspect.signature(twin).bind(*args, **kwargs))
            return own(*args, **kwargs)

        return call


@pytest.mark.parametrize("routine", CASES)
def test_library_calls_fit_the_signatures(cupy, routine, monkeypatch):
    calls, load = [], importlib.import_module
    monkeypatch.setattr(Emulator, "arrays", AsCupyTakes(np, cupy, calls))
    monkeypatch.setattr(
        Emulator, "module", lambda _, name: AsCupyTakes(load(name), load(f"cupyx.{name}"), calls)
    )
    f, a = CASES[routine]
    ax.jit(f)(put(a))
    assert calls


def test_errors_have_the_types_that_are_caught(cupy):
    assert issubclass(cupy.cuda.memory.OutOfMemoryError, MemoryError)
    assert cupy.linalg.LinAlgError is np.linalg.LinAlgError


def test_a_missing_driver_is_named(cupy):
    if cupy.cuda.is_available():
        pytest.skip("This machine has a card.")
    with pytest.raises(RuntimeError, match="no GPU with a working driver: cudaError"):
        ax.device_put(1.0, "gpu")
    assert ax.devices() == ["cpu"]


def card_for(cupy, properties):
    """A card on a CuPy whose functions do nothing. They have the real ones' attributes and signatures."""
    like = lambda real: mock.create_autospec(real, instance=inspect.isclass(real))
    memory, module, stream = map(like, [cupy.ndarray, cupy.cuda.Module, cupy.cuda.Stream])
    memory.shape, memory.data = (8,), like(cupy.cuda.MemoryPointer)
    memory.data.ptr = 1 << 40
    cuda = mock.Mock(cupy.cuda, runtime=mock.Mock(cupy.cuda.runtime, is_hip="gcnArchName" in properties))
    cuda.runtime.getDeviceProperties.return_value = properties
    cuda.Module.return_value, cuda.get_current_stream.return_value = module, stream
    cuda.Device = mock.create_autospec(cupy.cuda.Device)
    empty = mock.create_autospec(cupy.empty, return_value=memory)
    return cards.Card(SimpleNamespace(cuda=cuda, empty=empty), 1), module, stream


@pytest.mark.parametrize(
    ("properties", "mark"),
    [
        (H100, b".target sm_90"),
        (H100 | {"major": 12}, b".target sm_90"),
        (H100 | {"major": 8, "minor": 6}, b".target sm_80"),
        (H100 | {"major": 7, "minor": 5}, b".target sm_70"),
        ({"name": b"MI250X", "gcnArchName": b"gfx90a:sramecc+:xnack-"}, b"amdgcn-amd-amdhsa--gfx90a"),
    ],
)
def test_a_launch(cupy, properties, mark):
    with launched() as kernels:
        put(normal(9)) + put(1.0)
    kernel, (card, module, stream) = kernels[-1], card_for(cupy, properties)
    words = range(len(kernel.words))
    with card.current():
        memory = card.upload(np.zeros(1))
        card.launch(kernel, 5, [memory] * len(kernel.memory), words)
        card.download(memory)
    card.arrays.cuda.Device.assert_called_once_with(1)
    assert mark in module.load.call_args.args[0] and stream.synchronize.called
    grid, block, (packed,) = module.get_function.return_value.call_args.args
    assert (grid, block, packed.size) == ((5,), (kernel.threads,), 1)
    assert list(struct.unpack(f"{packed.itemsize // 8}q", packed)) == [1 << 40] * len(kernel.memory) + [
        *words
    ]


def test_a_card_that_is_too_old_is_refused(cupy):
    card, *_ = card_for(cupy, {"name": b"Tesla P100", "major": 6, "minor": 0})
    with pytest.raises(RuntimeError, match="cannot compile for the Tesla P100"):
        card.launch(mock.Mock(), 1, [], [])
