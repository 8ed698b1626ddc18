"""Distributions, inside their supports. `test_stats.py` has the edges."""

import numpy as np
import scipy.stats

from anyshape.scipy import stats

from .row import Row, integers, positive, reals, uniform

MODULES = [f"scipy.stats.{name}" for name in stats.__all__]


def row(name, *args, quantiles=False, **options):
    ours = getattr(stats, name)
    names = [function for function in ours.__all__ if (function in ("ppf", "isf")) == quantiles]
    every = lambda module: lambda *xs: [getattr(module, function)(*xs) for function in names]
    covers = [f"scipy.stats.{name}.{function}" for function in names]
    return Row(covers[0], every(ours), every(getattr(scipy.stats, name)), args, covers=covers, **options)


def covariance(a):
    return a @ a.swapaxes(-1, -2) + 2 * np.eye(a.shape[-1])


def normal_logpdf(x, mean, cov):
    square = np.sum((x - mean) * np.linalg.solve(cov, (x - mean)[..., None])[..., 0], -1)
    return -(square + np.linalg.slogdet(2 * np.pi * cov)[1]) / 2


ANYWHERE = reals("n"), reals(""), positive("")
INSIDE = uniform("n", 0.2, 0.8)
AROUND = uniform("", -0.2, 0.1), uniform("", 1.1, 2)

ROWS = [
    row("norm", *ANYWHERE),
    row("laplace", *ANYWHERE),
    row("expon", INSIDE, *AROUND),
    row("uniform", INSIDE, *AROUND),
    *(row(name, INSIDE, *AROUND, quantiles=True) for name in ("norm", "expon", "uniform")),
    row("gamma", INSIDE, positive("n"), *AROUND),
    row("beta", INSIDE, positive("n"), positive(""), *AROUND),
    row("t", reals("n"), positive("n"), *AROUND),
    row("poisson", integers("n", 0, 8), positive("n")),
    row("bernoulli", integers("n", 0, 2), INSIDE),
    Row(
        "scipy.stats.multivariate_normal.logpdf",
        lambda x, mean, cov: stats.multivariate_normal.logpdf(x, mean, cov),
        normal_logpdf,
        [reals("n, k"), reals("k"), reals("k, k").map(covariance)],
    ),
    Row(
        "scipy.stats.multivariate_normal.pdf",
        lambda x, cov: (
            stats.multivariate_normal.pdf(x, x[::-1], cov),
            stats.multivariate_normal.pdf(x, 2 * x, 3.0),
        ),
        lambda x, cov: (
            np.exp(normal_logpdf(x, x[::-1], cov)),
            np.exp(normal_logpdf(x, 2 * x, 3 * np.eye(2))),
        ),
        [reals("n, 2"), reals("n, 2, 2").map(covariance)],
    ),
]
