"""Running results of any associative function."""

from collections.abc import Callable
from typing import Any

from anyshape import dims
from anyshape import numpy as xp
from anyshape.core import Array, pytrees
from anyshape.ops.conform import cast_shape, common_size
from anyshape.ops.indexmap import full, slice_axis
from anyshape.ops.update import update_slice

from ._control import scan


def associative_scan(fn: Callable[[Any, Any], Any], elems: Any, reverse: bool = False, axis: int = 0) -> Any:
    """`a, fn(a, b), fn(fn(a, b), c), ...` along `axis` of a pytree of arrays, or from the end if `reverse`.

    `fn` takes slices that keep `axis`. They are combined in order, in one loop: on a CPU that is half the
    work of a tree, and the length may be a run-time size.
    """
    leaves, structure = pytrees.flatten(elems)
    if not leaves:
        return elems
    stacks = [xp.moveaxis(xp.flip(leaf, axis) if reverse else leaf, axis, 0) for leaf in leaves]
    length = common_size([x.shape[0] for x in stacks])
    problem = f"associative_scan needs one length along axis {axis}, not {[xp.shape(x) for x in leaves]}"
    stacks = [cast_shape(x, (length, *x.shape[1:]), problem) for x in stacks]
    first = dims.minimum(length, 1)
    heads = [slice_axis(x, 0, 0, first) for x in stacks]

    def step(totals: list[Array], rows: list[Array]) -> tuple[list[Array], list[Array]]:
        pair = (structure.unflatten([xp.expand_dims(x, axis) for x in xs]) for xs in (totals, rows))
        totals = [xp.squeeze(x, axis) for x in structure.flatten_up_to(fn(*pair))]
        return totals, totals

    # With no elements there is no head, and the loop does not run.
    start = [update_slice(full((1, *x.shape[1:]), 0, x.dtype), x, [0] * x.ndim)[0] for x in heads]
    tails = scan(step, start, [slice_axis(x, 0, first, length - first) for x in stacks])[1]
    results = (xp.moveaxis(xp.concatenate(parts), 0, axis) for parts in zip(heads, tails))
    return structure.unflatten([xp.flip(x, axis) if reverse else x for x in results])
