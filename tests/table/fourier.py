"""Fourier transforms."""

import numpy as np

import anyshape.numpy as xp

from .row import Row, complexes, reals, used_in

MODULES = ["numpy.fft"]


def row(name, f, *args, **options):
    ours, theirs = (lambda *xs: f(xp.fft, *xs)), (lambda *xs: f(np.fft, *xs))
    return Row(f"numpy.fft.{name}", ours, theirs, args, covers=used_in(f, xp.fft), **{"least": 1, **options})


ROWS = [
    row(
        "fft", lambda m, z: (m.fft(z), m.ifft(z, 4, 0, "ortho"), m.fft(z.real, z.shape[0])), complexes("n, m")
    ),
    row("rfft", lambda m, x: (m.rfft(x), m.rfft(x, 4, 0, "forward"), m.ihfft(1 - x)), reals("n, m")),
    row(
        "irfft",
        lambda m, z: (m.irfft(z), m.irfft(z, 5, norm="ortho"), m.hfft(z), m.hfft(z, 3, norm="forward")),
        complexes("2, n + 1"),
    ),
    row(
        "fftn",
        lambda m, z: (m.fftn(z), m.ifftn(z, (3, 4), (2, 0)), m.fft2(z), m.ifft2(z, axes=(0, 1))),
        complexes("n, 2, m"),
    ),
    row("rfftn", lambda m, x: (m.rfftn(x, axes=(1, 0)), m.rfft2(x, (3, 6))), reals("n, m")),
    row("irfftn", lambda m, z: (m.irfftn(z, (5, 3), (1, 0)), m.irfft2(z)), complexes("n, m + 1")),
    row("fftshift", lambda m, x: (m.fftshift(x), m.ifftshift(x, 1)), reals("n, m"), least=0),
    row(
        "fftfreq", lambda m, x: (m.fftfreq(x.shape[0], 0.1), m.rfftfreq(x.shape[0])), reals("n"), single=False
    ),
]
