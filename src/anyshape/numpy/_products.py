"""Products of vectors, matrices and tensors. Each is one contraction, with a label for every axis."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from anyshape import dims
from anyshape.core import Array, as_axes, dtypes
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import contraction, indexmap
from anyshape.ops.choice import convert
from anyshape.ops.conform import cast_shape, common_size

from ._arithmetic import conjugate, multiply
from ._joining import stack
from ._promotion import ArrayLike, DTypeLike, operand, promote, reject_out
from ._replay import replayed
from ._shape import expand_dims, moveaxis, ravel

Labels = Sequence[Hashable]

_MOST_COUNTED = 63


def factors(*values: ArrayLike, dtype: DTypeLike = None) -> list[Array]:
    """The values at their common dtype, or at `dtype`, which JAX calls `preferred_element_type`."""
    arrays = promote(*values)
    return arrays if dtype is None else [convert(x, dtypes.canonical(dtype)) for x in arrays]


def label_sizes(arrays: Sequence[Array], labels: Sequence[Labels]) -> dict[Hashable, Dim]:
    """One size for each label. A literal 1 gives way to any other."""
    found: dict[Hashable, list[Dim]] = {}
    for x, names in zip(arrays, labels):
        for label, size in zip(names, x.shape, strict=True):
            found.setdefault(label, []).extend([] if size == 1 else [size])
    return {label: common_size(sizes or [1]) for label, sizes in found.items()}


def fitted(
    x: Array, labels: Labels, sizes: Mapping[Hashable, Dim], broadcasts: Labels, problem: str
) -> tuple[Array, list[Hashable]]:
    """`x` at the sizes of its labels, without the axes of size 1 that stand for longer ones."""
    axes = [
        k for k, label in enumerate(labels) if not (label in broadcasts and x.shape[k] == 1 != sizes[label])
    ]
    x = indexmap.reshape(x, [x.shape[k] for k in axes])
    return cast_shape(x, [sizes[labels[k]] for k in axes], problem), [labels[k] for k in axes]


def contract(x: Array, y: Array, left: Labels, right: Labels, out: Labels) -> Array:
    """The `dot` primitive. A few bools are counted, which needs no branch."""
    terms = math.prod(size for size, label in zip(x.shape, left) if label not in out)
    if x.dtype.kind != "b" or not dims.is_nonnegative(_MOST_COUNTED - terms):
        return contraction.dot(x, y, left, right, out)
    counter = np.dtype(np.uint8) if dims.is_nonnegative(4 - terms) else dtypes.FLOAT32
    return contraction.dot(convert(x, counter), convert(y, counter), left, right, out) != 0


def product(
    name: str, x: Array, y: Array, left: Labels, right: Labels, out: Labels, broadcasts: Labels = ()
) -> Array:
    """`contract`, with a check that shared axes agree. A size of 1 stretches on the labels `broadcasts`."""
    own = dict(zip(left, x.shape))
    if any(own.get(label, size) != size for label, size in zip(right, y.shape)):
        sizes = label_sizes([x, y], [left, right])
        problem = f"{name} cannot multiply the shapes {x.shape} and {y.shape}"
        x, left = fitted(x, left, sizes, broadcasts, problem)
        y, right = fitted(y, right, sizes, broadcasts, problem)
    return contract(x, y, left, right, out)


def _batched(name: str, x: Array, y: Array, left: str, right: str, out: str) -> Array:
    """A product of the last axes, broadcast over those before them."""
    if x.ndim < len(left) or y.ndim < len(right):
        raise ShapeError(f"{name} needs more axes than the shapes {x.shape} and {y.shape} have.")
    of_x, of_y = range(len(left) - x.ndim, 0), range(len(right) - y.ndim, 0)
    batch = max(of_x, of_y, key=len)
    return product(name, x, y, [*of_x, *left], [*of_y, *right], [*batch, *out], batch)


@replayed
def matmul(
    a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """`a @ b`. Products always have the full precision of their dtype, so `precision` is only a hint."""
    x, y = factors(a, b, dtype=preferred_element_type)
    rows, columns = "i" * (x.ndim > 1), "j" * (y.ndim > 1)
    return _batched("matmul", x, y, rows + "k", "k" + columns, rows + columns)


@replayed
def matvec(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Matrices times vectors, broadcast over the leading axes."""
    x, y = promote(x1, x2)
    return _batched("matvec", x, y, "ik", "k", "i")


