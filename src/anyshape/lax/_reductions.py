"""Reductions, running totals and sorting, under their `lax` names."""

from collections.abc import Sequence
from typing import Any

from anyshape import numpy as xp
from anyshape.core import Array, as_axes, as_axis, as_shape, require
from anyshape.dims import Dim
from anyshape.numpy._joining import one_shape
from anyshape.numpy._promotion import ArrayLike, DTypeLike
from anyshape.numpy._sorting import sorting_order
from anyshape.ops import indexing, reduction


def _reduce(operand: ArrayLike, combine: str, axes: Sequence[int]) -> Array:
    x = xp.asarray(operand)
    return reduction.reduce(x, combine, as_axes(axes, x.ndim))


def reduce_sum(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The sum along `axes`, in the dtype of `operand`."""
    return _reduce(operand, "sum", axes)


def reduce_prod(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The product along `axes`, in the dtype of `operand`."""
    return _reduce(operand, "prod", axes)


def reduce_max(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The largest element along `axes`. With none, it is the lowest value of the dtype."""
    return _reduce(operand, "max", axes)


def reduce_min(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """The smallest element along `axes`. With none, it is the highest value of the dtype."""
    return _reduce(operand, "min", axes)


def reduce_and(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """Whether all the bools along `axes` are true."""
    return _reduce(_bools("reduce_and", operand), "min", axes)


def reduce_or(operand: ArrayLike, axes: Sequence[int]) -> Array:
    """Whether any of the bools along `axes` is true."""
    return _reduce(_bools("reduce_or", operand), "max", axes)


def _bools(name: str, operand: ArrayLike) -> Array:
    x = xp.asarray(operand)
    if x.dtype.kind != "b":
        raise TypeError(f"{name} takes bools, not {x.dtype}. For the bits of integers, use lax.reduce.")
    return x


def argmax(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    """The position of the first largest element along `axis`."""
    return xp.astype(xp.argmax(operand, axis), index_dtype)


def argmin(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    """The position of the first smallest element along `axis`."""
    return xp.astype(xp.argmin(operand, axis), index_dtype)


def _running(operand: ArrayLike, combine: str, axis: int, reverse: bool) -> Array:
    x = xp.asarray(operand)
    return reduction.prefix(x, combine, as_axis(axis, x.ndim), bool(reverse))


def cumsum(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """The running sum along `axis`, from the end if `reverse`."""
    return _running(operand, "sum", axis, reverse)


def cumprod(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """The running product along `axis`, from the end if `reverse`."""
    return _running(operand, "prod", axis, reverse)


def cummax(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """The running maximum along `axis`, from the end if `reverse`."""
    return _running(operand, "max", axis, reverse)


def cummin(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """The running minimum along `axis`, from the end if `reverse`."""
    return _running(operand, "min", axis, reverse)


def sort(operand: Any, dimension: int = -1, is_stable: bool = True, num_keys: int = 1) -> Any:
    """An array sorted, or several sorted together by the first `num_keys`. Every sort is stable."""
    is_several = isinstance(operand, Sequence)
    arrays = one_shape("sort", [xp.asarray(x) for x in (operand if is_several else [operand])])
    if not 1 <= num_keys <= len(arrays):
        raise ValueError(f"num_keys must be between 1 and {len(arrays)}, not {num_keys}.")
    if not is_several:
        return xp.sort(arrays[0], dimension)
    axis = as_axis(dimension, arrays[0].ndim)
    order = sorting_order(arrays[:num_keys], axis)
    return tuple(indexing.take_along(x, order, axis, unique=True) for x in arrays)


def sort_key_val(keys: ArrayLike, values: ArrayLike, dimension: int = -1, is_stable: bool = True) -> Any:
    """`keys` sorted, and `values` in the same order."""
    return sort((keys, values), dimension)


def top_k(operand: ArrayLike, k: Dim, *, axis: int = -1, is_stable: bool = True) -> tuple[Array, Array]:
    """The `k` largest elements along `axis`, largest first, and their positions, in int32 as in JAX."""
    x, (count,) = xp.asarray(operand), as_shape(k)
    axis = as_axis(axis, x.ndim)
    require(count, "<=", x.shape[axis], "top_k cannot take {0} elements from an axis of {1}.")
    order = sorting_order([x], axis, descending=True, count=count)
    return indexing.take_along(x, order, axis, unique=True), xp.astype(order, xp.int32)
