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
    if (known := _known_list(value)) is not None:
        return known
    rows = promote(*value)
    shape, shown = broadcast_shapes(*(x.shape for x in rows)), dict.fromkeys(str(x.shape) for x in rows)
    problem = f"A list must hold items of one shape, not {' and '.join(shown)}"
    stacked = concatenate([reshape(cast_shape(row, shape, problem), (1, *shape)) for row in rows], 0)
    return convert(stacked, stacked.dtype)


def _known_list(nested: Any) -> Array | None:
    """Lists of numbers and NumPy arrays as one constant, which costs far less than joining their items."""
    leaves = pytrees.flatten(nested)[0]
    kinds = set(map(type, leaves))
    if kinds <= SCALAR_KINDS.keys():
        data = numpy_data(nested, copy=None)
        dtype = dtypes.default(data.dtype.kind) if dtypes.is_inexact(data.dtype) else data.dtype
        return Concrete(quietly(data.astype, dtype, copy=False))
    if not all(kind in SCALAR_KINDS or kind is np.ndarray or issubclass(kind, np.generic) for kind in kinds):
        return None
    types = (_weak_type(x) if type(x) in SCALAR_KINDS else (dtypes.canonical(x.dtype), False) for x in leaves)
    return Concrete(numpy_data(quietly(np.array, nested, dtypes.promote(types)[0]), copy=None))


def _weak_type(value: Any) -> tuple[DType, bool]:
    kind = SCALAR_KINDS.get(type(value))
    return (dtypes.default(kind), kind != "b") if kind else (value.dtype, value.weak_type)


def promote(*values: ArrayLike, widen: Callable[[DType], DType] | None = None) -> list[Array]:
    """The values as arrays of their common dtype, or of `widen` of it. Shapes are left alone."""
    items: list[Any] = [x if type(x) in SCALAR_KINDS else operand(x) for x in values]
    dtype, weak = dtypes.promote(map(_weak_type, items))
    if widen and (wider := widen(dtype)) != dtype:
        dtype, weak = wider, weak and wider == dtypes.default(wider.kind)

    def promoted(x: Any) -> Array:
        if not isinstance(x, Array):
            return scalar(x, dtype, weak)
        return x if x.dtype == dtype else convert(x, dtype, weak)

    return list(map(promoted, items))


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
