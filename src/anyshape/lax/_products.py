"""Contractions, under their `lax` names."""

import enum
from collections.abc import Sequence
from typing import Any

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.errors import ShapeError
from anyshape.numpy._products import factors, paired_product
from anyshape.numpy._promotion import ArrayLike, DTypeLike

_AxisPairs = tuple[Sequence[int], Sequence[int]]


class Precision(enum.Enum):
    """A hint that has no effect: products always have the full precision of their dtype."""

    DEFAULT = "default"
    HIGH = "high"
    HIGHEST = "highest"


def dot_general(
    lhs: ArrayLike,
    rhs: ArrayLike,
    dimension_numbers: tuple[_AxisPairs, _AxisPairs],
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """A contraction by `((summed axes of lhs, of rhs), (batch axes of lhs, of rhs))`.

    The result has the batch axes, then the other axes of `lhs`, then those of `rhs`.
    """
    x, y = factors(lhs, rhs, dtype=preferred_element_type)
    summed, batch = dimension_numbers
    return paired_product("dot_general", x, y, summed, batch)


def dot(
    lhs: ArrayLike,
    rhs: ArrayLike,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
    *,
    dimension_numbers: tuple[_AxisPairs, _AxisPairs] | None = None,
) -> Array:
    """The product of two vectors or matrices, or with `dimension_numbers` their `dot_general`."""
    if dimension_numbers is not None:
        return dot_general(lhs, rhs, dimension_numbers, precision, preferred_element_type)
    if not {xp.ndim(lhs), xp.ndim(rhs)} <= {1, 2}:
        raise ShapeError(f"lax.dot takes vectors and matrices, not {xp.shape(lhs)} and {xp.shape(rhs)}.")
    return xp.dot(lhs, rhs, preferred_element_type=preferred_element_type)


def batch_matmul(lhs: ArrayLike, rhs: ArrayLike, precision: Any = None) -> Array:
    """`lhs @ rhs`."""
    return xp.matmul(lhs, rhs)
