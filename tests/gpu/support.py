"""What the tests of the GPU schedule share. They run on the emulator, or on ANYSHAPE_TEST_DEVICE."""

import contextlib
import os
from unittest import mock

import numpy as np
import pytest
from table.checks import assert_same

import anyshape as ax
from anyshape.loops.gpu import cost, steps
from anyshape.runtime.gpu.device import Gpu

DEVICE = os.environ.get("ANYSHAPE_TEST_DEVICE", "emulator")
STRATEGIES = {
    "thread": cost.BY_THREAD,
    "block": cost.SMALL_TEAM,
    "large block": cost.LARGE_TEAM,
    "host": cost.BY_HOST,
}
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


def put(tree):
    return ax.device_put(tree, DEVICE)


@contextlib.contextmanager
def preferring(name):
    """Small inputs then take the kernels that other sizes would."""
    ranked = steps.Choice.strategies
    first = lambda choice, numbers: sorted(
        ranked(choice, numbers), key=lambda each: each != STRATEGIES.get(name)
    )
    with mock.patch.object(steps.Choice, "strategies", first):
        yield


@contextlib.contextmanager
def launched():
    """A list that gets the kernel of each launch."""
    kernels, launch = [], Gpu.launch

    def noting(gpu, kernel, *args):
        kernels.append(kernel)
        launch(gpu, kernel, *args)

    with mock.patch.object(Gpu, "launch", noting):
        yield kernels


def arrays(tree):
    """Each array, with a `Ragged` as its elements and its sizes."""
    parts = lambda leaf: [leaf.elements, *leaf.sizes] if isinstance(leaf, ax.Ragged) else [leaf]
    return [part for leaf in ax.tree.leaves(tree) for part in parts(leaf)]


def assert_on_device(tree):
    for leaf in ax.tree.leaves(tree):
        assert (leaf.elements if isinstance(leaf, ax.Ragged) else leaf).device == ax.devices(DEVICE)[0]


def assert_agrees(f, *calls, strategies=(None,), rtol=1e-11, **options):
    """`f` compiled for the device gives, for each list of arguments, what the CPU's evaluator does."""
    compiled = ax.jit(f, **options)
    for args in calls:
        with ax.disable_jit():
            want = f(*ax.device_put(args))
        for strategy in strategies:
            with preferring(strategy):
                got = compiled(*put(args))
            assert_on_device(got)
            assert_same(arrays(got), arrays(want), rtol, f"preferring {strategy}")


def normal(*shape, dtype=np.float64, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def batch(sizes, *tail):
    return ax.ragged([normal(size, *tail, seed=seed) for seed, size in enumerate(sizes)])
