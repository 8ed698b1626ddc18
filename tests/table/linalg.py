"""Linear algebra. A reference brings NumPy's or SciPy's vectors to our phase, which it states for itself."""

import numpy as np
import scipy.linalg

import anyshape.numpy as xp
from anyshape import lax
from anyshape.scipy import linalg

from .row import Row, complexes, reals, used_in

MODULES = ["numpy.linalg", "scipy.linalg", "lax.linalg"]


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def regular(arg):
    return arg.map(lambda a: a + 4 * np.eye(*a.shape[-2:])[::-1])


def dominant(arg):
    return arg.map(lambda a: a + 5 * np.eye(*a.shape[-2:]))


def definite(arg):
    return arg.map(lambda a: a @ adjoint(a) + np.eye(a.shape[-1]))


def hermitian_part(a):
    return (a + adjoint(a)) / 2


def mirrored(a):
    below = np.tril(a, -1)
    return below + adjoint(below) + np.eye(a.shape[-1]) * a.real


def turns(vectors):
    """What makes the first entry of each column that is above 0.63 of the largest positive."""
    if not vectors.size:
        return np.ones(vectors[..., :1, :].shape)[..., :1, :].sum(-2, keepdims=True)
    first = np.argmax(abs(vectors) > 0.63 * abs(vectors).max(-2, keepdims=True), -2, keepdims=True)
    return np.sign(np.take_along_axis(vectors, first, -2)).conj()


def standard(values, vectors):
    return values, vectors * turns(vectors)


def svd(a, full_matrices=False):
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    u, vh = u * turns(u), vh * adjoint(turns(u))
    if not full_matrices:
        return u, s, vh
    rest = lambda x: np.linalg.qr(x, "complete")[0][..., s.shape[-1] :]
    return np.concatenate([u, rest(a)], -1), s, np.concatenate([vh, adjoint(rest(adjoint(a)))], -2)


def polar(a, side="right"):
    u, _, vh = np.linalg.svd(a, full_matrices=False)
    return u @ vh, adjoint(u @ vh) @ a if side == "right" else a @ adjoint(u @ vh)


def by_real_part(module, values, *bases):
    """Eigenvalues come in no order."""
    order = module.argsort(values.real + 1e-3 * values.imag)
    return values[order], *(basis[:, order] for basis in bases)


def eig(a):
    values, left, right = scipy.linalg.eig(a, left=True)
    return by_real_part(np, values, *(standard(values, x.astype(complex))[1] for x in (left, right)))


def lstsq(a, b):
    x, _, rank, values = np.linalg.lstsq(a, b)
    return x, np.sum(abs(a @ x - b) ** 2, 0), np.int64(rank), values


def lu(a):
    packed, pivots = scipy.linalg.lu_factor(a)
    return packed, pivots, np.argsort(scipy.linalg.lu(a, p_indices=True)[0]).astype(np.int32)


def row(name, f, reference, *args, **options):
    module = {"numpy": xp.linalg, "scipy": linalg, "lax": lax.linalg}[name.split(".")[0]]
    return Row(name, f, reference, args, **{"covers": used_in(f, module), "rtol": 1e-10, **options})


def alike(name, f, *args, **options):
    """A row for `f(module, *args)`, whose reference is the same with NumPy's or SciPy's module."""
    ours, theirs = (xp.linalg, np.linalg) if name.startswith("numpy") else (linalg, scipy.linalg)
    return row(
        name, lambda *xs: f(ours, *xs), lambda *xs: f(theirs, *xs), *args, covers=used_in(f, ours), **options
    )


