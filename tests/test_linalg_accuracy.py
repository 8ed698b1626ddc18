"""LAPACK's acceptance measures, on hard matrices and on both sides of each size where the path changes."""

import functools
import re

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.compiler.lower_linalg import LARGEST_OWN
from anyshape.scipy import linalg

ACCEPTED = 30
KINDS = ["separated", "clustered", "graded", "graded columns", "deficient", "zero", "huge", "tiny"]


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def orthonormal(rng, rows, columns, dtype):
    real, imaginary = rng.standard_normal((2, rows, columns))
    return np.linalg.qr(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real)[0]


def scale_of(kind, dtype):
    """As in LAPACK's tests, a factor 1 / eps away from overflow and underflow."""
    limits = np.finfo(dtype)
    small = float(limits.tiny / limits.eps)
    return {"huge": 1 / small, "tiny": small}.get(kind, 1.0)


def hard_matrix(kind, rows, columns, dtype, form):
    rng, count, eps = np.random.default_rng([rows, columns]), min(rows, columns), float(np.finfo(dtype).eps)
    steps = np.arange(count)
    values = {
        "clustered": np.where(steps < count // 2, 1, 0.25) * (1 - eps * steps),
        "graded": np.geomspace(1, eps, count),
        "deficient": 1.0 * (steps < count // 2),
        "zero": 0.0 * steps,
    }.get(kind, np.linspace(1, 0.25, count))
    if form in ("definite", "regular"):
        values = values + 8 * count * eps
    left = orthonormal(rng, rows, count, dtype)
    right = left if form in ("definite", "hermitian") else orthonormal(rng, columns, count, dtype)
    a = left * (values * (-1) ** steps if form == "hermitian" else values) @ adjoint(right)
    if kind == "graded columns":
        grades = np.geomspace(1, eps, columns)
        a = a * grades * (grades[:, None] if left is right else 1)
    return (((a + adjoint(a)) / 2 if left is right else a) * scale_of(kind, dtype)).astype(dtype)


def norm(a):
    return np.abs(a).sum(0).max(initial=0)


class Measures:
    """Errors in the units of LAPACK's tests. `a` and the results are brought to double precision near 1."""

    def __init__(self, a, scale):
        self.scale, self.rounding = scale, max(*a.shape, 1) * float(np.finfo(a.dtype).eps)
        self.a = a.astype(complex) / scale

    def residual(self, product):
        error = norm(product / self.scale - self.a)
        return error and error / (norm(self.a) * self.rounding)

    def orthogonality(self, q):
        return norm(adjoint(q) @ q - np.eye(q.shape[1])) / self.rounding

    def inverse(self, a, x):
        x = x * self.scale
        return norm(a @ x - np.eye(len(a))) / (norm(a) * norm(x) * self.rounding or 1)


def holds(condition):
    return 0 if np.all(condition) else np.inf


def of_cholesky(m, factor):
    return m.residual(factor @ adjoint(factor)), holds(np.triu(factor, 1) == 0)


def of_lu(m, p, lower, upper):
    return m.residual(p @ lower @ upper), holds(abs(lower) <= 2**0.5 + m.rounding)


def of_qr(m, q, r):
    return m.residual(q @ r), m.orthogonality(q), holds(np.tril(r, -1) == 0)


def of_pivoted_qr(m, q, r, order):
    descends = np.diff(abs(np.diag(r))) / m.scale <= norm(m.a) * m.rounding
    return m.residual((q @ r)[:, np.argsort(order)]), m.orthogonality(q), holds(descends)


def of_eigh(m, values, v):
    return m.residual(v * values @ adjoint(v)), m.orthogonality(v), holds(np.diff(values.real) >= 0)


def of_svd(m, u, values, vh):
    count, is_sorted = len(values), np.diff(values.real, append=0) <= 0
    return m.residual(u[:, :count] * values @ vh[:count]), *map(m.orthogonality, (u, vh.T)), holds(is_sorted)


def of_polar(m, u, h):
    lowest = np.linalg.eigvalsh(h / m.scale).min(initial=0)
    isometry = m.orthogonality(u if u.shape[0] >= u.shape[1] else u.T)
    return m.residual(u @ h), isometry, holds(h == adjoint(h)), -lowest / m.rounding


def of_inverse(m, x):
    return (m.inverse(m.a, x),)


def triangular_inverses(a):
    eye = xp.eye(a.shape[-1], dtype=a.dtype)
    solve = lambda b, **options: linalg.solve_triangular(
        a, xp.broadcast_to(b, (*a.shape[:-1], b.shape[1])), **options
    )
    return (
        solve(eye, lower=True),
        solve(eye, trans="C"),
        solve(xp.ones((a.shape[-1], 1), a.dtype), lower=True),
    )


def of_triangular(m, of_lower, of_adjoint, column):
    lower, column = np.tril(m.a), column * m.scale
    of_column = norm(lower @ column - 1) / (norm(lower) * norm(column) * m.rounding or 1)
    return m.inverse(lower, of_lower), m.inverse(adjoint(np.triu(m.a)), of_adjoint), of_column


# The function, its measures, the form of its input, and the kernels whose thresholds it crosses.
ROUTINES = {
    "cholesky": (lambda a: [xp.linalg.cholesky(a)], of_cholesky, "definite", ["cholesky"]),
    "triangular": (triangular_inverses, of_triangular, "definite", ["solve_triangular"]),
    "inv": (lambda a: [xp.linalg.inv(a)], of_inverse, "regular", ["lu"]),
    "lu": (linalg.lu, of_lu, "any", ["lu"]),
    "qr": (lambda a: xp.linalg.qr(a, "complete"), of_qr, "any", ["qr"]),
    "pivoted qr": (lambda a: linalg.qr(a, mode="economic", pivoting=True), of_pivoted_qr, "any", ["qr"]),
    "eigh": (xp.linalg.eigh, of_eigh, "hermitian", ["eigh"]),
    "svd": (functools.partial(xp.linalg.svd, full_matrices=False), of_svd, "any", ["svd"]),
    "qdwh": (lambda a: lax.linalg.qdwh(a)[:2], of_polar, "tall", ["qr"]),
}


def as_subspaces(name, results):
    """For the two clusters of values, the projectors on their vectors."""
    if name == "eigh":
        return [results[1] * (abs(results[0]) > 0.5) * np.sign(results[0]) @ adjoint(results[1])]
    return [results[0] * (results[1].real > 0.5) @ results[2]] if name == "svd" else []


def check(name, compiled, rows, columns, dtype, copies=1):
    function, measures, form, _ = ROUTINES[name]
    batch = np.stack([hard_matrix(kind, rows, columns, dtype, form) for kind in KINDS] * copies)
    widened = lambda x: np.asarray(x, int if x.dtype.kind == "i" else complex)
    paths = [
        [widened(x) for x in results]
        for results in (compiled(batch), eagerly(function, batch[: len(KINDS)] if name == "qdwh" else batch))
    ]
    for member, kind in enumerate(KINDS):
        ours, eager = ([x[member] for x in results] for results in paths)
        where = f"{name} of a {kind} {rows} x {columns} matrix"
        m = Measures(batch[member], scale_of(kind, dtype))
        for path, results in (("compiled", ours), ("eager", eager)):
            ratios = measures(m, *results)
            assert np.all(np.array(ratios) < ACCEPTED), f"{path} {where}: {ratios}"
        if kind == "clustered":
            ours, eager = as_subspaces(name, ours), as_subspaces(name, eager)
        for x, y in zip(ours, eager) if kind in ("separated", "clustered") else ():
            # The gaps between values are about 1 / rows.
            np.testing.assert_allclose(x, y, 0, ACCEPTED * rows * m.rounding, err_msg=where)


def eagerly(function, batch):
    with ax.disable_jit():
        return function(batch)


def shapes_at(size, form):
    tall, wide = (size + 3, size), (size, size + 2)
    return [(size, size), *{"any": [tall, wide], "tall": [tall]}.get(form, [])]


@pytest.mark.parametrize("field", ["real", "complex"])
@pytest.mark.parametrize("name", ROUTINES)
def test_at_run_time_sizes(name, field):
    """Each routine takes one field in single precision, and the other in double."""
    function, _, form, kernels = ROUTINES[name]
    dtype = {"real": ["float32", "float64"], "complex": ["complex128", "complex64"]}[field][
        list(ROUTINES).index(name) % 2
    ]
    compiled = ax.jit(function, shapes=["(_, m, n)" if form in ("any", "tall") else "(_, n, n)"])
    for size in sorted({1, 2, 7, *(LARGEST_OWN[kernel] + step for kernel in kernels for step in (0, 1))}):
        for rows, columns in shapes_at(size, form):
            check(name, compiled, rows, columns, dtype)
    # A long matrix goes in blocks sooner, and its singular values come from its triangular factor.
    for rows, columns in [(193, 97), (194, 97), (1024, 64), (1025, 64)] if name in ("lu", "svd") else []:
        check(name, compiled, rows, columns, dtype)


# Jacobi rotations run, and pivots are picked, up to 4 rows. Rows are swapped without an index up to 8. Many
# members run side by side in lanes up to 32, and above that their lines are padded.
@pytest.mark.parametrize(
    ("size", "dtype"),
    [(4, "complex64"), (5, "float32"), (8, "float64"), (9, "float64"), (32, "float32"), (33, "float32")],
)
@pytest.mark.parametrize("name", ROUTINES)
def test_at_constant_sizes(name, size, dtype):
    function, _, form, _ = ROUTINES[name]
    shapes = shapes_at(size, form)
    check(name, ax.jit(function), *shapes[size % len(shapes)], dtype, copies=5)


@pytest.mark.parametrize("shapes", [[(2, 3)], [(3,)], [(3, 3), (4, 2)], [(2, 3, 3), (4, 3, 1)]], ids=str)
def test_a_wrong_shape_names_the_routine_and_the_shapes(shapes):
    unary = xp.linalg.cholesky, xp.linalg.det, xp.linalg.eigh, xp.linalg.inv, linalg.expm, lax.linalg.qdwh
    for function in (
        unary if len(shapes) == 1 else (xp.linalg.solve, linalg.solve_triangular, xp.linalg.lstsq)
    ):
        with pytest.raises(
            ax.ShapeError, match=".*".join([function.__name__, *(re.escape(str(s)) for s in shapes)])
        ):
            function(*map(np.ones, shapes))


def test_a_large_qdwh_pivots_when_it_must():
    check("qdwh", ax.jit(ROUTINES["qdwh"][0]), 129, 129, "float32")


def test_values_without_vectors():
    compiled = ax.jit(lambda a: (xp.linalg.eigvalsh(a), xp.linalg.svdvals(a[:, ::2])), shapes=["(n, n)"])
    for size in [edge + step for edge in (2 * LARGEST_OWN["svd"], LARGEST_OWN["eigh"]) for step in (0, 1)]:
        a = hard_matrix("graded", size, size, "float64", "hermitian")
        for got, want in zip(compiled(a), (np.linalg.eigvalsh(a), np.linalg.svdvals(a[:, ::2]))):
            np.testing.assert_allclose(got, want, 0, ACCEPTED * Measures(a, 1.0).rounding)


def test_eigh_settles_on_the_many_zeros_of_a_low_rank():
    x = np.random.default_rng(0).standard_normal((8, 80, 60)) * (
        np.arange(60) < 7 * np.arange(1, 9)[:, None, None]
    )
    for a, values, vectors in zip(x @ x.mT, *map(np.asarray, ax.jit(xp.linalg.eigh)(x @ x.mT))):
        assert np.all(np.array(of_eigh(Measures(a, 1.0), values, vectors)) < ACCEPTED)


@pytest.mark.parametrize("name", ROUTINES)
def test_a_member_that_is_not_finite_spoils_no_other(name):
    function, _, form, kernels = ROUTINES[name]
    for size in (3, LARGEST_OWN[kernels[0]] + 1):
        clean, compiled = (
            np.stack([hard_matrix("separated", size, size, "float64", form)] * 9),
            ax.jit(function),
        )
        spoiled = clean.copy()
        spoiled[2, 0, 0], spoiled[5] = np.nan, np.inf
        for run in (compiled, functools.partial(eagerly, function)):
            got, want = ([np.asarray(x) for x in run(a)] for a in (spoiled, clean))
            for x, y in zip(got, want):
                np.testing.assert_array_equal(np.delete(x, [2, 5], 0), np.delete(y, [2, 5], 0))
            assert not any(all(np.isfinite(x[member]).all() for x in got) for member in (2, 5))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_eig_in_single_precision(dtype):
    size = 129
    parts = np.random.default_rng(0).standard_normal((2, size, size))
    a = (parts[0] + 1j * parts[1] if dtype == np.complex64 else parts[0]).astype(dtype)
    values, vectors = map(np.asarray, ax.jit(xp.linalg.eig)(a))
    residual = np.linalg.norm(a @ vectors - vectors * values, 1)
    assert values.dtype == np.complex64
    assert residual < 30 * size * np.finfo(dtype).eps * np.linalg.norm(a, 1)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1, 1e-5)
    np.testing.assert_allclose(np.sort(abs(xp.linalg.eigvals(a))), np.sort(abs(values)), 1e-3, 1e-3)
