"""Calling Python from transformed and compiled code."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import compress
from types import BuiltinMethodType, MethodType
from typing import Any

from anyshape.control.python_call import python_call
from anyshape.core import Data, Effect, Ragged, as_array, pytrees
from anyshape.transforms.flags import negated, spread
from anyshape.typing import ArrayLike

from .inspection import type_of

_COMPARED_BY_VALUE = str, MethodType, BuiltinMethodType
_VMAP_METHODS = {
    None: "sequential",
    "sequential": "sequential",
    "sequential_unrolled": "sequential",
    "expand_dims": "expand_dims",
    "broadcast_all": "broadcast_all",
}


@dataclass(frozen=True, eq=False)
class _FlatCallback:
    """A user's function, as one of flat arrays. Equal ones share machine code."""

    function: Callable[..., Any]
    in_tree: pytrees.TreeDef
    is_array: tuple[bool, ...]
    others: tuple[Any, ...]
    out_tree: pytrees.TreeDef | None

    def __call__(self, *arrays: Data) -> list[Any]:
        args, kwargs = self.in_tree.unflatten(spread(arrays, self.is_array, self.others))
        result = self.function(*args, **kwargs)
        if self.out_tree is None:
            return []
        leaves, structure = pytrees.flatten(result)
        if structure.num_leaves != self.out_tree.num_leaves:
            raise TypeError(f"The callback returned {structure}, but declared {self.out_tree}.")
        return leaves

    def _key(self) -> Hashable:
        """Objects that are equal can still differ in what a call does to them, so most count by identity."""
        objects = (x if isinstance(x, _COMPARED_BY_VALUE) else id(x) for x in (self.function, *self.others))
        return self.in_tree, self.is_array, self.out_tree, *objects

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _FlatCallback) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return getattr(self.function, "__name__", "callback")


def call_python(
    function: Callable[..., Any], args: Any, kwargs: Any, declared: Any, effect: Effect, vmap_method: str
) -> Any:
    """Arrays, numbers and sizes reach `function` as read-only NumPy arrays, and other leaves as they are."""
    if not callable(function):
        raise TypeError(f"A callback must be a function, not {type(function).__name__}.")
    (leaves, in_tree), (types, out_tree) = pytrees.flatten((args, kwargs)), pytrees.flatten(declared)
    is_array = tuple(isinstance(x, ArrayLike | Ragged) for x in leaves)
    others = tuple(compress(leaves, negated(is_array)))
    flat = _FlatCallback(function, in_tree, is_array, others, out_tree if types else None)
    arrays = [as_array(x) for x in compress(leaves, is_array)]
    out_types = [type_of(x)._replace(weak=False) for x in types]
    return out_tree.unflatten(python_call(flat, arrays, out_types, effect, vmap_method))


def pure_callback(
    callback: Callable[..., Any],
    result_shape_dtypes: Any,
    *args: Any,
    vmap_method: str | None = None,
    **kwargs: Any,
) -> Any:
    """`callback(*args, **kwargs)` on NumPy arrays, from code that is transformed or compiled.

    `result_shape_dtypes` is a pytree of things with a shape, which may have run-time sizes, and a dtype. The
    callback may be skipped, repeated, or called from several threads. Under `vmap` it is called for each
    item, unless `vmap_method` says that it takes batches: with "broadcast_all" every argument gets the batch
    axis, and with "expand_dims" a shared one gets an axis of size 1.
    """
    if vmap_method not in _VMAP_METHODS:
        raise ValueError(f"vmap_method must be one of {list(_VMAP_METHODS)}, not {vmap_method!r}.")
    return call_python(callback, args, kwargs, result_shape_dtypes, Effect.NONE, _VMAP_METHODS[vmap_method])