ROWS = [
    row(
        "numpy.linalg.cholesky",
        lambda a: xp.linalg.cholesky(a, upper=True),
        lambda a: np.linalg.cholesky(hermitian_part(a), upper=True),
        definite(complexes("2, n, n")),
    ),
    alike("numpy.linalg.det", lambda m, a: (m.det(a), *m.slogdet(a)), reals("2, n, n")),
    alike("numpy.linalg.det: complex", lambda m, a: (m.det(a), *m.slogdet(a)), complexes("n, n")),
    alike("numpy.linalg.solve", lambda m, a, b: m.solve(a, b), regular(reals("n, n")), reals("2, n, m")),
    alike(
        "numpy.linalg.inv", lambda m, a, b: (m.inv(a), m.solve(a, b)), regular(complexes("n, n")), reals("n")
    ),
    alike("numpy.linalg.qr", lambda m, a: m.qr(a), reals("n, m")),
    alike("numpy.linalg.qr: complete", lambda m, a: m.qr(a, "complete"), complexes("n, m")),
    alike("numpy.linalg.qr: raw", lambda m, a: (*m.qr(a, "raw"), m.qr(a, "r")), reals("n, m")),
    row(
        "numpy.linalg.eigh",
        lambda a: (*xp.linalg.eigh(a), xp.linalg.eigvalsh(-a)),
        lambda a: (*standard(*np.linalg.eigh(hermitian_part(a))), np.linalg.eigvalsh(hermitian_part(-a))),
        reals("2, n, n"),
    ),
    row(
        "numpy.linalg.eig",
        lambda a: (*by_real_part(xp, *xp.linalg.eig(a)), *by_real_part(xp, xp.linalg.eigvals(a))),
        lambda a: (*eig(a)[::2], eig(a)[0]),
        reals("n, n"),
    ),
    row("numpy.linalg.svd", lambda a: xp.linalg.svd(a, full_matrices=False), svd, complexes("n, m")),
    row("numpy.linalg.svd: full", lambda a: xp.linalg.svd(a), lambda a: svd(a, True), reals("n, m")),
    row(
        "numpy.linalg.svd: hermitian",
        lambda a: xp.linalg.svd(a, hermitian=True),
        lambda a: svd(hermitian_part(a)),
        reals("n, n"),
    ),
    alike("numpy.linalg.svdvals", lambda m, a: (m.svdvals(a), m.matrix_rank(a)), reals("2, n, m"), least=1),
    alike("numpy.linalg.pinv", lambda m, a: m.pinv(a), complexes("n, m")),
    row(
        "numpy.linalg.lstsq",
        lambda a, b: xp.linalg.lstsq(a, b)[::3],
        lambda a, b: lstsq(a, b)[::3],
        reals("n, m"),
        reals("n, k"),
    ),
    row(
        "numpy.linalg.lstsq: tall",
        lambda a, b: xp.linalg.lstsq(a, b),
        lstsq,
        reals("n + 3, 2"),
        reals("n + 3, 1"),
    ),
    alike(
        "numpy.linalg.norm",
        lambda m, x: [
            m.norm(x),
            m.norm(x, axis=0, keepdims=True),
            *(m.norm(x, p, 1) for p in (0, 1, 3, np.inf)),
        ],
        complexes("n, m"),
    ),
    alike(
        "numpy.linalg.vector_norm",
        lambda m, x: [m.vector_norm(x, axis=(0, 2), ord=p) for p in (2, -1.5, -np.inf)],
        reals("n, 2, m"),
        least=1,
    ),
    alike(
        "numpy.linalg.matrix_norm",
        lambda m, x: [m.matrix_norm(x, ord=p) for p in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)],
        reals("n, m"),
        least=1,
    ),
    alike("numpy.linalg.cond", lambda m, a: (m.cond(a), m.cond(a, 1)), regular(reals("n, n")), least=1),
    alike(
        "numpy.linalg.matrix_power",
        lambda m, a: [m.matrix_power(a, k) for k in (0, 5, -2)],
        regular(reals("n, n")),
    ),
    alike(
        "numpy.linalg.multi_dot",
        lambda m, a, b, c: m.multi_dot([a, b, b.T, a.T, c]),
        reals("n, m"),
        reals("m, 2"),
        reals("n"),
    ),
    alike(
        "numpy.linalg.diagonal",
        lambda m, a, x: (m.diagonal(a, offset=1), m.trace(a), m.outer(x, x), m.cross(a, x)),
        reals("2, n, 3"),
        reals("3"),
    ),
    alike(
        "numpy.linalg.tensorsolve",
        lambda m, a, b: (m.tensorsolve(a.reshape(2, 3, 6), b), m.tensorinv(a.reshape(6, 3, 2), 1)),
        regular(reals("6, 6")),
        reals("2, 3"),
    ),
    alike("scipy.linalg.lu", lambda m, a: (*m.lu(a), *m.lu(a, permute_l=True)), reals("n, m"), least=1),
    alike(
        "scipy.linalg.lu_solve",
        lambda m, a, b: [m.lu_solve(m.lu_factor(a), b, trans) for trans in (0, 2)],
        regular(complexes("n, n")),
        complexes("n"),
    ),
    alike(
        "scipy.linalg.solve_triangular",
        lambda m, a, b: (m.solve_triangular(a, b, "C"), m.solve_triangular(a / 4, b, 0, True, True)),
        dominant(complexes("n, n")),
        complexes("n, m"),
    ),
    alike(
        "scipy.linalg.cho_solve",
        lambda m, a, b: (m.cholesky(a), m.cho_solve(m.cho_factor(a, lower=True), b)),
        definite(reals("n, n")),
        reals("n"),
    ),
    alike(
        "scipy.linalg.solve",
        lambda m, a, b: [
            m.solve(a + 4 * a * a, b, assume_a=kind) for kind in ("gen", "sym", "pos", "diagonal")
        ],
        dominant(reals("n, n")),
        reals("n, 2"),
    ),
    alike("scipy.linalg.inv", lambda m, a: (m.inv(a), m.det(a)), regular(reals("n, n")), least=1),
    alike("scipy.linalg.qr", lambda m, a: m.qr(a, pivoting=True), reals("n, m")),
    row(
        "scipy.linalg.eigh",
        lambda a, b: [(w, abs(v)) for w, v in (linalg.eigh(a, b, type=kind) for kind in (1, 3))],
        lambda a, b: [(w, abs(v)) for w, v in (scipy.linalg.eigh(a, b, type=kind) for kind in (1, 3))],
        reals("n, n"),
        definite(reals("n, n")),
    ),
    row("scipy.linalg.svd", lambda a: linalg.svd(a), lambda a: svd(a, True), complexes("2, n + 2, 2")),
    row("scipy.linalg.polar", lambda a: linalg.polar(a, "left"), lambda a: polar(a, "left"), reals("n, m")),
    alike("scipy.linalg.expm", lambda m, a: m.expm(2 * a), reals("2, n, n")),
    alike(
        "scipy.linalg.toeplitz",
        lambda m, c, r: (m.toeplitz(c, r), m.toeplitz(c), m.block_diag(c[:, None], 2.0, r)),
        complexes("n"),
        complexes("m"),
        least=1,
    ),
    row(
        "lax.linalg.eigh",
        lambda a: (*lax.linalg.eigh(a, symmetrize_input=False), lax.linalg.cholesky(a)),
        lambda a: (*standard(*np.linalg.eigh(mirrored(a)))[::-1], np.linalg.cholesky(hermitian_part(a))),
        definite(complexes("n, n")),
    ),
    row("lax.linalg.eig", lambda a: by_real_part(xp, *lax.linalg.eig(a)), eig, complexes("n, n")),
    row(
        "lax.linalg.lu",
        lambda a: (*lax.linalg.lu(a), lax.linalg.lu_pivots_to_permutation(lax.linalg.lu(a)[1], a.shape[0])),
        lambda a: (*lu(a), lu(a)[2]),
        complexes("n, m"),
        least=1,
    ),
    row(
        "lax.linalg.qr",
        lambda a: (*lax.linalg.qr(a, full_matrices=False), lax.linalg.svd(a, compute_uv=False)),
        lambda a: (*np.linalg.qr(a), svd(a)[1]),
        reals("2, n, m"),
    ),
    row(
        "lax.linalg.householder_product",
        lambda a: lax.linalg.householder_product(xp.linalg.qr(a, "raw")[0].T, xp.linalg.qr(a, "raw")[1]),
        lambda a: np.linalg.qr(a)[0],
        complexes("n + 2, n"),
    ),
    row(
        "lax.linalg.triangular_solve",
        lambda a, b: lax.linalg.triangular_solve(a, b, lower=True, conjugate_a=True),
        lambda a, b: b @ np.linalg.inv(np.tril(a).conj()),
        dominant(complexes("n, n")),
        complexes("m, n"),
    ),
    row("lax.linalg.qdwh", lambda a: lax.linalg.qdwh(a)[:2], polar, complexes("n + 1, n")),
]
