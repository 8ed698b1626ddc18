"""Transposition of linear programs. After jvp and partial evaluation, it completes reverse mode."""

from collections.abc import Callable, Sequence
from itertools import compress

from anyshape.core import (
    Array,
    ArrayType,
    Atom,
    Equation,
    Operand,
    Program,
    Tangent,
    Var,
    evaluate,
    memoized,
    stage_closed,
)
from anyshape.ops.elementwise import add_tangents
from anyshape.ops.indexmap import or_zeros
from anyshape.source import origins

from .flags import partition, spread
from .partial import Remainder, partial_eval


def pull_back(linear: Remainder, cotangents: Sequence[Tangent]) -> list[Tangent]:
    """The cotangents of the unknown arguments, from those of all results."""
    program = linear.program
    residuals = dict(zip(program.inputs, linear.residuals))
    sums: dict[Var, Tangent] = {}

    def operand(atom: Atom) -> Operand:
        return residuals.get(atom, atom.type) if isinstance(atom, Var) else atom

    def add(atoms: Sequence[Atom], contributions: Sequence[Tangent]) -> None:
        for atom, contribution in zip(atoms, contributions, strict=True):
            if isinstance(atom, Var) and atom not in residuals:
                sums[atom] = add_tangents(sums.get(atom), contribution)

    def transpose_one(equation: Equation, incoming: list[Tangent]) -> None:
        primitive = equation.primitive
        cotangent = incoming if primitive.multiple_results else incoming[0]
        pulled = primitive.transpose(cotangent, *map(operand, equation.inputs), **equation.params)
        add(equation.inputs, pulled)

    add(program.outputs, list(compress(cotangents, linear.is_unknown)))
    for equation in reversed(program.equations):
        incoming = [sums.pop(var, None) for var in equation.outputs]
        if all(cotangent is None for cotangent in incoming):
            continue
        if equation.origin:
            origins.replay(f"{equation.origin}, in its derivative", transpose_one, equation, incoming)
        else:
            transpose_one(equation, incoming)
    return [sums.get(var) for var in program.inputs[len(residuals) :]]


def transpose(
    function: Callable[..., Sequence[Array]], operands: Sequence[Operand], cotangents: Sequence[Tangent]
) -> list[Tangent]:
    """A transpose rule for any function that is linear in the operands given as types."""
    pulled = pull_back(partial_eval(function, operands), cotangents)
    return spread(pulled, [isinstance(operand, ArrayType) for operand in operands])


@memoized
def transpose_program(program: Program, linear: Sequence[bool], nonzero: Sequence[bool]) -> Program:
    """A program of the other inputs and the `nonzero` cotangents, for the `linear` inputs' cotangents."""
    linear_types, other_types = partition(program.in_types, linear)
    count = len(other_types)

    def transposed(*args: Array) -> list[Array]:
        remainder = partial_eval(
            lambda *xs: evaluate(program, xs), spread(linear_types, linear, args[:count])
        )
        return list(map(or_zeros, pull_back(remainder, spread(args[count:], nonzero)), linear_types))

    return stage_closed(transposed, [*other_types, *compress(program.out_types, nonzero)], program.symbols)
