"""Combining the values of all ranks, inside `distributed.spmd`."""

from collections.abc import Callable, Hashable
from typing import Any

import anyshape.numpy as xp
from anyshape.core import Array, as_array, as_axis, dtypes, pytrees
from anyshape.distributed import primitives, world
from anyshape.errors import located


def axis_size(axis_name: Hashable) -> int:
    """The number of ranks."""
    if axis_name not in primitives.axis_names:
        advice = f"Wrap the function in distributed.spmd(fun, {axis_name!r})."
        raise NameError(located(f"No axis is named {axis_name!r}. {advice}"))
    return world.size()


def axis_index(axis_name: Hashable) -> Array:
    """The number of this rank."""
    axis_size(axis_name)
    return as_array(world.rank())


def _each(function: Callable[[Array], Array], tree: Any, axis_name: Hashable) -> Any:
    axis_size(axis_name)
    leaves, structure = pytrees.flatten(tree)
    return structure.unflatten([function(as_array(leaf)) for leaf in leaves])


def _sum(x: Array) -> Array:
    if x.dtype == dtypes.KEY:
        raise TypeError(located("Random keys cannot be summed. Use all_gather."))
    return primitives.psum(xp.astype(x, int) if x.dtype == dtypes.BOOL else x)


def psum(x: Any, axis_name: Hashable) -> Any:
    """The sum over the ranks of each array in the pytree `x`."""
    return _each(_sum, x, axis_name)


def pmean(x: Any, axis_name: Hashable) -> Any:
    """The mean over the ranks. Each counts once, however many items it has."""
    return _each(lambda leaf: _sum(leaf) / world.size(), x, axis_name)


def pmax(x: Any, axis_name: Hashable) -> Any:
    """The maximum over the ranks."""
    return _each(lambda leaf: xp.max(primitives.all_gather(leaf), 0), x, axis_name)


def pmin(x: Any, axis_name: Hashable) -> Any:
    """The minimum over the ranks."""
    return _each(lambda leaf: xp.min(primitives.all_gather(leaf), 0), x, axis_name)


def all_gather(x: Any, axis_name: Hashable, *, axis: int = 0, tiled: bool = False) -> Any:
    """The ranks' arrays, of one shape, stacked along a new `axis`, or if `tiled` joined along an old one."""

    def gathered(leaf: Array) -> Array:
        place, shape = as_axis(axis, leaf.ndim + (not tiled)), list(leaf.shape)
        stacked = xp.moveaxis(primitives.all_gather(leaf), 0, place)
        if not tiled:
            return stacked
        shape[place] *= world.size()
        return xp.reshape(stacked, shape)

    return _each(gathered, x, axis_name)
