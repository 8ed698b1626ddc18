"""Pytrees: nested tuples, lists, dicts, dataclasses and registered classes, whose other members are leaves.

`None` is a node with no leaves, a dict's values come in the order of its keys, and a `Ragged` is a leaf.
"""

import dataclasses
import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import optree

from anyshape.core import pytrees
from anyshape.core.pytrees import LEAVES, GetAttrKey
from anyshape.core.pytrees import TreeDef as PyTreeDef
from anyshape.errors import located

__all__ = [
    "DictKey", "FlattenedIndexKey", "GetAttrKey", "KeyPath", "Partial", "PyTreeDef", "SequenceKey",
    "all_leaves", "keystr", "register_dataclass", "register_pytree_node", "register_pytree_node_class",
    "register_pytree_with_keys", "register_pytree_with_keys_class", "register_static", "tree_all",
    "tree_broadcast", "tree_flatten", "tree_flatten_with_path", "tree_leaves", "tree_leaves_with_path",
    "tree_map", "tree_map_with_path", "tree_reduce", "tree_structure", "tree_transpose", "tree_unflatten",
    "treedef_children", "treedef_is_leaf", "treedef_tuple",
]  # fmt: skip

KeyPath = tuple[Any, ...]
_IsLeaf = Callable[[Any], bool] | None
_Class = TypeVar("_Class", bound=type)
_MISSING: Any = object()


def tree_flatten(tree: Any, is_leaf: _IsLeaf = None) -> tuple[list[Any], PyTreeDef]:
    """The leaves and the structure. Whatever `is_leaf` accepts is a leaf."""
    return pytrees.flatten(tree, is_leaf)


def tree_unflatten(treedef: PyTreeDef, leaves: Iterable[Any]) -> Any:
    """The tree that has this structure and these leaves."""
    return treedef.unflatten(leaves)


def tree_leaves(tree: Any, is_leaf: _IsLeaf = None) -> list[Any]:
    """The leaves, in order."""
    return pytrees.flatten(tree, is_leaf)[0]


def tree_structure(tree: Any, is_leaf: _IsLeaf = None) -> PyTreeDef:
    """The tree without its leaves."""
    return pytrees.flatten(tree, is_leaf)[1]


def tree_map(f: Callable[..., Any], tree: Any, *rest: Any, is_leaf: _IsLeaf = None) -> Any:
    """`tree` with each leaf replaced by `f` of it and of what the other trees have in its place."""
    leaves, structure = pytrees.flatten(tree, is_leaf)
    try:
        others = [structure.flatten_up_to(other) for other in rest]
    except ValueError:
        problem = next(filter(None, (_mismatch(structure, other, "") for other in rest)), "in their classes")
        raise ValueError(located(f"The trees differ {problem}. Give them one structure.")) from None
    return structure.unflatten([f(*args) for args in zip(leaves, *others)])


def _mismatch(structure: PyTreeDef, tree: Any, path: str) -> str | None:
    """Where `tree` first departs from `structure`."""
    if (level := structure.one_level()) is None:
        return None
    try:
        branches = zip(structure.children(), level.flatten_up_to(tree), level.accessors())
    except ValueError:
        found = pytrees.flatten(tree, lambda branch: branch is not tree)[1]
        return f"at {path or 'the root'}: {pytrees.describe(level)} against {pytrees.describe(found)}"
    problems = (
        _mismatch(part, branch, path + pytrees.describe_path(step)) for part, branch, step in branches
    )
    return next(filter(None, problems), None)


def tree_reduce(
    function: Callable[[Any, Any], Any], tree: Any, initializer: Any = _MISSING, is_leaf: _IsLeaf = None
) -> Any:
    """`functools.reduce` over the leaves."""
    start = [] if initializer is _MISSING else [initializer]
    return functools.reduce(function, tree_leaves(tree, is_leaf), *start)


def tree_all(tree: Any, *, is_leaf: _IsLeaf = None) -> bool:
    """Whether every leaf is true."""
    return all(tree_leaves(tree, is_leaf))


def tree_broadcast(prefix_tree: Any, full_tree: Any, is_leaf: _IsLeaf = None) -> Any:
    """`full_tree`, with each leaf of `prefix_tree` filling the branch in its place."""
    fill = lambda leaf, branch: tree_map(lambda _: leaf, branch, is_leaf=is_leaf)
    return tree_map(fill, prefix_tree, full_tree, is_leaf=is_leaf)


