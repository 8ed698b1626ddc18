"""Each function, its definition in mpmath, where it is tried, and the error that it is allowed."""

import mpmath as mp
import numpy as np
import scipy.special

import anyshape.numpy as xp
from anyshape import lax
from anyshape.scipy import special

from .measure import Case, beside, between, exponents, magnitudes, together

BOTH = (-1, 1)
POSITIVE, ANY, SMALL = magnitudes(), magnitudes(signs=BOTH), magnitudes(high=1, signs=BOTH)
MODERATE = magnitudes(high=1e3, signs=BOTH)
LOGARITHMS = [POSITIVE, between(0, 4), beside(1)]
ANGLES = [ANY, between(-7, 7), magnitudes(1, 1e14, BOTH), beside(*np.pi / 2 * np.arange(1, 2000) ** 2)]
SINES = [SMALL, between(-1, 1), beside(-1, 1, signs=[-1])]
GROWTH = [MODERATE, between(-3, 3), exponents()]
PROBABILITIES = [magnitudes(high=1), between(0, 1), beside(0.5), beside(1, signs=[-1])]
PLANE = [together(ANY, ANY), together(between(-3, 3), between(-3, 3))]
BELL = [MODERATE, between(-3, 3), between(-10, 10), between(-40, 40)]
GAMMAS = [between(0, 5), between(0, 40), beside(1, 2, 1.4616321449683623), magnitudes(high=0.5, signs=[-1])]
LEFT = [between(-25, 0), magnitudes(1, 1e6, [-1]), beside(*np.arange(-35.0, 0))]


def powers(rng, count, info):
    """Bases near 1 and far from it, with exponents that take the result over all floats."""
    x = np.where(rng.random(count) < 0.7, rng.uniform(0.5, 2, count), POSITIVE(rng, count, info))
    return [x, exponents()(rng, count, info) / np.log(x)]


def gamma_points(low, high):
    def draw(rng, count, info):
        a = magnitudes(low, high)(rng, count, info)
        return [a, abs(a + 4 * np.sqrt(a + 1) * rng.standard_normal(count))]

    return draw


def beta_points(rng, count, info):
    a, b = magnitudes(0.5, 1e3)(rng, (2, count), info)
    return [a, b, np.clip(rng.beta(a, b), 1e-6, 1 - 1e-6)]


def inverse(function, slope, estimate):
    """The inverse of `function`, by Newton's method from an `estimate` in float64."""

    def exact(y):
        x = mp.mpf(float(estimate(float(y))))
        for _ in range(2 * mp.isfinite(x)):
            x -= (function(x) - y) / slope(x)
        return x

    return exact


def away_from_poles(function, at_pole):
    return lambda x: at_pole if x <= 0 and mp.isint(x) else function(x)


def erfcx(x):
    return mp.erfc(x) * mp.exp(x * x) if x < 1e5 else (1 - 0.5 / x**2 + 0.75 / x**4) / (mp.sqrt(mp.pi) * x)


def log_ndtr(x):
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2


def betaln(a, b):
    with mp.extradps(40):
        return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def zeta(s, q):
    with mp.extradps(int(s * mp.log10(q + 1))):  # mpmath stops its sum at an absolute error.
        return mp.zeta(s, q)


def of(module, name, *args, **options):
    return Case(name, getattr(module, name), *args, **options)


def on_negative_axis(x):
    return x < 0


