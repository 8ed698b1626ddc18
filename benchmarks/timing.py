"""How the benchmarks measure time and memory."""

import multiprocessing
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter


def seconds(call):
    start = perf_counter()
    call()
    return perf_counter() - start


def best_times(*calls, budget=0.3):
    """The least time of each call after a warm-up. They take turns, so that noise falls on all alike."""
    for call in calls:
        call()
    rounds, deadline = [], perf_counter() + budget
    while len(rounds) < 3 or perf_counter() < deadline:
        rounds.append([seconds(call) for call in calls])
    return [min(times) for times in zip(*rounds)]


def _peak_of_call(prepare, *args):
    call = prepare(*args)
    tracemalloc.start()
    call()
    return tracemalloc.get_traced_memory()[1]


def peak_bytes(prepare, *args):
    """What `prepare(*args)()` allocates at its peak, results and the scratch memory of every thread included.

    It runs in a new process, since threads keep their scratch memory from one call to the next.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_peak_of_call, prepare, *args).result()
