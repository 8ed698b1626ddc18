"""Transforms of a few values as straight code, and the roots of unity."""

import cmath
import math
from collections.abc import Sequence

from anyshape.core import DType
from anyshape.core.dtypes import FLOAT64
from anyshape.loops import Complex, Scalar, Value, convert, fma

from ..math.trigonometric import part_of_turn


def root(k: Value, n: Value, dtype: DType) -> Scalar:
    """`exp(-2 pi i k / n)`."""
    angle = part_of_turn(convert(k, FLOAT64), convert(n, FLOAT64))
    return convert(Complex(angle.cos().high, -angle.sin().high), dtype)


def times(z: Scalar, w: Scalar) -> Complex:
    return Complex(fma(z.real, w.real, -(z.imag * w.imag)), fma(z.real, w.imag, z.imag * w.real))


def times_i(z: Complex) -> Complex:
    return Complex(-z.imag, z.real)


def _turned(z: Complex, k: int, n: int) -> Complex:
    """`z * exp(-2 pi i k / n)`."""
    quarters, rest = divmod(4 * k, n)
    for _ in range(quarters % 4):
        z = -times_i(z)
    return times(z, cmath.exp(-0.5j * math.pi * rest / n)) if rest else z


def _weighted(total: Complex | None, z: Complex, weight: float) -> Complex:
    if total is None:
        return z * weight
    return Complex(fma(z.real, weight, total.real), fma(z.imag, weight, total.imag))


def _of_odd_length(values: Sequence[Complex]) -> list[Complex]:
    """Opposite frequencies share their cosines and sines."""
    n, (first, *others) = len(values), values
    pairs = [(others[j] + others[~j], others[j] - others[~j]) for j in range(n // 2)]
    results = [sum((even for even, _ in pairs), first)] * n
    for k in range(1, n // 2 + 1):
        cosines, sines = first, None
        for j, (even, odd) in enumerate(pairs, 1):
            angle = 2 * math.pi * math.remainder(j * k, n) / n
            cosines, sines = _weighted(cosines, even, math.cos(angle)), _weighted(sines, odd, math.sin(angle))
        assert sines is not None
        results[k], results[n - k] = cosines - times_i(sines), cosines + times_i(sines)
    return results


def butterfly(values: Sequence[Complex]) -> list[Complex]:
    """The discrete Fourier transform of `values`."""
    if (n := len(values)) % 2:
        return _of_odd_length(values)
    evens = butterfly(values[::2])
    odds = [_turned(z, k, n) for k, z in enumerate(butterfly(values[1::2]))]
    return [*(x + y for x, y in zip(evens, odds)), *(x - y for x, y in zip(evens, odds))]
