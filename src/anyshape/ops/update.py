"""Primitives that assemble an array from pieces at positions given by sizes."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, Operand, Primitive, Tangent
from anyshape.dims import Dim, Shape
from anyshape.errors import ShapeError

from . import indexmap


class JointlyLinear(Primitive):
    def jvp(
        self, primals: Sequence[Array], tangents: Sequence[Tangent], **params: Any
    ) -> tuple[Array, Array]:
        return self.bind(*primals, **params), self.bind(*map(indexmap.or_zeros, tangents, primals), **params)


class _UpdateSlice(JointlyLinear):
    def infer(self, base: ArrayType, piece: ArrayType, **_: Any) -> ArrayType:
        if base.dtype != piece.dtype or base.ndim != piece.ndim:
            raise TypeError(f"Cannot write a {piece} into a {base}.")
        return base

    def compute(self, base: Data, piece: Data, *, starts: Any, steps: Any, adds: bool) -> Data:
        result, where = base.copy(), indexmap.numpy_slices(starts, piece.shape, steps)
        result[where] = result[where] + piece if adds else piece
        return result

    def transpose(
        self, cotangent: Array, base: Operand, piece: Operand, *, starts: Shape, steps: Any, adds: bool
    ) -> list[Tangent]:
        of_base: Tangent = cotangent
        if not adds:
            is_linear = isinstance(base, ArrayType)
            of_base = update_slice(cotangent, indexmap.zeros(piece), starts, steps) if is_linear else None
        return [of_base, indexmap.strided_slice(cotangent, starts, piece.shape, steps)]

    def batch(self, args: Any, batched: Any, *, starts: Shape, steps: Any, adds: bool) -> Array:
        base, piece = indexmap.with_batch_axis(args, batched)
        return update_slice(base, piece, (0, *starts), (1, *steps), adds)


class _Concatenate(JointlyLinear):
    def infer(self, *pieces: ArrayType, axis: int) -> ArrayType:
        before, after = pieces[0].shape[:axis], pieces[0].shape[axis + 1 :]
        if len({(piece.shape[:axis], piece.shape[axis + 1 :], piece.dtype) for piece in pieces}) > 1:
            raise ShapeError(f"Cannot concatenate {list(pieces)} along axis {axis}.")
        shape = (*before, sum(piece.shape[axis] for piece in pieces), *after)
        return ArrayType(shape, pieces[0].dtype, all(piece.weak for piece in pieces))

    def compute(self, *pieces: Data, axis: int) -> Data:
        return np.concatenate(pieces, axis)

    def transpose(self, cotangent: Array, *pieces: Operand, axis: int) -> list[Tangent]:
        sizes = [piece.shape[axis] for piece in pieces]
        return [
            indexmap.slice_axis(cotangent, axis, start, size) if isinstance(piece, ArrayType) else None
            for piece, start, size in zip(pieces, accumulate(sizes, initial=0), sizes)
        ]

    def batch(self, args: Sequence[Array], batched: Sequence[bool], *, axis: int) -> Array:
        return concatenate(indexmap.with_batch_axis(args, batched), axis + 1)


update_slice_p, concatenate_p = _UpdateSlice("update_slice"), _Concatenate("concatenate")


def update_slice(
    base: Array, piece: Array, starts: Sequence[Dim], steps: Sequence[int] | None = None, adds: bool = False
) -> Array:
    """`base` with `piece` written, or added, from `starts`. The caller has made sure that it fits."""
    steps = (1,) * base.ndim if steps is None else tuple(steps)
    if base.shape == piece.shape and all(step == 1 for step in steps) and not adds:
        return piece
    result: Array = update_slice_p.bind(base, piece, starts=tuple(starts), steps=steps, adds=adds)
    return result


def concatenate(pieces: Sequence[Array], axis: int) -> Array:
    return pieces[0] if len(pieces) == 1 else concatenate_p.bind(*pieces, axis=axis)
