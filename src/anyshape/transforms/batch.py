"""Vectorisation. A batched value keeps its batch axis first."""

from collections.abc import Callable, Sequence
from typing import Any

from anyshape.core import (
    Array,
    ArrayType,
    Primitive,
    Program,
    Trace,
    Tracer,
    evaluate,
    memoized,
    stage_closed,
    under,
)
from anyshape.dims import Dim
from anyshape.ops.indexmap import broadcast


class Batched(Tracer):
    __slots__ = ("items",)

    def __init__(self, trace: Trace, items: Array) -> None:
        self.owner, self.items = trace, items

    @property
    def type(self) -> ArrayType:
        return self.items.type.item()


class BatchTrace(Trace):
    def __init__(self) -> None:
        super().__init__()
        self.has_values = False

    def wrap(self, values: Sequence[Array], batched: Sequence[bool]) -> list[Array]:
        return [Batched(self, x) if has_axis else x for x, has_axis in zip(values, batched, strict=True)]

    def unwrap(self, values: Sequence[Array]) -> tuple[list[Array], list[bool]]:
        batched = [isinstance(x, Batched) and x.owner is self for x in values]
        return [x.items if has_axis else x for x, has_axis in zip(values, batched)], batched

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        values, batched = self.unwrap(args)
        with under(self.parent):
            if not any(batched):
                return self.parent.process(primitive, values, params)
            return self.wrap(*primitive.batch_some(values, batched, params))


def batch(
    function: Callable[..., Sequence[Array]], args: Sequence[Array], batched: Sequence[bool]
) -> tuple[list[Array], list[bool]]:
    """Map `function` over the first axis of the `batched` arguments. Say which results have that axis."""
    trace = BatchTrace()
    with trace:
        return trace.unwrap(function(*trace.wrap(args, batched)))


def repeat_for_batch(x: Array, count: Dim) -> Array:
    return broadcast(x, (count, *x.shape))


@memoized
def batch_program(
    program: Program, count: Dim, batched: Sequence[bool], forced: Sequence[bool]
) -> tuple[Program, list[bool]]:
    """The program for `count` items, and which outputs are batched. The `forced` ones always are."""
    given: list[bool] = []

    def vectorised(*args: Array) -> list[Array]:
        results, has_axis = batch(lambda *xs: evaluate(program, xs), args, batched)
        given.extend(force or has for force, has in zip(forced, has_axis))
        return [
            repeat_for_batch(x, count) if want > has else x for x, want, has in zip(results, given, has_axis)
        ]

    types = [
        type_.stacked(count) if has_axis else type_ for type_, has_axis in zip(program.in_types, batched)
    ]
    return stage_closed(vectorised, types, program.symbols), given
