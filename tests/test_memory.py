"""Large results, and sizes at the limits of memory."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax


def address(x):
    return np.asarray(x).ctypes.data


@pytest.mark.parametrize("hold", [lambda x: x[5:], np.asarray, lambda x: memoryview(np.asarray(x))])
def test_a_result_is_used_again_only_when_nothing_can_see_it(hold):
    fill = ax.jit(lambda value: xp.full(100_000, value))
    first = fill(1.0)
    place, view = address(first), hold(first)
    del first
    others = [fill(2.0) for _ in range(3)]
    assert place not in map(address, others)
    assert_array_equal(view, 1.0)
    del view
    assert address(fill(3.0)) == place


@pytest.mark.parametrize("n", [2**40, 2**31, 2**22, 2**15])
@pytest.mark.parametrize("is_result", [False, True])
def test_an_array_that_cannot_be_allocated_raises_at_once(n, is_result):
    def f(x):
        cube = lax.fori_loop(0, 2, lambda i, c: c.at[i, i, i].set(1), xp.zeros((x.shape[0],) * 3))
        return cube if is_result else cube[0, 0]

    compiled = ax.jit(f, shapes=["(n, 0)"])
    with pytest.raises(MemoryError):
        compiled(np.ones((n, 0)))
    assert compiled(np.ones((2, 0)))[0].sum() == 1


UNDER_A_CAP = """
import resource, numpy as np, anyshape as ax
f = ax.jit(ax.vmap(lambda x: ax.numpy.median(x[:, None] - x)))
small, large = ax.ragged([np.ones(9)] * 500), ax.ragged([np.ones(9)] * 500 + [np.ones(40_000)])
f(small)
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
try:
    f(large)
except MemoryError as error:
    print(error, f(small).sum())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce the cap.")
def test_running_out_of_memory_inside_a_batch():
    output = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True).stdout
    assert output.startswith("Cannot allocate 12,800,000,000 bytes")
    assert output.endswith(" 0.0\n")


@pytest.mark.soak
@pytest.mark.parametrize("shapes", [None, ["n"]])
def test_arrays_beyond_two_to_the_31(shapes):
    size = 2**31 + 77
    x = np.zeros(size, np.int8)
    x[[5, -2]] = 3, 7
    f = lambda x: (x.sum(), xp.argmax(x), x[size - 2], x[::-1] + 1)
    total, place, element, following = ax.jit(f, shapes=shapes)(x)
    assert (total, place, element) == (10, size - 2, 7)
    assert (following[1], following[size - 6], following[-1]) == (8, 4, 1)
