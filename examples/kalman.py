"""Fit a Kalman filter to many tracks of unequal length, by maximum likelihood.

    python examples/kalman.py [--plot kalman.png]

The tracks are simulated: bodies drift in a plane under drag and random pushes, and are seen through noise.
The filter is written for one track. SciPy maximises the compiled likelihood of all of them, and its Hessian
gives the standard errors.
"""

import argparse
import time

import numpy as np
from scipy.optimize import minimize

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.scipy.stats import multivariate_normal

TRUTH = {"drag": 0.08, "push": 0.3, "noise": 2.0}
START_VARIANCE = np.diag([100.0, 100.0, 1.0, 1.0])  # The state is x, y and their velocities.


def dynamics(drag, push):
    """The matrix of one step, and the variance that the step adds."""
    keep = xp.exp(-drag)
    return xp.kron(xp.array([[1, 1], [0, keep]]), xp.eye(2)), xp.diag(xp.array([0, 0, 1, 1]) * push**2)


def kalman_filter(log_params, track):
    """The estimated positions, and the log likelihood of one track of shape (n, 2)."""
    drag, push, noise = xp.exp(log_params)
    move, added = dynamics(drag, push)

    def step(belief, seen):
        mean, variance = belief
        spread = variance[:2, :2] + noise**2 * xp.eye(2)
        likelihood = multivariate_normal.logpdf(seen, mean[:2], spread)
        gain = xp.linalg.solve(spread, variance[:2]).T
        mean, variance = mean + gain @ (seen - mean[:2]), variance - gain @ spread @ gain.T
        return (move @ mean, move @ variance @ move.T + added), (mean[:2], likelihood)

    positions, likelihoods = lax.scan(step, (xp.zeros(4), START_VARIANCE), track)[1]
    return positions, likelihoods.sum()


def cost(log_params, tracks):
    return -ax.vmap(kalman_filter, (None, 0))(log_params, tracks)[1].sum()


def simulate(count, rng):
    """The true paths, and what is seen of them."""
    lengths = np.clip(rng.lognormal(4, 0.8, count), 2, 1000).astype(int)
    move, added = map(np.asarray, dynamics(TRUTH["drag"], TRUTH["push"]))
    states = [rng.normal(size=(count, 4)) * np.sqrt(np.diag(START_VARIANCE))]
    for _ in range(lengths.max() - 1):
        states.append(states[-1] @ move.T + rng.normal(size=(count, 4)) * np.sqrt(np.diag(added)))
    paths = np.stack(states, 1)[..., :2]
    seen = paths + TRUTH["noise"] * rng.normal(size=paths.shape)
    return ax.Ragged.from_padded(paths, lengths), ax.Ragged.from_padded(seen, lengths)


def plot(file, paths, tracks, estimates):
    from matplotlib.figure import Figure

    axes = Figure(layout="constrained").subplots()
    for item in range(6):
        axes.plot(*tracks[item].T, ".", color=f"C{item}", alpha=0.3)
        axes.plot(*paths[item].T, color="black", linewidth=0.6)
        axes.plot(*estimates[item].T, color=f"C{item}")
    axes.set(title="Six tracks: seen (dots), true (black) and filtered", xlabel="x", ylabel="y", aspect=1)
    axes.figure.savefig(file, dpi=150)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--plot", help="an image file to draw; it needs matplotlib")
    options = parser.parse_args()
    paths, tracks = simulate(1000, np.random.default_rng(0))
    (lengths,) = tracks.sizes
    print(f"{len(tracks)} tracks of {lengths.min()} to {lengths.max()} steps, {lengths.sum():,} in all")

    objective, start = ax.jit(ax.value_and_grad(cost)), time.perf_counter()
    fit = minimize(objective, np.zeros(3), (tracks,), method="L-BFGS-B", jac=True)
    print(f"{fit.nfev} gradients in {time.perf_counter() - start:.2f} s, compiling included")

    curvature = ax.jit(ax.hessian(cost))(fit.x, tracks)
    errors = np.exp(fit.x) * xp.sqrt(xp.diag(xp.linalg.inv(curvature)))
    for (name, true), value, error in zip(TRUTH.items(), np.exp(fit.x), errors):
        print(f"{name:6} {value:.4f} +- {error:.4f}, truly {true}")

    estimates = ax.vmap(kalman_filter, (None, 0))(fit.x, tracks)[0]
    distance = lambda batch: xp.sqrt(((batch - paths) ** 2).mean())
    print(f"error in position: {distance(tracks):.2f} as seen, {distance(estimates):.2f} filtered")
    if options.plot:
        plot(options.plot, paths, tracks, estimates)


if __name__ == "__main__":
    main()
