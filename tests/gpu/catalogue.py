"""Ordinary functions that must work, unchanged, when the sizes n and m are known only at run time."""

from collections import namedtuple

import numpy as np

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax, nn, random
from anyshape.scipy import linalg, special, stats

Case = namedtuple("Case", "specs f least smooth", defaults=(0, True))
VECTOR, ROWS, SQUARE, MATRIX = ["(n,)"], ["(n, 3)"], ["(n, n)"], ["(n, m)"]


def definite(a):
    return a @ a.T + xp.eye(a.shape[0])


def attention(x):
    return nn.softmax(x @ x.T / 3**0.5, axis=-1) @ x


def gaussian_process(x, y):
    kernel = xp.exp(-xp.sum((x[:, None] - x[None]) ** 2, -1)) + 0.1 * xp.eye(y.shape[0])
    factor = xp.linalg.cholesky(kernel)
    z = linalg.solve_triangular(factor, y, lower=True)
    return z @ z / 2 + xp.log(xp.diag(factor)).sum()


def smoother(x, reverse):
    return lax.scan(lambda c, v: (xp.tanh(c + v),) * 2, xp.zeros(3), x, reverse=reverse)[1]


def halvings(x):
    step = lambda s: (s[0] + 1, s[1] / 2)
    return lax.while_loop(lambda s: xp.abs(s[1]).sum() > 0.01, step, (0, x))[0]


def horner(x):
    return lax.fori_loop(0, x.shape[0], lambda i, total: total * 0.5 + x[i], 0.0)


def noisy(x):
    return x + random.normal(random.key(0), x.shape)


