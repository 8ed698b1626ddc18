"""Dividing a batch among the ranks, and joining their results."""

import math
from typing import Any

import numpy as np

import anyshape.numpy as xp
from anyshape.core import Concrete, Data, Ragged, as_array, pytrees
from anyshape.core.ragged import shape_of_item
from anyshape.errors import ShapeError, located

from .world import meet, rank, size


def boundaries(costs: Data, parts: int) -> Data:
    """Where to cut a sequence so that no part costs more than its share and one item."""
    middles = np.cumsum(costs) - costs / 2
    cuts = np.searchsorted(middles, costs.sum() * np.arange(1, parts) / parts)
    return np.concatenate([[0], cuts, [len(costs)]])


def _elements(batch: Any) -> Data:
    """The number of elements in each item."""
    is_ragged = isinstance(batch, Ragged)
    shape = shape_of_item(batch, list(map(np.asarray, batch.sizes))) if is_ragged else batch.shape[1:]
    return np.asarray(math.prod(shape, start=np.ones(len(batch))))


def shard(batch: Any, costs: Any = None) -> Any:
    """This rank's part of `batch`, a pytree of arrays and `Ragged` batches with one number of items.

    Every rank passes the same batch, and gets a run of consecutive items. The runs are balanced by the items'
    numbers of elements, or by `costs`, which has a number for each item. Call it outside `jit`.
    """
    leaves, structure = pytrees.flatten(batch)
    leaves = [leaf if isinstance(leaf, Ragged | np.ndarray) else as_array(leaf) for leaf in leaves]
    counts = {leaf.shape[:1] for leaf in leaves}
    if len(counts) != 1 or () in counts:
        shapes = ", ".join(str(leaf.shape) for leaf in leaves)
        raise ShapeError(located(f"shard needs arrays with one number of items, not the shapes {shapes}."))
    weights = 1 + sum(map(_elements, leaves)) if costs is None else np.asarray(costs, float)
    if {np.shape(weights)} != counts or not np.all(np.isfinite(weights) & (weights >= 0)):
        raise ValueError(located(f"costs needs {len(leaves[0])} finite numbers, none of them negative."))
    start, stop = boundaries(np.asarray(weights), size())[rank() : rank() + 2].tolist()
    return structure.unflatten([leaf[start:stop] for leaf in leaves])


def gather(part: Any) -> Any:
    """The items of all ranks, in their order, on every rank: the inverse of `shard`. Call outside `jit`."""
    arrays, structure = pytrees.flatten_arrays(part)
    step = f"gather of {pytrees.describe(structure)}"
    columns = zip(*meet(step, [np.asarray(x) for x in arrays], "Give all ranks' parts one structure."))
    return structure.unflatten([xp.concatenate(list(map(Concrete, column))) for column in columns])
