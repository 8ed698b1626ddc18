"""Reductions over the rows that share an id. These are public, as `anyshape.ops.segment_sum` and so on."""

from typing import Any, Protocol

from anyshape.core import Array, as_array, as_shape, dtypes
from anyshape.dims import Dim
from anyshape.errors import ShapeError

from . import indexing, indexmap
from .choice import where
from .conform import cast_shape


class _SegmentReduction(Protocol):
    def __call__(
        self,
        data: Any,
        segment_ids: Any,
        num_segments: Dim | None = None,
        indices_are_sorted: bool = False,
        unique_indices: bool = False,
        bucket_size: int | None = None,
        mode: str | None = None,
    ) -> Array: ...


def _segment_reduction(combine: str, noun: str) -> _SegmentReduction:
    name = f"segment_{combine}"

    def reduce_segments(
        data: Any,
        segment_ids: Any,
        num_segments: Dim | None = None,
        indices_are_sorted: bool = False,
        unique_indices: bool = False,
        bucket_size: int | None = None,
        mode: str | None = None,
    ) -> Array:
        x, ids = as_array(data), indexing.as_index(as_array(segment_ids))
        if x.dtype.kind not in ("iufc" if combine in ("sum", "prod") else "biuf"):
            raise TypeError(f"{name} does not take {dtypes.describe(x.dtype)}.")
        if mode not in (None, "drop", "fill", "clip", "promise_in_bounds"):
            raise ValueError(f"The mode of {name} must be 'drop' or 'clip', not {mode!r}.")
        problem = f"{name} needs an id for each row of data, but has {ids.shape} for {x.shape}"
        x = x if x.shape else indexmap.broadcast(x, ids.shape)
        if ids.ndim > x.ndim:
            raise ShapeError(f"{problem}.")
        ids = cast_shape(ids, x.shape[: ids.ndim], problem)
        if num_segments is None:
            num_segments = int(ids.concrete(f"the size of {name}; pass num_segments").max(initial=-1)) + 1
        (count,) = as_shape(num_segments)
        # The rows that are dropped go to one spare segment.
        kept = indexing.clipped_index(ids, count, 0) if mode == "clip" else ids
        kept = where((kept >= 0) & (kept < count), kept, count)
        empty = indexmap.full((count + 1, *x.shape[ids.ndim :]), dtypes.identity(combine, x.dtype), x.dtype)
        return indexmap.slice_axis(indexing.scatter(empty, [kept], x, combine), 0, 0, count)

    reduce_segments.__name__ = reduce_segments.__qualname__ = name
    reduce_segments.__doc__ = f"""The {noun} of the rows of `data` that have each id.

    A row whose id is out of range is dropped, unless `mode` is "clip". Under `jit` and `vmap`, `num_segments`
    must be given; it may be a run-time size. The other arguments are hints that have no effect.
    """
    return reduce_segments


segment_sum, segment_prod = _segment_reduction("sum", "sum"), _segment_reduction("prod", "product")
segment_max, segment_min = _segment_reduction("max", "maximum"), _segment_reduction("min", "minimum")
