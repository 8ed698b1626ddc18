"""Discrete Fourier transforms. `n` and `s` cut the signal or pad it with zeros, and may be run-time sizes."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from anyshape import dims
from anyshape.core import Array, as_axes, as_size, dtypes, require
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import indexmap
from anyshape.ops.choice import convert
from anyshape.ops.fourier import fourier
from anyshape.ops.update import update_slice

from ._arithmetic import conjugate
from ._creation import arange, asarray
from ._nonzero import where
from ._promotion import ArrayLike, Axes, DTypeLike, dtype_or, operand, promote_inexact
from ._repeating import roll
from ._replay import replayed
from ._shape import moveaxis

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft",
    "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
_Sizes: TypeAlias = Sequence[Dim | None] | None


def _resized(x: Array, sizes: Sequence[Dim]) -> Array:
    shape = (*x.shape[: x.ndim - len(sizes)], *sizes)
    kept = indexmap.strided_slice(x, [0] * x.ndim, list(map(dims.minimum, x.shape, shape)))
    return kept if kept.shape == shape else update_slice(indexmap.full(shape, 0, x.dtype), kept, [0] * x.ndim)


def _transform(
    name: str, a: ArrayLike, s: _Sizes, axes: Axes, norm: _Norm, is_hermitian: bool = False
) -> Array:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f"The norm of {name} must be 'backward', 'ortho' or 'forward', not {norm!r}.")
    (x,), kind = promote_inexact(a), name.rstrip("2n") + "n"
    if is_hermitian:  # The real transform in the other direction, with the same scale.
        kind = "irfftn" if name == "hfft" else "rfftn"
        norm = "ortho" if norm == "ortho" else "backward" if norm == "forward" else "forward"
    if kind == "rfftn" and x.dtype.kind == "c":
        raise TypeError(f"{name} needs a real array, not {x.dtype}.")
    chosen = as_axes(range(-len(s), 0) if axes is None and s is not None else axes, x.ndim)
    given = [None] * len(chosen) if s is None else s
    if len(given) != len(chosen):
        raise ShapeError(f"{name} needs one size for each of the axes {axes}, not {s}.")
    if not chosen:
        return x
    lengths = [x.shape[axis] for axis in chosen]
    if kind == "irfftn":
        lengths[-1] = 2 * (lengths[-1] - 1)
    lengths = [length if size is None else as_size(size) for length, size in zip(lengths, given)]
    for length in lengths:
        require(1, "<=", length, f"{name} needs at least one point, but has {{1}} for the shape {x.shape}.")
    last = range(x.ndim - len(chosen), x.ndim)
    x = moveaxis(x if kind == "rfftn" else convert(x, dtypes.complex_of(x.dtype)), chosen, last)
    x = _resized(x, [*lengths[:-1], lengths[-1] // 2 + 1] if kind == "irfftn" else lengths)
    return moveaxis(fourier(x, kind, lengths, norm or "backward"), last, chosen)


@replayed
def fft(a: ArrayLike, n: Dim | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """The spectrum along `axis`."""
    return _transform("fft", a, [n], axis, norm)


@replayed
def ifft(a: ArrayLike, n: Dim | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """The inverse of `fft`."""
    return _transform("ifft", a, [n], axis, norm)


@replayed
def rfft(a: ArrayLike, n: Dim | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """The spectrum of a real signal, at the `n // 2 + 1` frequencies that are not negative."""
    return _transform("rfft", a, [n], axis, norm)


@replayed
def irfft(a: ArrayLike, n: Dim | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """The inverse of `rfft`. Without `n`, the signal's length is taken to be even."""
    return _transform("irfft", a, [n], axis, norm)


@replayed
def hfft(a: ArrayLike, n: Dim | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """The real spectrum of the Hermitian signal whose first half is `a`."""
    return _transform("hfft", conjugate(a), [n], axis, norm, is_hermitian=True)


@replayed
def ihfft(a: ArrayLike, n: Dim | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """The inverse of `hfft`."""
    return conjugate(_transform("ihfft", a, [n], axis, norm, is_hermitian=True))


@replayed
def fft2(a: ArrayLike, s: _Sizes = None, axes: Axes = (-2, -1), norm: _Norm = None) -> Array:
    """`fftn`, by default over the last two axes."""
    return _transform("fft2", a, s, axes, norm)


@replayed
def ifft2(a: ArrayLike, s: _Sizes = None, axes: Axes = (-2, -1), norm: _Norm = None) -> Array:
    """The inverse of `fft2`."""
    return _transform("ifft2", a, s, axes, norm)


@replayed
def rfft2(a: ArrayLike, s: _Sizes = None, axes: Axes = (-2, -1), norm: _Norm = None) -> Array:
    """`rfftn`, by default over the last two axes."""
    return _transform("rfft2", a, s, axes, norm)


@replayed
def irfft2(a: ArrayLike, s: _Sizes = None, axes: Axes = (-2, -1), norm: _Norm = None) -> Array:
    """The inverse of `rfft2`."""
    return _transform("irfft2", a, s, axes, norm)


@replayed
def fftn(a: ArrayLike, s: _Sizes = None, axes: Axes = None, norm: _Norm = None) -> Array:
    """The spectrum over `axes`: by default all of them, or as many of the last as `s` has sizes."""
    return _transform("fftn", a, s, axes, norm)


@replayed
def ifftn(a: ArrayLike, s: _Sizes = None, axes: Axes = None, norm: _Norm = None) -> Array:
    """The inverse of `fftn`."""
    return _transform("ifftn", a, s, axes, norm)


@replayed
def rfftn(a: ArrayLike, s: _Sizes = None, axes: Axes = None, norm: _Norm = None) -> Array:
    """`fftn` of a real signal, with half the spectrum along the last of `axes`."""
    return _transform("rfftn", a, s, axes, norm)


@replayed
def irfftn(a: ArrayLike, s: _Sizes = None, axes: Axes = None, norm: _Norm = None) -> Array:
    """The inverse of `rfftn`."""
    return _transform("irfftn", a, s, axes, norm)


def _frequencies(name: str, cycles: Array, n: Dim, d: ArrayLike, dtype: DTypeLike, device: Any) -> Array:
    require(1, "<=", n, f"{name} needs at least one point, not {{1}}.")
    return asarray(asarray(cycles, dtypes.FLOAT64) / (operand(d) * n), dtype_or(dtype), device=device)


def fftfreq(n: Dim, d: ArrayLike = 1.0, *, dtype: DTypeLike = None, device: Any = None) -> Array:
    """The frequencies of what `fft` gives, for `n` samples that are `d` apart."""
    cycles = arange(n)
    return _frequencies("fftfreq", where(2 * cycles < n, cycles, cycles - n), n, d, dtype, device)


def rfftfreq(n: Dim, d: ArrayLike = 1.0, *, dtype: DTypeLike = None, device: Any = None) -> Array:
    """The frequencies of what `rfft` gives, for `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", arange(n // 2 + 1), n, d, dtype, device)


def _rolled_by_half(a: ArrayLike, axes: Axes, direction: int) -> Array:
    x = operand(a)
    for axis in as_axes(axes, x.ndim):
        x = roll(x, direction * (x.shape[axis] // 2), axis)
    return x


@replayed
def fftshift(x: ArrayLike, axes: Axes = None) -> Array:
    """A spectrum with its zero frequency moved to the middle."""
    return _rolled_by_half(x, axes, 1)


@replayed
def ifftshift(x: ArrayLike, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return _rolled_by_half(x, axes, -1)
