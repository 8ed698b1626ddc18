"""From what users pass to operands that a primitive accepts: one dtype, and one shape."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape.core import Array, Concrete, DType, as_array, dtypes, pytrees, quietly, scalar
from anyshape.core.values import SCALAR_KINDS, numpy_data
from anyshape.ops.choice import convert
from anyshape.ops.conform import broadcast_shapes, broadcast_together, cast_shape
from anyshape.ops.indexmap import reshape
from anyshape.ops.update import concatenate

ArrayLike = Any
"""An `Array`, a NumPy array, a Python scalar, a size, or nested lists of them."""
DTypeLike = Any
Axes = int | Sequence[int] | None


def operand(value: ArrayLike) -> Array:
    """`value` as an array. Nested lists may hold traced values and sizes."""
    if isinstance(value, Array):
        return value
    if not isinstance(value, list | tuple):
        return as_array(value)
    kinds = set(map(type, pytrees.flatten(value)[0]))
    if all(kind in SCALAR_KINDS for kind in kinds):
        data = numpy_data(value, copy=None)
        is_default = dtypes.is_inexact(data.dtype)
        return Concrete(
            quietly(data.astype, dtypes.default(data.dtype.kind), copy=False) if is_default else data
        )
    rows = promote(*value)
    shape = broadcast_shapes(*(row.shape for row in rows))
    problem = (
        f"A list must hold items of one shape, not {' and '.join(dict.fromkeys(str(x.shape) for x in rows))}"
    )
    stacked = concatenate([reshape(cast_shape(row, shape, problem), (1, *shape)) for row in rows], 0)
    return convert(stacked, stacked.dtype)


def _weak_type(value: Any) -> tuple[DType, bool]:
    kind = SCALAR_KINDS.get(type(value))
    return (dtypes.default(kind), kind != "b") if kind else (value.dtype, value.weak_type)


def promote(*values: ArrayLike, widen: Callable[[DType], DType] | None = None) -> list[Array]:
    """The values as arrays of their common dtype, or of `widen` of it. Shapes are left alone."""
    items: list[Any] = [x if type(x) in SCALAR_KINDS else operand(x) for x in values]
    dtype, weak = dtypes.promote(map(_weak_type, items))
    if widen and (wider := widen(dtype)) != dtype:
        dtype, weak = wider, weak and wider == dtypes.default(wider.kind)
    return [
        scalar(x, dtype, weak)
        if type(x) in SCALAR_KINDS
        else x
        if x.dtype == dtype
        else convert(x, dtype, weak)
        for x in items
    ]


def promote_inexact(*values: ArrayLike) -> list[Array]:
    return promote(*values, widen=dtypes.inexact_of)


def promote_numeric(*values: ArrayLike) -> list[Array]:
    """As `promote`, except that bools become int32, as in JAX."""
    return promote(*values, widen=lambda dtype: np.dtype(np.int32) if dtype.kind == "b" else dtype)


def truths(*values: ArrayLike) -> list[Array]:
    """Whether each element is not zero."""
    return [convert(operand(x), dtypes.BOOL) for x in values]


def as_dtype(value: ArrayLike, dtype: DType, weak: bool = False) -> Array:
    """`value` as an array of `dtype`. A Python number that fits is rounded only once."""
    kind = SCALAR_KINDS.get(type(value))
    if kind and np.can_cast(dtypes.default(kind), dtype, "same_kind" if kind != "i" else "unsafe"):
        return scalar(value, dtype, weak)
    return convert(operand(value), dtype, weak)


def dtype_or(dtype: DTypeLike, default: DTypeLike = float) -> DType:
    return dtypes.canonical(default if dtype is None else dtype)


def reject_out(name: str, out: Any) -> None:
    """NumPy passes `out=None` to the methods that its functions call, so they have to take it."""
    if out is not None:
        raise TypeError(f"Arrays are immutable, so {name} cannot write to out. Use its result.")


def elementwise_operands(
    name: str, *values: ArrayLike, widen: Callable[[DType], DType] | None = None
) -> list[Array]:
    """The operands of an elementwise primitive, for the user's operation `name`."""
    return broadcast_together(name, promote(*values, widen=widen), keep_scalars=True)
