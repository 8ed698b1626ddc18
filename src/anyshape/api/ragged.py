"""Making a `Ragged`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from anyshape.core import Concrete, Ragged, as_axes, dtypes
from anyshape.core.values import numpy_data


def ragged(items: Iterable[Any], axes: int | Sequence[int] = 0) -> Ragged:
    """A batch of arrays whose sizes differ along `axes`, for `vmap` to map over with no padding."""
    arrays = [numpy_data(item, copy=None) for item in items]
    axes = sorted(as_axes(axes, arrays[0].ndim))
    shapes = np.array([x.shape for x in arrays], dtypes.INT64)
    values = np.concatenate([x.ravel() for x in arrays])
    item_shape = [None if axis in axes else size for axis, size in enumerate(arrays[0].shape)]
    return Ragged._of(Concrete(values), [Concrete(shapes[:, axis].copy()) for axis in axes], item_shape)


def _item(batch: Ragged, index: int) -> Concrete:
    offsets, index = batch._element_offsets(), range(len(batch))[index]
    shape = batch._shape_with([int(sizes[index]) for sizes in batch._size_data()])
    return Concrete(np.asarray(batch.values)[offsets[index] : offsets[index + 1]].reshape(shape))


Ragged.__getitem__ = _item
