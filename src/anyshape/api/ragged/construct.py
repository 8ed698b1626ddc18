"""Making a `Ragged` from its items."""

import contextlib
import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from anyshape import config
from anyshape.core import Array, Concrete, Data, Ragged, Tracer, as_axes, dtypes
from anyshape.core.ragged import assemble
from anyshape.core.values import numpy_data
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import operand, promote
from anyshape.ops.choice import convert
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexmap import reshape
from anyshape.ops.update import concatenate

from .formats import from_arrow


def ragged(items: Iterable[Any], axes: int | Sequence[int] = 0) -> Ragged:
    """A batch of arrays whose sizes differ along `axes`, for `vmap` to map over with no padding.

    The items are arrays or nested lists, and agree on the other axes. An Arrow list array is accepted too.
    """
    if hasattr(items, "to_pylist"):
        return from_arrow(items, axes)
    arrays = items if isinstance(items, list) else list(items)
    if not arrays:
        rank = 1 + max(np.ravel(axes))
        arrays = [np.zeros((0,) * rank, config.default_float)]
        return ragged(arrays, axes)[:0]  # type: ignore[no-any-return]
    kinds = set(map(type, arrays))
    if kinds != {np.ndarray}:
        arrays = _as_arrays(arrays)
    if not np.ndim(arrays[0]):
        raise ShapeError("The items of a Ragged need at least one axis. For scalars, use an array.")
    varying = sorted(as_axes(axes, arrays[0].ndim))
    if not varying:
        raise ShapeError("A Ragged needs at least one ragged axis. For items of one shape, use stack.")
    item_shape = [None if axis in varying else size for axis, size in enumerate(arrays[0].shape)]
    if isinstance(arrays[0], Array):
        return _of_tracers(arrays, varying, item_shape)
    try:
        return _of_numpy_arrays(arrays, varying, item_shape)
    except (ValueError, TypeError):
        _explain_mismatch(arrays, item_shape)
        raise


def _as_arrays(items: list[Any]) -> list[Any]:
    """NumPy arrays, or else `Array`s if any item is traced. An empty list takes after the other items."""
    is_blank = [isinstance(item, list | tuple | range) and not item for item in items]
    arrays = [
        item if isinstance(item, Array) else operand(list(item) if isinstance(item, range) else item)
        for item in items
    ]
    model = next((x for x, blank in zip(arrays, is_blank) if not blank), arrays[0])
    nothing = Concrete(np.zeros((0, *model.shape[1:]), model.dtype))
    arrays = [nothing if blank else x for x, blank in zip(arrays, is_blank)]
    return arrays if any(isinstance(x, Tracer) for x in arrays) else [x.data for x in arrays]


def _joined(arrays: list[Any], axis: int | None) -> Data:
    # Each pass over many small arrays costs a third of joining them, so NumPy is left to compare the dtypes.
    with contextlib.suppress(TypeError):
        return np.concatenate(arrays, axis, dtype=dtypes.canonical(arrays[0].dtype), casting="equiv")
    dtype = dtypes.promote((dtypes.canonical(each), False) for each in {x.dtype for x in arrays})[0]
    return np.concatenate(arrays, axis, dtype=dtype, casting="unsafe")


def _of_numpy_arrays(arrays: list[Any], varying: list[int], item_shape: list[Any]) -> Ragged:
    count, rank = len(arrays), len(item_shape)
    if varying == [0]:
        # NumPy checks the other axes as it joins the items.
        elements, sizes = _joined(arrays, 0), [np.fromiter(map(len, arrays), np.int64, count)]
    else:
        shapes = list(map(operator.attrgetter("shape"), arrays))
        if not all(_fits(shape, item_shape) for shape in set(shapes)):
            raise ValueError
        table = np.fromiter(itertools.chain.from_iterable(shapes), np.int64, count * rank)
        elements, sizes = _joined(arrays, None), [table[axis::rank] for axis in varying]
    flat = Concrete(numpy_data(elements, copy=None).reshape(-1))
    return assemble(flat, list(map(Concrete, sizes)), item_shape)


def _fits(shape: Sequence[int], item_shape: list[Any]) -> bool:
    return len(shape) == len(item_shape) and all(size in (None, own) for size, own in zip(item_shape, shape))


def _explain_mismatch(arrays: list[Any], item_shape: list[Any]) -> None:
    for number, x in enumerate(arrays):
        if not _fits(x.shape, item_shape):
            raise ShapeError(
                f"Item {number} has shape {x.shape} and item 0 has {arrays[0].shape}. Items must have one "
                "rank, and may differ only along the axes given as axes=."
            ) from None


def _of_tracers(arrays: list[Any], varying: list[int], item_shape: list[Any]) -> Ragged:
    def flat(x: Array) -> Array:
        problem = f"Ragged items may differ only along axes {varying}, unlike {arrays[0].shape} and {x.shape}"
        wanted = [
            own if size is None else size for size, own in zip(item_shape, x.shape + (0,) * len(item_shape))
        ]
        x = cast_shape(x, wanted, problem)
        return reshape(x, [x.size])

    elements = concatenate([flat(x) for x in promote(*arrays)], 0)
    columns = [tuple(x.shape[axis] for x in arrays) for axis in varying]
    vectors = {column: convert(operand(column), dtypes.INT64) for column in columns}
    return assemble(elements, [vectors[column] for column in columns], item_shape)
