"""Samplers against their distributions, at fixed seeds, and draws against each way of running them."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import anyshape as ax
import anyshape.numpy as xp
from anyshape import random

COUNT = 40_000
LEAST_P = 1e-4
"""With about 120 fits here, a right sampler fails one by chance for one choice of seeds in 80."""

CONTINUOUS = [
    ("uniform", {"minval": -2, "maxval": 3}, stats.uniform(-2, 5)),
    ("normal", {}, stats.norm()),
    ("normal", {"mode": "high"}, stats.norm()),
    *(
        ("truncated_normal", {"lower": low, "upper": high}, stats.truncnorm(low, high))
        for low, high in [(-2, 1), (6, 7), (-np.inf, -9), (40, np.inf)]
    ),
    ("lognormal", {"sigma": 0.7}, stats.lognorm(0.7)),
    ("exponential", {}, stats.expon()),
    ("gumbel", {}, stats.gumbel_r()),
    ("gumbel", {"mode": "high"}, stats.gumbel_r()),
    ("laplace", {}, stats.laplace()),
    ("logistic", {}, stats.logistic()),
    ("cauchy", {}, stats.cauchy()),
    ("pareto", {"b": 2.5}, stats.pareto(2.5)),
    ("rayleigh", {"scale": 2}, stats.rayleigh(0, 2)),
    ("maxwell", {}, stats.maxwell()),
    ("weibull_min", {"scale": 2, "concentration": 1.5}, stats.weibull_min(1.5, 0, 2)),
    ("triangular", {"left": 1, "mode": 2, "right": 5}, stats.triang(0.25, 1, 4)),
    ("wald", {"mean": 2}, stats.invgauss(2)),
    *(("gamma", {"a": a}, stats.gamma(a)) for a in (0.2, 1, 2.5, 1e4)),
    ("loggamma", {"a": 1e-3}, stats.loggamma(1e-3)),
    ("chisquare", {"df": 3}, stats.chi2(3)),
    *(("beta", {"a": a, "b": b}, stats.beta(a, b)) for a, b in [(0.3, 0.7), (40, 2)]),
    ("t", {"df": 2.5}, stats.t(2.5)),
    ("f", {"dfnum": 3, "dfden": 7}, stats.f(3, 7)),
    ("generalized_normal", {"p": 1.5}, stats.gennorm(1.5)),
]
DISCRETE = [
    ("bernoulli", {"p": 0.3}, stats.bernoulli(0.3)),
    ("geometric", {"p": 0.2}, stats.geom(0.2)),
    *(
        ("randint", {"minval": low, "maxval": high}, stats.randint(low, high))
        for low, high in [(-3, 4), (0, 3 * 2**30), (-(2**50), 2**51)]
    ),
    *(("poisson", {"lam": rate}, stats.poisson(rate)) for rate in (0.3, 9.9, 10, 1e6)),
    *(
        ("binomial", {"n": n, "p": p}, stats.binom(n, p))
        for n, p in [(1, 0.4), (19, 0.5), (20, 0.5), (100, 0.97), (1000, 0.7), (10**9, 1e-9)]
    ),
]


def cases(table):
    return pytest.mark.parametrize(
        "name, options, law", table, ids=[f"{case[0]} {case[1]}" for case in table]
    )


def assert_fits(draws, law):
    assert stats.kstest(np.asarray(draws, float), law.cdf).pvalue > LEAST_P


def assert_frequencies(classes, probabilities):
    counts = np.bincount(np.ravel(classes), minlength=len(probabilities))
    assert stats.chisquare(counts, np.multiply(probabilities, counts.sum())).pvalue > LEAST_P


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@cases(CONTINUOUS)
def test_continuous_draws_fit_their_distribution(name, options, law, dtype):
    draws = getattr(random, name)(random.key(len(name)), shape=(COUNT,), dtype=dtype, **options)
    assert draws.dtype == dtype
    assert_fits(draws, law)


@cases(DISCRETE)
def test_discrete_draws_fit_their_distribution(name, options, law):
    draws = np.asarray(getattr(random, name)(random.key(1), shape=(5 * COUNT,), **options), float)
    # Spread evenly over its step of the distribution function, a right draw is uniform.
    levels = law.cdf(draws - 1) + np.random.default_rng(0).random(draws.size) * law.pmf(draws)
    assert_frequencies((50 * levels).astype(int), np.full(50, 0.02))


def test_binomial_draws_fit_for_very_many_trials():
    assert_fits(random.binomial(random.key(1), 1e15, 0.3, (COUNT,)), stats.norm(3e14, np.sqrt(2.1e14)))


def test_selections_have_their_probabilities():
    key, p = random.key(2), np.array([0.1, 0.2, 0.3, 0.4])
    keys = random.split(key, COUNT)
    assert_frequencies(random.categorical(key, np.log(p), shape=(COUNT,)), p)
    assert_frequencies(random.choice(key, 4, (COUNT,), p=p), p)
    assert_frequencies(random.rademacher(key, (COUNT,)) > 0, [0.5, 0.5])
    assert_frequencies(random.bits(key, (COUNT,), np.uint8), np.full(256, 1 / 256))
    pairs = np.outer(p / (1 - p), p)[~np.eye(4, dtype=bool)]
    for draw in (
        lambda key: random.choice(key, 4, (2,), replace=False, p=p),
        lambda key: random.categorical(key, np.log(p), shape=(2,), replace=False),
    ):
        first, second = ax.vmap(draw)(keys).T
        assert_frequencies(3 * first + second - (second > first), pairs)
    orders = ax.vmap(lambda key: random.permutation(key, 4))(keys)
    assert_frequencies(np.unique(orders, axis=0, return_inverse=True)[1], np.full(24, 1 / 24))
    counts = random.multinomial(key, 50, p, shape=(COUNT, 4))
    assert (counts.sum(1) == 50).all()
    assert stats.chisquare(counts.sum(0), 50 * COUNT * p).pvalue > LEAST_P
    np.testing.assert_allclose(np.cov(counts.T), 50 * (np.diag(p) - np.outer(p, p)), atol=0.3)


def test_vectors_have_their_marginals():
    key, cov = random.key(3), np.array([[2.0, -1.2], [-1.2, 1.0]])
    for method in ("cholesky", "eigh", "svd"):
        x = random.multivariate_normal(key, np.array([1.0, 2.0]), cov, (COUNT,), method=method)
        assert_fits(x.sum(1), stats.norm(3, np.sqrt(cov.sum())))
    assert_fits(random.dirichlet(key, np.array([0.5, 2, 3]), (COUNT,))[:, 0], stats.beta(0.5, 5))
    assert_fits(xp.linalg.norm(random.ball(key, 3, shape=(COUNT,)), axis=1) ** 3, stats.uniform())
    assert_fits(random.orthogonal(key, 3, (5000,))[:, 0, 0], stats.uniform(-1, 2))
    assert_fits(abs(random.normal(key, (COUNT,), complex)) ** 2, stats.expon())


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("distribution", ["uniform", "normal", "truncated_normal"])
def test_initializers_have_their_variance(distribution, dtype):
    for mode, fan in {"fan_in": 300, "fan_out": 1200, "fan_avg": 750, "fan_geo_avg": 600}.items():
        weights = ax.nn.initializers.variance_scaling(2, mode, distribution)(
            random.key(0), (3, 100, 400), dtype
        )
        assert weights.dtype == dtype
        np.testing.assert_allclose(weights.var(), 2 / fan, 0.02)


def test_derived_keys_give_independent_draws():
    key = random.key(4)
    for keys in (random.split(key, COUNT), ax.vmap(random.key)(xp.arange(COUNT))):
        first, second = ax.vmap(lambda key: random.randint(key, (2,), 0, 8))(keys).T
        assert_frequencies(8 * first + second, np.full(64, 1 / 64))
        assert_frequencies(8 * first[::2] + first[1::2], np.full(64, 1 / 64))


def test_the_cipher_gives_the_published_answers():
    """From the known-answer tests of Random123."""
    for key, counter, answer in [
        ((0, 0), 0, (0x6B200159, 0x99BA4EFE)),
        ((2**32 - 1, 2**32 - 1), 2**64 - 1, (0x1CB996FC, 0xBB002BE7)),
        ((0x13198A2E, 0x03707344), 0x243F6A8885A308D3, (0xC4923A9C, 0x483DF7A0)),
    ]:
        assert random.fold_in(np.array(key, np.uint32), counter).tolist() == list(answer)


def test_an_untyped_key_stays_untyped_and_draws_the_same():
    raw, typed = random.PRNGKey(5), random.key(5)
    assert raw.tolist() == [0, 5]
    np.testing.assert_array_equal(random.split(raw, 3), random.key_data(random.split(typed, 3)), strict=True)
    walk = lambda key: ax.lax.scan(lambda key, _: (random.split(key)[0], random.normal(key)), key, length=3)
    np.testing.assert_array_equal(walk(raw)[1], walk(typed)[1])


def test_parameters_at_the_ends_of_their_range():
    key = random.key(6)
    assert random.binomial(key, np.array([0, 7, 7, 50]), np.array([0.5, 0, 1, 1])).tolist() == [0, 0, 7, 50]
    assert np.isnan(random.binomial(key, np.array([-1, 5, np.inf]), np.array([0.5, 1.5, 0.5]))).all()
    assert random.poisson(key, np.array([0, -1, np.nan])).tolist() == [0, -1, -1]
    assert random.randint(key, (2,), 5, 5).tolist() == [5, 5]
    assert set(random.randint(key, (9999,), -500, 500, np.int8).tolist()) == set(range(-128, 128))


@pytest.mark.parametrize("a", [0.05, 0.7, 30.0])
def test_the_gradient_of_a_gamma_draw_keeps_its_quantile(a):
    draws, slopes = ax.jvp(lambda a: random.gamma(random.key(7), a, (50,)), [a], [1.0])
    at = lambda shape: stats.gamma.ppf(stats.gamma.cdf(draws, a), shape)
    np.testing.assert_allclose(slopes, (at(a * (1 + 1e-6)) - at(a * (1 - 1e-6))) / (2e-6 * a), 1e-5)


def several_draws(key, like):
    shape = like.shape
    return [
        random.normal(key, shape),
        random.gamma(key, 0.7, shape),
        random.randint(key, shape, 0, shape[0]),
        random.permutation(key, shape[0]),
    ]


def test_a_draw_depends_on_neither_capacity_nor_when_its_size_is_known():
    key, size = random.key(8), 1001
    want = several_draws(key, np.zeros(size))
    masked = ax.mask(several_draws, ["", "n"], ["n"] * 4)
    for got in (
        ax.jit(several_draws)(key, np.zeros(size)),
        ax.jit(several_draws, shapes=[None, "n"])(key, np.zeros(size)),
        *([x[:size] for x in masked([key, np.zeros(capacity)], {"n": size})] for capacity in (size, 5000)),
    ):
        for x, y in zip(got, want, strict=True):
            np.testing.assert_allclose(x, y, 1e-15, strict=True)


def test_a_draw_does_not_depend_on_the_number_of_threads():
    script = """
import hashlib, numpy as np, anyshape as ax
from test_random import several_draws
draws = ax.jit(several_draws)(ax.random.key(9), np.zeros(300_000))
print(hashlib.sha256(np.concatenate(draws).tobytes()).hexdigest())
"""

    def digest(threads):
        settings = {"ANYSHAPE_NUM_THREADS": threads, "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.check_output([sys.executable, "-c", script], env=os.environ | settings)

    assert digest("1") == digest("3")
