"""Making arrays."""

import math
from typing import Any, cast

import numpy as np

from anyshape import dims
from anyshape.api.devices import beside, placed
from anyshape.core import (
    Array,
    Concrete,
    DType,
    as_axis,
    as_shape,
    as_size,
    dtypes,
    pytrees,
    size_value,
)
from anyshape.core.ragged import Ragged, with_elements
from anyshape.core.values import SCALAR_KINDS, numpy_data
from anyshape.dims import Dim, Poly
from anyshape.errors import ConcretizationTypeError
from anyshape.ops import arithmetic, indexmap
from anyshape.ops.choice import convert, where
from anyshape.ops.conform import broadcast_to, broadcast_together

from ._promotion import ArrayLike, DTypeLike, as_dtype, dtype_or, operand, promote, promote_inexact
from ._replay import replayed

ShapeLike = Any


def _check_order(order: str | None) -> None:
    if order not in (None, "K", "C", "A"):
        raise ValueError(f"An array has no memory layout to choose, so order cannot be {order!r}.")


def asarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    copy: bool | None = None,
    device: Any = None,
) -> Array:
    """`a` as an `Array`. Memory that the caller could still write is copied."""
    _check_order(order)
    if dtype is None:
        x = operand(a)
    elif isinstance(a, list | tuple) and all(type(leaf) in SCALAR_KINDS for leaf in pytrees.flatten(a)[0]):
        x = _from_numbers(a, dtypes.canonical(dtype))
    elif isinstance(a, np.ndarray) and a.dtype.kind == "f" and a.dtype.itemsize not in (4, 8):
        x = as_dtype(a.astype(np.float64), dtypes.canonical(dtype))
    else:
        x = as_dtype(a, dtypes.canonical(dtype))
    if copy is False and not (isinstance(a, Array) and a.dtype == x.dtype):
        raise ValueError(
            "This needs a copy, which copy=False forbids: an array never shares writable memory."
        )
    return placed(x, device)


def _from_numbers(nested: Any, dtype: DType) -> Array:
    """Integers go straight to an integer dtype, so that none is rounded or wrapped on the way."""
    data = numpy_data(nested, copy=None)
    if dtype.kind in "iu" and all(isinstance(leaf, int) for leaf in pytrees.flatten(nested)[0]):
        data = np.array(nested, dtype)
    return convert(Concrete(data), dtype)


def array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    copy: bool | None = True,
    order: str | None = "K",
    ndmin: int = 0,
    *,
    device: Any = None,
) -> Array:
    """`object` as an `Array` with at least `ndmin` axes. Arrays are immutable, so one is its own copy."""
    x = asarray(object, dtype, order, device=device)
    return indexmap.reshape(x, (1,) * (ndmin - x.ndim) + x.shape)


def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = False, device: Any = None) -> Array:
    """`x` converted to `dtype`. A float beyond the range of an integer saturates, and NaN gives 0."""
    return placed(as_dtype(x, dtype_or(dtype)), device)


def copy(a: ArrayLike, order: str | None = None) -> Array:
    """`a` as an array. Arrays are immutable, so one is its own copy."""
    return asarray(a, order=order)


def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None) -> Array:
    """The values of another library's array."""
    return asarray(x if isinstance(x, Array) else np.from_dlpack(x), copy=copy, device=device)


