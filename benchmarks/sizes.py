"""Shows that cost follows the real sizes. Every figure is a ratio of two measurements in this run."""

import numpy as np
from timing import best_times, peak_bytes

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax, nn

rng = np.random.default_rng(0)


def smoothing(x):
    return lax.scan(lambda level, y: (xp.tanh(0.9 * level + y), None), 0.0, x)[0]


def gaussian_process(x):
    k = xp.exp(-((x[:, None] - x) ** 2)) + xp.eye(x.shape[0])
    return x @ xp.linalg.solve(k, x)


# Each function of a vector, with the sizes that it is tried at.
FUNCTIONS = {
    "elementwise": (lambda x: 2 * x * x + 1, (64, 101, 1000, 100_003)),
    "variance": (xp.var, (64, 101, 1000, 100_003)),
    "softmax": (nn.softmax, (64, 101, 1000, 100_003)),
    "cumsum": (xp.cumsum, (64, 101, 1000, 100_003)),
    "stencil": (lambda x: xp.sum((x[2:] - 2 * x[1:-1] + x[:-2]) ** 2), (64, 101, 1000, 100_003)),
    "sort": (xp.sort, (64, 101, 1000, 100_003)),
    "scan gradient": (ax.grad(smoothing), (64, 101, 1000, 100_003)),
    "pairs": (lambda x: xp.sum(xp.exp(-((x[:, None] - x) ** 2))), (64, 101, 1000)),
    "products": (lambda x: (lambda a: xp.sum((a @ a) ** 2))(x[:, None] - x), (64, 101, 300)),
    "gaussian process": (gaussian_process, (64, 101, 300)),
}


def table(title, ratio):
    print(title)
    for name, (function, sizes) in FUNCTIONS.items():
        print(f"  {name:18}", *(f"n = {n}: {ratio(function, n):.2f}".ljust(17) for n in sizes))


def time_ratio(f, args, other, other_args):
    first, second = best_times(lambda: f(*args), lambda: other(*other_args), budget=0.1)
    return first / second


def any_size_over_fixed(function, n):
    x = xp.asarray(rng.normal(size=n))
    return time_ratio(ax.jit(function, shapes=["n"]), [x], ax.jit(function), [x])


def roomy_over_exact(function, n):
    # The result is summed, so that there is no padded output to fill with zeros.
    masked = ax.jit(ax.mask(lambda x: xp.sum(function(x)), ["n"], ""))
    x = xp.asarray(rng.normal(size=100 * n))
    return time_ratio(masked, [[x], {"n": n}], masked, [[x[:n]], {"n": n}])


def recurrent(w, x):
    return lax.scan(lambda h, y: (xp.tanh(w @ h + y), None), xp.zeros(len(w)), x)[0].sum()


def ragged_gradient(width, lengths):
    """A call of the gradient of a summed loss. With a small `width` the items run across SIMD lanes."""
    gradient = ax.jit(ax.grad(lambda w, batch: ax.vmap(recurrent, (None, 0))(w, batch).sum()))
    w, batch = xp.eye(width) / 2, ax.ragged([rng.normal(size=n) for n in lengths])
    gradient(w, ax.ragged([np.ones(2), np.ones(1)]))
    return lambda: gradient(w, batch)


def ragged_batches(width):
    usual, long = [100] * 1000, [100_000]
    calls = [ragged_gradient(width, lengths) for lengths in (usual, long, usual + long)]
    rest, alone, both = best_times(*calls)
    print(f"  state of {width}: time with the long item, over the two apart: {both / (rest + alone):.2f}")
    few, rest, alone, both = (
        peak_bytes(ragged_gradient, width, x) for x in (usual[:100], usual, long, usual + long)
    )
    print(f"    memory with the long item, over the two apart: {both / (rest + alone):.2f}")
    print(f"    memory of the long item, over that of its states: {alone / (long[0] * width * 8):.2f}")
    print(f"    memory of 1000 items, over that of their states: {rest / (sum(usual) * width * 8):.3f}")
    print(f"    memory for each further item: {(rest - few) / 900:.0f} bytes")


if __name__ == "__main__":
    table("Time under mask with 100 times the capacity, over time at exact capacity", roomy_over_exact)
    table("Time compiled for any size, over time compiled for that size", any_size_over_fixed)
    print("The gradient over 1000 series of 100 steps, and one of 100,000")
    ragged_batches(2)
    ragged_batches(32)
    items = [rng.normal(size=(n, 3)) for n in rng.integers(1, 9, 100_000)]
    ratio = time_ratio(ax.ragged, [items], np.concatenate, [items])
    print(f"ragged of 100,000 small arrays, over np.concatenate: {ratio:.2f}")
