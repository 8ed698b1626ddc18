"""Reductions and prefix scans."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from anyshape import dims, ops
from anyshape.core import Array, ArrayType, Data, Operand, Primitive, Tangent, dtypes, require
from anyshape.core.dtypes import identity

from . import choice, elementwise, indexmap, update

UFUNCS: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}
"""The ways to combine elements. On bools, "max" is `any` and "min" is `all`."""

_BLOCK = 256
_LONGEST_THIN, _FEWEST_THIN_ROWS = 6, 512


def _is_thin(x: Data) -> bool:
    """Whether it is best taken column by column. NumPy's loops pay 20 ns for each row."""
    return x.ndim > 1 and 1 < x.shape[-1] <= _LONGEST_THIN and x.size >= _FEWEST_THIN_ROWS * x.shape[-1]


def _blocked_sum(x: Data, axis: int) -> Data:
    """NumPy sums pairwise only along an axis that is contiguous."""
    while x.shape[axis] > 2 * _BLOCK and abs(x.strides[axis]) != x.itemsize:
        count = x.shape[axis] // _BLOCK
        head, tail = np.split(x, [count * _BLOCK], axis)
        blocks = head.reshape(*x.shape[:axis], count, _BLOCK, *x.shape[axis + 1 :]).sum(axis + 1)
        x = np.concatenate([blocks, tail.sum(axis, keepdims=True)], axis)
    result: Data = x.sum(axis)
    return result


def _check_dtype(name: str, x: ArrayType, combine: str) -> None:
    if x.dtype.kind not in (elementwise.NUMBER if combine in ("sum", "prod") else elementwise.ORDERED):
        raise TypeError(f"{name} with {combine} does not take {dtypes.describe(x.dtype)}.")


class _Reduce(Primitive):
    def infer(self, x: ArrayType, *, combine: str, axes: tuple[int, ...]) -> ArrayType:
        _check_dtype("A reduction", x, combine)
        return x.with_shape(tuple(size for axis, size in enumerate(x.shape) if axis not in axes))

    def compute(self, x: Data, *, combine: str, axes: tuple[int, ...]) -> Any:
        if len(axes) < x.ndim and _is_thin(x):
            columns, others = np.moveaxis(x, -1, 0), tuple(axis for axis in axes if axis < x.ndim - 1)
            if others == axes:
                return np.stack([self.compute(column, combine=combine, axes=axes) for column in columns], -1)
            x, axes = functools.reduce(UFUNCS[combine], columns), others
            return self.compute(x, combine=combine, axes=axes) if axes else x
        if combine == "sum" and x.size > 2 * _BLOCK and dtypes.is_inexact(x.dtype):
            if len(axes) == x.ndim and x.flags.c_contiguous:
                return x.sum()
            for axis in reversed(axes):
                x = _blocked_sum(x, axis)
            return x
        start = {} if x.size else {"initial": identity(combine, x.dtype)}
        return UFUNCS[combine].reduce(x, axes, x.dtype.type, **start)

    def jvp(self, primals: Any, tangents: Any, *, combine: str, axes: tuple[int, ...]) -> tuple[Array, Array]:
        (x,), (tangent,) = primals, tangents
        result = reduce(x, combine, axes)
        if combine == "prod":
            for axis in reversed(axes):
                others = products_of_others(x, axis)
                x, tangent = (
                    reduce(x, "prod", [axis]),
                    reduce(elementwise.scale(tangent, others), "sum", [axis]),
                )
        elif combine == "sum":
            tangent = reduce(tangent, "sum", axes)
        else:
            is_extreme = x == unreduce(result, x.shape, axes)
            ties = reduce(choice.convert(is_extreme, x.dtype), "sum", axes)
            tangent = elementwise.scale(reduce(choice.where(is_extreme, tangent, 0), "sum", axes), 1 / ties)
        return result, tangent

    def transpose(self, cotangent: Array, x: ArrayType, *, combine: str, axes: Any) -> list[Array]:
        if combine != "sum":
            raise self._missing("transpose")
        return [unreduce(cotangent, x.shape, axes)]

    def batch(self, args: Sequence[Array], _: Any, *, combine: str, axes: tuple[int, ...]) -> Array:
        return reduce(args[0], combine, [axis + 1 for axis in axes])


def _shifted(x: Array, axis: int, reverse: bool, fill: int) -> Array:
    """Each element's predecessor along `axis`, in the direction of the scan."""
    kept = indexmap.slice_axis(x, axis, int(reverse), dims.positive(x.shape[axis] - 1))
    starts = [int(k == axis and not reverse) for k in range(x.ndim)]
    return update.update_slice(indexmap.full_like(x, fill), kept, starts)


def _before(x: Array, axis: int, reverse: bool) -> Array:
    return _shifted(prefix(x, "prod", axis, reverse), axis, reverse, fill=1)


def products_of_others(x: Array, axis: int) -> Array:
    """For each element, the product of the others along `axis`, without dividing."""
    return _before(x, axis, reverse=False) * _before(x, axis, reverse=True)


