"""Memory stays flat, however many calls are made and functions are dropped."""

import gc
import sys
import weakref

import numpy as np
import pytest
from processes import run

import anyshape as ax
from anyshape.api import traces
from anyshape.compiler import executable

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It reads the size of the process in /proc.")


def growth(code, warm_up, count, **environment):
    """How many bytes a fresh process gains in `count` runs of the function `step`, which `code` defines."""
    measure = f"""
        import gc, os
        def size():
            gc.collect()
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for k in range({warm_up + count}):
            if k == {warm_up}:
                before = size()
            step(k)
        print(size() - before)
    """
    return int(run(code + measure, **environment))


@pytest.mark.parametrize("count", [10_000, pytest.param(1_000_000, marks=pytest.mark.soak)])
def test_many_calls(count):
    code = """
        fixed = ax.jit(lambda p, k: {"a": p["a"] * 2, "b": p["a"][k]})
        sized = ax.jit(lambda x: xp.cumsum(x)[::2], shapes=["n"])
        packed = ax.jit(ax.vmap(lambda x: x[1:]))
        called_back = ax.jit(lambda x: ax.pure_callback(np.negative, x, x))
        data, batch = np.ones(5000), ax.ragged([[1.0], [2.0, 3.0]])
        def step(k):
            fixed({"a": data[:8]}, k % 8)
            sized(data[: k % 5000])
            if k % 4 == 0:
                packed(batch), called_back(data[:3]), xp.sin(data[:8]) + k
                try:
                    fixed({"a": data[:8]}, 8)
                except IndexError:
                    pass
    """
    assert growth(code, 6000, count) < 2**18


@pytest.mark.parametrize("count", [400, pytest.param(5000, marks=pytest.mark.soak)])
def test_many_functions_compiled_and_dropped(count):
    code = """
        from anyshape.compiler import executable
        executable._MOST_CACHED = 8  # So that it is full after a short warm-up.
        def step(k):
            assert ax.jit(lambda x: x + k)(1) == k + 1
    """
    # llvmlite's pass builder loses 1.5 kB each time that one is made, and cannot be used twice.
    assert growth(code, 70, count) < 2**19 + 2500 * count


def test_dropped_functions_do_not_hoard_what_they_closed_over(monkeypatch):
    monkeypatch.setattr(executable, "_MOST_BYTES_HELD", 2**20)

    def use():
        table = ax.numpy.asarray(np.arange(100_000.0))
        assert ax.jit(lambda k: table[k])(3) == 3
        return weakref.ref(table.data)

    tables = [use() for _ in range(12)]
    gc.collect()
    assert sum(table() is not None for table in tables) <= executable._LEAST_CACHED


def test_a_function_keeps_a_bounded_number_of_traces(monkeypatch):
    monkeypatch.setattr(traces, "MOST_TRACES", 3)
    function = ax.jit(lambda x, label: x, static_argnums=1)
    assert [function(k, k) for k in range(6)] == list(range(6)) and len(function.explain().splitlines()) == 3
