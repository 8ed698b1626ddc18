"""Products of several matrices, and the array API's spellings of the others."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from anyshape.core import Array
from anyshape.dims import Poly
from anyshape.errors import ShapeError
from anyshape.ops.conform import cast_shape, common_size
from anyshape.ops.linalg.matrices import identity

from .. import _products, _triangles
from .._promotion import ArrayLike, DTypeLike, operand, promote
from ._solving import inv

# For the order of a chain of products, a run-time size counts as this.
_TYPICAL_SIZE = 100


def matrix_power(a: ArrayLike, n: int) -> Array:
    """The product of `n` copies of `a`, by repeated squaring. A negative `n` takes those of its inverse."""
    x, count = operand(a), operator.index(n)
    problem = f"matrix_power needs square matrices, not the shape {x.shape}"
    if x.ndim < 2:
        raise ShapeError(f"{problem}.")
    x = cast_shape(x, (*x.shape[:-2], *[common_size(x.shape[-2:])] * 2), problem)
    if count == 0:
        return identity(x.shape, x.dtype)
    result = x = inv(x) if count < 0 else x
    for bit in bin(abs(count))[3:]:
        result = result @ result @ x if bit == "1" else result @ result
    return result


def multi_dot(arrays: Sequence[ArrayLike], *, precision: Any = None) -> Array:
    """The product of matrices, in the cheapest order. The first and the last may be vectors.

    `precision` is a hint that has no effect.
    """
    chain = promote(*arrays)
    ranks = [x.ndim for x in chain]
    if len(chain) < 2 or not {ranks[0], ranks[-1]} <= {1, 2} or set(ranks[1:-1]) - {2}:
        raise ShapeError(f"multi_dot needs two or more matrices, not the shapes {[x.shape for x in chain]}.")
    ends = [chain[0].shape[0] if ranks[0] == 2 else 1, chain[-1].shape[1] if ranks[-1] == 2 else 1]
    sizes = [ends[0], *(x.shape[0] for x in chain[1:]), ends[1]]
    counts = [_TYPICAL_SIZE if isinstance(size, Poly) else size for size in sizes]

    @functools.cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The cost of the product of `chain[start:stop]`, and where to split it."""
        options = [
            (cheapest(start, k)[0] + cheapest(k, stop)[0] + counts[start] * counts[k] * counts[stop], k)
            for k in range(start + 1, stop)
        ]
        return min(options, default=(0, start))

    def product(start: int, stop: int) -> Array:
        split = cheapest(start, stop)[1]
        return chain[start] if split == start else product(start, split) @ product(split, stop)

    return product(0, len(chain))


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """Diagonal `offset` of each matrix."""
    return _triangles.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> Array:
    """The sum of diagonal `offset` of each matrix."""
    return _triangles.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The outer product of two vectors."""
    x, y = promote(x1, x2)
    if (x.ndim, y.ndim) != (1, 1):
        raise ShapeError(f"linalg.outer needs two vectors, not the shapes {x.shape} and {y.shape}.")
    return _products.outer(x, y)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross product of the vectors of three elements along `axis`."""
    x, y = promote(x1, x2)
    if x.shape[axis] != 3 or y.shape[axis] != 3:
        raise ShapeError(
            f"linalg.cross needs 3 elements on axis {axis}, not the shapes {x.shape} and {y.shape}."
        )
    return _products.cross(x, y, axis=axis)
