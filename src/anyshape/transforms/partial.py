"""Partial evaluation: run what the known values settle, and record the rest as a program."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple

from anyshape.core import (
    Array,
    ArrayType,
    Operand,
    Primitive,
    Program,
    evaluate,
    memoized,
    stage_closed,
    under,
)
from anyshape.core.staging import Recorder

from .flags import negated, partition, spread


class PartialTrace(Recorder):
    """Its own tracers are the unknown values. The known ones that it captures are the residuals."""

    def __init__(self) -> None:
        super().__init__(captures_arrays=True)

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        with under(self.parent):
            if any(map(self.owns, args)):
                return primitive.partial_eval(self, args, params)
            return self.parent.process(primitive, args, params)


class Remainder(NamedTuple):
    """What partial evaluation leaves: `program(*residuals, *unknown inputs)` gives the unknown results."""

    known: list[Array]
    is_unknown: list[bool]
    program: Program
    residuals: list[Array]


def partial_eval(
    function: Callable[..., Sequence[Array]], args: Sequence[Operand], forced: Sequence[bool] | None = None
) -> Remainder:
    """Apply `function`, with a type in place of each unknown argument. `forced` results count as unknown."""
    trace = PartialTrace()
    inputs = [trace.new_input(arg) for arg in args if isinstance(arg, ArrayType)]
    is_input = [isinstance(arg, ArrayType) for arg in args]
    with trace:
        results = function(*spread(inputs, is_input, compress(args, negated(is_input))))
    is_unknown = [trace.owns(result) or bool(forced and forced[k]) for k, result in enumerate(results)]
    unknown, known = partition(results, is_unknown)
    return Remainder(known, is_unknown, *trace.finish(inputs, unknown))


class Split(NamedTuple):
    """`known` gives the known results and then the residuals, which are the first inputs of `unknown`."""

    known: Program
    unknown: Program
    is_unknown: list[bool]


@memoized
def split_program(program: Program, unknown: Sequence[bool], forced: Sequence[bool]) -> Split:
    unknown_types, known_types = partition(program.in_types, unknown)
    remainders = []

    def known_part(*known: Array) -> list[Array]:
        remainders.append(
            partial_eval(lambda *xs: evaluate(program, xs), spread(unknown_types, unknown, known), forced)
        )
        return [*remainders[0].known, *remainders[0].residuals]

    known_program = stage_closed(known_part, known_types, program.symbols)
    rest = remainders[0].program
    rest = Program(rest.inputs, rest.equations, rest.outputs, program.symbols)
    return Split(known_program, rest, remainders[0].is_unknown)
