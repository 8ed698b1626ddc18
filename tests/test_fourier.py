"""Compiled Fourier transforms that are large enough to be cut into blocks."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp


def transforms(fft, x):
    return [fft.rfft(x), fft.fft(x, axis=1), fft.irfftn(x + 1j, axes=(0, 1, 2)), fft.ifft2(x, norm="ortho")]


@pytest.mark.parametrize("shape", [(3, 301, 250), (700, 5, 33), (1, 2, 40_001)])
def test_blocks_cover_the_array(shape):
    x = np.random.default_rng(0).standard_normal(shape)
    got = ax.jit(lambda x: transforms(xp.fft, x), shapes=["(n, m, k)"])(x)
    for y, want in zip(got, transforms(np.fft, x), strict=True):
        np.testing.assert_allclose(y, want, 1e-10, 1e-10, strict=True)
