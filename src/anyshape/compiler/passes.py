"""Finds the arrays that a chain of elementwise operations and reductions reads in several passes over memory.

A pass ends with a reduction along the first axis, since nothing that follows can start before that is done.
Fusion shrinks an array that one pass reads to a row or an element, but cannot shrink the others.
"""

from anyshape.core import Effect, Equation, Program, Var
from anyshape.ops.elementwise import Elementwise
from anyshape.ops.reduction import reduce_p

_MOST_COUNTED = 8  # It keeps compile time linear.


def _is_recipe(equation: Equation) -> bool:
    return isinstance(equation.primitive, Elementwise) and equation.effect is Effect.NONE


def pass_counts(program: Program) -> dict[Var, int]:
    """How many passes read each array, of those that only such chains read."""
    earliest: dict[Var, int] = {}
    starts: list[int] = []
    for equation in program.equations:
        starts.append(max((earliest.get(var, 0) for var in equation.variables), default=0))
        ends_pass = equation.primitive is reduce_p and 0 in equation.params["axes"]
        earliest.update(dict.fromkeys(equation.outputs, starts[-1] + ends_pass))

    stored = {atom for atom in program.outputs if isinstance(atom, Var)}
    passes: dict[Var, set[int]] = {}
    for equation, start in zip(reversed(program.equations), reversed(starts)):
        runs_in = {start}
        if not _is_recipe(equation) and equation.primitive is not reduce_p:
            stored.update(equation.variables)
        elif _is_recipe(equation) and (result := equation.outputs[0]) not in stored:
            runs_in = passes.get(result, runs_in)
        for var in equation.variables:
            passes[var] = set(sorted(passes.get(var, set()) | runs_in)[:_MOST_COUNTED])
    return {var: len(numbers) for var, numbers in passes.items() if var not in stored}
