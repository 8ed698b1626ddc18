"""`Ragged`: a batch of arrays that differ in size."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import optree

from anyshape.dims import Dim, Poly
from anyshape.errors import ConcretizationTypeError, located

from . import pytrees
from .array import Array, Concrete
from .dtypes import INT64, DType, describe

_ITEMS_AT_EACH_END = 3


class Sizes(Concrete):
    """The sizes of one ragged axis. Equal vectors are one object, so they can share a symbol."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return _intern, (Concrete(self.data),)


_interned: weakref.WeakValueDictionary[bytes, Sizes] = weakref.WeakValueDictionary()


def _intern(sizes: Array) -> Array:
    if type(sizes) is Sizes or not isinstance(sizes, Concrete):
        return sizes
    content = sizes.data.tobytes()
    return _interned.setdefault(content, Sizes(np.frombuffer(content, INT64)))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Ragged:
    """A batch of arrays of one dtype and rank, whose sizes differ along some axes. `ragged` makes one.

    `vmap` maps a function over the items. Indexing picks items, and arithmetic works item by item.
    """

    elements: Array
    """The items flattened, end to end."""
    sizes: tuple[Array, ...]
    """For each ragged axis, its size in every item."""
    item_shape: tuple[Dim | None, ...]
    """`None` marks a ragged axis."""

    __array_priority__ = 300
    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("Make a Ragged with ragged(items), Ragged.from_padded or Ragged.from_offsets.")

    @property
    def shape(self) -> tuple[Dim | None, ...]:
        """The number of items, then `item_shape`."""
        return (self.sizes[0].shape[0], *self.item_shape)

    @property
    def ndim(self) -> int:
        return 1 + len(self.item_shape)

    @property
    def dtype(self) -> DType:
        return self.elements.dtype

    @property
    def ragged_axes(self) -> tuple[int, ...]:
        """The axes of an item along which the sizes differ."""
        return tuple(axis for axis, size in enumerate(self.item_shape) if size is None)

    def block_until_ready(self) -> Ragged:
        return self

    def __len__(self) -> int:
        count = self.sizes[0].shape[0]
        if isinstance(count, Poly):
            raise ConcretizationTypeError(
                located(
                    "The number of items in a Ragged is known only at run time, so that a new batch needs no "
                    "new compilation. Use batch.shape[0] for len(batch), and vmap for a loop."
                )
            )
        return count

    def __iter__(self) -> Iterator[Array]:
        return (self[item] for item in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        raise TypeError("A Ragged is not one array. Use to_padded(), values, or list(batch).")

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError(located("A Ragged is immutable. Change list(batch), and pass that to ragged."))

    def __reduce__(self) -> tuple[Any, ...]:
        return assemble, (self.elements, self.sizes, self.item_shape)

    def __repr__(self) -> str:
        axes = ", ".join("?" if size is None else str(size) for size in self.item_shape)
        summary = f"Ragged({self.shape[0]} items of {describe(self.dtype)}[{axes}]"
        if not all(isinstance(x, Concrete) for x in (self.elements, *self.sizes)):
            return f"{summary}, traced)"
        show = lambda item: np.array2string(np.asarray(self[item]), separator=", ", prefix="  ", threshold=12)
        if len(self) <= 2 * _ITEMS_AT_EACH_END:
            rows = list(map(show, range(len(self))))
        else:
            rows = [*map(show, range(_ITEMS_AT_EACH_END)), "...", *map(show, range(-_ITEMS_AT_EACH_END, 0))]
        return summary + "".join(f",\n  {row}" for row in rows) + ")"

    if TYPE_CHECKING:  # Attached by anyshape.api.

        def __getitem__(self, index: Any) -> Any: ...
        def __getattr__(self, name: str) -> Any: ...


def assemble(elements: Array, sizes: Sequence[Array], item_shape: Sequence[Dim | None]) -> Ragged:
    """Compiled code trusts that the sizes account for exactly these elements, so the caller must know it."""
    batch = object.__new__(Ragged)
    vars(batch).update(elements=elements, sizes=tuple(map(_intern, sizes)), item_shape=tuple(item_shape))
    return batch


def with_elements(batch: Ragged, elements: Array) -> Ragged:
    return assemble(elements, batch.sizes, batch.item_shape)


def shape_of_item(batch: Ragged, sizes: Sequence[Any]) -> tuple[Any, ...]:
    """`item_shape`, with `sizes` at the ragged axes."""
    remaining = iter(sizes)
    return tuple(next(remaining) if size is None else size for size in batch.item_shape)


_as_node: Any = optree.register_pytree_node
_as_node(
    Ragged,
    lambda batch: ((batch.elements, *batch.sizes), batch.item_shape),
    lambda item_shape, arrays: assemble(arrays[0], arrays[1:], item_shape),
    namespace=pytrees.ARRAYS,
)
