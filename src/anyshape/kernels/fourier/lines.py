"""Reduces a transform of any length to transforms of blocks."""

from collections.abc import Callable

from anyshape.core import dtypes
from anyshape.loops import (
    Dense,
    Scalar,
    Value,
    View,
    array,
    const,
    convert,
    fill,
    loop,
    minimum,
    number,
    parallel,
    when,
)

from .blocks import convolve, scaled
from .butterflies import root, times
from .lengths import Factors, quick_length

_LONGEST_IN_CACHE = 4096
_SHORTEST_SPLIT, _FEWEST_LINES = 256, 3

Kernel = Callable[..., None]
"""It takes a source, a target and their scales, as `transform_blocks` does."""


def scales_of(first: Scalar, last: Scalar) -> Dense:
    scales = array(first.dtype, [2])
    scales[0], scales[1] = first, last
    return scales


def _suits_blocks(source: Dense, length: Value) -> Value:
    """Otherwise a line is split into many, which fill the lanes and fit the cache."""
    height, _, width = source.shape
    return (length <= _LONGEST_IN_CACHE) & ((height * width >= _FEWEST_LINES) | (length < _SHORTEST_SPLIT))


def _as_one_row(source: Dense, target: Dense) -> tuple[Dense, Dense]:
    height, n, width = source.shape
    return source.reshaped([height, const(1), n, width]), target.reshaped([height, n, const(1), width])


def transform_smooth(source: Dense, target: Dense, scales: Dense, blocks: Kernel) -> None:
    """Along the middle of three axes, whose length has only small factors. The two arrays may be one."""
    (height, n, width), one, unit = source.shape, const(1), number(1 + 1j, source.dtype)
    with when(_suits_blocks(source, n)):
        blocks(*_as_one_row(source, target), scales)
    with when(~_suits_blocks(source, n)):
        rows = Factors(n).near_square_root()
        columns = n // rows
        for h in parallel(height, lanes=1):
            old, new = (x.reshaped([one, n, width], h * n * width) for x in (source, target))
            middle, flat = array(source.dtype, [one, rows, columns, width]), [one, rows, columns * width]
            blocks(*_as_one_row(old.reshaped(flat), middle.reshaped(flat)), scales_of(scales[0], unit))
            blocks(middle, new.reshaped([one, columns, rows, width]), scales_of(unit, scales[1]))


def transform_rough(source: Dense, target: Dense, scales: Dense, smooth: Kernel, blocks: Kernel) -> None:
    """`transform_smooth` for any length, as a convolution with a chirp."""
    (height, n, _), dtype, one = source.shape, source.dtype, const(1)
    length, unit, zero = quick_length(2 * n - 1), number(1 + 1j, dtype), number(0, dtype)
    chirps, unscaled = array(dtype, [2, length, 1]), scales_of(unit, unit)
    for k in parallel(n):
        chirps[0, k, 0] = root(k * k % (2 * n), 2 * n, dtype)
    for k in parallel(n, length):
        chirps[0, k, 0] = zero
    spectrum = chirps.reshaped([one, length, one], length)
    fill(spectrum, lambda at: chirps[0, minimum(at[1], length - at[1]), 0])
    smooth(spectrum, spectrum, scales_of(unit, unit / convert(length, dtypes.real_of(dtype))))
    with when(_suits_blocks(source, length)):
        blocks(*_as_one_row(source, target), scales, chirps)
    with when(~_suits_blocks(source, length)):
        for h in parallel(height, lanes=1):
            _convolve_long(source.item(h), target.item(h), scales, chirps, lambda x: smooth(x, x, unscaled))


def _convolve_long(source: View, target: View, scales: View, chirps: View, transform: Kernel) -> None:
    (n, width), length = source.shape, chirps.shape[1]
    padded = array(source.dtype, [1, length, width])

    def write(view: View, start: Value, stop: Value, element: Callable[[Value, Value], Scalar]) -> None:
        for k in parallel(start, stop):
            for w in loop(width):
                view[k, w] = element(k, w)

    data, first = padded.item(const(0)), const(0)
    write(data, first, n, lambda k, w: scaled(source[k, w], scales[0]))
    write(data, n, length, lambda k, w: 0)
    change = lambda function: write(data, first, length, lambda k, w: function(data[k, w], k))
    convolve(chirps, change, lambda: transform(padded))
    write(target, first, n, lambda k, w: scaled(times(data[k, w], chirps[0, k, 0]), scales[1]))
