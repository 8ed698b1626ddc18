"""Primitives that move elements without computing: each result element is one operand element."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape import ops
from anyshape.core import Array, ArrayType, Data, DType, Primitive, Tangent, dtypes, scalar
from anyshape.dims import Dim, Shape
from anyshape.errors import ShapeError


class IndexMap(Primitive):
    """A linear primitive of one operand, which costs nothing once it is fused."""

    def jvp(self, primals: Sequence[Array], tangents: Sequence[Array], **params: Any) -> tuple[Array, Array]:
        return self.bind(*primals, **params), self.bind(*tangents, **params)


class _Broadcast(IndexMap):
    def infer(self, x: ArrayType, *, shape: Shape, axes: tuple[int, ...]) -> ArrayType:
        if x.shape != tuple(shape[axis] for axis in axes):
            raise ShapeError(f"Cannot place an array of shape {x.shape} on axes {axes} of {shape}.")
        return x.with_shape(shape)

    def compute(self, x: Data, *, shape: tuple[int, ...], axes: tuple[int, ...]) -> Data:
        expanded = x.reshape([size if axis in axes else 1 for axis, size in enumerate(shape)])
        return expanded if expanded.shape == shape else np.broadcast_to(expanded, shape)

    def transpose(
        self, cotangent: Array, x: ArrayType, *, shape: Shape, axes: tuple[int, ...]
    ) -> list[Array]:
        return [
            ops.reduction.reduce(cotangent, "sum", [axis for axis in range(len(shape)) if axis not in axes])
        ]

    def batch(self, args: Sequence[Array], _: Any, *, shape: Shape, axes: tuple[int, ...]) -> Array:
        return broadcast(args[0], (args[0].shape[0], *shape), (0, *(axis + 1 for axis in axes)))


class _Transpose(IndexMap):
    def infer(self, x: ArrayType, *, order: tuple[int, ...]) -> ArrayType:
        return x.with_shape(tuple(x.shape[axis] for axis in order))

    def compute(self, x: Data, *, order: tuple[int, ...]) -> Data:
        return x.transpose(order)

    def transpose(self, cotangent: Array, x: ArrayType, *, order: tuple[int, ...]) -> list[Array]:
        return [transpose(cotangent, [order.index(axis) for axis in range(len(order))])]

    def batch(self, args: Sequence[Array], _: Any, *, order: tuple[int, ...]) -> Array:
        return transpose(args[0], (0, *(axis + 1 for axis in order)))


class _Reshape(IndexMap):
    def infer(self, x: ArrayType, *, shape: Shape) -> ArrayType:
        return x.with_shape(shape)

    def compute(self, x: Data, *, shape: tuple[int, ...]) -> Data:
        return x.reshape(shape)

    def transpose(self, cotangent: Array, x: ArrayType, *, shape: Shape) -> list[Array]:
        return [reshape(cotangent, x.shape)]

    def batch(self, args: Sequence[Array], _: Any, *, shape: Shape) -> Array:
        return reshape(args[0], (args[0].shape[0], *shape))


def numpy_slices(starts: Sequence[int], sizes: Sequence[int], steps: Sequence[int]) -> tuple[Any, ...]:
    def one(start: int, size: int, step: int) -> slice:
        stop = start + size * step
        return slice(start, stop if stop >= 0 else None, step) if size else slice(0)

    return (*map(one, starts, sizes, steps), ...)


class _Slice(IndexMap):
    def infer(self, x: ArrayType, *, starts: Shape, shape: Shape, steps: tuple[int, ...]) -> ArrayType:
        return x.with_shape(shape)

    def compute(self, x: Data, *, starts: Any, shape: Any, steps: tuple[int, ...]) -> Data:
        window: Data = x[numpy_slices(starts, shape, steps)]
        return window

    def transpose(
        self, cotangent: Array, x: ArrayType, *, starts: Shape, shape: Shape, steps: tuple[int, ...]
    ) -> list[Array]:
        return [ops.update.update_slice(zeros(x), cotangent, starts, steps)]

    def batch(self, args: Sequence[Array], _: Any, *, starts: Shape, shape: Shape, steps: Any) -> Array:
        return strided_slice(args[0], (0, *starts), (args[0].shape[0], *shape), (1, *steps))


class _Iota(Primitive):
    def infer(self, *, size: Dim) -> ArrayType:
        return ArrayType((size,), dtypes.INT64)

    def compute(self, *, size: int) -> Data:
        return np.arange(size, dtype=dtypes.INT64)


broadcast_p, transpose_p, reshape_p = _Broadcast("broadcast"), _Transpose("transpose"), _Reshape("reshape")
slice_p, iota_p = _Slice("slice"), _Iota("iota")


def broadcast(x: Array, shape: Sequence[Dim], axes: Sequence[int] | None = None) -> Array:
    """Repeat `x` along new axes. Its own become the ascending `axes` of `shape`, by default the last."""
    if x.shape == tuple(shape):
        return x
    axes = range(len(shape) - x.ndim, len(shape)) if axes is None else axes
    result: Array = broadcast_p.bind(x, shape=tuple(shape), axes=tuple(axes))
    return result


def transpose(x: Array, order: Sequence[int]) -> Array:
    return x if list(order) == sorted(order) else transpose_p.bind(x, order=tuple(order))


def move_axis(x: Array, source: int, destination: int) -> Array:
    order = [axis for axis in range(x.ndim) if axis != source]
    return transpose(x, [*order[:destination], source, *order[destination:]])


def reshape(x: Array, shape: Sequence[Dim]) -> Array:
    """The caller has made sure that the number of elements is the same."""
    return x if x.shape == tuple(shape) else reshape_p.bind(x, shape=tuple(shape))


def strided_slice(
    x: Array, starts: Sequence[Dim], shape: Sequence[Dim], steps: Sequence[int] | None = None
) -> Array:
    """`shape[k]` elements along each axis, from `starts[k]`. The caller has made sure that they exist."""
    steps = (1,) * x.ndim if steps is None else tuple(steps)
    if x.shape == tuple(shape) and all(step == 1 for step in steps):
        return x
    result: Array = slice_p.bind(x, starts=tuple(starts), shape=tuple(shape), steps=steps)
    return result


def slice_axis(x: Array, axis: int, start: Dim, size: Dim, step: int = 1) -> Array:
    def at_axis(value: Any, others: Sequence[Any]) -> list[Any]:
        return [*others[:axis], value, *others[axis + 1 :]]

    return strided_slice(x, at_axis(start, [0] * x.ndim), at_axis(size, x.shape), at_axis(step, [1] * x.ndim))


def iota(shape: Sequence[Dim], axis: int = 0) -> Array:
    """Each element's position along `axis`, as int64."""
    return broadcast(iota_p.bind(size=shape[axis]), shape, (axis,))


def full(shape: Sequence[Dim], value: Any, dtype: DType, weak: bool = False) -> Array:
    return broadcast(scalar(value, dtype, weak), shape)


def full_like(like: Array | ArrayType, value: Any) -> Array:
    shape, dtype, weak = like.type if isinstance(like, Array) else like
    return full(shape, value, dtype, weak)


def zeros(like: Array | ArrayType) -> Array:
    return full_like(like, 0)


def or_zeros(tangent: Tangent, like: Array | ArrayType) -> Array:
    return zeros(like) if tangent is None else tangent


def with_batch_axis(args: Sequence[Array], batched: Sequence[bool]) -> list[Array]:
    """Give the operands that lack the leading batch axis one."""
    count = args[list(batched).index(True)].shape[0]
    return [x if has_axis else broadcast(x, (count, *x.shape)) for x, has_axis in zip(args, batched)]
