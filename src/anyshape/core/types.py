"""The type of an array, and the substitution of sizes in anything that holds them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from anyshape import dims
from anyshape.dims import Dim, Poly, Shape
from anyshape.errors import located

from .dtypes import DType, describe

MOST_AXES = 32


class ArrayType(NamedTuple):
    """A weak type is that of a Python scalar: in arithmetic it gives way to the other operand's."""

    shape: Shape
    dtype: DType
    weak: bool = False

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Dim:
        return math.prod(self.shape)

    @property
    def is_static(self) -> bool:
        return not any(isinstance(size, Poly) for size in self.shape)

    def with_shape(self, shape: Shape) -> ArrayType:
        return ArrayType(shape, self.dtype, self.weak)

    def stacked(self, count: Dim) -> ArrayType:
        return self.with_shape((count, *self.shape))

    def item(self) -> ArrayType:
        return self.with_shape(self.shape[1:])

    def matches(self, other: ArrayType) -> bool:
        """Whether the two are equal apart from weakness."""
        return self.dtype == other.dtype and self.shape == other.shape

    def with_sizes(self, sizes: Mapping[Any, Dim]) -> ArrayType:
        return self if self.is_static else self.with_shape(dims.eval_poly_shape(self.shape, sizes))

    def __repr__(self) -> str:
        return f"{describe(self.dtype)}[{', '.join(map(str, self.shape))}]"


def check_rank(rank: int) -> None:
    if rank > MOST_AXES:
        raise ValueError(
            located(f"An array may have at most {MOST_AXES} axes, not {rank}. Merge some with reshape.")
        )


def with_sizes(value: Any, sizes: Mapping[Any, Dim]) -> Any:
    """Substitute in a size, a type, a program, or a tuple of them."""
    if isinstance(value, Poly):
        return dims.substitute(value, sizes)
    if type(value) is tuple:
        return tuple(with_sizes(entry, sizes) for entry in value)
    return value.with_sizes(sizes) if hasattr(value, "with_sizes") else value
