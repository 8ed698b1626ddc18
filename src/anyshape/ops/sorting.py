"""The order that sorts an array. Sorted values are a gather by it, which gives them their derivatives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, Primitive, dtypes
from anyshape.errors import ShapeError

from . import indexmap
from .elementwise import ORDERED


class _Argsort(Primitive):
    def infer(self, *keys: ArrayType) -> ArrayType:
        if not keys[0].shape or any(key.shape != keys[0].shape for key in keys):
            raise ShapeError(f"Sorting needs keys of one shape, with at least one axis, not {list(keys)}.")
        if any(key.dtype.kind not in ORDERED for key in keys):
            raise TypeError(f"The keys {list(keys)} have no order.")
        return ArrayType(keys[0].shape, dtypes.INT64)

    def compute(self, *keys: Data) -> Data:
        order: Data = np.lexsort(keys[::-1]) if len(keys) > 1 else np.argsort(keys[0], kind="stable")
        return order

    def jvp(self, primals: Sequence[Array], _: Any) -> tuple[Array, None]:
        return argsort(primals), None

    def batch(self, args: Sequence[Array], batched: Sequence[bool]) -> Array:
        return argsort(indexmap.with_batch_axis(args, batched))


argsort_p = _Argsort("argsort")


def argsort(keys: Sequence[Array]) -> Array:
    """The positions that sort the last axis by the first key, then by the next. Ties keep their order.

    NaN comes last, and the two zeros tie.
    """
    result: Array = argsort_p.bind(*keys)
    return result
