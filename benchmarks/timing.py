"""The one way that the benchmarks take a time."""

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
