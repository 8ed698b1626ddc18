"""Fourier transforms, an axis at a time: as straight code if it is very short, and else in shared kernels."""

import math
from typing import Any

from anyshape.codegen.machine import host_target
from anyshape.core import Equation, dtypes
from anyshape.dims import Shape
from anyshape.kernels.fourier import blocks, lines
from anyshape.kernels.fourier.butterflies import butterfly
from anyshape.kernels.fourier.lengths import Factors
from anyshape.kernels.fourier.real import RealSignal
from anyshape.loops import Complex, Dense, Value, View, const, convert, eq, fill, nest, number, sqrt, when
from anyshape.ops.fourier import fourier_p
from anyshape.runtime.deferred import deferred

from .scope import Scope, lowers
from .tensors import Tensor, temporary

_LONGEST_UNROLLED = 16
_CYCLES_FOR_AN_ELEMENT = 12


def _costed(kernel: deferred) -> lines.Kernel:
    return lambda x, *rest: kernel(x, *rest, cycles=math.prod(x.shape, start=const(_CYCLES_FOR_AN_ELEMENT)))


@deferred
def _blocks(source: Dense, target: Dense, scales: Dense, chirps: Dense | None = None) -> None:
    lanes = host_target().lanes(dtypes.real_of(source.dtype))
    blocks.transform_blocks(source, target, scales, chirps, lanes)


@deferred
def _smooth(source: Dense, target: Dense, scales: Dense) -> None:
    lines.transform_smooth(source, target, scales, _costed(_blocks))


@deferred
def _rough(source: Dense, target: Dense, scales: Dense) -> None:
    lines.transform_rough(source, target, scales, _costed(_smooth), _costed(_blocks))


@deferred
def _any_length(source: Dense, target: Dense, scales: Dense) -> None:
    is_smooth = Factors(source.shape[1]).is_smooth
    for condition, kernel in ((is_smooth, _smooth), (~is_smooth, _rough)):
        with when(condition):
            _costed(kernel)(source, target, scales)


def _is_unrolled(length: Value) -> bool:
    return length.known is not None and 0 < length.known <= _LONGEST_UNROLLED


def _transform(target: View, source: Tensor, axis: int, scales: tuple[Complex, Complex]) -> None:
    order, length = target.memory_order, target.shape[axis]
    if _is_unrolled(length):
        others = [k for k in order if k != axis]
        for entries in nest([target.shape[k] for k in others]):
            fixed = dict(zip(others, entries))
            line = [[fixed.get(k, const(j)) for k in range(len(order))] for j in range(length.known)]
            for index, z in zip(line, butterfly([blocks.scaled(source[at], scales[0]) for at in line])):
                target[index] = blocks.scaled(z, scales[1])
        return
    assert isinstance(target, Dense)
    if not (isinstance(source, Dense) and source.memory_order == order):
        fill(target, source.__getitem__)
        source = target
    place = order.index(axis)
    outer, inner = (
        math.prod((target.shape[k] for k in axes), start=const(1))
        for axes in (order[:place], order[place + 1 :])
    )
    cubes = (x.transposed(order).reshaped([outer, length, inner]) for x in (source, target))
    _costed(_any_length)(*cubes, lines.scales_of(*scales))


def _scales(length: Value, is_inverse: bool, norm: str, dtype: Any) -> tuple[Complex, Complex]:
    """An inverse transform is the conjugate of the transform of the conjugate."""
    count, signs = convert(length, dtypes.real_of(dtype)), number(1 - 1j if is_inverse else 1 + 1j, dtype)
    if norm == ("forward" if is_inverse else "backward"):
        return signs, signs
    return signs, signs / (sqrt(count) if norm == "ortho" else count)


@lowers(fourier_p)
def _fourier(scope: Scope, equation: Equation, x: Tensor, *, kind: str, lengths: Shape, norm: str) -> Tensor:
    (var,), dtype, last = equation.outputs, dtypes.complex_of(x.dtype), len(x.shape) - 1
    sizes = dict(enumerate(map(scope.size, lengths), last + 1 - len(lengths)))
    scales = {axis: _scales(size, kind[0] == "i", norm, dtype) for axis, size in sizes.items()}

    def along(axes: Any, target: View, source: Tensor) -> Tensor:
        for axis in axes:
            _transform(target, source, axis, scales[axis])
            source = target
        return source

    result = scope.allocate(var, x.memory_order)
    result = result if isinstance(result, Dense) else temporary(result.dtype, result.shape, x.memory_order)
    if kind in ("fftn", "ifftn"):
        return along(sizes, result, x)
    n = sizes.pop(last)
    signal = RealSignal(n, eq(n & 1, 0) & (not _is_unrolled(n)), dtype)
    packed = temporary(dtype, [*x.shape[:-1], signal.length], x.memory_order)
    if kind == "rfftn":
        signal.pack(packed, x)
        signal.half_spectrum(result, along([last], packed, packed))
        return along(sizes, result, result)
    signal.whole_spectrum(packed, along(sizes, temporary(dtype, x.shape, x.memory_order), x))
    signal.unpack(result, along([last], packed, packed))
    return result
