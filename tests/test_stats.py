"""Distributions at the ends of their supports and beyond, and with parameters that are out of range."""

import numpy as np
import pytest
import scipy.stats

from anyshape.scipy import stats

POINTS = np.array([-np.inf, -30, -1, 0, 1e-3, 0.5, 1, 2, 30, np.nan])
PARAMETERS = {
    "norm": [(), (0, -1)],
    "laplace": [(), (1, 0.1), (0, -1)],
    "expon": [(), (0, -1)],
    "uniform": [(), (0, -1)],
    "gamma": [(0.5,), (1,), (3,), (-1,)],
    "beta": [(0.5, 1), (1, 0.5), (2, 3), (-1, 1)],
    "t": [(1,), (4.5,), (1e9,), (np.inf,), (-1,)],
    "poisson": [(0,), (2.5,), (-1,)],
    "bernoulli": [(0,), (0.3,), (1,)],
}


@pytest.mark.parametrize(
    "name, function", [(name, function) for name in PARAMETERS for function in getattr(stats, name).__all__]
)
def test_the_edges_agree_with_scipy(name, function):
    for parameters in PARAMETERS[name]:
        with np.errstate(all="ignore"):
            want = getattr(getattr(scipy.stats, name), function)(POINTS, *parameters)
        got = getattr(getattr(stats, name), function)(POINTS, *parameters)
        np.testing.assert_allclose(got, want, 1e-11, 1e-16, err_msg=f"with {parameters}")
