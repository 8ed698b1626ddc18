"""Each instruction and each part of the schedule, through the tools of every architecture."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.core import dtypes
from anyshape.runtime.gpu import cards

from ..assembly import AMD, NVIDIA, assemble
from ..support import DEVICE, assert_agrees, batch, launched, normal

pytestmark = pytest.mark.skipif(DEVICE != "emulator", reason="A card's driver assembles all that it runs.")
REAL = sorted((dtype for dtype in dtypes.SUPPORTED if dtype.kind in "iuf"), key=str)


def instructions(x, y):
    common = [
        x + y,
        x * y,
        x - y,
        x // y,
        x % y,
        -x,
        abs(x),
        xp.maximum(x, y),
        x < y,
        x == y,
        x.sum(),
        x.max(),
    ]
    if x.dtype.kind == "f":
        own = [
            x / y,
            xp.sqrt(x),
            xp.floor(x),
            xp.ceil(x),
            xp.trunc(x),
            xp.rint(x),
            xp.copysign(x, y),
            xp.sin(x),
        ]
    else:
        own = [x & y, x ^ y, x << y, x >> y, lax.clz(x), lax.population_count(x)]
    return *common, *own, *(x.astype(dtype) for dtype in [*REAL, bool])


def assert_assembles(kernels, architectures=NVIDIA + AMD):
    assert kernels
    for kernel in dict.fromkeys(kernels):
        assemble(kernel, architectures)


@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_every_instruction(dtype):
    with launched() as kernels:
        assert_agrees(instructions, (normal(2, 90) * 20).astype(np.int64).astype(dtype), rtol=1e-6)
    assert_assembles(kernels)


def test_checks_atomics_probes_and_scratch_on_every_architecture_that_is_offered():
    def loss(table, indices):
        return ax.vmap(lambda i: xp.sum(xp.cumsum(table[i]) ** 2))(indices).sum()

    indices = (abs(batch([3, 80, 0])) * 9).astype(int)
    with launched() as kernels:
        assert_agrees(ax.grad(loss), (normal(99), indices), strategies=["thread", "block"])
    assert_assembles(kernels, ["sm_70", *NVIDIA, *cards.AMD_TARGETS])


def test_arguments_passed_by_address():
    with launched() as kernels:
        ax.jit(xp.stack)(ax.device_put(list(normal(520, 1)), DEVICE))
    assert_assembles(kernels)
