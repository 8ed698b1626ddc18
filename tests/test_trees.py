"""Pytrees."""

import collections
import dataclasses
import operator

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import tree, tree_util
from anyshape.flatten_util import ravel_pytree

Point = collections.namedtuple("Point", "x y")


@tree_util.register_dataclass
@dataclasses.dataclass
class Layer:
    weight: float
    name: str = dataclasses.field(default="", metadata={"static": True})


@tree_util.register_pytree_node_class
class Pair:
    def __init__(self, *items):
        self.items = items

    def tree_flatten(self):
        return self.items, None

    @classmethod
    def tree_unflatten(cls, _, items):
        return cls(*items)


@tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Setting:
    power: int


def test_flattening_sorts_keys_and_skips_none():
    leaves, structure = tree.flatten({"b": [1, None], "a": Point(2, 3)})
    assert leaves == [2, 3, 1]
    assert tree.unflatten(structure, "xyz") == {"a": Point("x", "y"), "b": ["z", None]}
    assert tree.leaves([None], is_leaf=lambda x: x is None) == [None]


def test_map_gives_whole_branches_of_the_other_trees():
    assert tree.map(lambda n, xs: n * xs, (2, {"a": 1}), ([0], {"a": [1, 2]})) == ([0, 0], {"a": [1, 2]})
    with pytest.raises(ValueError):
        tree.map(operator.add, (1, 2), (1, 2, 3))


def test_paths_name_each_kind_of_step():
    nested = {"a": [Point(1, Layer(2.0))], "b": Pair(3)}
    paths = [path for path, _ in tree.leaves_with_path(nested)]
    assert list(map(tree_util.keystr, paths)) == ["['a'][0].x", "['a'][0].y.weight", "['b'][<flat index 0>]"]
    assert paths[0] == (tree_util.DictKey("a"), tree_util.SequenceKey(0), tree_util.GetAttrKey("x"))
    assert tree_util.keystr(paths[1], simple=True, separator="/") == "a/0/y/weight"
    assert tree.map_with_path(lambda path, x, y: path[0].idx + x + y, [1, 1], [5, 6]) == [6, 8]


def test_reductions_and_rearrangements():
    assert tree.reduce(operator.add, {"a": 1, "b": (2, 3)}) == 6
    assert tree.reduce(operator.add, [], None) is None
    assert tree.all([1, (True,)]) and not tree.all([1, (0,)])
    assert tree.broadcast((1, 2), (0, [0, 0])) == (1, [2, 2])
    assert tree.transpose(tree.structure([0, 0]), None, [Point(1, 2), Point(3, 4)]) == Point([1, 3], [2, 4])


def test_structures_can_be_taken_apart_and_joined():
    structure = tree.structure((1, [2, 3]))
    children = tree_util.treedef_children(structure)
    assert tree_util.treedef_tuple(children) == structure
    assert list(map(tree_util.treedef_is_leaf, children)) == [True, False]
    assert tree_util.all_leaves([1, 2]) and not tree_util.all_leaves([1, [2]])


def test_registered_classes_pass_through_transforms():
    loss = lambda layer, setting, shift: shift(layer.weight) ** setting.power
    args = Layer(2.0, "first"), Setting(2), tree_util.Partial(operator.add, 1.0)
    assert ax.jit(ax.grad(loss))(*args) == Layer(6.0, "first")


def test_a_dataclass_must_have_each_field_named():
    with pytest.raises(ValueError, match="each field"):
        tree_util.register_dataclass(dataclasses.make_dataclass("Two", ["a", "b"]), ["a"], [])


def test_ravel_pytree_restores_shapes_dtypes_and_ragged_leaves():
    original = {"a": xp.ones((2, 1), xp.float32), "b": 2, "c": ax.ragged([np.ones(1), np.zeros(2)])}
    flat, unravel = ravel_pytree(original)
    assert flat.tolist() == [1, 1, 2, 1, 0, 0]
    restored = unravel(flat + 1)
    assert (restored["a"].dtype, restored["a"].shape, restored["b"].dtype) == (np.float32, (2, 1), np.int64)
    assert [item.tolist() for item in restored["c"]] == [[2], [1, 1]]
    with pytest.raises(ax.ShapeError, match="6 elements"):
        unravel(flat[1:])


def test_ravel_pytree_at_run_time_sizes():
    def swap(x, y):
        flat, unravel = ravel_pytree([x, y])
        return unravel(flat[::-1])

    first, second = ax.jit(swap, shapes=["n", "m"])(np.arange(1), np.arange(1, 4))
    assert (first.tolist(), second.tolist()) == ([3], [2, 1, 0])


def test_is_leaf_can_take_the_path():
    tree, stops = (
        {"a": [1, [2]], "b": [3]},
        lambda path, _: ax.tree_util.keystr(path) in ("['b']", "['a'][1]"),
    )
    named = ax.tree.map_with_path(
        lambda path, x: (len(path), x), tree, is_leaf=stops, is_leaf_takes_path=True
    )
    assert named == {"a": [(2, 1), (2, [2])], "b": (1, [3])}
