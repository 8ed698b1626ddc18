"""Making shapes agree. What cannot be proved is assumed, and checked when the program runs."""

from collections.abc import Sequence

from anyshape.core import Array, require
from anyshape.dims import Dim, Poly, Shape, is_nonnegative, minimum
from anyshape.errors import ShapeError

from .indexmap import broadcast, reshape, strided_slice, zeros
from .update import update_slice


def can_be_equal(first: Shape, second: Shape) -> bool:
    return len(first) == len(second) and all(isinstance(a - b, Poly) or a == b for a, b in zip(first, second))


def cast_shape(x: Array, shape: Sequence[Dim], problem: str) -> Array:
    """`x` as an array of `shape`, or a `ShapeError` that starts with `problem`."""
    if x.shape == tuple(shape):
        return x
    if not can_be_equal(x.shape, tuple(shape)):
        raise ShapeError(f"{problem}.")
    for actual, wanted in zip(x.shape, shape):
        require(actual, "==", wanted, f"{problem}: the sizes {{0}} and {{1}} differ.")
    return strided_slice(x, [0] * x.ndim, shape)


def common_size(sizes: Sequence[Dim]) -> Dim:
    """The one to keep of sizes that must be equal: a constant if there is one."""
    return next((size for size in sizes if not isinstance(size, Poly)), sizes[0])


def broadcast_shapes(*shapes: Shape) -> Shape:
    """The shape of the result. `broadcast_to` checks the sizes that do not broadcast."""
    rank = max(map(len, shapes), default=0)
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes))
    distinct = ([size for size in column if size != 1] or [1] for column in columns)
    return tuple(
        common_size([size for size in sizes if not _is_at_most_one(size)] or sizes) for sizes in distinct
    )


def _is_at_most_one(size: Dim) -> bool:
    """As the length of `x[:1]` is. It is the one kind of run-time size that broadcasts."""
    return isinstance(size, Poly) and is_nonnegative(1 - size)


def _with_single_rows(x: Array, shape: Sequence[Dim], problem: str) -> Array:
    """`x` with a length of 1 for each axis that is no longer than that, and must broadcast to `shape`."""
    for axis, (size, wanted) in enumerate(zip(x.shape, shape)):
        if size != wanted and _is_at_most_one(size):
            require(minimum(wanted, 1), "<=", size, f"{problem}: an axis is empty.")
            x = update_slice(
                zeros(x.type.with_shape((*x.shape[:axis], 1, *x.shape[axis + 1 :]))), x, [0] * x.ndim
            )
    return x


def broadcast_to(x: Array, shape: Sequence[Dim], problem: str) -> Array:
    """NumPy's broadcasting, or a `ShapeError` that starts with `problem`."""
    added = len(shape) - x.ndim
    if added < 0:
        raise ShapeError(f"{problem}.")
    x = _with_single_rows(x, shape[added:], problem)
    kept = [axis for axis, size in enumerate(x.shape) if size != 1]
    x = cast_shape(
        reshape(x, [x.shape[axis] for axis in kept]), [shape[added + axis] for axis in kept], problem
    )
    return broadcast(x, shape, [added + axis for axis in kept])


def broadcast_together(name: str, arrays: Sequence[Array], keep_scalars: bool = False) -> list[Array]:
    """The operands of the user's operation `name`, at one shape."""
    shapes = [x.shape for x in arrays]
    if len({shape for shape in shapes if shape or not keep_scalars}) <= 1:
        return list(arrays)
    shape, problem = broadcast_shapes(*shapes), f"{name} cannot broadcast {' with '.join(map(str, shapes))}"
    return [x if keep_scalars and not x.shape else broadcast_to(x, shape, problem) for x in arrays]
