"""The vendors' BLAS, solvers and FFT. CuPy spells them as NumPy and SciPy do, which serve the emulator.

Each routine takes the device and views of its memory, and writes its results into the last of those.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .device import Gpu


def _or_nan(compute: Callable[[], Any], *results: Any) -> None:
    try:
        values = compute()
    except np.linalg.LinAlgError:
        values = [np.nan] * len(results)
    for result, value in zip(results, values, strict=True):
        result[...] = value


def matmul(gpu: Gpu, a: Any, b: Any, c: Any) -> None:
    gpu.arrays.matmul(a, b, out=c)


def cholesky(gpu: Gpu, a: Any, factor: Any) -> None:
    _or_nan(lambda: [gpu.arrays.linalg.cholesky(a)], factor)


def solve_triangular(gpu: Gpu, a: Any, x: Any, *, lower: bool, unit_diagonal: bool) -> None:
    solve = gpu.module("scipy.linalg").solve_triangular
    _or_nan(lambda: [solve(a, x, lower=lower, unit_diagonal=unit_diagonal, check_finite=False)], x)


def lu(gpu: Gpu, a: Any, pivots: Any) -> None:
    with warnings.catch_warnings(action="ignore"):  # A singular matrix has factors too.
        a[...], pivots[...] = gpu.module("scipy.linalg").lu_factor(a, check_finite=False)


def qr(gpu: Gpu, a: Any, weights: Any) -> None:
    _or_nan(lambda: gpu.arrays.linalg.qr(a, mode="raw"), a.T, weights)


def eigh(gpu: Gpu, a: Any, *results: Any) -> None:
    linalg = gpu.arrays.linalg
    _or_nan(lambda: linalg.eigh(a) if len(results) > 1 else [linalg.eigvalsh(a)], *results)


def svd(gpu: Gpu, a: Any, *results: Any) -> None:
    decompose = functools.partial(gpu.arrays.linalg.svd, a, full_matrices=False)
    _or_nan(decompose if len(results) > 1 else lambda: [decompose(compute_uv=False)], *results)


def fourier(gpu: Gpu, x: Any, result: Any, *, kind: str, rank: int, norm: str) -> None:
    if result.size:
        lengths = (result if kind == "irfftn" else x).shape[-rank:]
        result[...] = getattr(gpu.module("scipy.fft"), kind)(x, lengths, tuple(range(-rank, 0)), norm=norm)
