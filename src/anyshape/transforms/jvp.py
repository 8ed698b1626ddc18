"""Forward-mode differentiation."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from anyshape.core import (
    Array,
    ArrayType,
    Data,
    Primitive,
    Program,
    Tangent,
    Trace,
    Tracer,
    evaluate,
    memoized,
    stage_closed,
    under,
)
from anyshape.ops.indexmap import or_zeros

from .flags import spread


class Dual(Tracer):
    __slots__ = ("primal", "tangent")

    def __init__(self, trace: Trace, primal: Array, tangent: Array) -> None:
        self.owner, self.primal, self.tangent = trace, primal, tangent

    @property
    def type(self) -> ArrayType:
        return self.primal.type

    def concrete(self, purpose: str) -> Data:
        return self.primal.concrete(purpose)


class JvpTrace(Trace):
    def pair(self, primals: Sequence[Array], tangents: Sequence[Tangent]) -> list[Array]:
        return [x if t is None else Dual(self, x, t) for x, t in zip(primals, tangents, strict=True)]

    def unpair(self, values: Sequence[Array]) -> tuple[list[Array], list[Tangent]]:
        primals: list[Array] = list(values)
        tangents: list[Tangent] = [None] * len(values)
        for position, value in enumerate(values):
            if isinstance(value, Dual) and value.owner is self:
                primals[position], tangents[position] = value.primal, value.tangent
        return primals, tangents

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        primals, tangents = self.unpair(args)
        with under(self.parent):
            if all(tangent is None for tangent in tangents):
                return self.parent.process(primitive, primals, params)
            results, result_tangents = primitive.jvp(primals, tangents, **params)
        return self.pair(primitive.as_list(results), primitive.as_list(result_tangents))


def jvp(
    function: Callable[..., Sequence[Array]], primals: Sequence[Array], tangents: Sequence[Tangent]
) -> tuple[list[Array], list[Tangent]]:
    trace = JvpTrace()
    with trace:
        return trace.unpair(function(*trace.pair(primals, tangents)))


@memoized
def jvp_program(
    program: Program, nonzero: Sequence[bool], forced: Sequence[bool]
) -> tuple[Program, list[bool]]:
    """A program of the inputs and their `nonzero` tangents, and which tangents follow its outputs.

    The `forced` ones are there even if they are zero.
    """
    count, given = len(program.inputs), list[bool]()

    def differentiated(*args: Array) -> list[Array]:
        results, tangents = jvp(
            lambda *xs: evaluate(program, xs), args[:count], spread(args[count:], nonzero)
        )
        given.extend(force or tangent is not None for force, tangent in zip(forced, tangents))
        return [*results, *map(or_zeros, compress(tangents, given), compress(results, given))]

    types = [*program.in_types, *compress(program.in_types, nonzero)]
    return stage_closed(differentiated, types, program.symbols), given
