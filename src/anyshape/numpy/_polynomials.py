"""Polynomials as vectors of coefficients, the highest power first."""

import functools

from anyshape import dims
from anyshape.core import Array, as_shape
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import indexmap, reduction, update
from anyshape.ops.choice import convert, where

from ._joining import concatenate
from ._promotion import ArrayLike, as_dtype, promote, promote_inexact, promote_numeric
from ._sequences import convolve
from ._shape import broadcast_shapes, broadcast_to, flip
from ._ufunc import is_eager

# A longer polynomial is evaluated in a loop, to keep the program short.
_MOST_UNROLLED = 32


def _vector(name: str, p: Array) -> Array:
    if p.ndim != 1:
        raise ShapeError(f"{name} takes a vector, not the shape {p.shape}.")
    return p


def polyval(p: ArrayLike, x: ArrayLike, *, unroll: int = 16) -> Array:
    """The polynomial at `x`, by Horner's rule. `unroll` is a hint that has no effect."""
    # Imported here because `lax` is built on this package.
    from anyshape.lax import scan

    coefficients, at = promote_inexact(p, x)
    total = indexmap.full(broadcast_shapes(coefficients.shape[1:], at.shape), 0, at.dtype)
    if is_eager(at) or dims.is_nonnegative(_MOST_UNROLLED - coefficients.shape[0]):
        return functools.reduce(lambda total, c: total * at + c, coefficients, total)
    result: Array = scan(lambda total, c: (total * at + c, None), total, coefficients)[0]
    return result


def _of_one_degree(name: str, *polynomials: ArrayLike) -> list[Array]:
    p, q = (_vector(name, x) for x in promote(*polynomials))
    size = dims.maximum(p.size, q.size)
    return [update.update_slice(indexmap.full([size], 0, x.dtype), x, [size - x.size]) for x in (p, q)]


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The sum of two polynomials."""
    p, q = _of_one_degree("polyadd", a1, a2)
    return p + q


def polysub(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The difference of two polynomials."""
    p, q = _of_one_degree("polysub", a1, a2)
    return p - q


def polymul(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The product of two polynomials. As in JAX, leading zeros stay."""
    return convolve(a1, a2)


def _order(name: str, m: int) -> int:
    if m < 0:
        raise ValueError(f"The order of {name} cannot be negative, as {m} is.")
    return m


def polyder(p: ArrayLike, m: int = 1) -> Array:
    """The derivative of order `m`."""
    x = _vector("polyder", promote_inexact(p)[0])
    for _ in range(_order("polyder", m)):
        x = x[:-1]
        x = x * convert(x.size - indexmap.iota(x.shape), x.dtype)
    return x


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> Array:
    """The integral of order `m`, with the constants `k`."""
    x = _vector("polyint", promote_inexact(p)[0])
    for constant in broadcast_to(as_dtype(0 if k is None else k, x.dtype), _order("polyint", m)):
        x = concatenate([x / convert(x.size - indexmap.iota(x.shape), x.dtype), constant], None)
    return x


def vander(x: ArrayLike, N: Dim | None = None, increasing: bool = False) -> Array:
    """A row of `N` powers of each element of the vector `x`, down to the power 0 or up from it."""
    base = _vector("vander", promote_numeric(x)[0])
    shape = as_shape((base.size, base.size if N is None else N))
    factors = where(indexmap.iota(shape, 1) > 0, indexmap.broadcast(base, shape, [0]), 1)
    powers = reduction.prefix(factors, "prod", 1)
    return powers if increasing else flip(powers, 1)
