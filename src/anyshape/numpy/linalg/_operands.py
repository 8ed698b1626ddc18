"""From what users pass to the matrices that the primitives of linear algebra accept."""

from collections.abc import Callable, Sequence

from anyshape.core import Array
from anyshape.errors import ShapeError
from anyshape.ops.choice import convert
from anyshape.ops.conform import broadcast_shapes, broadcast_to, cast_shape, common_size
from anyshape.ops.indexmap import reshape
from anyshape.ops.linalg.matrices import hermitian_part, mirrored

from .._promotion import ArrayLike, promote_inexact


def inexact(*values: ArrayLike) -> list[Array]:
    return [convert(x, x.dtype) for x in promote_inexact(*values)]


def matrices(name: str, a: ArrayLike) -> Array:
    (x,) = inexact(a)
    if x.ndim < 2:
        raise ShapeError(f"{name} needs a matrix or a batch of them, not the shape {x.shape}.")
    return x


def square(name: str, a: ArrayLike) -> Array:
    x = matrices(name, a)
    size = common_size(x.shape[-2:])
    return cast_shape(
        x, (*x.shape[:-2], size, size), f"{name} needs square matrices, not the shape {x.shape}"
    )


def hermitian(name: str, a: ArrayLike, lower: bool, symmetrize: bool) -> Array:
    """The Hermitian part of `a`, or else the Hermitian matrix that one of its triangles stands for."""
    x = square(name, a)
    return hermitian_part(x) if symmetrize else mirrored(x, lower)


def check_choice(name: str, argument: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"The {argument} of {name} must be one of {list(choices)}, not {value!r}.")


def with_batch(x: Array, batch: Sequence[ArrayLike], own_axes: int = 2) -> Array:
    """`x` repeated along the batch axes that it lacks."""
    problem = f"A batch of shape {x.shape[:-own_axes]} does not broadcast to {tuple(batch)}"
    return broadcast_to(x, (*batch, *x.shape[-own_axes:]), problem)


def solved(name: str, solve: Callable[[Array, Array], Array], a: Array, b: Array, is_vector: bool) -> Array:
    """`solve(a, columns)`, where `columns` is `b` as matrices with the rows of `a` and the batch of both."""
    problem = f"{name} cannot match matrices of shape {a.shape} with a right-hand side of shape {b.shape}"
    columns = reshape(b, (*b.shape, 1)) if is_vector else b
    if columns.ndim < 2:
        raise ShapeError(f"{problem}.")
    batch, rows, count = broadcast_shapes(a.shape[:-2], columns.shape[:-2]), a.shape[-2], columns.shape[-1]
    columns = cast_shape(columns, (*columns.shape[:-2], rows, count), problem)
    x = solve(a, broadcast_to(columns, (*batch, rows, count), problem))
    return reshape(x, x.shape[:-1]) if is_vector else x
