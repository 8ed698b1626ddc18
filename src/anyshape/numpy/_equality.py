"""Comparisons of whole arrays."""

from anyshape import dims
from anyshape.core import Array, size_value
from anyshape.ops import indexmap
from anyshape.ops.conform import can_be_equal

from . import _reductions
from ._logic import equal, isclose, isnan
from ._promotion import ArrayLike, operand
from ._replay import replayed


@replayed
def allclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `isclose` holds everywhere."""
    return _reductions.all(isclose(a, b, rtol, atol, equal_nan))


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> Array:
    """Whether two arrays have the same shape and the same elements."""
    first, second = operand(a1), operand(a2)
    if not can_be_equal(first.shape, second.shape):
        return operand(False)
    common = list(map(dims.minimum, first.shape, second.shape))
    x, y = (indexmap.strided_slice(z, [0] * z.ndim, common) for z in (first, second))
    result = _reductions.all(equal(x, y) | (isnan(x) & isnan(y)) if equal_nan else equal(x, y))
    for own, other in zip(first.shape, second.shape):
        result = result if own == other else result & (size_value(own) == other)
    return result


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> Array:
    """Whether two arrays broadcast together, and then have the same elements."""
    x, y = operand(a1), operand(a2)
    pairs = zip(reversed(x.shape), reversed(y.shape))
    if any(isinstance(m, int) and isinstance(n, int) and m != n and 1 not in (m, n) for m, n in pairs):
        return operand(False)
    return _reductions.all(equal(x, y))