def full(shape: ShapeLike, fill_value: ArrayLike, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    """An array of `shape` that repeats `fill_value`."""
    x, sizes = asarray(fill_value, dtype, device=device), as_shape(shape)
    return broadcast_to(x, sizes, f"full cannot broadcast {x.shape} to {sizes}")


def zeros(shape: ShapeLike, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    """An array of zeros."""
    if device is not None:
        return full(shape, 0, dtype_or(dtype), device=device)
    return indexmap.full(as_shape(shape), 0, dtype_or(dtype))


def ones(shape: ShapeLike, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    """An array of ones."""
    return full(shape, 1, dtype_or(dtype), device=device)


def empty(shape: ShapeLike, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    """An array of zeros: no memory is ever read before it is written."""
    return zeros(shape, dtype, device=device)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    shape: ShapeLike = None,
    *,
    device: Any = None,
) -> Array:
    """`full`, with the shape and the dtype of `a` unless they are given."""
    if isinstance(a, Ragged) and shape is None and not np.ndim(fill_value):
        return cast(Array, with_elements(a, full_like(a.elements, fill_value, dtype, device=device)))
    like = a if hasattr(a, "shape") and hasattr(a, "dtype") and not isinstance(a, Ragged) else operand(a)
    weak = dtype is None and getattr(like, "weak_type", False)
    fill = as_dtype(fill_value, dtype_or(dtype, like.dtype), weak)
    fill = beside(fill, like) if device is None else fill
    return full(like.shape if shape is None else shape, fill, device=device)


def zeros_like(
    a: ArrayLike, dtype: DTypeLike = None, shape: ShapeLike = None, *, device: Any = None
) -> Array:
    """`zeros`, with the shape and the dtype of `a` unless they are given."""
    return full_like(a, 0, dtype, shape, device=device)


def ones_like(a: ArrayLike, dtype: DTypeLike = None, shape: ShapeLike = None, *, device: Any = None) -> Array:
    """`ones`, with the shape and the dtype of `a` unless they are given."""
    return full_like(a, 1, dtype, shape, device=device)


def empty_like(
    prototype: ArrayLike, dtype: DTypeLike = None, shape: ShapeLike = None, *, device: Any = None
) -> Array:
    """The same as `zeros_like`."""
    return full_like(prototype, 0, dtype, shape, device=device)


@replayed
def eye(
    N: Dim, M: Dim | None = None, k: ArrayLike = 0, dtype: DTypeLike = None, *, device: Any = None
) -> Array:
    """An `N` by `M` matrix with ones on diagonal `k`."""
    return asarray(diagonal_numbers(N, M) == k, dtype_or(dtype), device=device)


def diagonal_numbers(rows: Dim, columns: Dim | None) -> Array:
    """The diagonal that each element of a matrix lies on: 0 for the main one, and positive above it."""
    shape = as_shape((rows, rows if columns is None else columns))
    return indexmap.iota(shape, 1) - indexmap.iota(shape, 0)


def identity(n: Dim, dtype: DTypeLike = None) -> Array:
    """The `n` by `n` identity matrix."""
    return eye(n, dtype=dtype)


def _range_bound(value: Any) -> Any:
    if isinstance(value, Array):
        value = value.concrete("the length of arange; write start + arange(count)")
    return value.item() if isinstance(value, np.ndarray | np.generic) else value


def _range_count(*bounds: Any) -> Dim:
    start, stop, step = (int(x) if isinstance(x, float) and x.is_integer() else x for x in bounds)
    if step == 0:
        raise ZeroDivisionError("The step of arange cannot be zero.")
    if isinstance(start, int | Poly) and isinstance(stop, int | Poly) and isinstance(step, int):
        return dims.range_length(start, stop, step)
    if any(isinstance(bound, Poly) for bound in bounds):
        raise ConcretizationTypeError(
            "With a run-time size, arange needs whole bounds and a constant step. Scale arange(n) instead."
        )
    return dims.positive(math.ceil((stop - start) / step))


def arange(
    start: Any, stop: Any = None, step: Any = None, dtype: DTypeLike = None, *, device: Any = None
) -> Array:
    """Evenly spaced values from `start` up to `stop`, which is left out. The bounds may be run-time sizes."""
    given = [0, start] if stop is None else [start, stop]
    first, _, stride = bounds = [_range_bound(x) for x in (*given, 1 if step is None else step)]
    values = indexmap.iota([_range_count(*bounds)])
    is_whole = all(isinstance(bound, int | Poly) for bound in bounds)
    if not is_whole:
        values = convert(values, dtypes.FLOAT64)
    values = values if stride == 1 else values * stride
    values = values if first == 0 else values + first
    typed = [operand(x) for x in (*given, step) if isinstance(x, Array | np.ndarray | np.generic)]
    natural = promote(*typed, 0 if is_whole else 0.0)[0].dtype
    return asarray(values, dtype_or(dtype, natural), device=device)


@replayed
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: Dim = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    """`num` evenly spaced values from `start` to `stop`, and with `retstep` their spacing too."""
    first, last = broadcast_together("linspace", promote_inexact(start, stop))
    (count,) = as_shape(as_size(num))
    gaps = size_value(count - bool(endpoint))
    position = indexmap.iota((count, *first.shape))
    step = (last - first) / where(gaps > 0, gaps, 1)
    values = first + convert(position, first.dtype) * step
    if endpoint:
        values = where((position == gaps) & (gaps > 0), indexmap.broadcast(last, values.shape), values)
    if dtype is not None and dtypes.canonical(dtype).kind in "iu":
        values = arithmetic.floor(values)
    values = indexmap.move_axis(values, 0, as_axis(axis, values.ndim))
    values = asarray(values, dtype_or(dtype, values.dtype), device=device)
    return (values, where(gaps > 0, step, math.nan)) if retstep else values
