"""The product of two arrays, summed over shared axes: einsum for two operands.

Each axis has a label. A label appears at most once in an array, and in at least two of the three arrays.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from anyshape.core import Array, ArrayType, Data, Operand, Primitive, Tangent
from anyshape.errors import ShapeError

from .elementwise import NUMBER, add_tangents

Labels = tuple[int, ...]
_PLAIN_PRODUCTS = {((0,), (0,), ()), ((0, 1), (1,), (0,)), ((0,), (0, 1), (1,)), ((0, 1), (1, 2), (0, 2))}


class Roles(NamedTuple):
    """The labels by their part in the product `[batch, rows, inner] @ [batch, inner, columns]`."""

    batch: Labels
    rows: Labels
    inner: Labels
    columns: Labels


@functools.lru_cache(1024)
def roles(left: Labels, right: Labels, out: Labels) -> Roles:
    return Roles(
        batch=tuple(label for label in out if label in left and label in right),
        rows=tuple(label for label in out if label not in right),
        inner=tuple(label for label in left if label not in out),
        columns=tuple(label for label in out if label not in left),
    )


def _as_matrices(x: Data, labels: Labels, groups: Sequence[Labels]) -> Data:
    sizes = dict(zip(labels, x.shape))
    ordered = x.transpose([labels.index(label) for group in groups for label in group])
    return ordered.reshape([math.prod([sizes[label] for label in group]) for group in groups])


class BilinearProduct(Primitive):
    """A primitive that is linear in each of its two operands."""

    pull_back: Callable[..., Array]
    """`(cotangent, x, y)` to the cotangent of the one operand that is given as a type."""

    def jvp(self, primals: Any, tangents: Any, **params: Any) -> tuple[Array, Tangent]:
        (x, y), (of_x, of_y) = primals, tangents
        return self.bind(x, y, **params), add_tangents(
            None if of_x is None else self.bind(of_x, y, **params),
            None if of_y is None else self.bind(x, of_y, **params),
        )

    def transpose(self, cotangent: Array, x: Operand, y: Operand, **params: Any) -> list[Tangent]:
        if not (isinstance(x, Array) or isinstance(y, Array)):
            raise TypeError("A product of two linear arguments is not linear, so it cannot be transposed.")
        pulled = self.pull_back(cotangent, x, y, **params)
        return [pulled, None] if isinstance(y, Array) else [None, pulled]


class _Dot(BilinearProduct):
    kinds = NUMBER

    def infer(self, x: ArrayType, y: ArrayType, *, left: Labels, right: Labels, out: Labels) -> ArrayType:
        sizes = dict(zip(left, x.shape, strict=True))
        if any(sizes.setdefault(label, size) != size for label, size in zip(right, y.shape, strict=True)):
            raise ShapeError(f"The shared axes of {x} and {y} differ in size.")
        if x.dtype != y.dtype or x.dtype.kind not in self.kinds:
            raise TypeError(f"dot does not take {x.dtype} and {y.dtype}.")
        return ArrayType(tuple(sizes[label] for label in out), x.dtype, x.weak and y.weak)

    def compute(self, x: Data, y: Data, *, left: Labels, right: Labels, out: Labels) -> Any:
        if (left, right, out) in _PLAIN_PRODUCTS:
            return np.matmul(x, y)
        batch, rows, inner, columns = roles(left, right, out)
        sizes, order = dict(zip(left + right, x.shape + y.shape)), batch + rows + columns
        x, y = _as_matrices(x, left, (batch, rows, inner)), _as_matrices(y, right, (batch, inner, columns))
        product: Data = np.matmul(x, y) if inner else x * y
        return product.reshape([sizes[label] for label in order]).transpose([order.index(k) for k in out])

    def pull_back(
        self, cotangent: Array, x: Any, y: Any, *, left: Labels, right: Labels, out: Labels
    ) -> Array:
        if isinstance(y, Array):
            return dot(cotangent, y, out, right, left)
        return dot(x, cotangent, left, out, right)

    def batch(self, args: Any, batched: Sequence[bool], *, left: Labels, right: Labels, out: Labels) -> Array:
        return dot(args[0], args[1], (-1,) * batched[0] + left, (-1,) * batched[1] + right, (-1, *out))


class _AnyProduct(_Dot):
    """The product of bools, in which a sum is `any`."""

    kinds = "b"

    def compute(self, x: Data, y: Data, **labels: Any) -> Any:
        """BLAS is the faster, and a sum of ones never rounds to 0."""
        return super().compute(x.astype(np.float32), y.astype(np.float32), **labels) != 0


dot_p, any_product_p = _Dot("dot"), _AnyProduct("any_product")


def canonical_labels(left: Sequence[Any], right: Sequence[Any], out: Sequence[Any]) -> dict[str, Labels]:
    numbers = {label: number for number, label in enumerate(dict.fromkeys([*left, *right]))}
    named = {"left": left, "right": right, "out": out}
    return {name: tuple(numbers[label] for label in labels) for name, labels in named.items()}


def dot(x: Array, y: Array, left: Sequence[Any], right: Sequence[Any], out: Sequence[Any]) -> Array:
    """`dot(x, y, "ik", "kj", "ij")` is a matrix product."""
    result: Array = (any_product_p if x.dtype.kind == "b" else dot_p).bind(
        x, y, **canonical_labels(left, right, out)
    )
    return result