def _running(x: Data, combine: str, axis: int) -> Data:
    """A long running sum restarts in each block, so that its error does not grow with its length."""
    size = x.shape[axis]
    if axis == x.ndim - 1 and _is_thin(x):
        return np.stack([*itertools.accumulate(np.moveaxis(x, -1, 0), UFUNCS[combine])], -1)
    if combine != "sum" or size <= _BLOCK or not dtypes.is_inexact(x.dtype):
        result: Data = UFUNCS[combine].accumulate(x, axis, x.dtype.type)
        return result
    rows = np.moveaxis(x, axis, 0)
    blocks = np.zeros((-(-size // _BLOCK), _BLOCK, *rows.shape[1:]), x.dtype)
    flat = blocks.reshape(len(blocks) * _BLOCK, *rows.shape[1:])[:size]
    flat[...] = rows
    np.cumsum(blocks, 1, out=blocks)
    blocks[1:] += _running(blocks[:-1, -1], "sum", 0)[:, None]
    return np.moveaxis(flat, 0, axis)


class _Prefix(Primitive):
    def infer(self, x: ArrayType, *, combine: str, **_: Any) -> ArrayType:
        _check_dtype("A cumulative operation", x, combine)
        return x

    def compute(self, x: Data, *, combine: str, axis: int, reverse: bool) -> Data:
        return (
            np.flip(_running(np.flip(x, axis), combine, axis), axis)
            if reverse
            else _running(x, combine, axis)
        )

    def jvp(
        self, primals: Any, tangents: Any, *, combine: str, axis: int, reverse: bool
    ) -> tuple[Array, Array]:
        (x,), (tangent,) = primals, tangents
        result = prefix(x, combine, axis, reverse)
        if combine == "sum":
            return result, prefix(tangent, "sum", axis, reverse)
        if combine == "prod":
            terms = elementwise.scale(tangent, _shifted(result, axis, reverse, fill=1))
            return result, recurrence_p.bind(x, terms, axis=axis, reverse=reverse)
        positions = choice.where(
            x == result, indexmap.iota(x.shape, axis), x.shape[axis] - 1 if reverse else 0
        )
        return result, ops.indexing.take_along(
            tangent, prefix(positions, "min" if reverse else "max", axis, reverse), axis
        )

    def transpose(
        self, cotangent: Array, x: ArrayType, *, combine: str, axis: int, reverse: bool
    ) -> list[Array]:
        if combine != "sum":
            raise self._missing("transpose")
        return [prefix(cotangent, "sum", axis, not reverse)]

    def batch(self, args: Sequence[Array], _: Any, *, combine: str, axis: int, reverse: bool) -> Array:
        return prefix(args[0], combine, axis + 1, reverse)


class _Recurrence(Primitive):
    """`y[i] = factors[i] * y[i - 1] + terms[i]`: the derivative of a running product, and its own."""

    def infer(self, factors: ArrayType, terms: ArrayType, **_: Any) -> ArrayType:
        return terms

    def compute(self, factors: Data, terms: Data, *, axis: int, reverse: bool) -> Data:
        result = terms.copy()
        rows, by_row = (np.moveaxis(x, axis, 0)[:: -1 if reverse else 1] for x in (result, factors))
        for row in range(1, len(rows)):
            rows[row] += by_row[row] * rows[row - 1]
        return result

    def jvp(self, primals: Any, tangents: Any, *, axis: int, reverse: bool) -> tuple[Array, Array]:
        result = self.bind(*primals, axis=axis, reverse=reverse)
        of_factors, terms = tangents
        if of_factors is not None:
            carried = elementwise.scale(of_factors, _shifted(result, axis, reverse, fill=0))
            terms = elementwise.add_tangents(terms, carried)
        return result, self.bind(primals[0], terms, axis=axis, reverse=reverse)

    def transpose(
        self, cotangent: Array, factors: Array, _: Operand, *, axis: int, reverse: bool
    ) -> list[Tangent]:
        return [
            None,
            self.bind(_shifted(factors, axis, not reverse, 0), cotangent, axis=axis, reverse=not reverse),
        ]

    def batch(self, args: Sequence[Array], batched: Sequence[bool], *, axis: int, reverse: bool) -> Any:
        return self.bind(*indexmap.with_batch_axis(args, batched), axis=axis + 1, reverse=reverse)


reduce_p, prefix_p, recurrence_p = _Reduce("reduce"), _Prefix("prefix"), _Recurrence("recurrence")


def reduce(x: Array, combine: str, axes: Iterable[int]) -> Array:
    """Combine the elements along `axes`. With no elements the result is the identity."""
    ordered = tuple(sorted(axes))
    return reduce_p.bind(x, combine=combine, axes=ordered) if ordered else x


def require_elements(x: Array, axes: Iterable[int], name: str) -> None:
    """The guard of a reduction that has no identity."""
    for axis in axes:
        require(1, "<=", x.shape[axis], f"{name} needs at least one element, but axis {axis} has none.")


def unreduce(x: Array, shape: dims.Shape, axes: Sequence[int]) -> Array:
    """Broadcast the result of a reduction along `axes` back to `shape`."""
    return indexmap.broadcast(x, shape, [axis for axis in range(len(shape)) if axis not in axes])


def prefix(x: Array, combine: str, axis: int, reverse: bool = False) -> Array:
    result: Array = prefix_p.bind(x, combine=combine, axis=axis, reverse=reverse)
    return result