@replayed
def vecmat(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Conjugated vectors times matrices, broadcast over the leading axes."""
    x, y = promote(x1, x2)
    return _batched("vecmat", conjugate(x), y, "k", "kj", "j")


@replayed
def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    *,
    axis: int = -1,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The inner products along `axis`, with `x1` conjugated, broadcast over the other axes."""
    x, y = (moveaxis(x, axis, -1) for x in factors(x1, x2, dtype=preferred_element_type))
    return _batched("vecdot", conjugate(x), y, "k", "k", "")


def paired_product(
    name: str, x: Array, y: Array, summed: Sequence[Any], batch: Sequence[Any] = ((), ())
) -> Array:
    """A product in which `summed` and `batch` each pair some axes of `x` with some of `y`."""
    x_summed, x_batch = as_axes(summed[0], x.ndim), as_axes(batch[0], x.ndim)
    y_summed, y_batch = as_axes(summed[1], y.ndim), as_axes(batch[1], y.ndim)
    if (len(x_summed), len(x_batch)) != (len(y_summed), len(y_batch)):
        raise ValueError(f"{name} needs as many axes of one array as of the other, not {summed} and {batch}.")
    paired = as_axes(x_summed + x_batch, x.ndim)
    shared = dict(zip(as_axes(y_summed + y_batch, y.ndim), paired))
    left, right = range(x.ndim), [shared.get(axis, x.ndim + axis) for axis in range(y.ndim)]
    return product(name, x, y, left, right, [*x_batch, *(k for k in (*left, *right) if k not in paired)])


@replayed
def dot(
    a: ArrayLike,
    b: ArrayLike,
    out: None = None,
    *,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The sum of products over the last axis of `a` and the second last of `b`, or its only one."""
    reject_out("dot", out)
    x, y = factors(a, b, dtype=preferred_element_type)
    return paired_product("dot", x, y, (-1, max(y.ndim - 2, 0))) if x.ndim and y.ndim else multiply(x, y)


@replayed
def inner(
    a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """The sum of products over the last axis of each."""
    x, y = factors(a, b, dtype=preferred_element_type)
    return paired_product("inner", x, y, (-1, -1)) if x.ndim and y.ndim else multiply(x, y)


@replayed
def vdot(
    a: ArrayLike, b: ArrayLike, *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """The inner product of the flattened arrays, with `a` conjugated."""
    x, y = factors(a, b, dtype=preferred_element_type)
    return paired_product("vdot", ravel(conjugate(x)), ravel(y), (0, 0))


@replayed
def tensordot(
    a: ArrayLike,
    b: ArrayLike,
    axes: Any = 2,
    *,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The sum of products over two lists of axes, or over the last `axes` of `a` and the first of `b`."""
    x, y = factors(a, b, dtype=preferred_element_type)
    summed = axes if isinstance(axes, Sequence) else (range(-axes, 0), range(axes))
    return paired_product("tensordot", x, y, summed)


@replayed
def outer(a: ArrayLike, b: ArrayLike, out: None = None) -> Array:
    """The product of each element of `a` with each of `b`, as a matrix."""
    reject_out("outer", out)
    x, y = map(ravel, promote(a, b))
    return multiply(expand_dims(x, 1), y)


@replayed
def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a copy of `b` for each element of `a`, scaled by it."""
    rank = max(x.ndim for x in promote(a, b))
    x, y = (expand_dims(x, range(rank - x.ndim)) for x in promote(a, b))
    blocks = multiply(expand_dims(x, range(1, 2 * rank, 2)), expand_dims(y, range(0, 2 * rank, 2)))
    return indexmap.reshape(blocks, [m * n for m, n in zip(x.shape, y.shape)])


@replayed
def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross product of vectors of 3 elements. For two vectors of 2 it is a scalar."""
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = moveaxis(a, axisa, -1), moveaxis(b, axisb, -1)
    problem = f"cross needs vectors of 2 or 3 elements, not the shapes {x.shape} and {y.shape}"

    def components(v: Array) -> list[Any]:
        if v.shape[-1] == 2:
            return [v[..., 0], v[..., 1], 0]
        v = cast_shape(v, (*v.shape[:-1], 3), problem)
        return [v[..., 0], v[..., 1], v[..., 2]]

    p, q = components(x), components(y)
    parts = [p[i] * q[j] - p[j] * q[i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return operand(parts[2]) if x.shape[-1] == y.shape[-1] == 2 else stack(parts, axisc)
