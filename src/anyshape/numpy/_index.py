"""Reading a NumPy index: which window of an array it names, and which elements of that window."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from anyshape import dims
from anyshape.core import Array, Concrete, dtypes, require
from anyshape.dims import Dim, Poly, Shape
from anyshape.ops.indexing import as_index
from anyshape.ops.indexmap import reshape, strided_slice

from ._promotion import operand
from ._shape import checked_broadcast


@dataclass
class Selection:
    """An index resolved against a shape. Integers and slices make a window, and arrays pick from it."""

    starts: list[Dim] = field(default_factory=list)
    sizes: list[Dim] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    sliced: list[int] = field(default_factory=list)
    """The axes that slices keep."""
    arrays: dict[int, Array] = field(default_factory=dict)
    """An int64 index for each of some axes. They are not yet checked, nor broadcast to `picked`."""
    picked: Shape = ()
    position: int = 0
    """How many of the sliced axes come before the picked ones in the result."""
    shape: Shape = ()
    """The shape of the result: the sliced axes, the picked ones, and a 1 for each `None`."""

    def add_axis(self, start: Dim, size: Dim, step: int = 1) -> None:
        self.starts.append(start)
        self.sizes.append(size)
        self.steps.append(step)


def _as_entry(entry: Any, keeps_integers: bool) -> Any:
    """`None`, `...`, a slice, a position that is known while tracing, or an array."""
    if entry is None or entry is ... or isinstance(entry, slice):
        return entry
    if isinstance(entry, int | np.integer) and not isinstance(entry, bool):
        return int(entry) if keeps_integers else operand(max(-(2**63), min(int(entry), 2**63 - 1)))
    if isinstance(entry, Poly) and keeps_integers and dims.is_nonnegative(entry):
        return entry
    if isinstance(entry, str | bytes):
        raise IndexError(f"An index must be an integer, a slice, None, ... or an array, not {entry!r}.")
    array = operand(entry)
    is_empty_list = isinstance(entry, list | tuple | range) and array.size == 0
    return Concrete(np.asarray(array, dtypes.INT64)) if is_empty_list else array


def is_mask(entry: Any) -> bool:
    return isinstance(entry, Array) and entry.dtype == dtypes.BOOL


def is_whole(entry: Any) -> bool:
    return isinstance(entry, slice) and entry.start is entry.stop is entry.step is None


def _axes_taken(entry: Any) -> int:
    return 0 if entry is None or entry is ... else entry.ndim if is_mask(entry) else 1


def entries_of(index: Any, shape: Shape, keeps_integers: bool = True) -> list[Any]:
    """The parts of `index`, with slices for the axes that it leaves out. A `...` stays, and takes no axis."""
    entries = [_as_entry(entry, keeps_integers) for entry in (index if isinstance(index, tuple) else [index])]
    gaps = [k for k, entry in enumerate(entries) if entry is ...]
    missing = len(shape) - sum(map(_axes_taken, entries))
    if len(gaps) > 1:
        raise IndexError("An index can have only one ellipsis.")
    if missing < 0:
        raise IndexError(f"Too many indices: {len(shape) - missing} for an array of shape {shape}.")
    gap = gaps[0] if gaps else len(entries)
    return [*entries[:gap], *[slice(None)] * missing, *entries[gap:]]


def _check_mask(mask: Array, sizes: Shape) -> None:
    message = (
        f"A boolean index of shape {mask.shape} does not fit {sizes[: mask.ndim]}: {{0}} and {{1}} differ."
    )
    for own, size in zip(mask.shape, sizes):
        require(own, "==", size, message, IndexError)


def fit_mask(mask: Array, sizes: Shape) -> Array:
    _check_mask(mask, sizes)
    return strided_slice(mask, [0] * mask.ndim, sizes)


def _mask_positions(mask: Array, sizes: Shape) -> list[Array]:
    _check_mask(mask, sizes)
    values = mask.concrete(
        "the size that a boolean index selects; use where(mask, x, y), the where= of a reduction, or "
        "nonzero(mask, size=...)"
    )
    return [Concrete(np.ascontiguousarray(positions)) for positions in np.nonzero(values)]


def _position(index: Dim, size: Dim, axis: int) -> Dim:
    message = f"Index {index} is out of bounds for axis {axis} with size {{1}}."
    is_from_start = dims.is_nonnegative(index)
    require(index + 1 if is_from_start else -index, "<=", size, message, IndexError)
    return index if is_from_start else index + size


def _extent(bounds: slice, size: Dim) -> tuple[Dim, Dim, int]:
    for bound in (bounds.start, bounds.stop, bounds.step):
        if isinstance(bound, Array):
            bound.concrete("the size of a slice; for a window of a fixed size, use lax.dynamic_slice")
    return (0, size, 1) if is_whole(bounds) else dims.slice_extent(bounds, size)


def resolve(entries: list[Any], shape: Shape) -> Selection:
    selection = Selection()
    plain: list[Dim] = []
    index_shapes: list[Shape] = []
    # For each integer or array: its place among the entries, among the sliced axes, and in `plain`.
    places: list[tuple[int, int, int]] = []
    for place, entry in enumerate(entries):
        axis = len(selection.sizes)
        if entry is None:
            plain.append(1)
        elif isinstance(entry, slice):
            selection.add_axis(*_extent(entry, shape[axis]))
            selection.sliced.append(axis)
            plain.append(selection.sizes[axis])
        elif entry is not ...:
            places.append((place, len(selection.sliced), len(plain)))
            if not isinstance(entry, Array):
                selection.add_axis(_position(entry, shape[axis], axis), 1)
            elif is_mask(entry) and entry.ndim == 0:
                index_shapes.append(_mask_positions(reshape(entry, (1,)), (1,))[0].shape)
            else:
                arrays = _mask_positions(entry, shape[axis:]) if is_mask(entry) else [entry]
                for k, array in enumerate(arrays, axis):
                    selection.add_axis(0, shape[k])
                    selection.arrays[k] = as_index(array)
                    index_shapes.append(array.shape)
    split = 0
    if index_shapes:
        selection.picked = checked_broadcast(index_shapes, IndexError)
        # As in NumPy, the picked axes come first unless the entries that pick stand side by side.
        if places[-1][0] - places[0][0] == len(places) - 1:
            _, selection.position, split = places[0]
    selection.shape = (*plain[:split], *selection.picked, *plain[split:])
    return selection


def on_axis(entry: Any, axis: int) -> tuple[Any, ...]:
    """The index that applies `entry` to one axis."""
    return (*[slice(None)] * axis, entry)
