"""`Ragged`: a batch of arrays that differ in size."""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import optree

from anyshape.dims import Dim, Poly
from anyshape.errors import ConcretizationTypeError

from . import pytrees
from .array import Array, Concrete, Data
from .dtypes import INT64, DType, describe


class Sizes(Concrete):
    """The sizes of one ragged axis. Equal vectors are one object, so they can share a symbol."""

    __slots__ = ()


_interned: weakref.WeakValueDictionary[bytes, Sizes] = weakref.WeakValueDictionary()


def _intern(sizes: Array) -> Array:
    if type(sizes) is Sizes or not isinstance(sizes, Concrete):
        return sizes
    content = sizes.data.tobytes()
    return _interned.setdefault(content, Sizes(np.frombuffer(content, INT64)))


class Ragged:
    """A batch of arrays of one dtype and rank, whose sizes differ along some axes. `ragged` makes one.

    `values` holds the items flattened, end to end. `item_shape` has `None` at each ragged axis, and `sizes`
    has one vector for each such axis.
    """

    __slots__ = ("_offsets", "item_shape", "sizes", "values")
    __array_priority__ = 300
    __array_ufunc__ = None

    values: Array
    sizes: tuple[Array, ...]
    item_shape: tuple[Dim | None, ...]
    _offsets: Data | None

    def __init__(self) -> None:
        raise TypeError("Make a Ragged with ragged(items), or with one of Ragged's from_ methods.")

    @classmethod
    def _of(cls, values: Array, sizes: Sequence[Array], item_shape: Sequence[Dim | None]) -> Ragged:
        """Compiled code trusts that the sizes add up to the length of `values`. So must the caller."""
        batch = object.__new__(cls)
        batch.values, batch.sizes, batch.item_shape = values, tuple(map(_intern, sizes)), tuple(item_shape)
        batch._offsets = None
        return batch

    def _with_values(self, values: Array) -> Ragged:
        return self._of(values, self.sizes, self.item_shape)

    @property
    def shape(self) -> tuple[Dim | None, ...]:
        """The number of items, then `item_shape`."""
        return (self.sizes[0].shape[0], *self.item_shape)

    @property
    def ndim(self) -> int:
        return 1 + len(self.item_shape)

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def ragged_axes(self) -> tuple[int, ...]:
        """The axes of an item along which the sizes differ."""
        return tuple(axis for axis, size in enumerate(self.item_shape) if size is None)

    def _shape_with(self, sizes: Sequence[Any]) -> tuple[Any, ...]:
        """`item_shape`, with `sizes` at the ragged axes."""
        remaining = iter(sizes)
        return tuple(next(remaining) if size is None else size for size in self.item_shape)

    def _size_data(self) -> list[Data]:
        return [sizes.concrete("picking items of a Ragged; map over it with vmap") for sizes in self.sizes]

    def _element_offsets(self) -> Data:
        if self._offsets is None:
            self._offsets = np.concatenate([[0], np.cumsum(math.prod(self._shape_with(self._size_data())))])
        return self._offsets

    def block_until_ready(self) -> Ragged:
        return self

    def __len__(self) -> int:
        count = self.sizes[0].shape[0]
        if isinstance(count, Poly):
            raise ConcretizationTypeError(
                "The number of items in a Ragged is known only at run time, so that a new batch needs no new "
                "compilation. Use batch.shape[0] for len(batch), and vmap for a loop."
            )
        return count

    def __iter__(self) -> Iterator[Array]:
        return (self[item] for item in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self.values, self.sizes, self.item_shape)

    def __repr__(self) -> str:
        axes = ", ".join("?" if size is None else str(size) for size in self.item_shape)
        summary = f"Ragged({self.shape[0]} items of {describe(self.dtype)}[{axes}]"
        if not all(isinstance(x, Concrete) for x in (self.values, *self.sizes)):
            return f"{summary}, traced)"
        shown = range(len(self)) if len(self) <= 6 else [0, 1, 2, None, -3, -2, -1]
        rows = [
            "..."
            if item is None
            else np.array2string(np.asarray(self[item]), None, None, None, ", ", "  ", threshold=12)
            for item in shown
        ]
        return summary + "".join(f",\n  {row}" for row in rows) + ")"

    if TYPE_CHECKING:  # Attached by anyshape.api.

        def __getitem__(self, index: Any) -> Any: ...
        def __getattr__(self, name: str) -> Any: ...


optree.register_pytree_node(
    Ragged,  # type: ignore[arg-type]
    lambda batch: ((batch.values, *batch.sizes), batch.item_shape),  # type: ignore[attr-defined]
    lambda item_shape, arrays: Ragged._of(arrays[0], arrays[1:], item_shape),  # type: ignore
    namespace=pytrees.ARRAYS,
)
