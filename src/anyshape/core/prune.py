"""Dead-code elimination."""

from collections.abc import Sequence
from itertools import compress

from .primitive import Effect
from .program import Equation, Program, Var, memoized, programs_in


@memoized
def prune(program: Program, used: Sequence[bool], keep: Effect = Effect.OUTPUT) -> tuple[Program, list[bool]]:
    """The program for the `used` outputs and the effects up to `keep`, and which inputs it still reads.

    Its inputs are unchanged.
    """
    outputs = list(compress(program.outputs, used))
    live = {atom for atom in outputs if isinstance(atom, Var)}
    equations: list[Equation] = []
    for equation in reversed(program.equations):
        wanted = [var in live for var in equation.outputs]
        if any(wanted) or _must_run(equation, keep):
            equations.append(equation.primitive.prune(equation, wanted, keep))
            live.update(equations[-1].variables)
    pruned = Program(program.inputs, equations[::-1], outputs, program.symbols)
    return pruned, [var in live for var in program.inputs]


def _must_run(equation: Equation, keep: Effect) -> bool:
    effect = equation.effect
    if effect <= keep:
        return effect != Effect.NONE
    return any(
        _must_run(inner, keep) for program in programs_in(equation.params) for inner in program.equations
    )


def without_dead_code(program: Program) -> Program:
    return prune(program, [True] * len(program.outputs))[0]
