"""Compiled code beside signals, threads and child processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import processes
import pytest
from endless import ENDLESS, until_negative

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.runtime import threads

rng = np.random.default_rng(0)


@pytest.fixture
def thread_count():
    yield threads.set_thread_count
    threads.set_thread_count(threads.default_thread_count())


def in_python(code, **environment):
    result = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    return result.stdout.strip() or result.stderr.splitlines()[-1]


def threaded_sum(x):
    return float(ax.jit(lambda x: xp.sum(xp.sin(x)), shapes=["n"])(x))


@pytest.mark.parametrize("name", ENDLESS)
@pytest.mark.parametrize("count", [1, 3])
def test_ctrl_c_stops_a_compiled_loop_and_the_library_still_works(name, count, thread_count):
    compiled, quick, endless = ENDLESS[name]
    thread_count(count)
    before = compiled(quick)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can fire only if the call has released the GIL.
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        compiled(endless)
    signal.signal(signal.SIGINT, previous)
    np.testing.assert_array_equal(compiled(quick), before)


def test_a_signal_handler_may_call_compiled_code_and_ends_the_call_only_by_raising():
    sums = []

    def handler(*_):
        sums.append(threaded_sum(np.zeros(10**6)))
        if len(sums) == 2:
            raise TimeoutError
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()

    endless, previous = ax.jit(until_negative), signal.signal(signal.SIGINT, handler)
    endless(-1.0)
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(TimeoutError):
        endless(2.0)
    signal.signal(signal.SIGINT, previous)
    assert sums == [0, 0]


def test_the_number_of_threads_never_changes_a_bit(thread_count):
    def loss(w, batch):
        series = lambda x: lax.scan(
            lambda h, row: (xp.tanh(w @ h + row), None), xp.zeros(len(w), w.dtype), x
        )[0]
        return ax.vmap(series)(batch).sum()

    def results(w, batch, table, bins):
        return [
            *ax.value_and_grad(loss)(w, batch), table.sum(), table.sum(0), table.T @ table,
            xp.cumsum(table.ravel()), xp.zeros(10, w.dtype).at[bins].add(table[:, 0]),
        ]  # fmt: skip

    normal = lambda *shape: rng.normal(size=shape).astype(np.float32)
    for width in (2, 20):
        batch = ax.ragged([normal(n, width) for n in rng.integers(300, size=500)])
        args, runs = (normal(width, width) / 9, batch, normal(30_011, 37), rng.integers(10, size=30_011)), []
        for count in (1, 2, 5):
            thread_count(count)
            runs.append([np.asarray(x).tobytes() for x in ax.jit(results)(*args)])
        assert runs[0] == runs[1] == runs[2]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_works_after_the_pool_has_run(method):
    x = rng.normal(size=10**6)
    expected = threaded_sum(x)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(threaded_sum, [x]).get(120) == expected


COUNT_THREADS = """
import os, numpy as np, anyshape as ax
f = ax.jit(lambda x: ax.numpy.sin(x).sum(), shapes=["n"])
before = len(os.listdir("/proc/self/task"))
f(np.ones({size}))
print(len(os.listdir("/proc/self/task")) - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It counts threads in /proc.")
@pytest.mark.parametrize(
    "setup, setting, size, started",
    [
        ("", "3", 10**6, "2"),
        ("", "3", 100, "0"),
        ("import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])", "", 10**6, "0"),
        ("", "many", 10**6, "ValueError: ANYSHAPE_NUM_THREADS must be a positive integer, not 'many'."),
    ],
)
def test_workers_start_only_as_allowed_and_needed(setup, setting, size, started):
    assert in_python(setup + COUNT_THREADS.format(size=size), ANYSHAPE_NUM_THREADS=setting) == started


def test_scipy_keeps_to_one_thread_for_small_eager_work_and_gets_its_threads_back():
    code = """
        from anyshape.core.blas_threads import thread_controls, without_stalls
        count = thread_controls()[0]
        usual, seen = count(), without_stalls(lambda a: count())
        small = seen(np.ones((99, 99))), seen(np.ones((999, 999))) == usual
        xp.linalg.inv(np.eye(99)), ax.jit(xp.linalg.inv)(np.eye(300))
        print(*small, count() == usual)
    """
    assert processes.run(code, OPENBLAS_NUM_THREADS=2) == "1 True True"
