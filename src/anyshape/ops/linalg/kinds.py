"""What the primitives of linear algebra have in common."""

from collections.abc import Sequence
from typing import Any

from anyshape.core import Array, ArrayType, Primitive, stage_closed

from ..indexmap import move_axis, reshape, with_batch_axis

# A matrix this small is as cheap to read again for each member of a batch as to share.
_LARGEST_REPEATED = 8


class OnMatrices(Primitive):
    """A primitive that takes any batch axes, so `vmap` only adds one."""

    def batch(self, args: Sequence[Array], batched: Sequence[bool], **params: Any) -> Any:
        return self.bind(*with_batch_axis(args, batched), **params)


class OnColumns(OnMatrices):
    """One that is linear in its last operand, and treats each column of it alike."""

    def batch(self, args: Sequence[Array], batched: Sequence[bool], **params: Any) -> Any:
        *shared, b = args
        rows = b.shape[-2]
        if any(batched[:-1]) or (isinstance(rows, int) and rows <= _LARGEST_REPEATED):
            return super().batch(args, batched, **params)
        stacked = move_axis(b, 0, b.ndim - 2)
        side_by_side = reshape(stacked, (*stacked.shape[:-2], b.shape[0] * b.shape[-1]))
        return move_axis(reshape(self.bind(*shared, side_by_side, **params), stacked.shape), b.ndim - 2, 0)


class Composite(OnMatrices):
    """A composition that stays one primitive for its derivative rules. The compiler expands it."""

    def expand(self, *args: Any, **params: Any) -> Any:
        raise self._missing("expansion")

    def infer(self, *types: Any, **params: Any) -> Any:
        results = stage_closed(lambda *args: self.as_list(self.expand(*args, **params)), types).out_types
        return results if self.multiple_results else results[0]

    def run(self, args: Sequence[Any], params: dict[str, Any]) -> list[Array]:
        return self.as_list(self.expand(*args, **params))


def like(a: ArrayType, *sizes: Any, dtype: Any = None) -> ArrayType:
    """The type of a result with the batch axes of the matrices `a`, and then `sizes`."""
    return ArrayType((*a.shape[:-2], *sizes), a.dtype if dtype is None else dtype)
