"""Checks that two ragged batches fit each other."""

from typing import Any

from anyshape.core import Ragged
from anyshape.errors import ShapeError
from anyshape.ops.choice import check
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexmap import iota


def require_same_sizes(first: Any, second: Any, problem: str) -> None:
    """Raise a `ShapeError` that starts with `problem`, unless both are `Ragged`, with the same shapes."""
    if not (
        isinstance(first, Ragged) and isinstance(second, Ragged) and first.item_shape == second.item_shape
    ):
        shapes = " and ".join(str(getattr(x, "shape", ())) for x in (first, second))
        raise ShapeError(f"{problem}: the shapes are {shapes}.")
    for sizes, others in zip(first.sizes, second.sizes):
        if sizes is not others:
            others = cast_shape(others, sizes.shape, f"{problem}, as they have different numbers of items")
            message = f"{problem}: the sizes {{0}} and {{1}} differ in item {{2}}."
            check(sizes, sizes == others, [sizes, others, iota(sizes.shape)], ShapeError, message)
