"""The emulator must expose what a GPU would get wrong, or agreeing with it would prove little."""

import itertools

import numpy as np
import pytest

import anyshape as ax
from anyshape.core.dtypes import INT64
from anyshape.loops import builder, const, eq, when
from anyshape.loops.gpu import team
from anyshape.loops.gpu.ir import TEAM, THREAD, barrier
from anyshape.loops.gpu.kernel import Kernel
from anyshape.loops.ir import Buffer, Function, Space
from anyshape.loops.views import Dense
from anyshape.runtime.gpu.emulator import Emulator, EmulatorFault

from .support import normal

THREADS = 8


def run(write, teams=2):
    """Launch `write(out, shared)`, with an element of each for every thread."""
    with builder.function_body() as body:
        out, shared = (
            builder.declare(Buffer(INT64, (const(THREADS),), *place))
            for place in ((Space.OUTPUT, 0), (Space.SHARED,))
        )
        write(Dense(out, INT64), Dense(shared, INT64))
    gpu = Emulator(0)
    memory = gpu.allocate([teams, THREADS], INT64)
    gpu.launch(Kernel(Function([THREAD, TEAM], body), THREADS, {out: out}, [], []), teams, [memory], [])
    return memory.view(INT64).reshape(teams, THREADS)


def rotation(first_barrier=barrier, second_barrier=barrier):
    def write(out, shared):
        shared[THREAD] = THREAD + 10 * TEAM
        first_barrier()
        out[TEAM * THREADS + THREAD] = shared[(THREAD + 1) % THREADS]
        second_barrier()
        shared[THREAD] = 0

    return write


def lone_barrier(out, shared):
    with when(THREAD < 4):
        barrier()


def different_barriers(out, shared):
    for half in (THREAD < 4, THREAD >= 4):
        with when(half):
            barrier()


def barrier_between_blocks(out, shared):
    with when(eq(THREAD, 0) & eq(TEAM, 0)):
        out[0] = 1
    barrier()
    shared[THREAD] = out[0]


def past_the_end(out, shared):
    shared[THREAD + 1] = 0


def test_threads_meet_at_barriers_and_share_memory():
    np.testing.assert_array_equal(run(rotation()), np.roll(np.arange(THREADS), -1) + np.array([[0], [10]]))


def test_each_block_starts_with_poison_in_shared_memory():
    def write(out, shared):
        out[TEAM * THREADS + THREAD] = shared[THREAD]
        shared[THREAD] = 5

    assert (run(write) == -1).all()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (rotation(first_barrier=lambda: None), "raced"),
        (rotation(second_barrier=lambda: None), "raced"),
        (barrier_between_blocks, "block 1 raced"),
        (lone_barrier, "did not stop"),
        (different_barriers, "did not stop"),
        (past_the_end, "element 8, outside"),
    ],
)
def test_faults_are_found(write, message):
    with pytest.raises(EmulatorFault, match=message):
        run(write)


def test_a_launch_beyond_the_limits_is_refused():
    with pytest.raises(EmulatorFault, match="70000 blocks"):
        run(rotation(), teams=70_000)


def test_each_barrier_of_a_real_kernel_is_missed(monkeypatch):
    x = ax.device_put(normal(100), "emulator")
    for dropped in itertools.count():
        turns = itertools.count()
        monkeypatch.setattr(team, "barrier", lambda: next(turns) == dropped or barrier())  # noqa: B023
        try:
            ax.jit(lambda x: (x * dropped + 1).cumsum()[::-1] / x.sum())(x)  # noqa: B023
        except EmulatorFault:
            continue
        assert next(turns) == dropped > 2
        break
