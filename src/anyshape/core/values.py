"""Arrays from what users pass: Python scalars, sizes, NumPy arrays and the like."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from anyshape.dims import Dim, Poly, Shape
from anyshape.errors import located

from . import dtypes
from .array import Array, Concrete, Data, Literal
from .dtypes import DType
from .primitive import quietly
from .sizes import require, size_value
from .trace import state
from .types import check_rank

SCALAR_KINDS = {bool: "b", int: "i", float: "f", complex: "c"}


def scalar(value: Any, dtype: DType, weak: bool = False) -> Concrete:
    """A Python number as an array of `dtype`. Under a trace it becomes a constant of the program."""
    return (Literal if state.trace.is_staged else Concrete)(quietly(np.array, value, dtype), weak)


def _not_numbers(value: Any, data: Data) -> str:
    kind = type(value).__name__
    if data.ndim or isinstance(value, np.ndarray):
        found = "Python objects" if data.dtype.kind == "O" else "strings"
        return f"Expected numbers, but this {kind} holds {found}. Convert it, as in np.asarray(x, float)."
    if value is None:
        return "Expected numbers, not None. Is a return statement missing?"
    return (
        f"Expected numbers, not this {kind}. Give a transform such a value as a static argument, a static "
        "field of a dataclass, or in a closure."
    )


def numpy_data(value: Any, copy: bool | None) -> Data:
    """`value` as a NumPy array of a supported dtype, in native byte order."""
    if type(value) is not np.ndarray and getattr(value, "mask", None) is not None and np.ma.isMA(value):
        raise TypeError(located("A masked array would lose its mask. Pass x.filled(v) or x.compressed()."))
    try:
        data = np.asarray(value)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
        problem = "A list must hold items of one shape. For items of unequal size, use ragged."
        raise ValueError(located(problem)) from None
    if data.dtype.kind in "OSUT":
        raise TypeError(located(_not_numbers(value, data)))
    check_rank(data.ndim)
    return np.array(data, dtypes.canonical(data.dtype), copy=copy, order="C")


def as_array(value: Any) -> Array:
    """One value as an `Array`. Memory that the caller could still write is copied."""
    if isinstance(value, Array):
        return value
    if kind := SCALAR_KINDS.get(type(value)):
        return scalar(value, dtypes.default(kind), weak=kind != "b")
    if isinstance(value, Poly):
        return size_value(value)
    if hasattr(value, "ragged_axes"):
        raise TypeError("This function takes arrays, not a Ragged. Map it over the items with vmap.")
    data = numpy_data(value, copy=True)
    return Literal(data) if data.ndim == 0 and state.trace.is_staged else Concrete(data)


def as_size(value: Any) -> Dim:
    return value if isinstance(value, Poly) else operator.index(value)


def as_shape(shape: Any) -> Shape:
    """A user's shape, or single size, as a tuple of sizes that are checked not to be negative."""
    is_sequence = isinstance(shape, Iterable) and getattr(shape, "ndim", 1) > 0
    sizes = tuple(map(as_size, shape)) if is_sequence else (as_size(shape),)
    check_rank(len(sizes))
    for size in sizes:
        if isinstance(size, Poly) or size < 0:
            require(0, "<=", size, f"A size cannot be negative, but the shape {sizes} has {{1}}.")
    return sizes


def as_axis(axis: Any, ndim: int) -> int:
    """An axis counted from the start."""
    position = operator.index(axis)
    if not -ndim <= position < ndim:
        raise np.exceptions.AxisError(position, ndim)
    return position % ndim


def as_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    """An axis, a sequence of distinct axes, or `None` for all, each counted from the start."""
    if axes is None:
        return tuple(range(ndim))
    is_sequence = isinstance(axes, Iterable) and getattr(axes, "ndim", 1) > 0
    positions = tuple(as_axis(axis, ndim) for axis in (axes if is_sequence else [axes]))
    if len(set(positions)) < len(positions):
        raise ValueError(f"An axis is repeated in {axes}.")
    return positions
