"""Norms and condition numbers."""

import math
from collections.abc import Sequence

from anyshape.core import Array, as_axes, require
from anyshape.errors import ShapeError
from anyshape.ops import arithmetic, linalg
from anyshape.ops.choice import convert, where
from anyshape.ops.elementwise import stop_gradient
from anyshape.ops.indexmap import transpose
from anyshape.ops.linalg.matrices import largest_part, over_columns, power_of_two_near, real, transposed
from anyshape.ops.reduction import reduce, require_elements, unreduce

from .._promotion import ArrayLike, Axes
from .._reductions import kept
from .._replay import replayed
from ._operands import inexact, matrices, square

Order = float | str | None


def _largest(sizes: Array, axes: Sequence[int]) -> Array:
    """Of nothing it is 0."""
    largest = reduce(sizes, "max", axes)
    return where(largest < 0, 0, largest)


def _extreme(sizes: Array, axes: Sequence[int], order: float) -> Array:
    if order > 0:
        return _largest(sizes, axes)
    require_elements(sizes, axes, "A norm of negative order")
    return reduce(sizes, "min", axes)


def _euclidean(x: Array, axes: Sequence[int]) -> Array:
    unit = power_of_two_near(largest_part(x, axes))
    x *= unreduce(1 / unit, x.shape, axes)
    return (
        arithmetic.sqrt(reduce(real(x) ** 2 + x.imag**2 if x.dtype.kind == "c" else x**2, "sum", axes)) * unit
    )


def _of_vectors(x: Array, order: Order, axes: Sequence[int]) -> Array:
    if isinstance(order, str):
        raise ValueError(f"The norm of a vector has a number as its order, not {order!r}.")
    if order is None or order == 2:
        return _euclidean(x, axes)
    sizes = abs(x)
    if order in (0, 1):
        return reduce(sizes if order else convert(sizes != 0, sizes.dtype), "sum", axes)
    if math.isinf(order):
        return _extreme(sizes, axes, order)
    # In units of the entry that dominates the sum, no power overflows.
    unit = reduce(stop_gradient(sizes), "max" if order > 0 else "min", axes)
    unit = where((unit > 0) & (unit < math.inf), unit, 1)
    return reduce((sizes / unreduce(unit, x.shape, axes)) ** order, "sum", axes) ** (1 / order) * unit


def _of_matrices(x: Array, order: Order) -> Array:
    if order in (None, "fro", "f"):
        return _euclidean(x, [x.ndim - 2, x.ndim - 1])
    if order == "nuc":
        return reduce(linalg.svd.singular_values(x), "sum", [x.ndim - 2])
    if order is None or isinstance(order, str) or abs(order) not in (1, 2, math.inf):
        raise ValueError(f"A matrix has norms of order 'fro', 'nuc', ±1, ±2 and ±inf, not {order!r}.")
    if abs(order) == 2:
        return _extreme(linalg.svd.singular_values(x), [x.ndim - 2], order)
    return _extreme(over_columns(abs(x if abs(order) == 1 else transposed(x)), "sum"), [x.ndim - 2], order)


@replayed
def norm(x: ArrayLike, ord: Order = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """The norm of the vectors along one axis, or of the matrices on two. By default, that of all elements.

    It does not overflow or underflow unless the result does.
    """
    (x,) = inexact(x)
    axes = tuple(range(x.ndim)) if axis is None else as_axes(axis, x.ndim)
    if len(axes) == 1 or (axis is None and ord is None):
        return kept(_of_vectors(x, ord, axes), x, axes, keepdims)
    if len(axes) != 2:
        raise ShapeError(f"norm works on one axis or two, not on the axes {axes} of the shape {x.shape}.")
    moved = transpose(x, [*(axis for axis in range(x.ndim) if axis not in axes), *axes])
    return kept(_of_matrices(moved, ord), x, axes, keepdims)


@replayed
def vector_norm(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm of the elements along `axis`, taken as one vector."""
    (x,) = inexact(x)
    axes = tuple(range(x.ndim)) if axis is None else as_axes(axis, x.ndim)
    return kept(_of_vectors(x, ord, axes), x, axes, keepdims)


@replayed
def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Order = "fro") -> Array:
    """The norm of each matrix."""
    return norm(matrices("matrix_norm", x), ord, (-2, -1), keepdims)


@replayed
def cond(x: ArrayLike, p: Order = None) -> Array:
    """The condition number in the norm of order `p`, by default 2. That of a singular matrix is inf."""
    a = matrices("cond", x)
    require(
        1, "<=", a.shape[-2] * a.shape[-1], f"cond needs matrices with elements, not the shape {a.shape}."
    )
    if p in (None, 2, -2):
        values = linalg.svd.singular_values(a)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        a = square("cond", a)
        ratio = _of_matrices(a, p) * _of_matrices(linalg.lu.inverse(a), p)
    return where((ratio != ratio) & linalg.matrices.over_members(a == a, "min"), math.inf, ratio)
