"""A pytree of arrays as one vector, for optimisers and solvers that want one."""

import itertools
from collections.abc import Callable
from typing import Any

from anyshape import numpy as xp
from anyshape.core import Array, Ragged, pytrees
from anyshape.core.ragged import with_elements
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexmap import reshape, slice_axis

__all__ = ["ravel_pytree"]


def ravel_pytree(pytree: Any) -> tuple[Array, Callable[[Any], Any]]:
    """The elements of all the leaves as one vector, and a function that makes such a vector a tree again.

    If the leaves differ in dtype, each gets its own back. Otherwise they take the dtype of the vector.
    """
    leaves, structure = pytrees.flatten(pytree)
    arrays = [leaf.elements if isinstance(leaf, Ragged) else xp.asarray(leaf) for leaf in leaves]
    types = [x.type for x in arrays]
    batches = [leaf if isinstance(leaf, Ragged) else None for leaf in leaves]
    *starts, total = itertools.accumulate((type_.size for type_ in types), initial=0)
    is_mixed = len({type_.dtype for type_ in types}) > 1

    def unravel(flat: Any) -> Any:
        vector = xp.asarray(flat)
        vector = cast_shape(vector, (total,), f"The tree has {total} elements, not the shape {vector.shape}")
        parts = [reshape(slice_axis(vector, 0, start, t.size), t.shape) for start, t in zip(starts, types)]
        if is_mixed:
            parts = [xp.astype(part, type_.dtype) for part, type_ in zip(parts, types)]
        return structure.unflatten(
            [part if batch is None else with_elements(batch, part) for part, batch in zip(parts, batches)]
        )

    return xp.concatenate(arrays, axis=None) if arrays else xp.zeros(0), unravel
