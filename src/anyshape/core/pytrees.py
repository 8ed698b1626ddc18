"""Pytrees, on optree.

To users a `Ragged` is a leaf. Transforms flatten in a second namespace, where it is a node of arrays.
"""

import dataclasses
import functools
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import optree

from anyshape.errors import located

from .array import Array
from .values import as_array

LEAVES, ARRAYS = "anyshape", "anyshape.arrays"
TreeDef: TypeAlias = optree.PyTreeSpec
IsLeaf: TypeAlias = Callable[[Any], Any] | None
_LONGEST_DESCRIPTION = 200


_not_dataclasses: set[type] = set()
_registered_unasked: set[type] = set()
_registering = threading.RLock()
_MOST_TYPES_REMEMBERED = 1024


def register_node(
    cls: type, flatten: Callable[[Any], Any], unflatten: Callable[[Any, Any], Any], **options: Any
) -> None:
    with _registering:
        for namespace in (LEAVES, ARRAYS):
            if cls in _registered_unasked:
                optree.unregister_pytree_node(cls, namespace=namespace)
            optree.register_pytree_node(cls, flatten, unflatten, namespace=namespace, **options)
        _registered_unasked.discard(cls)


@dataclasses.dataclass(frozen=True)
class GetAttrKey:
    """A step of a path to an attribute."""

    name: str

    def __str__(self) -> str:
        return f".{self.name}"


def _register_dataclass(cls: type) -> None:
    fields = dataclasses.fields(cls)
    static = [field.name for field in fields if field.metadata.get("static")]
    data = tuple(field.name for field in fields if field.name not in static)
    known = {field.name for field in fields}
    known |= {name for name in dir(cls) if isinstance(getattr(cls, name, None), functools.cached_property)}
    keys = list(map(GetAttrKey, data))

    def flatten(node: Any) -> Any:
        """Attributes that `__post_init__` has added are children too."""
        added = tuple(
            name for name in getattr(node, "__dict__", ()) if name not in known and name[:2] != "__"
        )
        fixed = *(getattr(node, name) for name in static), *added
        return [getattr(node, name) for name in data + added], fixed, [*keys, *map(GetAttrKey, added)]

    def unflatten(fixed: Any, children: Any) -> Any:
        # `__post_init__` has had its effect, and must not have it twice.
        node: Any = object.__new__(cls)
        for name, value in (*zip(static, fixed), *zip(data + fixed[len(static) :], children)):
            object.__setattr__(node, name, value)
        return node

    with _registering:
        if not optree.register_pytree_node.get(cls, namespace=LEAVES):
            register_node(cls, flatten, unflatten)
            _registered_unasked.add(cls)


def _flatten(tree: Any, is_leaf: IsLeaf, namespace: str) -> tuple[list[Any], TreeDef]:
    """A user's dataclass becomes a node when it is first met."""
    leaves, structure = optree.tree_flatten(tree, is_leaf, namespace=namespace)
    if _not_dataclasses.issuperset(map(type, leaves)):
        return leaves, structure
    if len(_not_dataclasses) > _MOST_TYPES_REMEMBERED:
        _not_dataclasses.clear()
    has_new_nodes = False
    for leaf in leaves:
        kind = type(leaf)
        is_own = kind.__module__.startswith("anyshape.")
        if is_own or not dataclasses.is_dataclass(kind) or hasattr(kind, "__array__"):
            _not_dataclasses.add(kind)
        elif not (is_leaf and is_leaf(leaf)):
            _register_dataclass(kind)
            has_new_nodes = True
    return _flatten(tree, is_leaf, namespace) if has_new_nodes else (leaves, structure)


def flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeDef]:
    """The leaves as users see them."""
    return _flatten(tree, is_leaf, LEAVES)


def flatten_through_ragged(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeDef]:
    """The leaves, with the values and then the sizes of a `Ragged` in its place."""
    return _flatten(tree, is_leaf, ARRAYS)


def describe(structure: TreeDef) -> str:
    """The structure as a message shows it, with `*` for a leaf."""
    text = re.sub(r"^PyTreeSpec\((.*?)(, namespace='[\w.]*')?\)$", r"\1", str(structure), flags=re.DOTALL)
    return text if len(text) <= _LONGEST_DESCRIPTION else f"{text[:_LONGEST_DESCRIPTION]}..."


def describe_path(path: optree.PyTreeAccessor) -> str:
    is_own_key: Callable[[Any], bool] = lambda step: type(step.entry).__module__.startswith("anyshape.")
    return "".join(str(step.entry) if is_own_key(step) else step.codify() for step in path)


def flatten_arrays(tree: Any) -> tuple[list[Array], TreeDef]:
    leaves, structure = flatten_through_ragged(tree)
    return [as_array(leaf) for leaf in leaves], structure


def broadcast_prefix(prefix: Any, tree: Any, name: str) -> list[Any]:
    """One entry of `prefix` for each leaf of `tree`. `None` is an entry, and lists match tuples."""
    entries: list[Any] = []

    def visit(entry: Any, branch: Any) -> None:
        if isinstance(entry, list | tuple) and isinstance(branch, list | tuple):
            pairs: Iterable[tuple[Any, Any]] = zip(entry, branch, strict=True)
        else:
            children, node = flatten(entry, lambda child: child is not entry or child is None)
            if node.is_leaf():
                entries.extend([entry] * len(flatten(branch)[0]))
                return
            pairs = zip(children, node.flatten_up_to(branch))
        for pair in pairs:
            visit(*pair)

    try:
        visit(prefix, tree)
    except ValueError:
        problem = f"{name} is {prefix!r}, which does not fit {describe(flatten(tree)[1])}."
        raise ValueError(located(f"{problem} Give one entry for each branch, or one for all.")) from None
    return entries


class Flattened:
    """A function of pytrees as a function of arrays. A call leaves the result's structure in `out_tree`."""

    out_tree: TreeDef

    def __init__(self, function: Callable[..., Any], in_tree: TreeDef) -> None:
        self.function, self.in_tree = function, in_tree

    def __call__(self, *arrays: Array) -> Sequence[Array]:
        args: Any = self.in_tree.unflatten(arrays)
        results, self.out_tree = flatten_arrays(self.function(*args))
        return results