def tree_transpose(
    outer_treedef: PyTreeDef, inner_treedef: PyTreeDef | None, pytree_to_transpose: Any
) -> Any:
    """An outer tree of inner trees as an inner tree of outer trees. `None` reads the inner structure off."""
    branches = outer_treedef.flatten_up_to(pytree_to_transpose)
    inner = tree_structure(branches[0]) if inner_treedef is None else inner_treedef
    rows = [inner.flatten_up_to(branch) for branch in branches]
    return inner.unflatten(
        [outer_treedef.unflatten([row[k] for row in rows]) for k in range(inner.num_leaves)]
    )


def all_leaves(iterable: Iterable[Any], is_leaf: _IsLeaf = None) -> bool:
    """Whether each item is a leaf."""
    return all(tree_structure(item, is_leaf).is_leaf() for item in iterable)


def treedef_is_leaf(treedef: PyTreeDef) -> bool:
    """Whether the structure has no children, as that of a leaf or of `None`."""
    return treedef.num_nodes == 1


def treedef_children(treedef: PyTreeDef) -> list[PyTreeDef]:
    """The structures of the branches of the root."""
    return treedef.children()


def treedef_tuple(treedefs: Iterable[PyTreeDef]) -> PyTreeDef:
    """The structure of a tuple of trees of these structures."""
    return optree.treespec_tuple(treedefs, namespace=LEAVES)


@dataclasses.dataclass(frozen=True)
class SequenceKey:
    """A step of a path into a list or a tuple."""

    idx: int

    def __str__(self) -> str:
        return f"[{self.idx}]"


@dataclasses.dataclass(frozen=True)
class DictKey:
    """A step of a path into a dict."""

    key: Hashable

    def __str__(self) -> str:
        return f"[{self.key!r}]"


@dataclasses.dataclass(frozen=True)
class FlattenedIndexKey:
    """A step of a path into a class that was registered without keys."""

    key: int

    def __str__(self) -> str:
        return f"[<flat index {self.key}>]"


def _key(step: optree.PyTreeEntry) -> Any:
    if step.kind == optree.PyTreeKind.CUSTOM:
        return FlattenedIndexKey(step.entry) if isinstance(step.entry, int) else step.entry
    if isinstance(step, optree.NamedTupleEntry):
        return GetAttrKey(step.field)
    return DictKey(step.entry) if isinstance(step, optree.MappingEntry) else SequenceKey(step.entry)


def keystr(keys: KeyPath, *, simple: bool = False, separator: str = "") -> str:
    """A path as Python would spell it, or with `simple` only its names and indices."""
    if simple:
        keys = tuple(next(iter(vars(key).values())) if dataclasses.is_dataclass(key) else key for key in keys)
    return separator.join(map(str, keys))


def _flatten_by_path(
    tree: Any, is_leaf: Callable[[KeyPath, Any], bool], path: KeyPath
) -> tuple[list[tuple[KeyPath, Any]], PyTreeDef]:
    stops_here = is_leaf(path, tree)
    children, node = tree_flatten_with_path(tree, lambda child: stops_here or child is not tree)
    if node.is_leaf():
        return [(path, tree)], node
    branches = [_flatten_by_path(child, is_leaf, (*path, *step)) for step, child in children]
    structures = (structure for _, structure in branches)
    return [pair for pairs, _ in branches for pair in pairs], node.transform(None, lambda _: next(structures))


def tree_flatten_with_path(
    tree: Any, is_leaf: Callable[..., bool] | None = None, is_leaf_takes_path: bool = False
) -> tuple[list[tuple[KeyPath, Any]], PyTreeDef]:
    """Each leaf with its path from the root, and the structure."""
    if is_leaf and is_leaf_takes_path:
        return _flatten_by_path(tree, is_leaf, ())
    leaves, structure = pytrees.flatten(tree, is_leaf)
    return [(tuple(map(_key, steps)), leaf) for steps, leaf in zip(structure.accessors(), leaves)], structure


def tree_leaves_with_path(
    tree: Any, is_leaf: Callable[..., bool] | None = None, is_leaf_takes_path: bool = False
) -> list[tuple[KeyPath, Any]]:
    """Each leaf with its path from the root."""
    return tree_flatten_with_path(tree, is_leaf, is_leaf_takes_path)[0]


def tree_map_with_path(
    f: Callable[..., Any],
    tree: Any,
    *rest: Any,
    is_leaf: Callable[..., bool] | None = None,
    is_leaf_takes_path: bool = False,
) -> Any:
    """`tree_map`, in which `f` first takes the path of the leaf."""
    pairs, structure = tree_flatten_with_path(tree, is_leaf, is_leaf_takes_path)
    others = map(structure.flatten_up_to, rest)
    return structure.unflatten([f(*pair, *more) for pair, *more in zip(pairs, *others)])


