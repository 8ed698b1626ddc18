"""Windows that taper a signal towards its ends."""

import math

from anyshape.core import Array, as_shape
from anyshape.dims import Dim

from ._arithmetic import maximum
from ._creation import arange
from ._elementary import cos


def _positions(size: Dim) -> Array:
    """Evenly spaced from -1 to 1. A single point is in the middle."""
    (count,) = as_shape(size)
    return arange(1 - count, count, 2, float) / maximum(count - 1, 1)


def bartlett(M: Dim) -> Array:
    """A triangle of `M` points."""
    return 1 - abs(_positions(M))


def hanning(M: Dim) -> Array:
    """A raised cosine of `M` points that falls to 0."""
    return 0.5 + 0.5 * cos(math.pi * _positions(M))


def hamming(M: Dim) -> Array:
    """A raised cosine of `M` points that falls to 0.08."""
    return 0.54 + 0.46 * cos(math.pi * _positions(M))


def blackman(M: Dim) -> Array:
    """Blackman's sum of two cosines, at `M` points."""
    angle = math.pi * _positions(M)
    return 0.42 + 0.5 * cos(angle) + 0.08 * cos(2 * angle)
