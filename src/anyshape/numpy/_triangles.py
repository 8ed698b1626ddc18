"""Diagonals and triangles of matrices."""

import numpy as np

from anyshape import dims
from anyshape.core import Array, as_shape, as_size
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.ops import indexing, indexmap, update
from anyshape.ops.choice import where
from anyshape.ops.conform import cast_shape, common_size

from . import _reductions
from ._creation import diagonal_numbers
from ._nonzero import nonzero
from ._promotion import ArrayLike, DTypeLike, as_dtype, dtype_or, operand, reject_out
from ._replay import replayed
from ._shape import moveaxis, ravel, shape
from ._taking import reject_inplace, take
from ._updating import write


def tri(N: Dim, M: Dim | None = None, k: ArrayLike = 0, dtype: DTypeLike = None) -> Array:
    """An `N` by `M` matrix with ones on and below diagonal `k`."""
    return as_dtype(diagonal_numbers(N, M) <= k, dtype_or(dtype))


def _matrix_shape(name: str, x: ArrayLike) -> tuple[Dim, Dim]:
    sizes = shape(x)
    if len(sizes) < 2:
        raise ShapeError(f"{name} needs a matrix or a batch of them, not the shape {sizes}.")
    return sizes[-2], sizes[-1]


@replayed
def tril(m: ArrayLike, k: ArrayLike = 0) -> Array:
    """Each matrix with zeros above diagonal `k`."""
    x = operand(m)
    return where(indexmap.broadcast(diagonal_numbers(*_matrix_shape("tril", x)) <= k, x.shape), x, 0)


@replayed
def triu(m: ArrayLike, k: ArrayLike = 0) -> Array:
    """Each matrix with zeros below diagonal `k`."""
    x = operand(m)
    return where(indexmap.broadcast(diagonal_numbers(*_matrix_shape("triu", x)) >= k, x.shape), x, 0)


@replayed
def diagonal(a: ArrayLike, offset: Dim = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Diagonal `offset` of the matrices on two axes, as a new last axis."""
    _matrix_shape("diagonal", a)
    x, offset = moveaxis(a, (axis1, axis2), (0, 1)), as_size(offset)
    starts = dims.positive(-offset), dims.positive(offset)
    step = indexmap.iota([dims.positive(dims.minimum(x.shape[0] - starts[0], x.shape[1] - starts[1]))])
    positions = [step if start == 0 else step + start for start in starts]
    return moveaxis(indexing.gather(x, positions, unique=True), 0, -1)


@replayed
def trace(
    a: ArrayLike, offset: Dim = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None, out: None = None
) -> Array:
    """The sum of `diagonal`."""
    reject_out("trace", out)
    return _reductions.sum(diagonal(a, offset, axis1, axis2), -1, dtype)


@replayed
def diag(v: ArrayLike, k: Dim = 0) -> Array:
    """Diagonal `k` of a matrix, or the matrix that has a vector on that diagonal."""
    x = operand(v)
    if x.ndim not in (1, 2):
        raise ShapeError(f"diag takes a vector or a matrix, not the shape {x.shape}.")
    return diagflat(x, k) if x.ndim == 1 else diagonal(x, k)


def diagflat(v: ArrayLike, k: Dim = 0) -> Array:
    """The matrix that has the flattened `v` on diagonal `k`."""
    x, k = ravel(v), as_size(k)
    size = x.size + dims.positive(k) + dims.positive(-k)
    by_column = update.update_slice(indexmap.full([size], 0, x.dtype), x, [dims.positive(k)])
    return where(diagonal_numbers(size, size) == k, indexmap.broadcast(by_column, (size, size)), 0)


def diag_indices(n: Dim, ndim: int = 2) -> tuple[Array, ...]:
    """The index of the main diagonal of an array with `ndim` axes of size `n`."""
    return (indexmap.iota(as_shape(n)),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """The index of the main diagonal of `arr`, whose axes must have one size."""
    x = operand(arr)
    _matrix_shape("diag_indices_from", x)
    size = common_size(x.shape)
    cast_shape(x, [size] * x.ndim, f"The axes of {x.shape} have no common diagonal")
    return diag_indices(size, x.ndim)


def fill_diagonal(a: ArrayLike, val: ArrayLike, wrap: bool = False, *, inplace: bool = True) -> Array:
    """`a` with the values `val`, repeated as needed, on its main diagonal."""
    reject_inplace("fill_diagonal", inplace)
    if wrap:
        raise NotImplementedError("fill_diagonal does not wrap around a tall matrix.")
    x = operand(a)
    index = diag_indices(dims.minimum(*x.shape)) if x.ndim == 2 else diag_indices_from(x)
    return write(x, index, take(val, index[0], mode="wrap"), "set", unique=True)


def _count_up_to_diagonal(rows: Dim, columns: Dim, k: int) -> Dim:
    """The size of a lower triangle: one that runs past the last column, less the part that does."""

    def up_to(diagonal: Dim) -> Dim:
        last, first = dims.positive(rows + diagonal), dims.positive(diagonal)
        return last * (last + 1) - first * (first + 1)

    return (up_to(k) - up_to(k - columns)) // 2


def _triangle_indices(is_lower: bool, n: Dim, k: int, m: Dim | None) -> tuple[Array, ...]:
    rows, columns = as_shape((n, n if m is None else m))
    if isinstance(rows, int) and isinstance(columns, int):
        return tuple(map(operand, (np.tril_indices if is_lower else np.triu_indices)(rows, k, columns)))
    if is_lower:
        return nonzero(diagonal_numbers(rows, columns) <= k, size=_count_up_to_diagonal(rows, columns, k))
    return nonzero(diagonal_numbers(rows, columns) >= k, size=_count_up_to_diagonal(columns, rows, -k))


def tril_indices(n: Dim, k: int = 0, m: Dim | None = None) -> tuple[Array, ...]:
    """The index of the elements on and below diagonal `k` of an `n` by `m` matrix."""
    return _triangle_indices(True, n, k, m)


def triu_indices(n: Dim, k: int = 0, m: Dim | None = None) -> tuple[Array, ...]:
    """The index of the elements on and above diagonal `k` of an `n` by `m` matrix."""
    return _triangle_indices(False, n, k, m)


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for the shape of a matrix."""
    rows, columns = _matrix_shape("tril_indices_from", arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for the shape of a matrix."""
    rows, columns = _matrix_shape("triu_indices_from", arr)
    return triu_indices(rows, k, columns)
