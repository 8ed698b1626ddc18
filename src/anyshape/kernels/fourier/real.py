"""Transforms of real signals, by way of complex ones."""

from collections.abc import Callable

from anyshape.core import DType
from anyshape.loops import (
    Complex,
    Index,
    Readable,
    Scalar,
    Value,
    View,
    array,
    conj,
    eq,
    fill,
    minimum,
    select,
    when,
)

from .butterflies import root, times, times_i


class RealSignal:
    """Real lines of length `n`, along the last axis, as complex lines of `length`.

    With `is_halved`, which needs an even `n`, two neighbours make one complex number.
    """

    def __init__(self, n: Value, is_halved: Value, dtype: DType) -> None:
        self.is_halved, self.n, self.dtype = is_halved, n, dtype
        self.length: Value = select(is_halved, n >> 1, n)

    def _fill(self, view: View, halved: Callable[..., Scalar], whole: Callable[..., Scalar]) -> None:
        for condition, element in ((self.is_halved, halved), (~self.is_halved, whole)):
            if condition.known is not False:
                with when(condition):
                    fill(view, lambda at: element(at[:-1], at[-1]))  # noqa: B023

    def _roots(self) -> View:
        roots = array(self.dtype, [select(self.is_halved, self.length + 1, 0)])
        fill(roots, lambda at: root(at[0], self.n, self.dtype))
        return roots

    def pack(self, z: View, x: Readable) -> None:
        self._fill(z, lambda at, k: Complex(x[*at, 2 * k], x[*at, 2 * k + 1]), lambda at, k: x[*at, k])

    def unpack(self, x: View, z: Readable) -> None:
        def halved(at: Index, k: Value) -> Scalar:
            x[*at, 2 * k + 1] = z[*at, k].imag
            return z[*at, k].real

        evens = x.mapped(
            z.shape, lambda at: (*at[:-1], select(self.is_halved, 2, 1) * at[-1]), x.memory_order
        )
        self._fill(evens, halved, lambda at, k: z[*at, k].real)

    def half_spectrum(self, result: View, z: Readable) -> None:
        """From the transform of what `pack` gives."""
        roots, m = self._roots(), self.length

        def halved(at: Index, k: Value) -> Scalar:
            own, mirror = z[*at, select(k < m, k, 0)] * 0.5, conj(z[*at, select(k > 0, m - k, 0)]) * 0.5
            return own + mirror - times_i(times(own - mirror, roots[k]))

        self._fill(result, halved, lambda at, k: self._real_at_ends(z[*at, k], k))

    def whole_spectrum(self, z: View, half: Readable) -> None:
        """What an inverse transform turns into the input of `unpack`."""
        roots = self._roots()
        read: Callable[[Index, Value], Complex] = lambda at, k: self._real_at_ends(half[*at, k], k)

        def halved(at: Index, k: Value) -> Scalar:
            own, mirror = read(at, k), conj(read(at, self.length - k))
            return own + mirror + times_i(times(own - mirror, conj(roots[k])))

        def whole(at: Index, k: Value) -> Scalar:
            value = read(at, minimum(k, self.n - k))
            return select(2 * k > self.n, conj(value), value)

        self._fill(z, halved, whole)

    def _real_at_ends(self, z: Complex, k: Value) -> Complex:
        return Complex(z.real, select(eq(k, 0) | eq(2 * k, self.n), 0, z.imag))
