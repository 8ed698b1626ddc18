"""The small compositions on batches of matrices from which the rules of linear algebra are made."""

from collections.abc import Sequence

import numpy as np

from anyshape import dims
from anyshape.core import Array, DType, dtypes, scalar
from anyshape.dims import Dim, Shape

from .. import arithmetic, choice, elementwise, indexing, indexmap, reduction, update
from ..choice import convert, where
from ..elementwise import stop_gradient

# No simple ratio lies near this, so rounding seldom changes which entry of a structured vector leads.
_LEADING_SHARE = 0.63


def conj(x: Array) -> Array:
    return elementwise.conj(x) if x.dtype.kind == "c" else x


def real(x: Array) -> Array:
    return elementwise.real(x) if x.dtype.kind == "c" else x


def transposed(a: Array) -> Array:
    return indexmap.move_axis(a, a.ndim - 1, a.ndim - 2)


def adjoint(a: Array) -> Array:
    return conj(transposed(a))


def rank_limit(shape: Shape) -> Dim:
    return dims.minimum(shape[-2], shape[-1])


def row_numbers(shape: Shape) -> Array:
    return indexmap.iota(shape, len(shape) - 2)


def column_numbers(shape: Shape) -> Array:
    return indexmap.iota(shape, len(shape) - 1)


def on_diagonal(shape: Shape) -> Array:
    return arithmetic.eq(row_numbers(shape), column_numbers(shape))


def identity(shape: Shape, dtype: DType) -> Array:
    return choice.select(on_diagonal(shape), scalar(1, dtype), scalar(0, dtype))


def triangle(a: Array, lower: bool, strict: bool = False) -> Array:
    numbers = column_numbers(a.shape), row_numbers(a.shape)
    return where((arithmetic.lt if strict else arithmetic.le)(*numbers[:: 1 if lower else -1]), a, 0)


def unit_lower(a: Array) -> Array:
    return where(on_diagonal(a.shape), 1, triangle(a, lower=True))


def hermitian_part(a: Array) -> Array:
    return a * 0.5 + adjoint(a) * 0.5


def mirrored(a: Array, lower: bool) -> Array:
    """The Hermitian matrix that one triangle of `a` stands for."""
    below = a if lower else adjoint(a)
    whole = where(arithmetic.lt(column_numbers(a.shape), row_numbers(a.shape)), below, adjoint(below))
    return where(on_diagonal(a.shape), convert(real(a), a.dtype), whole) if a.dtype.kind == "c" else whole


def diagonal(a: Array) -> Array:
    shape = (*a.shape[:-2], rank_limit(a.shape))
    axes = [*range(len(shape)), len(shape) - 1]
    return indexing.gather(a, [indexmap.iota(shape, axis) for axis in axes], unique=True)


def block(a: Array, rows: Dim, columns: Dim, top: Dim = 0, left: Dim = 0) -> Array:
    batch = a.shape[:-2]
    return indexmap.strided_slice(a, (*[0] * len(batch), top, left), (*batch, rows, columns))


def padded(a: Array, shape: Shape) -> Array:
    return update.update_slice(indexmap.full(shape, 0, a.dtype), a, [0] * a.ndim)


def beside(left: Array, right: Array) -> Array:
    return left if right.shape[-1] == 0 else update.concatenate([left, right], left.ndim - 1)


def by_column(values: Array, shape: Shape) -> Array:
    """Matrices of `shape` that repeat `values[..., j]` down column `j`."""
    return reduction.unreduce(values, shape, [len(shape) - 2])


def by_row(values: Array, shape: Shape) -> Array:
    return reduction.unreduce(values, shape, [len(shape) - 1])


def by_member(values: Array, shape: Shape) -> Array:
    """One value for each member of a batch, repeated along the other axes of `shape`."""
    return indexmap.broadcast(values, shape, range(values.ndim))


def over_columns(a: Array, combine: str) -> Array:
    """Each column combined into one number."""
    return reduction.reduce(a, combine, [a.ndim - 2])


def over_members(a: Array, combine: str) -> Array:
    return reduction.reduce(a, combine, [a.ndim - 2, a.ndim - 1])


def scaled(tangent: Array, slopes: Array) -> Array:
    """A product in which an infinite slope, as at a repeated eigenvalue, does not spoil a zero tangent."""
    return elementwise.scale(tangent, convert(slopes, tangent.dtype))


def phase(x: Array) -> Array:
    """`x / abs(x)`, and 0 at 0."""
    return x / where(x == 0, 1, abs(x)) if x.dtype.kind == "c" else arithmetic.sign(x)


def largest_part(x: Array, axes: Sequence[int]) -> Array:
    """The largest real or imaginary part in absolute value, with no derivative. Of nothing it is -inf."""
    x = stop_gradient(x)
    parts = arithmetic.maximum(abs(real(x)), abs(elementwise.imag(x))) if x.dtype.kind == "c" else abs(x)
    return reduction.reduce(parts, "max", axes)


def power_of_two_near(size: Array) -> Array:
    """A unit to measure in. Dividing by it is exact, and both it and its reciprocal are normal numbers."""
    limits, bits = np.finfo(size.dtype), np.dtype(f"i{size.dtype.itemsize}")
    exponent = choice.bitcast(size, bits) & int(np.array(np.inf, size.dtype).view(bits))
    least, most = scalar(limits.tiny, size.dtype), scalar(1 / limits.tiny, size.dtype)
    return arithmetic.minimum(arithmetic.maximum(choice.bitcast(exponent, size.dtype), least), most)


def normalized(a: Array) -> tuple[Array, Array]:
    """Each matrix in a unit that brings its largest entry near 1, and that unit.

    A matrix that is not finite becomes zeros, on which every iteration ends at once, and its unit is NaN.
    """
    size = largest_part(a, [a.ndim - 2, a.ndim - 1])
    unit, is_finite = power_of_two_near(size), size < np.inf
    result = where(by_member(is_finite, a.shape), a * by_member(1 / unit, a.shape), 0)
    return result, where(is_finite, unit, np.nan)


def leading_entries(values: Array, vectors: Array) -> Array:
    """For each column of `vectors`, the entry of `values` in the row whose phase is fixed."""
    shape, sizes = vectors.shape, abs(stop_gradient(vectors))
    # Counting in floats keeps all of this in one kind of register.
    rows = convert(row_numbers(shape), sizes.dtype if sizes.dtype == dtypes.FLOAT64 else np.dtype(np.int32))
    is_large = sizes > by_column(_LEADING_SHARE * over_columns(sizes, "max"), shape)
    first = over_columns(where(is_large, rows, 2**31 - 1), "min")
    return over_columns(where(rows == by_column(first, shape), values, 0), "sum")


def standard_turns(vectors: Array, unit: Array) -> Array:
    """The factor that makes the leading entry of each column positive. It is NaN where `unit` is."""
    turns = conj(phase(leading_entries(vectors, vectors)))
    return where(by_member(unit > 0, turns.shape), turns, np.nan)


def phase_drift(vectors: Array, tangent: Array) -> Array:
    """The imaginary multiple of each complex column by which `tangent` would turn its leading entry."""
    moved = leading_entries(tangent, vectors)
    return (moved - conj(moved)) * (0.5 / leading_entries(vectors, vectors))
