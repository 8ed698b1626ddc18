"""The collective operations. All are linear, and compiled code calls back into Python for them.

An array is local, with a value on each rank, or shared, with one value of which each rank has a copy. Only
the edges of `spmd` make the difference, so that a shared cotangent counts once and not once for each rank.
"""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Data, Effect, Primitive, Tangent, dtypes
from anyshape.errors import located
from anyshape.ops.indexmap import move_axis

from .world import communicator, meet, rank, size

axis_names: set[Any] = set()
"""The names that `spmd` has given to the ranks."""


class _Collective(Primitive):
    def __init__(
        self, name: str, exchange: Callable[[Data], Data], transposed: Callable[[Array], Array]
    ) -> None:
        super().__init__(name)
        self.exchange, self.transposed = exchange, transposed

    def __call__(self, x: Array) -> Array:
        result: Array = self.bind(x)
        return result

    def infer(self, type_: ArrayType) -> ArrayType:
        return type_

    def compute(self, x: Data) -> Data:
        return self.exchange(np.asarray(x, order="C"))

    def effect(self, params: dict[str, Any]) -> Effect:
        """No rank may drop, merge or reorder one."""
        return Effect.OUTPUT

    def jvp(self, primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Tangent]:
        return self(*primals), self(*tangents)

    def transpose(self, cotangent: Array, _: Any) -> list[Tangent]:
        return [self.transposed(cotangent)]

    def batch(self, args: Sequence[Array], batched: Sequence[bool]) -> Array:
        return self(*args)


class _Gather(_Collective):
    def infer(self, type_: ArrayType) -> ArrayType:
        return type_.stacked(size())

    def batch(self, args: Sequence[Array], batched: Sequence[bool]) -> Array:
        return move_axis(self(*args), 1, 0)


def _step(name: str, x: Data) -> str:
    return f"{name} of {ArrayType(x.shape, x.dtype)}"


def _bytes(x: Data) -> Data:
    return x.reshape(-1).view(np.uint8)


def _sum(x: Data) -> Data:
    meet(_step("psum", x), advice="Reduce to one shape first.")
    communicator().Allreduce(x, result := np.empty_like(x))
    return result


def _stack(x: Data) -> Data:
    meet(_step("all_gather", x), advice="Pad to one shape, or use distributed.gather outside jit.")
    communicator().Allgather(_bytes(x), _bytes(result := np.empty((size(), *x.shape), x.dtype)))
    return result


def _agreement(what: str, advice: str) -> Callable[[Data], Data]:
    def agreed(x: Data) -> Data:
        """Rank 0's value. Processors of different kinds may round differently, and must not drift apart."""
        if len(set(meet(_step(what, x), zlib.crc32(_bytes(x).data), advice))) == 1:
            return x
        communicator().Bcast(_bytes(first := x.copy()))
        is_close = dtypes.is_inexact(x.dtype)
        if is_close:
            largest = np.abs(first[np.isfinite(first)]).max(initial=0)
            is_close = np.allclose(x, first, 0, np.finfo(x.dtype).eps ** 0.75 * largest, equal_nan=True)
        if not all(meet(_step(what, x), is_close)):
            raise ValueError(located(f"The ranks disagree on {_step(what, x)}. {advice}"))
        return first

    return agreed


psum: _Collective = _Collective("psum", _sum, lambda cotangent: psum(cotangent))
all_gather = _Gather("all_gather", _stack, lambda cotangent: psum(cotangent)[rank()])

to_local: _Collective = _Collective(
    "to_local",
    _agreement("a shared input", "Give all ranks one value, or pass it as an argument in local_argnums."),
    lambda cotangent: _shared_sum(cotangent),
)
to_shared = _Collective(
    "to_shared",
    _agreement("a shared result", "Combine it with psum or pmean, or mark it in local_results."),
    lambda cotangent: to_local(cotangent) / size(),
)
_shared_sum: _Collective = _Collective("shared_sum", _sum, to_local)
