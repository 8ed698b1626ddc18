"""How compile time, memory and threads scale. Figures are ratios of measurements in this run."""

import contextlib
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
from timing import best_times, peak_bytes, seconds

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.runtime import threads

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
rng = np.random.default_rng(0)
ELEMENTS = 10**7


def repeated(step, length):
    def program(x):
        for number in range(length):
            x = step(x, 1 + number / length)
        return x.sum()

    return program


def recurrence(x, c):
    return lax.scan(lambda total, v: (c * total + v,) * 2, 0.0, x)[1]


# A step of a long program, the shape that it runs at, whether it is differentiated, and the shorter length.
LONG_PROGRAMS = {
    "scalar arithmetic": (lambda x, c: x * c + 1, (), False, 1000),
    "elementwise": (lambda x, c: xp.tanh(x * c) + x, (1000,), False, 50),
    "elementwise gradient": (lambda x, c: xp.tanh(x * c) + x, (1000,), True, 30),
    "reductions": (lambda x, c: x - c * x.mean(0), (50, 20), False, 30),
    "products, gradient": (lambda x, c: xp.tanh(x @ x.T * c), (8, 8), True, 10),
    "updates": (lambda x, c: x.at[int(90 * c) % 100].add(x[3]), (100,), False, 200),
    "scans": (recurrence, (100,), False, 30),
}


def compile_seconds(step, shape, has_gradient, length):
    program = repeated(step, length)
    return seconds(lambda: ax.jit(ax.grad(program) if has_gradient else program)(np.ones(shape)))


def chain(x):
    centred = 2 * x - xp.exp(x).mean()
    return xp.sum(centred * xp.tanh(centred) + x) / xp.max(abs(x))


def costly_term_in_two_passes(x):
    return xp.sum((xp.exp(x) - xp.exp(x).mean()) ** 2)


def rows(x):
    y = xp.exp(x - x.max(1, keepdims=True))
    return xp.sum((y / y.sum(1, keepdims=True)) ** 2)


def call_on_large_input(function, rank):
    compiled, x = (
        ax.jit(function, shapes=["n" if rank == 1 else "(n, m)"]),
        np.ones((ELEMENTS,) if rank == 1 else (ELEMENTS // 1000, 1000)),
    )
    compiled(np.ones((2,) * rank))
    return lambda: compiled(x)


def updates_in_a_loop(size):
    f = ax.jit(lambda x: lax.fori_loop(0, 10**6, lambda i, x: x.at[i % 1000].add(x[i % 999]), x)[0])
    x = xp.zeros(size)
    return lambda: f(x)


def series(w, batch):
    one = lambda x: lax.scan(lambda h, row: (xp.tanh(w @ h + row), None), xp.zeros(len(w)), x)[0].sum()
    return ax.vmap(one)(batch).sum()


def thread_times(function, *args):
    compiled, args = ax.jit(function), ax.device_put(args)

    def on(count):
        return lambda: (threads.set_thread_count(count), compiled(*args))

    # The two are timed apart, since a worker spins for a moment after its last job.
    return [best_times(on(count))[0] for count in (1, 2)]


def seconds_to_stop(function, quick, endless):
    """From Ctrl-C to the exception."""
    function(quick)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    start = time.perf_counter()
    with contextlib.suppress(KeyboardInterrupt):
        function(endless)
    return time.perf_counter() - start - 0.2


def main():
    ax.config.update("cache_megabytes", 0)
    ax.jit(xp.sin)(np.ones(10**6))
    print("Compile time of a program ten times as long")
    for name, (*program, length) in LONG_PROGRAMS.items():
        short = min(compile_seconds(*program, length + extra) for extra in (-1, 1))
        print(f"  {name:22} {compile_seconds(*program, 10 * length) / short:.1f}")

    print("Peak memory, over the size of the input")
    chains = {
        "elementwise chain": (chain, 1),
        "costly term used twice": (costly_term_in_two_passes, 1),
        "softmax of rows": (rows, 2),
    }
    for name, case in chains.items():
        print(f"  {name:22} {peak_bytes(call_on_large_input, *case) / (8 * ELEMENTS):.5f}")
    small, large = best_times(updates_in_a_loop(1000), updates_in_a_loop(100_000))
    print(f"A million updates in a loop, of an array 100 times as large: {large / small:.2f}")

    print("Speed on two threads, over one")
    cases = {
        "gammaln": (ax.scipy.special.gammaln, rng.uniform(0.1, 30, 10**6)),
        "pairs": (lambda x: xp.exp(-((x[:, None] - x) ** 2)).sum(), rng.normal(size=2000)),
        "matrix product": (xp.matmul, *rng.normal(size=(2, 600, 600))),
        "small eigh": (xp.linalg.eigvalsh, rng.normal(size=(5000, 6, 6))),
        "ragged gradient": (
            ax.grad(series),
            rng.normal(size=(24, 24)) / 9,
            ax.ragged([rng.normal(size=(n, 24)) for n in rng.integers(200, size=300)]),
        ),
        "a small call": (xp.tanh, rng.normal(size=100)),
    }
    for name, case in cases.items():
        one, two = thread_times(*case)
        print(f"  {name:22} {one / two:.2f}")

    from endless import ENDLESS

    signal.signal(signal.SIGINT, signal.default_int_handler)
    print(
        f"Most seconds from Ctrl-C to the end of a loop: "
        f"{max(seconds_to_stop(*x) for x in ENDLESS.values()):.3f}"
    )

    thread_times(*cases["gammaln"])
    before = time.process_time()
    time.sleep(1)
    print(
        f"Share of a processor that the pool uses in the second after a job: "
        f"{time.process_time() - before:.4f}"
    )


if __name__ == "__main__":
    main()
