"""Matrices with a pattern."""

import itertools

import anyshape.numpy as xp
from anyshape.core import Array
from anyshape.numpy._promotion import promote
from anyshape.numpy.linalg._operands import with_batch
from anyshape.ops.conform import broadcast_shapes
from anyshape.ops.indexing import gather
from anyshape.ops.update import update_slice
from anyshape.typing import ArrayLike


def block_diag(*arrs: ArrayLike) -> Array:
    """A matrix with the given ones along its diagonal, and zeros elsewhere. A vector counts as one row."""
    blocks = [xp.atleast_2d(x) for x in promote(*arrs)] if arrs else [xp.zeros((1, 0))]
    batch = broadcast_shapes(*(x.shape[:-2] for x in blocks))
    tops, lefts = ([0, *itertools.accumulate(x.shape[axis] for x in blocks)] for axis in (-2, -1))
    result = xp.zeros((*batch, tops[-1], lefts[-1]), blocks[0].dtype)
    for x, top, left in zip(blocks, tops, lefts):
        result = update_slice(result, with_batch(x, batch), (*[0] * len(batch), top, left))
    return result


def toeplitz(c: ArrayLike, r: ArrayLike | None = None) -> Array:
    """The matrix with constant diagonals, first column `c` and first row `r`, by default `conj(c)`."""
    column, row = map(xp.atleast_1d, promote(c, xp.conj(c) if r is None else r))
    batch, height, width = (
        broadcast_shapes(column.shape[:-1], row.shape[:-1]),
        column.shape[-1],
        row.shape[-1],
    )
    diagonals = xp.concatenate(
        [with_batch(column[..., ::-1], batch, 1), with_batch(row[..., 1:], batch, 1)], -1
    )
    positions = xp.arange(width) + xp.arange(height)[::-1, None]
    return xp.moveaxis(gather(xp.moveaxis(diagonals, -1, 0), [positions]), (0, 1), (-2, -1))
