"""Reductions and running totals."""

from collections.abc import Callable, Sequence

import numpy as np

from anyshape.core import Array, Concrete, as_axes, dtypes
from anyshape.errors import ShapeError
from anyshape.ops import choice, elementwise, indexmap, reduction, update
from anyshape.ops.conform import broadcast_to

from ._arithmetic import maximum, minimum
from ._promotion import ArrayLike, Axes, DTypeLike, as_dtype, operand, reject_out, truths
from ._ragged import or_method_of_ragged
from ._replay import replayed
from ._shape import along, with_size
from ._ufunc import is_eager

_PAIRWISE: dict[str, Callable[[Array, Array], Array]] = {
    "sum": elementwise.add,
    "prod": elementwise.mul,
    "max": maximum,
    "min": minimum,
}
_ON_BOOLS = {"sum": "max", "prod": "min"}


def kept(result: Array, x: Array, axes: Sequence[int], keepdims: bool) -> Array:
    """A reduction of `x`, with a 1 in place of each of `axes` if `keepdims`."""
    if not keepdims:
        return result
    return indexmap.reshape(result, [1 if axis in axes else size for axis, size in enumerate(x.shape)])


def selection(name: str, x: Array, where: ArrayLike) -> Array:
    """The `where` argument of a reduction, as bools of the shape of `x`."""
    mask = operand(where)
    if mask.dtype != dtypes.BOOL:
        raise TypeError(f"The where of {name} must hold bools, not {mask.dtype}.")
    return broadcast_to(mask, x.shape, f"{name} cannot broadcast where, of shape {mask.shape}, to {x.shape}")


def _complex_extreme(x: Array, combine: str, axes: Sequence[int]) -> Array:
    parts = elementwise.real(x), elementwise.imag(x)
    real = reduction.reduce(parts[0], combine, axes)
    ties = parts[0] == reduction.unreduce(real, x.shape, axes)
    imag = reduction.reduce(choice.where(ties, parts[1], dtypes.identity(combine, real.dtype)), combine, axes)
    return elementwise.make_complex(real, imag)


def _reduce(
    name: str,
    combine: str,
    x: Array,
    axis: Axes,
    out: None,
    keepdims: bool,
    initial: ArrayLike,
    where: ArrayLike,
) -> Array:
    reject_out(name, out)
    if x.dtype.kind not in elementwise.ORDERED + "c":
        raise TypeError(f"{name} does not take {dtypes.describe(x.dtype)}.")
    axes = as_axes(axis, x.ndim)
    if name in ("max", "min") and initial is None:
        if where is not None:
            raise ValueError(f"{name} has no identity, so with where it needs initial too.")
        reduction.require_elements(x, axes, name)
    if x.dtype.kind == "b":
        combine = _ON_BOOLS.get(combine, combine)
    if where is not None:
        x = choice.where(selection(name, x, where), x, dtypes.identity(combine, x.dtype))
    is_lexicographic = x.dtype.kind == "c" and combine in ("max", "min")
    result = (_complex_extreme if is_lexicographic else reduction.reduce)(x, combine, axes)
    if initial is not None:
        start = as_dtype(initial, x.dtype)
        if start.shape:
            raise ShapeError(f"The initial value of {name} must be a scalar, not of shape {start.shape}.")
        result = _PAIRWISE[combine](result, start)
    return kept(result, x, axes, keepdims)


def _widened(a: ArrayLike, dtype: DTypeLike, promote_integers: bool) -> Array:
    """`a` in the dtype in which it is summed or multiplied."""
    x = operand(a)
    if dtype is not None:
        return choice.convert(x, dtypes.canonical(dtype))
    if x.dtype.kind == "b" or (promote_integers and x.dtype.kind in "iu" and x.dtype.itemsize < 8):
        return choice.convert(x, dtypes.UINT64 if x.dtype.kind == "u" else dtypes.INT64)
    return x


@replayed
@or_method_of_ragged
def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    promote_integers: bool = True,
) -> Array:
    """The sum along `axis`. Bools and integers are summed in 64 bits."""
    return _reduce("sum", "sum", _widened(a, dtype, promote_integers), axis, out, keepdims, initial, where)


@replayed
@or_method_of_ragged
def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    promote_integers: bool = True,
) -> Array:
    """The product along `axis`. Bools and integers are multiplied in 64 bits."""
    return _reduce("prod", "prod", _widened(a, dtype, promote_integers), axis, out, keepdims, initial, where)


