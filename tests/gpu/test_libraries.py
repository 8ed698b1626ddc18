"""Large matrices and FFTs, which go to the vendor's libraries."""

from unittest import mock

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape.runtime.gpu import library
from anyshape.scipy import linalg

from .support import assert_agrees, normal, put

A = normal(70, 70)
Z = A + 1j * normal(70, 70, seed=1)
CASES = {
    "matmul": (lambda a: ax.grad(lambda b: xp.sum(xp.tanh(a @ b.mT)))(a), normal(3, 100, 90) / 9),
    "cholesky": (xp.linalg.cholesky, Z @ Z.conj().T + np.eye(70)),
    "lu": (lambda a: linalg.lu_factor(a[:, :66]), A),
    "solve_triangular": (lambda a: linalg.solve_triangular(a + 20 * xp.eye(70), a[:, :5], lower=True), A),
    "qr": (lambda a: xp.linalg.qr(a[:, :66]), Z),
    "eigh": (lambda a: (xp.linalg.eigh(a), xp.linalg.eigvalsh(2 * a)), Z),
    "svd": (lambda a: (xp.linalg.svd(a[:66], full_matrices=False), xp.linalg.svdvals(2 * a)), A),
    "fourier": (lambda a: xp.fft.irfft(xp.fft.rfft2(a).T, 11), A[:6, :9]),
}


@pytest.mark.parametrize("routine", CASES)
def test_the_library_is_called_and_agrees_with_the_cpu(routine):
    f, a = CASES[routine]
    with mock.patch.object(library, routine, wraps=getattr(library, routine)) as called:
        assert_agrees(f, [a], rtol=1e-9)
    assert called.called


def test_a_run_time_size_picks_the_library_or_our_kernel():
    f = ax.jit(xp.linalg.cholesky, shapes=["(n, n)"])
    for size, count in ((5, 0), (70, 1)):
        with mock.patch.object(library, "cholesky", wraps=library.cholesky) as called:
            np.testing.assert_array_equal(f(put(4 * np.eye(size))), 2 * np.eye(size))
            np.testing.assert_array_equal(f(put(-np.eye(size))), np.tril(np.full((size, size), np.nan)))
        assert called.call_count == 2 * count
