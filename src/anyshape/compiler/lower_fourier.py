"""Fourier transforms as calls of SciPy: an axis at a time, in cache-sized blocks that threads share."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from anyshape.core import DType, Equation
from anyshape.dims import Shape
from anyshape.loops import Dense, Value, array, call, ceil_divide, const, maximum, minimum, parallel
from anyshape.ops.fourier import fourier_p
from anyshape.runtime.loaded import array_at

from .scope import Scope, lowers
from .tensors import Tensor, contiguous

_ELEMENTS_IN_A_CALL = 1 << 15
_FEWEST_LINES = 8
"""SciPy transforms several lines at once, in SIMD lanes."""


class _Block(NamedTuple):
    """Transforms the middle axis of some of the rows and columns of an array with three axes."""

    function: str
    norm: str
    dtypes: tuple[DType, DType]
    cycles: float = 10.0 * _ELEMENTS_IN_A_CALL

    def __call__(self, words: Sequence[int]) -> None:
        import scipy.fft

        length, width, row, rows, column, columns = words[4:10]
        source, target = (
            array_at(words[k], (row + rows, words[2 + k], width), dtype)[row:, :, column : column + columns]
            for k, dtype in enumerate(self.dtypes)
        )
        transform = getattr(scipy.fft, self.function)
        target[...] = transform(source, length, 1, self.norm, overwrite_x=words[0] == words[1])


def _along(axis: int, function: str, norm: str, source: Dense, target: Dense) -> None:
    height, width = (
        math.prod(part, start=const(1)) for part in (source.shape[:axis], source.shape[axis + 1 :])
    )
    sizes: list[Value] = [source.shape[axis], target.shape[axis]]
    length = sizes[function == "irfft"]
    lines = maximum(_ELEMENTS_IN_A_CALL // length, _FEWEST_LINES)
    columns = maximum(minimum(lines, width), 1)
    rows, across = lines // columns, ceil_divide(width, columns)
    block = _Block(function, norm, (source.dtype, target.dtype))
    for number in parallel(ceil_divide(height, rows) * across):
        row, column = number // across * rows, number % across * columns
        part = row, minimum(rows, height - row), column, columns
        call(block, [source.address, target.address, *sizes, length, width, *part])


@lowers(fourier_p)
def _fourier(scope: Scope, equation: Equation, x: Tensor, *, kind: str, lengths: Shape, norm: str) -> Tensor:
    source, result, last = contiguous(x), scope.allocate_contiguous(equation.outputs[0]), len(x.shape) - 1
    passes = [(axis, "ifft" if kind[0] == "i" else "fft") for axis in range(last + 1 - len(lengths), last)]
    if kind == "irfftn":
        spectrum = array(x.dtype, x.shape) if passes else source
        for axis, function in passes:
            _along(axis, function, norm, source, spectrum)
            source = spectrum
        _along(last, "irfft", norm, spectrum, result)
        return result
    _along(last, kind.removesuffix("n"), norm, source, result)
    for axis, function in passes:
        _along(axis, function, norm, result, result)
    return result
