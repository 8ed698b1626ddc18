"""Programs that reach each part of the GPU schedule, at sizes that fill several blocks."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.loops import ir
from anyshape.loops.gpu.arguments import Channel, Scratch
from anyshape.loops.gpu.ir import Instruction
from anyshape.runtime.gpu import host

from .catalogue import gaussian_process
from .support import STRATEGIES, assert_agrees, batch, launched, normal, preferring, put

ON_DEVICE = ["thread", "block"]
SIZES = [3, 0, 200, 1, 70, 65, 9]


def calls(kernel):
    return [x.target for x in ir.walk(kernel.function.body) if isinstance(x, ir.Call)]


def launches(f, *args, **options):
    with launched() as kernels:
        ax.jit(f, **options)(*put(args))
    return kernels


def rnn(w, xs):
    return xp.sum(lax.scan(lambda h, x: (xp.tanh(w @ h + x), None), xp.zeros(len(w)), xs)[0] ** 2)


def test_elementwise_code_is_one_launch_with_no_barrier():
    f, args = lambda x, y, s: xp.where(x > y, x * s, y), (normal(300, 37), normal(37), 2.0)
    assert_agrees(f, args, shapes=["(n, m)", "m", None], rtol=0)
    (kernel,) = launches(f, *args, shapes=["(n, m)", "m", None])
    assert Instruction.BARRIER not in calls(kernel)


def test_reductions_along_each_axis():
    f = lambda x: (x.sum(), x.max(0), (x > 0).all(1))
    assert_agrees(f, [normal(20, 70)], [normal(1, 3)], strategies=STRATEGIES, shapes=["(n, m)"])


def test_a_long_sum_in_single_precision_stays_accurate():
    x = np.full((2, 300_000), 0.1, np.float32)
    f = ax.jit(lambda x: x.sum(1), shapes=["(n, m)"])
    for strategy in [*ON_DEVICE, None]:
        with preferring(strategy):
            np.testing.assert_allclose(f(put(x)), x.sum(1, np.float64), 2e-5)


def test_prefix_sums_by_a_thread_a_block_and_the_grid():
    f = lambda x: lax.cumsum(x, reverse=True)
    assert_agrees(f, *([normal(n)] for n in (0, 64, 65, 1000, 70_001)), shapes=["n"])


def test_scattered_sums_use_atomics():
    f = lambda x, ids: xp.zeros(50, x.dtype).at[ids].add(x)
    args = normal(40_000, dtype=np.float32), np.random.default_rng(0).integers(0, 50, 40_000)
    assert_agrees(f, args, (args[1].astype(np.int8), args[1]), rtol=1e-5)
    assert any(Instruction.ATOMIC_ADD in calls(kernel) for kernel in launches(f, *args))


def test_a_scan_of_a_small_state_is_one_launch():
    args = normal(24, 24) / 5, normal(300, 24)
    assert_agrees(rnn, args)
    (kernel,) = launches(rnn, *args)
    assert Instruction.BARRIER in calls(kernel)


def test_a_while_loop_on_the_host_or_in_one_block():
    f = lambda x: lax.while_loop(lambda x: abs(x).sum() > 1, lambda x: (x - xp.roll(x, 1) / 2) / 3, x)
    assert_agrees(f, [normal(300)], strategies=["block", "host"], shapes=["n"])


def test_scans_within_items_take_as_many_launches_for_any_length():
    f = ax.grad(lambda w, xs: ax.vmap(rnn, (None, 0))(w, xs).sum())
    w = normal(12, 12) / 4
    assert_agrees(f, (w, batch(SIZES, 12)), strategies=ON_DEVICE)
    with preferring("block"):
        assert len(launches(f, w, batch([2, 3], 12))) == len(launches(f, w, batch([90, 400], 12)))


def test_a_small_matrix_takes_a_thread_and_a_large_item_a_block():
    by_thread = launches(xp.linalg.cholesky, np.broadcast_to(np.eye(3), (20_000, 3, 3)))
    assert [kernel.threads for kernel in by_thread] == [STRATEGIES["thread"].threads]
    *_, by_block = launches(ax.vmap(lambda x: xp.tanh(x @ x.T).sum()), batch([40, 60, 50] * 4, 8))
    assert by_block.threads != STRATEGIES["thread"].threads and Instruction.BARRIER in calls(by_block)


def test_items_get_memory_for_their_own_sizes(monkeypatch):
    f, args = ax.vmap(gaussian_process), (batch([5, 0, 30, 1, 12], 3), batch([5, 0, 30, 1, 12]))
    assert_agrees(f, args, strategies=ON_DEVICE, rtol=1e-9)
    sources = [source for kernel in launches(f, *args) for source in kernel.memory.values()]
    assert Channel.NEEDS in sources and any(isinstance(source, Scratch) for source in sources)
    # With room for one team alone, it takes the items in turn.
    monkeypatch.setattr(host, "SCRATCH_BYTES", 1)
    assert_agrees(f, args, strategies=ON_DEVICE, rtol=1e-9)


def halved(x):
    """Its gradient keeps a state for each trip, and the values decide how many there are."""
    return xp.sum(lax.while_loop(lambda x: abs(x).sum() > 0.1, lambda x: xp.sin(x) / 2, x) ** 2)


def probes(kernels):
    return [kernel for kernel in kernels if Channel.NEEDS in kernel.memory.values()]


def test_a_probe_is_repeated_when_it_needs_memory_itself():
    f, xs = ax.vmap(ax.grad(halved)), batch([4, 0, 70, 9])
    assert_agrees(f, [xs], strategies=ON_DEVICE)
    with preferring("block"):
        assert len(probes(launches(f, xs))) > 1


def test_a_probe_leaves_the_state_of_a_scan_as_it_was():
    f = lambda x: lax.scan(lambda x, _: (x + 99 * ax.grad(halved)(x), x), x, None, length=3)
    assert_agrees(f, [normal(3)])
    assert probes(launches(f, normal(3)))


def test_memory_for_a_branch_on_the_data():
    f = ax.vmap(lambda x: lax.cond(x.sum() > 0, lambda: xp.outer(x, x).cumsum(1).sum(0), lambda: x))
    assert_agrees(f, [batch(SIZES)], strategies=ON_DEVICE)


def test_results_whose_sizes_the_device_finds():
    assert_agrees(ax.vmap(lambda x: xp.outer(x[1:], x)), [batch([3, 0, 5])], [batch([])])


def test_the_host_branches_on_values_of_the_device():
    def f(x, count):
        x = lax.cond(xp.tanh(x.sum()) > 0, lambda: x + 1, lambda: x[::-1])
        return lax.fori_loop(0, count, lambda i, x: x / x.max() + i, x)

    assert_agrees(
        f,
        *((sign * abs(normal(99)), np.int8(3)) for sign in (1, -1)),
        shapes=["n", None],
        strategies=["host"],
    )


def test_more_items_than_one_window_and_one_block():
    sizes = np.random.default_rng(0).integers(0, 6, 700)
    assert_agrees(ax.vmap(lambda x: x[::-1] - x.sum()), [batch(sizes)], strategies=ON_DEVICE)


def test_python_is_called_in_order():
    seen = []

    def item(x):
        ax.debug.callback(lambda total: seen.append(float(total)), x.sum())
        return ax.pure_callback(np.cbrt, ax.ShapeDtypeStruct((), x.dtype), x.sum())

    result = ax.jit(ax.vmap(item))(put(ax.ragged([np.ones(n) for n in (1, 27, 8)])))
    np.testing.assert_allclose(result, [1, 3, 2])
    assert seen == [1, 27, 8]


def test_more_arguments_than_a_launch_can_pass():
    args = [normal(3, seed=seed) for seed in range(520)]
    with launched() as kernels:
        assert_agrees(xp.stack, [args])
    assert max(len(kernel.memory) for kernel in kernels) > 512


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arithmetic_gives_the_bits_of_numpy(dtype):
    x, y = normal(2, 3000, dtype=dtype)
    x[:100] *= np.finfo(dtype).smallest_normal
    f = lambda module, x, y: (x * y + y, x / y, x * y, module.sqrt(abs(x)))
    for got, want in zip(ax.jit(lambda x, y: f(xp, x, y))(*put((x, y))), f(np, x, y)):
        np.testing.assert_array_equal(got, want, strict=True)
