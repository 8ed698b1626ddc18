"""`spmd`: a function that all ranks run together."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from anyshape.api.boundary import Leaves, positions, transform
from anyshape.core import Array, Ragged, dtypes, evaluate, pytrees, stage

from .primitives import axis_names, to_local, to_shared


def _mapped(function: Callable[[Array], Array], leaf: Any) -> Any:
    parts = Leaves(leaf)
    return parts.rebuild(list(map(function, parts.arrays)))


@transform
def spmd(
    fun: Callable[..., Any],
    axis_name: Hashable = "ranks",
    *,
    local_argnums: int | Sequence[int] = (),
    local_results: Any = False,
) -> Callable[..., Any]:
    """`fun` as one function of all ranks, in which `lax.psum(x, axis_name)` and its kin combine them.

    The arguments in `local_argnums` are each rank's own, such as its `shard` of a batch. The other arguments,
    and the results, are shared: they must be equal on all ranks, which is checked. `local_results` exempts
    results: it is `True`, or a pytree of bools. The result can be compiled and differentiated, and its
    derivatives are those that one process would compute from all the data.
    """
    axis_names.add(axis_name)

    def together(*args: Any, **kwargs: Any) -> Any:
        local = positions(local_argnums, len(args), "local_argnums")
        leaves, structure = pytrees.flatten((args, kwargs))
        places = [tuple(position in local for position in range(len(args))), False]
        inputs = [
            _mapped(to_local, leaf)
            if isinstance(leaf, Array | Ragged | np.ndarray) and not is_local
            else leaf
            for leaf, is_local in zip(
                leaves, pytrees.broadcast_prefix(places, (args, kwargs), "local_argnums")
            )
        ]
        given: Any = structure.unflatten(inputs)
        flat = pytrees.Flattened(lambda: fun(*given[0], **given[1]), pytrees.flatten(())[1])
        program, captured = stage(flat, [], captures_arrays=False)
        # A traced value that `fun` closes over is shared too, so that its derivative sums over the ranks.
        passed = set(map(id, pytrees.flatten_through_ragged(inputs)[0]))
        operands = [x if id(x) in passed or not dtypes.is_inexact(x.dtype) else to_local(x) for x in captured]
        result = flat.out_tree.unflatten(evaluate(program, operands))
        results, out_tree = pytrees.flatten(result)
        are_local = pytrees.broadcast_prefix(local_results, result, "local_results")
        return out_tree.unflatten([x if own else _mapped(to_shared, x) for x, own in zip(results, are_local)])

    return together
