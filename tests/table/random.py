"""Samplers. No other library draws these numbers, so each is its own reference: the rows check that a draw is
the same compiled, mapped and at run-time sizes. `test_random.py` checks the distributions."""

import numpy as np

import anyshape.numpy as xp
from anyshape import random

from .row import Row, integers, positive, reals, uniform, used_in

MODULES = ["random"]


def row(name, f, *args, **options):
    seeded = lambda seed, *xs: f(random.key(seed), *map(xp.asarray, xs))
    covers = [*used_in(f, random), "random.key"]
    return Row(
        f"random.{name}",
        seeded,
        seeded,
        [integers("", 0, 1000), *args],
        covers=covers,
        single=False,
        **options,
    )


ROWS = [
    row(
        "split",
        lambda key, i: (
            random.key_data(random.wrap_key_data(random.key_data(random.split(random.clone(key), i.shape)))),
            random.bits(random.fold_in(key, i.sum()), i.shape, np.uint16),
        ),
        integers("n, m"),
    ),
    row(
        "uniform",
        lambda key, x: [
            random.uniform(key, x.shape, minval=x, maxval=4),
            random.normal(key, x.shape, complex),
            *(draw(key, x.shape) for draw in (random.exponential, random.gumbel, random.laplace)),
            *(draw(key, x.shape) for draw in (random.logistic, random.cauchy, random.maxwell)),
        ],
        positive("n, m"),
    ),
    row(
        "pareto",
        lambda key, x: [
            *(draw(key, x) for draw in (random.pareto, random.rayleigh, random.lognormal, random.wald)),
            random.weibull_min(key, x, x + 1),
            random.triangular(key, 0, x, 4),
            random.truncated_normal(key, x - 2, x),
        ],
        positive("n"),
    ),
    row(
        "randint",
        lambda key, p: (
            random.randint(key, p.shape, -2, p.shape[0]),
            random.bernoulli(key, p),
            random.rademacher(key, p.shape),
            random.geometric(key, p),
        ),
        uniform("n", 0.1, 0.9),
    ),
    row(
        "choice",
        lambda key, x: (
            random.permutation(key, x),
            random.permutation(key, x, 1, independent=True),
            random.choice(key, x, (x.shape[0],)),
            random.choice(key, x.shape[0], (x.shape[0] // 2,), replace=False),
            random.choice(key, x, (x.shape[0], 2), p=x[:, 0]),
            random.categorical(key, x),
        ),
        positive("n, 3"),
    ),
    # These derivatives hold a draw's quantile fixed, which the rejection method does not.
    row("gamma", lambda key, a: (random.gamma(key, a), random.loggamma(key, a)), positive("n"), smooth=False),
    row(
        "beta", lambda key, a: (random.beta(key, a, 2), random.dirichlet(key, a)), positive("n"), smooth=False
    ),
    row(
        "t",
        lambda key, df: (random.t(key, df), random.chisquare(key, df), random.f(key, df, 3)),
        positive("n"),
        smooth=False,
    ),
    row(
        "ball",
        lambda key, p: (random.generalized_normal(key, p), random.ball(key, p.shape[0], shape=(2,))),
        positive("n"),
        smooth=False,
    ),
    row(
        "poisson",
        lambda key, x: (random.poisson(key, 8 * x), random.binomial(key, 40, x / 3)),
        positive("n"),
        smooth=False,
    ),
    row(
        "multinomial",
        lambda key, x: random.multinomial(key, 9, x / x.sum(), shape=(2, *x.shape)),
        positive("n"),
        smooth=False,
    ),
    row("PRNGKey", lambda key, i: random.split(random.PRNGKey(i.sum()), i.shape), integers("n")),
    row(
        "multivariate_normal",
        lambda key, mean, a: random.multivariate_normal(key, mean, a @ a.T + xp.eye(a.shape[0])),
        reals("n, k"),
        reals("k, k"),
    ),
    row("orthogonal", lambda key, i: random.orthogonal(key, i.shape[0], m=i.shape[1]), integers("n, m")),
]
