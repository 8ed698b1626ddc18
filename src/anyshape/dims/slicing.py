"""Python's slices, on axes and with bounds that may be run-time sizes."""

import operator
from typing import Any

from anyshape.errors import ShapeError

from .order import is_nonnegative, maximum, minimum, positive
from .poly import Dim, Poly


def _from_start(bound: Any, length: Dim) -> Dim:
    """A bound as a position, which may lie outside the axis."""
    position: Dim = bound if isinstance(bound, Poly) else operator.index(bound)
    if is_nonnegative(position):
        return position
    is_negative = positive(-position) - positive(-position - 1)
    return position + is_negative * length


def _step_of(bounds: slice) -> int:
    if isinstance(bounds.step, Poly):
        raise ShapeError(f"The step of a slice must be a constant, not the run-time size {bounds.step}.")
    step = 1 if bounds.step is None else operator.index(bounds.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    return step


def _ends(bounds: slice, length: Dim, step: int) -> tuple[Dim, Dim]:
    """Start and stop, each clamped only on the side where that adds elements."""
    first, last = (0, length) if step > 0 else (length - 1, -1)
    inward, outward = (maximum, minimum) if step > 0 else (minimum, maximum)
    start = first if bounds.start is None else inward(_from_start(bounds.start, length), first)
    stop = last if bounds.stop is None else outward(_from_start(bounds.stop, length), last)
    return start, stop


def slice_indices(bounds: slice, length: Dim) -> tuple[Dim, Dim, int]:
    """`bounds.indices(length)`, for sizes."""
    step = _step_of(bounds)
    start, stop = _ends(bounds, length, step)
    if step > 0:
        return minimum(start, length), maximum(stop, 0), step
    return maximum(start, -1), minimum(stop, length - 1), step


def range_length(start: Dim, stop: Dim, step: int) -> Dim:
    """`len(range(start, stop, step))`, for sizes."""
    distance = stop - start if step > 0 else start - stop
    return positive((distance + abs(step) - 1) // abs(step))


def slice_extent(bounds: slice, length: Dim) -> tuple[Dim, Dim, int]:
    """The first position, the count and the step of a slice. With a count of 0 the position is arbitrary."""
    step = _step_of(bounds)
    start, stop = _ends(bounds, length, step)
    return start, range_length(start, stop, step), step
