"""Eight Python threads trace, compile and call at once."""

import dataclasses
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import run

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.runtime import threads

THREADS = 8


def together(work):
    """`work(number)` on each thread, all starting at once and taking turns as often as Python allows."""
    barrier, interval = threading.Barrier(THREADS), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(lambda number: (barrier.wait(), work(number))[1], range(THREADS)))
    finally:
        sys.setswitchinterval(interval)


def test_the_first_use_of_the_compiler():
    code = """
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        barrier = threading.Barrier(8)
        works = [
            lambda: ax.jit(lambda x: xp.exp(x).sum())(np.zeros(10**6)) == 10**6,
            lambda: ax.scipy.special.gammaln(np.ones(3)).sum() == 0,
            lambda: ax.jit(xp.linalg.cholesky)(4 * np.eye(300)).trace() == 600,
            lambda: ax.lax.fori_loop(0, 5, lambda i, total: total + i, 0) == 10,
        ]
        print(all(ThreadPoolExecutor(8).map(lambda work: (barrier.wait(), work())[1], works * 2)))
    """
    assert run(code, ANYSHAPE_CACHE_MB=0) == "True"


@pytest.mark.parametrize("rounds", [1, pytest.param(40, marks=pytest.mark.soak)])
def test_each_thread_compiles_its_own_functions(rounds):
    def work(number):
        for scale in range(number + 1, THREADS * rounds + 1, THREADS):
            total = lambda w, x, scale=scale: lax.scan(lambda c, row: (c + scale * w * row, None), 0.0, x)[0]
            loss = lambda w, batch, total=total: ax.vmap(total, (None, 0))(w, batch).sum()
            batch = ax.ragged([np.ones(number), np.ones(3)])
            assert ax.jit(ax.grad(loss))(1.0, batch) == scale * (number + 3)

    together(work)


@pytest.mark.parametrize("calls", [150, pytest.param(20_000, marks=pytest.mark.soak)])
def test_all_threads_share_one_function(calls):
    @dataclasses.dataclass
    class Box:
        x: object

    pick = ax.jit(lambda box, k, n: (box.x[k] * n, box.x[1:]), shapes=["n", None, None], static_argnums=2)

    def work(number):
        for call in range(calls):
            x = np.arange(2 + (call + number) % 9, dtype=["f4", "f8", "i8"][number % 3]) + number
            value, rest = pick(Box(x), 1, call % 2)
            assert value == x[1] * (call % 2) and rest.tolist() == x[1:].tolist() and rest.dtype == x.dtype
            with pytest.raises(IndexError, match=f"Index {100 + number} .* size {len(x)}"):
                pick(Box(x), 100 + number, 0)

    together(work)


def test_all_threads_transform_one_function():
    inner = ax.jit(lambda x: lax.fori_loop(0, 2, lambda _, y: y * y, x))
    transforms = [ax.grad(inner), ax.jit(ax.grad(inner)), ax.jacfwd(inner), ax.grad(ax.checkpoint(inner))]
    assert together(lambda k: transforms[k % 4](float(k))) == [4 * k**3 for k in range(THREADS)]


def test_all_threads_want_the_pool():
    x, total = np.random.default_rng(0).normal(size=500_000), ax.jit(lambda x, k: xp.sin(k * x).sum())
    expected = [[total(x, float(k)).item()] * 5 for k in range(THREADS)]
    assert together(lambda k: [total(x, float(k)).item() for _ in range(5)]) == expected


def test_a_trace_belongs_to_its_thread():
    def traced(x):
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(lambda: float(xp.ones(3).sum())).result() == 3
            with pytest.raises(ax.errors.UnexpectedTracerError):
                pool.submit(xp.sin, x).result()
        return x

    assert ax.jit(traced)(1.0) == 1


@pytest.mark.parametrize("count", [2, 3, 7])
def test_each_task_runs_once_whoever_takes_it(count):
    def f(x):
        return lax.fori_loop(0, 200, lambda _, y: y + xp.floor(xp.exp(x)), xp.zeros_like(x))

    compiled = ax.jit(f, shapes=["n"])
    try:
        threads.set_thread_count(count)
        for size in (3000, 20_000, 77_777, 400_000):
            np.testing.assert_array_equal(compiled(np.zeros(size)), 200)
    finally:
        threads.set_thread_count(threads.default_thread_count())
