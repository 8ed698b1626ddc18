"""Pytrees, on optree.

To users a `Ragged` is a leaf. Transforms flatten in a second namespace, where it is a node that holds arrays.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import optree

from .array import Array
from .values import as_array

LEAVES, ARRAYS = "anyshape", "anyshape.arrays"
TreeDef: TypeAlias = optree.PyTreeSpec


def register_node(
    cls: type, flatten: Callable[[Any], Any], unflatten: Callable[[Any, Any], Any], **options: Any
) -> None:
    for namespace in (LEAVES, ARRAYS):
        optree.register_pytree_node(cls, flatten, unflatten, namespace=namespace, **options)


def flatten(tree: Any, is_leaf: Callable[[Any], bool] | None = None) -> tuple[list[Any], TreeDef]:
    """The leaves as users see them."""
    return optree.tree_flatten(tree, is_leaf, namespace=LEAVES)


def flatten_through_ragged(tree: Any) -> tuple[list[Any], TreeDef]:
    """The leaves, with the values and then the sizes of a `Ragged` in its place."""
    return optree.tree_flatten(tree, namespace=ARRAYS)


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
        raise ValueError(f"{name} is {prefix!r}, which does not fit {flatten(tree)[1]}.") from None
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
