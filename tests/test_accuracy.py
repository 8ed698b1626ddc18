"""Errors against mpmath over each function's whole domain, and derivatives far out in the tails."""

import mpmath as mp
import numpy as np
import pytest
import scipy.special
from accuracy.cases import CASES, ELEMENTARY, erfcx, log_ndtr
from accuracy.measure import compiled, sample, worst_error

import anyshape as ax
import anyshape.numpy as xp
from anyshape import nn
from anyshape.scipy import special

POINTS = 1200
NUMPY_BOUND = 4
"""Eager elementary functions are NumPy's own, whose vector code promises this many ulp."""
ODD = [0.0, -0.0, 1, -1, 2, -2, 0.5, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])
def test_the_error_is_within_its_bound(case, dtype):
    points = sample(case, dtype, POINTS)
    error, args = worst_error(compiled(case.function), points)
    assert error <= case.bound, args
    error, args = worst_error(case.function, points)
    assert error <= max(case.bound, NUMPY_BOUND), args


# At their poles SciPy's `zeta` and `betaln` have conventions of their own, such as infinity for a NaN.
KNOWN = [
    case
    for case in CASES
    if hasattr(np if case in ELEMENTARY else scipy.special, case.name) and case.name not in ("zeta", "betaln")
]


@pytest.mark.parametrize("case", KNOWN, ids=[case.name for case in KNOWN])
def test_zeros_infinities_and_nan_give_what_numpy_and_scipy_give(case):
    reference = getattr(np if case in ELEMENTARY else scipy.special, case.name)
    args = [x.ravel() for x in np.meshgrid(*[ODD] * len(sample(case, np.float64, 1).args))]
    with np.errstate(all="ignore"):
        want = reference(*args)
    got = np.asarray(compiled(case.function)(*args))
    wrong = ~np.isclose(got, want, 1e-13, 1e-16, equal_nan=True)
    assert not wrong.any(), [*zip(*(x[wrong].tolist() for x in (*args, got, want)))]


TAILS = [
    (special.log_ndtr, log_ndtr, [-1e8, -300, -9, 7, 30]),
    (special.erfcx, erfcx, [-20, 9, 300, 9e4]),
    (special.erfc, mp.erfc, [5, 25]),
    (special.expit, mp.sigmoid, [-700, -40, 40, 300]),
    (nn.softplus, lambda x: mp.log1p(mp.exp(x)), [-700, 40]),
    (special.gammaln, mp.loggamma, [1e-15, 1.5, 1e20]),
    (special.i0e, lambda x: mp.besseli(0, x) / mp.exp(abs(x)), [-50, 30, 1e6]),
    (xp.expm1, mp.expm1, [-50, 1e-20]),
    (xp.tanh, mp.tanh, [1e-9, 0.5, 8, -19, 300]),
    (xp.arcsinh, mp.asinh, [1e-9, 1e15]),
    (xp.arcsin, mp.asin, [1e-9, 1 - 1e-12]),
    (xp.sinc, mp.sincpi, [1e-9, 0.2, 1000.25]),
]


@pytest.mark.parametrize("function, exact, points", TAILS, ids=[case[0].__name__ for case in TAILS])
def test_two_derivatives_keep_their_relative_accuracy_in_the_tails(function, exact, points):
    for order in (1, 2):
        function = ax.grad(function)
        with mp.workdps(25):
            want = [float(mp.diff(exact, x, order, addprec=min(4 * int(abs(x)), 1200) + 60)) for x in points]
        for run in (ax.vmap(function), compiled(ax.vmap(function))):
            np.testing.assert_allclose(run(np.array(points, float)), want, 1e-9 if order == 2 else 1e-11)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("exponent", [-13.0, -7.5, -1.5, -0.5, 1.5, 3.0, 16.0])
def test_constant_powers(exponent, dtype):
    info, f = np.finfo(dtype), ax.jit(lambda x: x**exponent)
    reach = min(info.maxexp - 1, 1.1 * info.maxexp / abs(exponent))
    x = np.exp2(np.random.default_rng(0).uniform(-reach, reach, 2000)).astype(dtype)
    x = np.concatenate([x, np.array([*ODD, info.max, info.smallest_subnormal], dtype)])
    with np.errstate(all="ignore"):
        exact = np.power(x.astype(np.longdouble), exponent)
        want, got = exact.astype(dtype), np.asarray(f(x))
        is_usual = np.isfinite(want) & (want != 0)
        assert np.max((abs(got - exact) / np.spacing(abs(want)))[is_usual]) <= 2
    np.testing.assert_array_equal(got[~is_usual], want[~is_usual])
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))
