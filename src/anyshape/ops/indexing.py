"""Gather and scatter. Their indices are int64 arrays of one shape, for the leading axes, and are in range.

`checked_index` and `clipped_index` are the two ways to make them so.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape.core import (
    Array,
    ArrayType,
    Data,
    Failure,
    Operand,
    Primitive,
    Tangent,
    dtypes,
    require,
    scalar,
    size_value,
)
from anyshape.dims import Dim, Shape
from anyshape.errors import ShapeError

from . import arithmetic, choice, elementwise, indexmap, reduction


def _selection(x: ArrayType, indices: Sequence[ArrayType]) -> ArrayType:
    if any(index.shape != indices[0].shape or index.dtype != dtypes.INT64 for index in indices):
        raise ShapeError(f"Indices must be int64 and of one shape, not {list(indices)}.")
    return x.with_shape(indices[0].shape + x.shape[len(indices) :])


def _flat_positions(indices: Sequence[Data], shape: Sequence[int]) -> Data:
    positions = indices[0]
    for index, size in zip(indices[1:], shape[1:]):
        positions = positions * size + index
    return positions


class _Gather(Primitive):
    def infer(self, x: ArrayType, *indices: ArrayType, unique: bool) -> ArrayType:
        return _selection(x, indices)

    def compute(self, x: Data, *indices: Data, unique: bool) -> Any:
        return x.take(indices[0], 0) if len(indices) == 1 and x.flags.c_contiguous else x[indices]

    def jvp(self, primals: Any, tangents: Any, *, unique: bool) -> tuple[Array, Array]:
        return gather(primals[0], primals[1:], unique), gather(tangents[0], primals[1:], unique)

    def transpose(self, cotangent: Array, x: ArrayType, *indices: Array, unique: bool) -> list[Tangent]:
        return [scatter(indexmap.zeros(x), indices, cotangent, "sum", unique), *(None for _ in indices)]

    def batch(self, args: Sequence[Array], batched: Sequence[bool], *, unique: bool) -> Array:
        x, *indices = args
        if not any(batched[1:]):
            rows = gather(indexmap.move_axis(x, 0, len(indices)), indices, unique)
            return indexmap.move_axis(rows, indices[0].ndim, 0)
        indices = indexmap.with_batch_axis(indices, batched[1:])
        return (
            gather(x, [indexmap.iota(indices[0].shape), *indices], unique)
            if batched[0]
            else gather(x, indices)
        )


class Scatter(Primitive):
    def infer(self, x: ArrayType, updates: ArrayType, *indices: ArrayType, **_: Any) -> ArrayType:
        if not updates.matches(_selection(x, indices)):
            raise ShapeError(f"The updates should be {_selection(x, indices)}, not {updates}.")
        return x

    def compute(self, x: Data, updates: Data, *indices: Data, combine: str, unique: bool) -> Data:
        result = x.copy()
        if combine == "set":
            # NumPy lets the last of several writes win only where it visits them in C order.
            rows = updates.reshape(indices[0].size, *x.shape[len(indices) :])
            result[tuple(index.ravel() for index in indices)] = rows
        elif unique:
            result[indices] = reduction.UFUNCS[combine](result[indices], updates)
        else:
            # NumPy is several times faster on a vector than on rows.
            width = math.prod(x.shape[len(indices) :])
            places = _flat_positions(indices, x.shape)[..., None] * width + np.arange(width)
            reduction.UFUNCS[combine].at(result.reshape(-1), places.ravel(), updates.ravel())
        return result

    def jvp(self, primals: Any, tangents: Any, *, combine: str, unique: bool) -> tuple[Array, Array]:
        x, updates, *indices = primals
        of_x, of_updates = map(indexmap.or_zeros, tangents[:2], primals)
        result = scatter(x, indices, updates, combine, unique)
        if combine in ("set", "sum"):
            return result, scatter(of_x, indices, of_updates, combine, unique)

        def total(first: Array, rest: Array, combine: str = "sum") -> Array:
            return scatter(first, indices, rest, combine, unique)

        if combine == "prod":
            ones, is_zero = indexmap.full_like(x, 1), updates == 0
            nonzero, zero = choice.where(is_zero, 1, updates), choice.where(is_zero, updates, 1)
            zeros = gather(total(indexmap.zeros(x), choice.convert(is_zero, x.dtype)), indices)
            # The product of the other updates at the same place, without dividing by a zero.
            of_zeros = choice.where(
                is_zero, choice.convert(zeros == 1, x.dtype), gather(total(ones, zero, "prod"), indices)
            )
            others = gather(total(x, nonzero, "prod"), indices) / nonzero * of_zeros
            scale = elementwise.scale
            return result, total(scale(of_x, total(ones, updates, "prod")), scale(of_updates, others))
        x_wins, update_wins = x == result, updates == gather(result, indices)
        ties = total(choice.convert(x_wins, x.dtype), choice.convert(update_wins, x.dtype))
        shares = total(choice.where(x_wins, of_x, 0), choice.where(update_wins, of_updates, 0))
        return result, elementwise.scale(shares, 1 / ties)

    def transpose(
        self, cotangent: Array, x: Operand, updates: Operand, *indices: Array, combine: str, unique: bool
    ) -> list[Tangent]:
        of_x: Tangent = cotangent
        of_updates = gather(cotangent, indices, unique)
        if combine == "set":
            is_linear = isinstance(x, ArrayType)
            of_x = scatter(cotangent, indices, indexmap.zeros(updates), "set", unique) if is_linear else None
            if not unique:
                is_last = _is_last_write(x.shape[: len(indices)], indices)
                of_updates = choice.where(
                    indexmap.broadcast(is_last, updates.shape, range(is_last.ndim)), of_updates, 0
                )
        elif combine != "sum":
            raise self._missing("transpose")
        return [of_x, of_updates, *(None for _ in indices)]

    def batch(self, args: Sequence[Array], batched: Sequence[bool], **params: Any) -> Any:
        x, updates, *indices = indexmap.with_batch_axis(args, batched)
        return self.bind(x, updates, indexmap.iota(indices[0].shape), *indices, **params)


def _is_last_write(target: Shape, indices: Sequence[Array]) -> Array:
    shape = indices[0].shape
    order = indexmap.reshape(indexmap.iota([math.prod(shape)]), shape)
    return gather(scatter(indexmap.full(target, 0, dtypes.INT64), indices, order), indices) == order


gather_p, scatter_p = _Gather("gather"), Scatter("scatter")


def gather(x: Array, indices: Sequence[Array], unique: bool = False) -> Array:
    """`x[*indices]`. `unique` promises that no place is named twice."""
    return gather_p.bind(x, *indices, unique=unique or not indices[0].shape) if indices else x


def scatter(
    x: Array, indices: Sequence[Array], updates: Array, combine: str = "set", unique: bool = False
) -> Array:
    """`x` with `updates` combined into `x[*indices]`, in order, by "set", "sum", "prod", "min" or "max"."""
    result: Array = scatter_p.bind(
        x, updates, *indices, combine=combine, unique=unique or not indices[0].shape
    )
    return result


def take_along(x: Array, positions: Array, axis: int, unique: bool = False) -> Array:
    """`take_along_axis`, for `positions` in range and shaped as `x` on the other axes."""
    return gather(
        x, [positions if k == axis else indexmap.iota(positions.shape, k) for k in range(x.ndim)], unique
    )


def as_index(index: Array) -> Array:
    """An index as int64. One too large for that stays out of range."""
    if index.dtype.kind not in "iu":
        raise IndexError(f"An index must be an integer, not {dtypes.describe(index.dtype)}.")
    if index.dtype == dtypes.UINT64:
        index = arithmetic.minimum(index, scalar(2**63 - 1, index.dtype))
    return choice.convert(index, dtypes.INT64)


def from_end(index: Array, size: Dim) -> Array:
    """An int64 index, with a negative one counted from the end."""
    return choice.select(index < 0, index + size, index)


def checked_index(index: Array, size: Dim, axis: int) -> Array:
    """A position in `range(size)`, or `IndexError`."""
    index = as_index(index)
    position = from_end(index, size)
    # Read as unsigned, a position that is still negative is too large.
    is_inside = choice.bitcast(position, dtypes.UINT64) < choice.convert(size_value(size), dtypes.UINT64)
    message = f"Index {{0}} is out of bounds for axis {axis} with size {{1}}."
    failure = Failure(IndexError, message, is_of_indices=True)
    return choice.check_p(position, is_inside, index, size_value(size), failure=failure)


def clipped_index(index: Array, size: Dim, axis: int) -> Array:
    """The position in `range(size)` that is nearest to the int64 `index`."""
    if index.size != 0:
        require(1, "<=", size, f"Cannot take an element from axis {axis}, which is empty.", IndexError)
    return arithmetic.maximum(arithmetic.minimum(index, size_value(size - 1)), scalar(0, dtypes.INT64))
