"""A linear solver as one primitive, whose derivatives are further solves and not those of its steps."""

from collections.abc import Sequence
from typing import Any

from anyshape.core import Array, ArrayType, Effect, Program, Tangent, evaluate
from anyshape.ops.elementwise import add_tangents, neg
from anyshape.ops.indexmap import or_zeros, with_batch_axis
from anyshape.ops.linalg.kinds import Composite
from anyshape.transforms.batch import batch_program
from anyshape.transforms.jvp import jvp
from anyshape.transforms.transpose import transpose_program


class _LinearSolve(Composite):
    """Each program takes all the operands, some parameters and then a vector's arrays, and gives a vector."""

    multiple_results = True

    def infer(self, *types: ArrayType, **params: Any) -> Any:
        return params["solve"].out_types

    def effect(self, params: dict[str, Any]) -> Effect:
        effect: Effect = params["solve"].effect
        return effect

    def expand(self, *args: Array, **params: Any) -> list[Array]:
        return evaluate(params["solve"], args)

    def jvp(self, primals: Any, tangents: Any, **params: Any) -> tuple[list[Array], list[Tangent]]:
        x = self.bind(*primals, **params)
        count = len(primals) - len(x)
        product = lambda *parameters: evaluate(params["matvec"], [*parameters, *x])
        drifts = jvp(product, primals[:count], tangents[:count])[1]
        changes = [add_tangents(t, None if d is None else neg(d)) for t, d in zip(tangents[count:], drifts)]
        if all(change is None for change in changes):
            return x, changes
        return x, self.bind(*primals[:count], *map(or_zeros, changes, x), **params)

    def transpose(
        self, cotangents: Any, *operands: Any, matvec: Program, solve: Program, transposed: Program | None
    ) -> list[Tangent]:
        if transposed is None:
            raise TypeError(
                "Reverse mode needs the transpose_solve of custom_linear_solve, or symmetric=True."
            )
        count = len(operands) - len(cotangents)
        is_linear = (False,) * count + (True,) * len(cotangents)
        vecmat = transpose_program(matvec, is_linear, is_linear[count:])
        args = *operands[:count], *map(or_zeros, cotangents, solve.out_types)
        return [*[None] * count, *self.bind(*args, matvec=vecmat, solve=transposed, transposed=solve)]

    def batch(self, args: Sequence[Array], batched: Sequence[bool], **params: Any) -> Any:
        expanded, count = with_batch_axis(args, batched), len(args) - len(params["solve"].outputs)
        flags = (*batched[:count], *[True] * (len(args) - count))
        programs = {
            name: program and batch_program(program, expanded[0].shape[0], flags, flags[count:])[0]
            for name, program in params.items()
        }
        return self.bind(*args[:count], *expanded[count:], **programs)


linear_solve_p = _LinearSolve("linear_solve")
