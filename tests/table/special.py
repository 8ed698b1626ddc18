"""Special functions."""

import numpy as np
import scipy.special

from anyshape import lax
from anyshape.scipy import special

from .row import Row, bools, complexes, integers, positive, reals, uniform, used_in

MODULES = ["scipy.special"]


def like_scipy(name, f, *args, **options):
    """A row for `f(special, *args)`, whose reference is `f(scipy.special, *args)`."""
    ours, theirs = (lambda *xs: f(special, *xs)), (lambda *xs: f(scipy.special, *xs))
    return Row(f"scipy.special.{name}", ours, theirs, args, **{"covers": used_in(f, special), **options})


def each_like_scipy(names, *args, **options):
    every = lambda module, *xs: [getattr(module, name)(*xs) for name in names.split()]
    covers = [f"scipy.special.{name}" for name in names.split()]
    return like_scipy(names.split()[0], every, *args, covers=covers, **options)


def masked(x, keep):
    return np.where(keep, x, -np.inf)


def with_one_true(keep):
    return keep | (np.arange(keep.shape[-1]) == 0)


def igamma_grad_a(a, x, step=1e-5):
    return (scipy.special.gammainc(a + step, x) - scipy.special.gammainc(a - step, x)) / (2 * step)


WIDE = reals("n").map(lambda x: 3 * x)
BETWEEN_POLES = WIDE.map(lambda x: np.floor(x) + 0.1 + 0.8 * (x % 1))
PROBABILITIES = uniform("n", 0.01, 0.99)
KEEP = bools("m").map(with_one_true)

ROWS = [
    each_like_scipy("expit log_expit erf erfc ndtr log_ndtr", WIDE),
    each_like_scipy("erfcx", uniform("n", -2, 12)),
    each_like_scipy("logit ndtri erfinv entr", PROBABILITIES),
    each_like_scipy("i0e i1e i0 i1", WIDE),
    each_like_scipy("gammaln digamma gamma gammasgn", BETWEEN_POLES),
    each_like_scipy("xlogy xlog1py rel_entr kl_div", positive("n, 1"), positive("m")),
    each_like_scipy("betaln beta", positive("n"), uniform("n", 0.5, 40)),
    each_like_scipy("beta betaln", uniform("n", -0.9, -0.6), uniform("n", 1.1, 1.5)),
    each_like_scipy("gammainc gammaincc", uniform("n", 0.1, 6), uniform("n", 0.1, 6)),
    each_like_scipy("betainc", positive("n"), positive("n"), PROBABILITIES),
    each_like_scipy("zeta", uniform("n", 1.5, 4), positive("n")),
    each_like_scipy("polygamma", integers("n", 0, 4), BETWEEN_POLES, single=False, rtol=1e-11),
    like_scipy(
        "polygamma: constant order", lambda sp, x: [sp.polygamma(k, x) for k in (0, 1)], positive("n")
    ),
    like_scipy("multigammaln", lambda sp, a: sp.multigammaln(a + 3, a.shape[0]), positive("n"), least=1),
    like_scipy("factorial", lambda sp, k: sp.factorial(k), integers("n"), least=1),
    like_scipy(
        "logsumexp",
        lambda sp, a: (sp.logsumexp(a.ravel()), sp.logsumexp(a, 0), sp.logsumexp(a, -1, keepdims=True)),
        reals("n, m"),
    ),
    like_scipy(
        "logsumexp: weights",
        lambda sp, a, b: (sp.logsumexp(a, 1, abs(b)), sp.logsumexp(a, 0, b, return_sign=True)),
        reals("n, m"),
        reals("m"),
        least=1,
    ),
    like_scipy("logsumexp: complex", lambda sp, a: sp.logsumexp(a / 2), complexes("n"), least=1),
    like_scipy("softmax", lambda sp, x: (sp.softmax(x, 1), sp.log_softmax(x)), reals("n, m"), least=1),
    Row(
        "scipy.special.logsumexp: where",
        lambda x, keep: (special.logsumexp(x, 1, where=keep), special.softmax(x, 1, where=keep)),
        lambda x, keep: [f(masked(x, keep), 1) for f in (scipy.special.logsumexp, scipy.special.softmax)],
        [reals("n, m"), KEEP],
        least=1,
    ),
    Row("lax.igamma_grad_a", lax.igamma_grad_a, igamma_grad_a, [positive("n"), positive("n")], rtol=1e-9),
]