def register_pytree_node(
    nodetype: type,
    flatten_func: Callable[[Any], tuple[Iterable[Any], Any]],
    unflatten_func: Callable[[Any, Any], Any],
    flatten_with_keys_func: Callable[[Any], Any] | None = None,
) -> None:
    """Make a class a node, by functions to `(children, static)` and back from `(static, children)`."""
    if flatten_with_keys_func is None:
        pytrees.register_node(nodetype, flatten_func, unflatten_func)
    else:
        register_pytree_with_keys(nodetype, flatten_with_keys_func, unflatten_func)


def register_pytree_node_class(cls: _Class) -> _Class:
    """Make a class a node, by its method `tree_flatten` and its class method `tree_unflatten`."""
    node: Any = cls
    register_pytree_node(cls, node.tree_flatten, node.tree_unflatten)
    return cls


def register_pytree_with_keys(
    nodetype: type,
    flatten_with_keys: Callable[[Any], tuple[Iterable[tuple[Any, Any]], Any]],
    unflatten_func: Callable[[Any, Any], Any],
    flatten_func: Callable[[Any], Any] | None = None,
) -> None:
    """`register_pytree_node` for children that are `(key, child)` pairs. `flatten_func` is a hint."""

    def flatten(node: Any) -> tuple[list[Any], Any, list[Any]]:
        keyed, static = flatten_with_keys(node)
        pairs = list(keyed)
        return [child for _, child in pairs], static, [key for key, _ in pairs]

    pytrees.register_node(nodetype, flatten, unflatten_func)


def register_pytree_with_keys_class(cls: _Class) -> _Class:
    """Make a class a node, by its method `tree_flatten_with_keys` and its class method `tree_unflatten`."""
    node: Any = cls
    register_pytree_with_keys(cls, node.tree_flatten_with_keys, node.tree_unflatten)
    return cls


def register_dataclass(
    nodetype: _Class,
    data_fields: Sequence[str] | None = None,
    meta_fields: Sequence[str] | None = None,
    drop_fields: Sequence[str] = (),
) -> _Class:
    """Make a class a node that is rebuilt by its constructor, and name its static fields.

    A dataclass is a node without this. Its static fields are those with `metadata={"static": True}`.
    """
    if (data_fields is None) != (meta_fields is None):
        raise TypeError("register_dataclass needs both of data_fields and meta_fields, or neither.")
    is_declared = data_fields is None or dataclasses.is_dataclass(nodetype)
    declared = dataclasses.fields(nodetype) if is_declared else ()
    fields = [f for f in declared if f.init and f.name not in drop_fields]
    static = list(
        meta_fields if meta_fields is not None else (f.name for f in fields if f.metadata.get("static"))
    )
    data = list(data_fields if data_fields is not None else (f.name for f in fields if f.name not in static))
    if is_declared and sorted(data + static) != sorted(f.name for f in fields):
        raise ValueError(f"{data} and {static} must name each field of {nodetype.__name__} once.")
    register_pytree_with_keys(
        nodetype,
        lambda node: (
            [(GetAttrKey(name), getattr(node, name)) for name in data],
            tuple(getattr(node, name) for name in static),
        ),
        lambda values, children: nodetype(**dict(zip(static + data, (*values, *children)))),
    )
    return nodetype


def register_static(cls: _Class) -> _Class:
    """Make the instances of a hashable class nodes with no leaves, which `jit` treats as constants."""
    register_pytree_node(cls, lambda node: ((), node), lambda node, _: node)
    return cls


@register_pytree_node_class
class Partial:
    """`functools.partial` as a pytree, so that a function and its arguments can pass through a transform."""

    def __init__(self, func: Callable[..., Any], /, *args: Any, **keywords: Any) -> None:
        self.func, self.args, self.keywords = func, args, keywords

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.func(*self.args, *args, **(self.keywords | keywords))

    def tree_flatten(self) -> tuple[Any, Any]:
        return (self.args, self.keywords), self.func

    @classmethod
    def tree_unflatten(cls, func: Callable[..., Any], children: Any) -> "Partial":
        return cls(func, *children[0], **children[1])

    def __repr__(self) -> str:
        return repr(functools.partial(self.func, *self.args, **self.keywords)).replace("functools.p", "P", 1)
