"""The language of run-time sizes."""

from collections.abc import Sequence

from anyshape.core import Array, size_value
from anyshape.dims import (
    Dim,
    Mon,
    Poly,
    ShapeSpec,
    eval_poly_shape,
    finalize_spec,
    maximum,
    minimum,
    parse_spec,
    slice_indices,
)
from anyshape.errors import ShapeError

__all__ = [
    "Dim", "Mon", "Poly", "ShapeError", "ShapeSpec", "eval_poly_shape", "finalize_spec", "maximum", "minimum",
    "parse_spec", "shape_as_value", "slice_indices",
]  # fmt: skip


def shape_as_value(shape: Sequence[Dim]) -> tuple[Array, ...]:
    """Each size of a shape as an integer scalar."""
    return tuple(map(size_value, shape))
