"""Minimise a noisy function with a Gaussian process that gains a point at each step, and compiles once.

    python examples/gaussian_process.py [--plot gaussian_process.png]

Each step refits the kernel by gradient ascent on the marginal likelihood, then measures the function where
the expected improvement is largest. The kernel matrix is n by n, and `shapes` makes n a run-time size.
"""

import argparse
import time

import numpy as np

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.scipy.linalg import solve_triangular
from anyshape.scipy.stats import norm

GRID = np.linspace(0, 1, 501)
NOISE, STEPS = 0.1, 30
PRIOR = {"length": np.log(0.15), "height": np.log(5.0), "noise": np.log(0.3)}  # Logarithms, give or take 1.


def unknown(x):
    """The test function of Forrester, Sobester and Keane (2008), with a false minimum near 0.14."""
    return (6 * x - 2) ** 2 * np.sin(12 * x - 4)


def kernel(params, a, b):
    return xp.exp(2 * params["height"] - 0.5 * ((a[:, None] - b) / xp.exp(params["length"])) ** 2)


def factor(params, x):
    return xp.linalg.cholesky(kernel(params, x, x) + xp.exp(2 * params["noise"]) * xp.eye(x.shape[0]))


def log_posterior(params, x, y):
    lower = factor(params, x)
    whitened = solve_triangular(lower, y, lower=True)
    prior = sum(norm.logpdf(params[name], PRIOR[name]) for name in PRIOR)
    return prior - 0.5 * whitened @ whitened - xp.log(xp.diag(lower)).sum()


def predict(params, x, y):
    """The mean and the standard deviation of the function on the grid."""
    lower = factor(params, x)
    weights = solve_triangular(lower, kernel(params, x, GRID), lower=True)
    variance = xp.exp(2 * params["height"]) - (weights**2).sum(0)
    return solve_triangular(lower, y, lower=True) @ weights, xp.sqrt(xp.maximum(variance, 1e-12))


@ax.jit(shapes=[None, "n", "n"])
def propose(params, x, y):
    """Better parameters, the prediction, and the point to measure next."""

    def climb(_, params):
        slopes = ax.grad(log_posterior)(params, x, y)
        return ax.tree.map(lambda value, slope: value + 0.02 * xp.tanh(slope), params, slopes)

    params = lax.fori_loop(0, 25, climb, params)
    mean, deviation = predict(params, x, y)
    lead = (mean.min() - mean) / deviation
    improvement = deviation * (lead * norm.cdf(lead) + norm.pdf(lead))
    return params, mean, deviation, xp.asarray(GRID)[improvement.argmax()]


def plot(file, x, y, mean, deviation):
    from matplotlib.figure import Figure

    axes = Figure(layout="constrained").subplots()
    axes.fill_between(GRID, mean - 2 * deviation, mean + 2 * deviation, alpha=0.25, label="two deviations")
    axes.plot(GRID, mean, label="mean")
    axes.plot(GRID, unknown(GRID), "k--", linewidth=0.8, label="the function")
    axes.figure.colorbar(axes.scatter(x, y, c=range(len(x)), zorder=3), label="order of measurement")
    axes.legend()
    axes.figure.savefig(file, dpi=150)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--plot", help="an image file to draw; it needs matplotlib")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    measure = lambda x: unknown(x) + NOISE * rng.normal(size=np.shape(x))
    x = np.linspace(0, 1, 4)
    y, params, seconds = measure(x), PRIOR, []
    for _ in range(STEPS):
        start = time.perf_counter()
        params, mean, deviation, following = propose(params, x, y)
        seconds.append(time.perf_counter() - start)
        x, y = np.append(x, following), np.append(y, measure(following))

    print(f"minimum found at {GRID[mean.argmin()]:.3f}, truly at {GRID[unknown(GRID).argmin()]:.3f}")
    print(f"noise found to be {xp.exp(params['noise']):.2f}, truly {NOISE}")
    print(f"first step {seconds[0] * 1e3:.0f} ms, slowest of the others {max(seconds[1:]) * 1e3:.1f} ms")
    print(f"compilations for {STEPS} sizes: {len(propose.explain().splitlines())}")
    if options.plot:
        plot(options.plot, x[:-1], y[:-1], mean, deviation)


if __name__ == "__main__":
    main()
