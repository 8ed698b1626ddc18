"""Convolution, in the one layout and the general form that its own transposes have.

`x[g, n, *i, c]` and `w[g, *k, c, o]` give `y[g, n, *p, o]`: the sum of `x * w` over `c`, and over all `i` and
`k` that satisfy, on each spatial axis,

    low + i * spread == p * stride + k * gap.

That is defined for any sizes, so nothing has to be checked.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from anyshape.core import Array, ArrayType, Data
from anyshape.dims import Dim
from anyshape.errors import ShapeError

from .contraction import BilinearProduct
from .elementwise import NUMBER
from .indexmap import move_axis, numpy_slices, reshape, strided_slice, transpose

_PATCH_ELEMENTS = 1 << 20


class Axis(NamedTuple):
    """One spatial axis. `size` is that of the result."""

    size: Dim
    low: Dim
    stride: int
    gap: int
    spread: int


def padding_plan(x: Any, w: Any, axes: Sequence[Any], maximum: Callable[[Any, Any], Any]) -> list[Any]:
    """How to pad and spread `x` so that every patch lies inside it, in any type of integer.

    That is the padded shape, the start and shape of the part of `x` that goes in, and its place and steps.
    """

    def spatial(axis: Any, length: Any, taps: Any) -> tuple[Any, ...]:
        size, low, stride, gap, spread = axis
        reach = maximum((size - 1) * stride + (taps - 1) * gap + 1, 0)
        first, stop = maximum(-(low // spread), 0), -maximum(-length, (low - reach) // spread)
        return reach, first, maximum(stop - first, 0), low + first * spread, spread

    groups, images, channels = ((size, 0, size, 0, 1) for size in (x[0], x[1], x[-1]))
    return list(zip(groups, images, *map(spatial, axes, x[2:-1], w[1:-2]), channels))


def _merged(x: Array, axis: int) -> Array:
    """`x` with its leading batch axis made the slow part of `axis` of an item."""
    shape = x.shape[1:]
    return reshape(move_axis(x, 0, axis), (*shape[:axis], x.shape[0] * shape[axis], *shape[axis + 1 :]))


def _swapped(x: Array, first: int, second: int) -> Array:
    order = list(range(x.ndim))
    order[first], order[second] = order[second], order[first]
    return transpose(x, order)


class _Convolution(BilinearProduct):
    def infer(self, x: ArrayType, w: ArrayType, *, axes: Any) -> ArrayType:
        if (x.shape[0], x.shape[-1], x.ndim) != (w.shape[0], w.shape[-2], w.ndim):
            raise ShapeError(f"Cannot convolve {x} with {w}.")
        if x.dtype != w.dtype or x.dtype.kind not in NUMBER:
            raise TypeError(f"A convolution does not take {x.dtype} and {w.dtype}.")
        return ArrayType((*x.shape[:2], *(Axis(*axis).size for axis in axes), w.shape[-1]), x.dtype)

    def compute(self, x: Data, w: Data, *, axes: Any) -> Data:
        axes = [Axis(*axis) for axis in axes]
        result = np.zeros((*x.shape[:2], *(axis.size for axis in axes), w.shape[-1]), x.dtype)
        if not (result.size and w.size):
            return result
        shape, firsts, counts, places, steps = padding_plan(x.shape, w.shape, axes, max)
        padded = np.zeros(shape, x.dtype)
        padded[numpy_slices(places, counts, steps)] = x[numpy_slices(firsts, counts, [1] * x.ndim)]
        spans = [(taps - 1) * axis.gap + 1 for taps, axis in zip(w.shape[1:], axes)]
        windows = np.lib.stride_tricks.sliding_window_view(padded, spans, tuple(range(2, x.ndim - 1)))
        every = [1, 1, *(axis.stride for axis in axes), 1, *(axis.gap for axis in axes)]
        patches = np.moveaxis(windows[tuple(slice(None, None, step) for step in every)], x.ndim - 1, -1)
        weights = w.reshape(len(w), -1, w.shape[-1])
        # The reshape copies each element once for each tap, so take a few images at a time.
        count = math.ceil(_PATCH_ELEMENTS / patches[:, 0].size)
        for start in range(0, x.shape[1], count):
            part, target = patches[:, start : start + count], result[:, start : start + count]
            target[...] = (part.reshape(len(w), -1, weights.shape[1]) @ weights).reshape(target.shape)
        return result

    def pull_back(self, cotangent: Array, x: Any, w: Any, *, axes: Any) -> Array:
        axes, taps = [Axis(*axis) for axis in axes], w.shape[1:-2]
        if isinstance(x, Array):
            # The result and the kernel trade places, and so do images and channels.
            traded = [a._replace(size=k, stride=a.gap, gap=a.stride) for a, k in zip(axes, taps)]
            of_w = convolve(_swapped(x, 1, -1), move_axis(cotangent, 1, x.ndim - 2), traded)
            return move_axis(of_w, 1, x.ndim - 2)
        # The result and the image trade places, which turns the kernel around.
        traded = [
            Axis(size, (k - 1) * a.gap - a.low, stride=a.spread, gap=a.gap, spread=a.stride)
            for a, k, size in zip(axes, taps, x.shape[2:])
        ]
        return convolve(cotangent, _swapped(_mirrored(w, 1, len(taps)), -1, -2), traded)

    def batch(self, args: Sequence[Array], batched: Sequence[bool], *, axes: Any) -> Array:
        """The batch makes more groups, more images or more filters."""
        axis = 0 if all(batched) else 1 if batched[0] else args[0].ndim - 1
        count, *shape = args[batched[1]].shape
        x, w = (_merged(v, axis) if has_axis else v for v, has_axis in zip(args, batched))
        y = convolve(x, w, [Axis(*axis) for axis in axes])
        return move_axis(reshape(y, (*y.shape[:axis], count, shape[axis], *y.shape[axis + 1 :])), axis, 0)


convolution_p = _Convolution("convolution")


def _mirrored(x: Array, first: int, count: int) -> Array:
    """`x` reversed along `count` axes from the `first`."""
    steps = [-1 if 0 <= axis - first < count else 1 for axis in range(x.ndim)]
    return strided_slice(
        x, [size - 1 if step < 0 else 0 for size, step in zip(x.shape, steps)], x.shape, steps
    )


def convolve(x: Array, w: Array, axes: Sequence[Axis]) -> Array:
    pixels, taps, rank = math.prod(x.shape[2:-1]), math.prod(w.shape[1:-2]), len(axes)
    if isinstance(pixels, int) and isinstance(taps, int) and 0 < 4 * pixels < taps:
        # The work grows with the kernel, so the image takes its place.
        traded = [
            a._replace(low=a.low + (i - 1) * a.spread - (k - 1) * a.gap, gap=a.spread, spread=a.gap)
            for a, i, k in zip(axes, x.shape[2:], w.shape[1:])
        ]
        image, kernel = (
            move_axis(_mirrored(w, 1, rank), rank + 2, 1),
            move_axis(_mirrored(x, 2, rank), 1, rank + 2),
        )
        return _swapped(convolve(image, kernel, traded), 1, -1)
    result: Array = convolution_p.bind(x, w, axes=tuple(map(tuple, axes)))
    return result