CASES = {
    "elementwise": Case(VECTOR, lambda x: xp.log1p(x * x) / xp.cosh(x) + 1),
    "special": Case(VECTOR, lambda x: special.gammaln(x * x + 1) + special.erf(x) + stats.norm.logpdf(x)),
    "mean": Case(VECTOR, xp.mean, 1),
    "variance": Case(ROWS, lambda x: xp.var(x, axis=0, ddof=1), 2),
    "max": Case(MATRIX, lambda x: x.max(0), 1),
    "product": Case(VECTOR, xp.prod),
    "all": Case(VECTOR, lambda x: xp.all(x < 100), smooth=False),
    "argmin": Case(VECTOR, xp.argmin, 1, smooth=False),
    "median": Case(VECTOR, xp.median, 1),
    "logsumexp": Case(VECTOR, special.logsumexp, 1),
    "cumsum": Case(ROWS, lambda x: xp.cumsum(x, 0)),
    "sort": Case(VECTOR, xp.sort),
    "argsort": Case(VECTOR, xp.argsort, smooth=False),
    "first_and_last": Case(VECTOR, lambda x: x[0] - 2 * x[-1], 1),
    "last_column": Case(ROWS, lambda x: x[..., -1]),
    "tail": Case(VECTOR, lambda x: x[1:]),
    "head": Case(VECTOR, lambda x: x[:3]),
    "second_half": Case(VECTOR, lambda x: x[x.shape[0] // 2 :]),
    "every_other": Case(VECTOR, lambda x: x[::2]),
    "reversed": Case(VECTOR, lambda x: x[::-1]),
    "reversed_tail": Case(VECTOR, lambda x: x[:0:-1]),
    "diff": Case(VECTOR, xp.diff, 1),
    "roll": Case(VECTOR, lambda x: xp.roll(x, 2), 1),
    "gather": Case(ROWS, lambda x: x[xp.argsort(x[:, 0])]),
    "update": Case(VECTOR, lambda x: x.at[-1].set(5.0).at[0].add(x.sum()), 1),
    "arange": Case(VECTOR, lambda x: x * xp.arange(x.shape[0])),
    "linspace": Case(VECTOR, lambda x: x * xp.linspace(0, 1, x.shape[0]), 2),
    "size_as_number": Case(VECTOR, lambda x: x.sum() / (x.shape[0] + 1.0) + x.size),
    "broadcast": Case(["(n, m)", "(m,)"], lambda x, y: x * y),
    "outer": Case(["(n,)", "(m,)"], xp.outer),
    "stack": Case(["(n,)", "(n,)"], lambda x, y: xp.stack([x, y])),
    "concatenate": Case(["(n, 3)", "(m, 3)"], lambda x, y: xp.concatenate([x, y, x])),
    "tile": Case(VECTOR, lambda x: xp.tile(x, 2) - xp.repeat(x, 2)),
    "pad": Case(MATRIX, lambda x: xp.pad(x, ((1, 2), (0, 1)), constant_values=4.0)),
    "flatten": Case(MATRIX, lambda x: x.reshape(-1)),
    "swap_by_reshape": Case(MATRIX, lambda x: x.reshape(x.shape[1], x.shape[0])),
    "fold": Case(["(2 * n,)"], lambda x: x.reshape(x.shape[0] // 2, 2)),
    "triangle": Case(SQUARE, lambda a: xp.tril(a) + xp.trace(a) + xp.diag(xp.diag(a))),
    "einsum": Case(["(n, m)", "(m, 3)", "(n,)"], lambda a, b, c: xp.einsum("ij,jk,i->k", a, b, c)),
    "convolve": Case(VECTOR, lambda x: xp.convolve(x, xp.array([1.0, -2.0, 0.5])), 3),
    "attention": Case(ROWS, attention, 1),
    "inner_vmap": Case(ROWS, ax.vmap(lambda row: row / xp.linalg.norm(row))),
    "inner_grad": Case(VECTOR, ax.grad(lambda x: xp.sum(xp.cumsum(x) ** 2))),
    "inner_jacobian": Case(VECTOR, ax.jacfwd(lambda x: xp.sin(xp.cumsum(x))), 1),
    "scan": Case(ROWS, lambda x: smoother(x, reverse=False)),
    "scan_reverse": Case(ROWS, lambda x: smoother(x, reverse=True)),
    "while": Case(VECTOR, halvings, smooth=False),
    "fori": Case(VECTOR, horner, 1),
    "cond": Case(VECTOR, lambda x: lax.cond(x.sum() > 0, xp.cumsum, xp.negative, x)),
    "random": Case(ROWS, noisy),
    "cholesky": Case(SQUARE, lambda a: xp.linalg.cholesky(definite(a))),
    "solve": Case(["(n, n)", "(n, m)"], lambda a, b: xp.linalg.solve(definite(a), b), 1),
    "inv": Case(SQUARE, lambda a: xp.linalg.inv(definite(a))),
    "det": Case(SQUARE, xp.linalg.det, 1),
    "slogdet": Case(SQUARE, lambda a: xp.linalg.slogdet(a)[1], 1),
    "lu": Case(SQUARE, lambda a: linalg.lu(a)[2], 1),
    "qr": Case(SQUARE, lambda a: xp.linalg.qr(a)[1] ** 2, 1),
    "eigh": Case(SQUARE, lambda a: xp.linalg.eigh(definite(a))[0], 1),
    "svd": Case(MATRIX, lambda a: xp.linalg.svd(a, compute_uv=False), 1),
    "norm": Case(MATRIX, lambda a: xp.linalg.norm(a) + xp.linalg.norm(a, 1), 1),
    "polar": Case(SQUARE, lambda a: linalg.polar(a)[1], 1, smooth=False),
    "gaussian_process": Case(["(n, 3)", "(n,)"], gaussian_process, 1),
}

CAPACITY = {"n": 7, "m": 5}


def shape(spec, sizes):
    return eval(spec, {}, sizes)


def trials(case):
    """Yield (sizes, arguments), from the least sizes up to the capacity."""
    rng = np.random.default_rng(0)
    for n, m in ((case.least, 2), (max(case.least, 1), 5), (4, max(case.least, 0)), (5, 3), (7, 5)):
        sizes = {"n": n, "m": m}
        yield sizes, [rng.standard_normal(shape(spec, sizes)) for spec in case.specs]
