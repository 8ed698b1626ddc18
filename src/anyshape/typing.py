"""Types for annotations. Both work with `isinstance`."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from anyshape.core import Array
from anyshape.dims import Poly

__all__ = ["ArrayLike", "DTypeLike"]

if TYPE_CHECKING:
    _NumPy: TypeAlias = np.ndarray[Any, Any] | np.number[Any] | np.bool_
    _DType: TypeAlias = np.dtype[Any]
else:  # isinstance does not take a subscripted type.
    _NumPy, _DType = np.ndarray | np.number | np.bool_, np.dtype

ArrayLike: TypeAlias = Array | _NumPy | bool | int | float | complex | Poly
"""An array of ours or of NumPy's, a number, or a run-time size."""

DTypeLike: TypeAlias = str | type | _DType
"""A dtype, its name, or a scalar type such as `float` or `anyshape.numpy.float32`."""
