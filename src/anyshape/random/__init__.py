"""Random draws as pure functions of a key. Use a key once, and `split` it to get more."""

# ruff: isort: skip_file
from ._continuous import (
    cauchy, exponential, gumbel, laplace, logistic, lognormal, maxwell, normal, pareto, rayleigh, triangular,
    truncated_normal, uniform, wald, weibull_min,
)  # fmt: skip
from ._counts import binomial, geometric, multinomial, poisson
from ._discrete import bernoulli, categorical, choice, permutation, rademacher, randint
from ._gamma import beta, chisquare, dirichlet, f, gamma, generalized_normal, loggamma, t
from ._keys import PRNGKey, bits, clone, fold_in, key, key_data, split, wrap_key_data
from ._vectors import ball, multivariate_normal, orthogonal

__all__ = [
    "PRNGKey", "ball", "bernoulli", "beta", "binomial", "bits", "categorical", "cauchy", "chisquare",
    "choice", "clone", "dirichlet", "exponential", "f", "fold_in", "gamma", "generalized_normal", "geometric",
    "gumbel", "key", "key_data", "laplace", "loggamma", "logistic", "lognormal", "maxwell", "multinomial",
    "multivariate_normal", "normal", "orthogonal", "pareto", "permutation", "poisson", "rademacher",
    "randint", "rayleigh", "split", "t", "triangular", "truncated_normal", "uniform", "wald", "weibull_min",
    "wrap_key_data",
]  # fmt: skip
