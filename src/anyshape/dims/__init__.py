"""Sizes: polynomials in named symbols, their order, and the spec language."""

from .order import (
    evaluate,
    is_nonnegative,
    maximum,
    minimum,
    names_in,
    positive,
    substitute,
    upper_bound,
    when_large,
)
from .poly import Dim, Mon, Poly, Shape, Symbol
from .slicing import range_length, slice_extent, slice_indices
from .spec import ShapeSpec, eval_poly_shape, finalize_spec, parse_spec, solve_sizes

GUESSED_SIZE = 48
"""What cost models take a run-time size to be."""

__all__ = [
    "GUESSED_SIZE", "Dim", "Mon", "Poly", "Shape", "ShapeSpec", "Symbol", "eval_poly_shape", "evaluate",
    "finalize_spec", "is_nonnegative", "maximum", "minimum", "names_in", "parse_spec", "positive",
    "range_length", "slice_extent", "slice_indices", "solve_sizes", "substitute", "upper_bound", "when_large",
]  # fmt: skip
