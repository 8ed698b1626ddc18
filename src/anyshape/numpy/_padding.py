"""`pad`."""

from collections.abc import Callable, Mapping
from typing import Any

from anyshape import dims
from anyshape.core import Array, as_axis, as_shape, dtypes, require
from anyshape.dims import Dim
from anyshape.ops import indexmap, update
from anyshape.ops.choice import convert, where

from . import _reductions
from ._arithmetic import clip, floor, maximum, rint
from ._indexing import take_unchecked
from ._moments import mean
from ._promotion import ArrayLike, as_dtype, operand, promote_inexact
from ._quantiles import median
from ._replay import replayed
from ._shape import broadcast_to, is_sequence, with_size

_STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": _reductions.max, "minimum": _reductions.min, "mean": mean, "median": median,
}  # fmt: skip
_OPTIONS: dict[str, dict[str, Any]] = {
    "constant": {"constant_values": 0},
    "linear_ramp": {"end_values": 0},
    **{mode: {} for mode in ("empty", "edge", "wrap")},
    **{mode: {"reflect_type": "even"} for mode in ("reflect", "symmetric")},
    **{mode: {"stat_length": None} for mode in _STATISTICS},
}


def _pairs(name: str, value: Any, rank: int) -> list[tuple[Any, Any]]:
    """A value before and one after each axis, from one value, one pair, or a pair for each axis."""
    rows = list(value) if is_sequence(value) else [value]
    table = [list(row) for row in rows] if all(map(is_sequence, rows)) else [rows]
    if len(table) not in (1, rank) or any(len(row) not in (1, 2) for row in table):
        raise ValueError(
            f"{name} must be one value, one pair, or a pair for each of {rank} axes, not {value}."
        )
    return [(row[0], row[-1]) for row in table] * (rank if len(table) == 1 else 1)


def _between(x: Array, axis: int, widths: tuple[Dim, Dim], values: Any) -> Array:
    """`x` between two blocks, to whose widths `values` broadcast."""
    before, after = (
        broadcast_to(as_dtype(value, x.dtype, x.weak_type), with_size(x.shape, axis, width))
        for width, value in zip(widths, values)
    )
    return update.concatenate([before, x, after], axis)


def _along(line: Array, like: Array, axis: int) -> Array:
    return indexmap.broadcast(line, with_size(like.shape, axis, line.shape[0]), [axis])


def _ends(x: Array, axis: int) -> tuple[Array, Array]:
    first, last = (indexmap.slice_axis(x, axis, start, 1) for start in (0, x.shape[axis] - 1))
    return first, last


def _continued(x: Array, axis: int, position: Array, mode: str, reflect_type: str) -> Array:
    """The elements at `position`s outside `x`, in the modes that copy old ones or mirror them."""
    size = x.shape[axis]
    if mode in ("edge", "wrap"):
        return take_unchecked(x, clip(position, 0, size - 1) if mode == "edge" else position % size, axis)
    if reflect_type not in ("even", "odd"):
        raise ValueError(f"reflect_type must be 'even' or 'odd', not {reflect_type!r}.")
    repeats_edge = mode == "symmetric"
    period = maximum(2 * (size - 1 + repeats_edge), 1)
    cycle, phase = position // period, position % period
    result = take_unchecked(x, where(phase < size, phase, period - phase - repeats_edge), axis)
    if reflect_type == "even":
        return result
    first, last = _ends(x, axis)
    drift = convert(_along(cycle, x, axis), x.dtype) * 2 * (last - first)
    return where(_along(phase < size, x, axis), result, 2 * last - result) + drift


def _ramps(x: Array, axis: int, widths: tuple[Dim, Dim], end_values: Any) -> list[Array]:
    ramps = []
    for edge, width, end, step in zip(_ends(x, axis), widths, end_values, (1, -1)):
        edge, end = promote_inexact(edge, end)
        distance = convert(_along(indexmap.iota([width])[::step], x, axis), edge.dtype)
        ramp = end + distance * ((edge - end) / width)
        ramps.append(ramp if dtypes.is_inexact(x.dtype) else floor(ramp))
    return ramps


def _statistics(x: Array, axis: int, mode: str, lengths: Any) -> list[Array]:
    size = x.shape[axis]
    head, tail = (size if n is None else dims.minimum(as_shape(n)[0], size) for n in lengths)
    parts = indexmap.slice_axis(x, axis, 0, head), indexmap.slice_axis(x, axis, size - tail, tail)
    values = [_STATISTICS[mode](part, axis, keepdims=True) for part in parts]
    return [value if value.dtype == x.dtype else rint(value) for value in values]


def _padded_axis(x: Array, axis: int, widths: tuple[Dim, Dim], mode: str, option: tuple[Any, Any]) -> Array:
    if mode in ("constant", "empty"):
        return _between(x, axis, widths, option)
    require(1, "<=", x.shape[axis], f"With mode={mode!r}, pad needs an element along axis {axis}.")
    if mode == "linear_ramp":
        return _between(x, axis, widths, _ramps(x, axis, widths, option))
    if mode in _STATISTICS:
        return _between(x, axis, widths, _statistics(x, axis, mode, option))
    outside = indexmap.iota([widths[0]]) - widths[0], indexmap.iota([widths[1]]) + x.shape[axis]
    return _between(x, axis, widths, [_continued(x, axis, at, mode, option[0]) for at in outside])


@replayed
def pad(array: ArrayLike, pad_width: Any, mode: str = "constant", **kwargs: Any) -> Array:
    """`array` with elements added before and after each axis. The modes and their options are NumPy's."""
    x = operand(array)
    if mode not in _OPTIONS:
        raise ValueError(f"mode must be one of {', '.join(_OPTIONS)}, not {mode!r}.")
    if kwargs.keys() - _OPTIONS[mode].keys():
        raise ValueError(
            f"With mode={mode!r} the options of pad are {list(_OPTIONS[mode])}, not {list(kwargs)}."
        )
    if isinstance(pad_width, Mapping):
        given = {as_axis(axis, x.ndim): _pairs("pad_width", width, 1)[0] for axis, width in pad_width.items()}
        pad_width = [given.get(axis, (0, 0)) for axis in range(x.ndim)]
    all_widths = [as_shape(pair) for pair in _pairs("pad_width", pad_width, x.ndim)]
    name, option = next(iter((_OPTIONS[mode] | kwargs).items()), ("", 0))
    if mode in ("constant", "empty") and not is_sequence(option):
        shape = [size + sum(widths) for size, widths in zip(x.shape, all_widths)]
        background = indexmap.broadcast(as_dtype(option, x.dtype, x.weak_type), shape)
        return update.update_slice(background, x, [before for before, _ in all_widths])
    for axis, ((before, after), values) in enumerate(zip(all_widths, _pairs(name, option, x.ndim))):
        if (before, after) != (0, 0):
            x = _padded_axis(x, axis, (before, after), mode, values)
    return x
