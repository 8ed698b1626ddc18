"""The discrete Fourier transform over the last axes."""

from collections.abc import Sequence
from typing import Any

from anyshape.core import Array, ArrayType, Data, dtypes
from anyshape.dims import Dim, Shape

from .choice import where
from .elementwise import conj
from .indexmap import iota
from .update import JointlyLinear

_OPPOSITE_NORM = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


class _Fourier(JointlyLinear):
    """`kind` names a function of `scipy.fft`. `lengths` are those of the signal, and fit the operand."""

    def infer(self, x: ArrayType, *, kind: str, lengths: Shape, norm: str) -> ArrayType:
        last = lengths[-1] // 2 + 1 if kind == "rfftn" else lengths[-1]
        dtype = dtypes.real_of(x.dtype) if kind == "irfftn" else dtypes.complex_of(x.dtype)
        return ArrayType((*x.shape[:-1], last), dtype)

    def compute(self, x: Data, *, kind: str, lengths: Shape, norm: str) -> Any:
        import scipy.fft

        return getattr(scipy.fft, kind)(x, lengths, norm=norm)

    def transpose(
        self, cotangent: Array, x: ArrayType, *, kind: str, lengths: Shape, norm: str
    ) -> list[Array]:
        if kind in ("fftn", "ifftn"):
            return [fourier(cotangent, kind, lengths, norm)]
        # In half a spectrum, each frequency but the two at the ends also stands for its mirror image.
        frequency = iota(x.shape if kind == "irfftn" else cotangent.shape, x.ndim - 1)
        is_single = (frequency == 0) | (2 * frequency == lengths[-1])
        if kind == "rfftn":
            halved = conj(cotangent * where(is_single, 1, 0.5, like=cotangent))
            return [fourier(halved, "irfftn", lengths, _OPPOSITE_NORM[norm])]
        spectrum = conj(fourier(cotangent, "rfftn", lengths, _OPPOSITE_NORM[norm]))
        return [spectrum * where(is_single, 1, 2, like=spectrum)]

    def batch(self, args: Sequence[Array], _: Any, **params: Any) -> Any:
        return self.bind(*args, **params)


fourier_p = _Fourier("fourier")


def fourier(x: Array, kind: str, lengths: Sequence[Dim], norm: str) -> Array:
    result: Array = fourier_p.bind(x, kind=kind, lengths=tuple(lengths), norm=norm)
    return result
