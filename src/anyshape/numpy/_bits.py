"""Reading the same bits as another dtype. The lowest bytes come first."""

import numpy as np

from anyshape.core import Array, Concrete, DType, dtypes, require
from anyshape.errors import ShapeError
from anyshape.ops import choice, elementwise, indexmap, reduction
from anyshape.ops.conform import cast_shape

from ._joining import stack
from ._promotion import DTypeLike
from ._ufunc import is_eager


def _unsigned(dtype: DType) -> DType:
    return np.dtype(f"u{dtype.itemsize}")


def reinterpret(x: Array, dtype: DType) -> Array:
    """The bits of real numbers as `dtype`. A narrower one adds a last axis, and a wider one uses it up."""
    if x.dtype.itemsize == dtype.itemsize:
        return choice.bitcast(x, dtype)
    narrow, wide = sorted(map(_unsigned, (x.dtype, dtype)), key=lambda unsigned: unsigned.itemsize)
    count, bits = wide.itemsize // narrow.itemsize, choice.bitcast(x, _unsigned(x.dtype))
    shifts = choice.convert(indexmap.iota([count]) * 8 * narrow.itemsize, wide)
    if bits.dtype == wide:
        return choice.bitcast(choice.convert(bits[..., None] >> shifts, narrow), dtype)
    problem = f"To read {x.type} as {dtype}, its last axis must have size {count}"
    parts = choice.convert(cast_shape(bits, (*x.shape[:-1], count), problem), wide) << shifts
    return choice.bitcast(reduction.reduce(parts, "sum", [x.ndim - 1]), dtype)


def view(x: Array, dtype: DTypeLike = None) -> Array:
    """The same bits as `dtype`. If its width differs, so does the size of the last axis."""
    new = x.dtype if dtype is None else dtypes.canonical(dtype)
    if new == x.dtype:
        return x
    if not x.shape and new.itemsize != x.dtype.itemsize:
        raise ShapeError(f"To view a scalar as {new}, it must be as wide, but it is {x.dtype}.")
    if x.dtype.kind == "b":
        return view(choice.convert(x, np.dtype(np.uint8)), new)
    if new.kind == "b":
        return view(x, np.uint8) != 0
    if new.itemsize == x.dtype.itemsize and "c" not in (new.kind, x.dtype.kind):
        return choice.bitcast(x, new)
    if not x.shape:
        return view(x[None], new)[0]
    *rows, last = x.shape
    length = last * x.dtype.itemsize
    require(length % new.itemsize, "==", 0, f"The last axis of {x.type} is not a whole number of {new}.")
    if is_eager(x):
        return Concrete(np.ascontiguousarray(x.concrete("a view")).view(new))
    if x.dtype.kind == "c":
        parts = stack([elementwise.real(x), elementwise.imag(x)], -1)
        return view(indexmap.reshape(parts, (*rows, 2 * last)), new)
    if new.kind == "c":
        parts = indexmap.reshape(view(x, dtypes.real_of(new)), (*rows, length // new.itemsize, 2))
        return elementwise.make_complex(parts[..., 0], parts[..., 1])
    if new.itemsize > x.dtype.itemsize:
        x = indexmap.reshape(x, (*rows, length // new.itemsize, new.itemsize // x.dtype.itemsize))
    return indexmap.reshape(reinterpret(x, new), (*rows, length // new.itemsize))
