"""Densities and distribution functions, with SciPy's parameters."""

from . import bernoulli, beta, expon, gamma, laplace, multivariate_normal, norm, poisson, t, uniform

__all__ = [
    "bernoulli", "beta", "expon", "gamma", "laplace", "multivariate_normal", "norm", "poisson", "t",
    "uniform",
]  # fmt: skip
