"""Compiled Fourier transforms, on both sides of every change of method."""

import functools

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp

rng = np.random.default_rng(0)
# Each radix, primes that take a plain pass or a convolution, and lines that are split.
LENGTHS = [
    *range(1, 20),
    37,
    41,
    49,
    60,
    74,
    82,
    127,
    255,
    256,
    259,
    1009,
    2039,
    2053,
    4096,
    4116,
    9973,
    37**3,
]


def along_the_middle(fft, x):
    z, n = x + 1j * x[::-1, ::-1], x.shape[1]
    return [fft.fft(z, axis=1), fft.ifft(z, axis=1), fft.rfft(x, axis=1), fft.irfft(z, n, 1, "ortho")]


@functools.cache
def at_any_size():
    return ax.jit(functools.partial(along_the_middle, xp.fft), shapes=["(h, n, w)"])


def assert_agree(results, function, x):
    for y, want in zip(results, function(np.fft, x.astype(np.longdouble)), strict=True):
        assert y.shape == want.shape and y.real.dtype == x.dtype
        assert np.linalg.norm(np.asarray(y) - want) <= 4 * np.finfo(x.dtype).eps * np.linalg.norm(want)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_any_length(dtype):
    for n in LENGTHS:
        for height, width in [(1, 1), (2, 1), (9, 1), (3, 5), (0, 2)]:
            x = rng.standard_normal((height, n, width)).astype(dtype)
            assert_agree(at_any_size()(x), along_the_middle, x)


@pytest.mark.parametrize("n", [1, 2, 3, 7, 12, 16, 17, 32])
def test_fixed_lengths_that_are_unrolled_or_nearly(n):
    x = rng.standard_normal((9, n, 2))
    assert_agree(ax.jit(functools.partial(along_the_middle, xp.fft))(x), along_the_middle, x)


@pytest.mark.parametrize("shape", [(3, 301, 250), (700, 5, 33)])
def test_several_axes(shape):
    def transforms(fft, x):
        return [fft.rfftn(x), fft.irfftn(x + 1j, axes=(0, 1, 2)), fft.ifft2(x.T, norm="ortho")]

    x = rng.standard_normal(shape)
    assert_agree(ax.jit(functools.partial(transforms, xp.fft))(x), transforms, x)


def test_a_line_of_nans_spoils_no_other():
    x = rng.standard_normal((6, 101, 1))
    x[2, 3] = np.nan
    assert np.isnan(at_any_size()(x)[2]).any(axis=(1, 2)).tolist() == [k == 2 for k in range(6)]


def test_each_item_of_a_ragged_batch_has_its_own_length():
    items = [rng.standard_normal(n) for n in rng.integers(1, 600, 200)]
    spectra = ax.jit(ax.vmap(lambda x: abs(xp.fft.rfft(x))))(ax.ragged(items))
    for spectrum, x in zip(spectra, items, strict=True):
        np.testing.assert_allclose(spectrum, abs(np.fft.rfft(x)), atol=1e-12)