@replayed
@or_method_of_ragged
def max(
    a: ArrayLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    """The largest element along `axis`, or NaN if there is one. An empty axis needs `initial`."""
    return _reduce("max", "max", operand(a), axis, out, keepdims, initial, where)


@replayed
@or_method_of_ragged
def min(
    a: ArrayLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    """The smallest element along `axis`, or NaN if there is one. An empty axis needs `initial`."""
    return _reduce("min", "min", operand(a), axis, out, keepdims, initial, where)


@replayed
@or_method_of_ragged
def all(
    a: ArrayLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Array:
    """Whether every element along `axis` is true."""
    return _reduce("all", "min", truths(a)[0], axis, out, keepdims, None, where)


@replayed
@or_method_of_ragged
def any(
    a: ArrayLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Array:
    """Whether some element along `axis` is true."""
    return _reduce("any", "max", truths(a)[0], axis, out, keepdims, None, where)


def count_nonzero(a: ArrayLike, axis: Axes = None, keepdims: bool = False) -> Array:
    """The number of elements along `axis` that are not zero."""
    return sum(truths(a)[0], axis, keepdims=keepdims)


def ptp(a: ArrayLike, axis: Axes = None, out: None = None, keepdims: bool = False) -> Array:
    """The largest element along `axis` less the smallest."""
    x = operand(a)
    return max(x, axis, out, keepdims) - min(x, axis, out, keepdims)


def _position_of(combine: str, a: ArrayLike, axis: int | None, out: None, keepdims: bool | None) -> Array:
    name, given = f"arg{combine}", operand(a)
    reject_out(name, out)
    if given.dtype.kind not in elementwise.ORDERED:
        raise TypeError(f"{name} does not take {dtypes.describe(given.dtype)}.")
    x, k = along(given, axis)
    reduction.require_elements(x, [k], name)
    if is_eager(x):
        first: Array = Concrete(np.asarray(getattr(x.concrete(name), name)(k), dtypes.INT64))
    else:
        x = elementwise.stop_gradient(x)
        is_extreme = x == reduction.unreduce(reduction.reduce(x, combine, [k]), x.shape, [k])
        if x.dtype.kind == "f":
            is_extreme |= x != x
        # Narrow positions fill more lanes, and have an instruction for their minimum.
        narrow = np.dtype(np.int32 if isinstance(length := x.shape[k], int) and length < 2**31 else np.int64)
        positions = choice.where(is_extreme, choice.convert(indexmap.iota(x.shape, k), narrow), length)
        first = choice.convert(reduction.reduce(positions, "min", [k]), dtypes.INT64)
    return kept(first, given, as_axes(axis, given.ndim), bool(keepdims))


def argmax(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """The position of the first largest element along `axis`, or of the first NaN."""
    return _position_of("max", a, axis, out, keepdims)


def argmin(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """The position of the first smallest element along `axis`, or of the first NaN."""
    return _position_of("min", a, axis, out, keepdims)


def _running(combine: str, x: Array, axis: int | None, include_initial: bool = False) -> Array:
    x, axis = along(x, axis)
    result = reduction.prefix(x, _ON_BOOLS[combine] if x.dtype.kind == "b" else combine, axis)
    if not include_initial:
        return result
    start = indexmap.full(with_size(x.shape, axis, 1), dtypes.identity(combine, x.dtype), x.dtype)
    return update.concatenate([start, result], axis)


@replayed
def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """The running sum along `axis`. As in JAX, integers keep their dtype."""
    reject_out("cumsum", out)
    return _running("sum", _widened(a, dtype, False), axis)


def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """The running product along `axis`. As in JAX, integers keep their dtype."""
    reject_out("cumprod", out)
    return _running("prod", _widened(a, dtype, False), axis)


def _cumulative(
    combine: str, a: ArrayLike, axis: int | None, dtype: DTypeLike, include_initial: bool
) -> Array:
    x = _widened(a, dtype, True)
    if axis is None and x.ndim > 1:
        raise ValueError(f"cumulative_{combine} needs axis for an array of shape {x.shape}.")
    return _running(combine, x, axis, include_initial)


def cumulative_sum(
    x: ArrayLike, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """The running sum along `axis`, starting with 0 if `include_initial`."""
    return _cumulative("sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: ArrayLike, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """The running product along `axis`, starting with 1 if `include_initial`."""
    return _cumulative("prod", x, axis, dtype, include_initial)


amax, amin = max, min
