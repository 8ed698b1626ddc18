"""Sorting. Derivatives of sorted values are a gather by the order that sorts them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, Primitive, dtypes
from anyshape.dims import Dim
from anyshape.errors import ShapeError

from . import indexing, indexmap
from .elementwise import ORDERED


class _Argsort(Primitive):
    def infer(self, *keys: ArrayType, descending: bool, count: Dim) -> ArrayType:
        if not keys[0].shape or any(key.shape != keys[0].shape for key in keys):
            raise ShapeError(f"Sorting needs keys of one shape, with at least one axis, not {list(keys)}.")
        if any(key.dtype.kind not in ORDERED for key in keys):
            raise TypeError(f"The keys {list(keys)} have no order.")
        return ArrayType((*keys[0].shape[:-1], count), dtypes.INT64)

    def compute(self, *keys: Data, descending: bool, count: int) -> Data:
        order: Data = np.lexsort([key[..., :: -1 if descending else 1] for key in reversed(keys)])
        return (order.shape[-1] - 1 - order[..., ::-1] if descending else order)[..., :count]

    def jvp(self, primals: Sequence[Array], _: Any, **params: Any) -> tuple[Array, None]:
        return argsort(primals, **params), None

    def batch(self, args: Sequence[Array], batched: Sequence[bool], **params: Any) -> Array:
        return argsort(indexmap.with_batch_axis(args, batched), **params)


def sort_in_place(rows: Data) -> None:
    """NumPy's unstable sort is much the faster, and could differ only in the order of 0.0 and -0.0."""
    zeros = rows[rows == 0] if rows.dtype.kind == "f" else rows[:0]
    rows.sort()
    if zeros.size:
        rows[rows == 0] = zeros


class _Sort(Primitive):
    def infer(self, x: ArrayType) -> ArrayType:
        argsort_p.infer(x, descending=False, count=0)
        return x

    def compute(self, x: Data) -> Data:
        result = x.copy()
        sort_in_place(result)
        return result

    def jvp(self, primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Array]:
        order = argsort(primals)
        x, tangent = (indexing.take_along(y, order, y.ndim - 1, unique=True) for y in (*primals, *tangents))
        return x, tangent

    def batch(self, args: Sequence[Array], _: Any) -> Array:
        return sort(args[0])


argsort_p, sort_p = _Argsort("argsort"), _Sort("sort")


def sort(x: Array) -> Array:
    """The elements along the last axis, in the order of `argsort`."""
    result: Array = sort_p.bind(x)
    return result


def argsort(keys: Sequence[Array], descending: bool = False, count: Dim | None = None) -> Array:
    """The positions that sort the last axis by the first key, then by the next, or the first `count` of them.

    Ties keep their order, NaN is the largest, and the two zeros tie.
    """
    count = keys[0].shape[-1] if count is None else count
    result: Array = argsort_p.bind(*keys, descending=descending, count=count)
    return result