ELEMENTARY = [
    of(xp, "exp", mp.exp, GROWTH, 2),
    of(xp, "exp2", lambda x: 2**x, [*GROWTH, exponents(lambda x: x / np.log(2))], 2),
    of(xp, "expm1", mp.expm1, GROWTH, 2),
    of(xp, "log", mp.log, LOGARITHMS, 2),
    of(xp, "log2", lambda x: mp.log(x, 2), LOGARITHMS, 2),
    of(xp, "log10", mp.log10, LOGARITHMS, 2),
    of(xp, "log1p", mp.log1p, [POSITIVE, SMALL, between(-1, 3), beside(-1, signs=[-1])], 2),
    of(
        xp,
        "logaddexp",
        lambda x, y: max(x, y) + mp.log1p(mp.exp(-abs(x - y))),
        [together(between(0, 0), between(-6, 6)), together(between(0, 0), exponents()), *PLANE],
        2,
        floor=lambda x, y: np.maximum(x, y) < 0,
    ),
    of(xp, "power", mp.power, [powers, together(between(0, 10), between(-5, 5))], 2),
    of(xp, "cbrt", lambda x: mp.sign(x) * mp.cbrt(abs(x)), [ANY, between(1, 8)], 2),
    of(lax, "rsqrt", lambda x: 1 / mp.sqrt(x), [POSITIVE], 2),
    of(xp, "hypot", mp.hypot, [*PLANE, together(*[magnitudes(high=1e-36)] * 2)], 2),
    of(xp, "sin", mp.sin, ANGLES, 2),
    of(xp, "cos", mp.cos, ANGLES, 2),
    of(xp, "tan", mp.tan, ANGLES, 2),
    of(xp, "sinc", mp.sincpi, [ANY, between(-7, 7), beside(1, 2, 3)], 2),
    of(xp, "arcsin", mp.asin, SINES, 2),
    of(xp, "arccos", mp.acos, SINES, 2),
    of(xp, "arctan", mp.atan, [ANY, between(-3, 3)], 2),
    of(xp, "arctan2", mp.atan2, PLANE, 2),
    of(xp, "sinh", mp.sinh, GROWTH, 2),
    of(xp, "cosh", mp.cosh, GROWTH, 2),
    of(xp, "tanh", mp.tanh, [MODERATE, between(-2, 2), between(-20, 20)], 2),
    of(xp, "arcsinh", mp.asinh, [ANY, between(-3, 3), magnitudes(1e-10, 1e20)], 2),
    of(xp, "arccosh", mp.acosh, [magnitudes(1), between(1, 4), beside(1, signs=[1])], 2),
    of(xp, "arctanh", mp.atanh, SINES, 2),
]
erf_slope = lambda x: 2 / mp.sqrt(mp.pi) * mp.exp(-x * x)
INCOMPLETE = [
    gamma_points(0.01, 30),
    gamma_points(1, 1e4),
    together(magnitudes(1e-9, 9), magnitudes(1e-9, 700)),
]
SPECIAL = [
    of(special, "expit", mp.sigmoid, GROWTH, 8),
    of(special, "log_expit", lambda x: -mp.log1p(mp.exp(-x)), GROWTH, 2),
    of(special, "logit", lambda p: mp.log(p / (1 - p)) if p < 1 else mp.inf, PROBABILITIES, 2),
    of(special, "erf", mp.erf, [SMALL, between(-1, 1), between(-7, 7)], 8),
    of(special, "erfc", mp.erfc, BELL, 8, cost=2),
    of(special, "erfcx", erfcx, [*BELL, POSITIVE], 8, cost=2),
    of(special, "erfinv", inverse(mp.erf, erf_slope, scipy.special.erfinv), SINES, 8, cost=2),
    of(special, "ndtr", mp.ncdf, BELL, 8, cost=2),
    of(special, "log_ndtr", log_ndtr, [*BELL, magnitudes(1, signs=[-1])], 8, cost=2),
    of(special, "ndtri", inverse(mp.ncdf, mp.npdf, scipy.special.ndtri), PROBABILITIES, 8, cost=3),
    of(special, "gamma", away_from_poles(mp.gamma, mp.inf), [*GAMMAS, between(0, 175), between(-30, 0)], 8),
    of(
        special,
        "gammaln",
        away_from_poles(lambda x: mp.loggamma(x).real, mp.inf),
        [*GAMMAS, *LEFT, ANY],
        8,
        floor=on_negative_axis,
    ),
    of(
        special,
        "digamma",
        away_from_poles(mp.digamma, mp.nan),
        [*GAMMAS, *LEFT, POSITIVE],
        8,
        on_negative_axis,
        2,
    ),
    Case(
        "polygamma(1, x)",
        lambda x: special.polygamma(1, x),
        away_from_poles(lambda x: mp.psi(1, x), mp.inf),
        [*GAMMAS, between(-25, 0), POSITIVE],
        8,
        cost=10,
    ),
    of(special, "zeta", zeta, [together(between(1, 30), magnitudes(1e-3, 1e3))], 8, cost=40),
    of(
        special,
        "betaln",
        betaln,
        [together(*[magnitudes(1e-30, 1e30)] * 2), together(*[between(0, 9)] * 2)],
        8,
        floor=lambda a, b: 1,
        cost=3,
    ),
    of(special, "gammainc", lambda a, x: mp.gammainc(a, 0, x, regularized=True), INCOMPLETE, 16, cost=20),
    of(special, "gammaincc", lambda a, x: mp.gammainc(a, x, regularized=True), INCOMPLETE, 16, cost=20),
    of(
        special,
        "betainc",
        lambda a, b, x: mp.betainc(a, b, 0, x, regularized=True),
        [beta_points, together(*[magnitudes(0.1, 100)] * 2, between(0, 1))],
        32,
        cost=20,
    ),
    of(special, "i0e", lambda x: mp.besseli(0, x) / mp.exp(abs(x)), BELL, 8, cost=3),
    of(special, "i1e", lambda x: mp.besseli(1, x) / mp.exp(abs(x)), BELL, 8, cost=3),
]
CASES = ELEMENTARY + SPECIAL
