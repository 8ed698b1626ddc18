"""The while loop. Every output is carried, and the first says whether to run again."""

from collections.abc import Sequence
from typing import Any

from anyshape.core import (
    Array,
    ArrayType,
    Effect,
    Operand,
    Program,
    Tangent,
    dtypes,
    evaluate,
    scalar,
    stage_closed,
)
from anyshape.transforms.transpose import transpose

from .region import Params, Region, Role, carried_pairs
from .runs import Runs
from .scan import repeat


class _While(Region):
    def interpret(self, controls: list[Array], operands: list[Array], **params: Any) -> list[Array]:
        runs, flag = Runs(operands, params), carried_pairs(params)[0][0]
        while runs.operands[flag]:
            runs.run(0)
        return runs.finish()

    def diverges(self, batched_outputs: Sequence[bool]) -> bool:
        return batched_outputs[0]

    def pruned(
        self, params: Params, used: Sequence[bool], keep: Effect
    ) -> tuple[Params, list[bool], list[bool]]:
        return super().pruned(params, [True, *used[1:]], keep)

    def transpose(self, cotangents: Sequence[Tangent], *args: Operand, **params: Any) -> list[Tangent]:
        """Count the trips, then replay them as a scan."""
        (body,), takes = params["bodies"], params["takes"]
        counting = stage_closed(
            lambda *xs: [*evaluate(body, xs[:-1]), xs[-1] + 1], [*body.in_types, ArrayType((), dtypes.INT64)]
        )

        def as_scan(*operands: Array) -> list[Array]:
            trips = while_loop(counting, [*operands, scalar(0, dtypes.INT64)], [*takes, Role.CARRIED])[-1]
            return repeat(body, trips, operands, takes)

        return transpose(as_scan, args, cotangents)


while_p = _While("while")


def while_loop(body: Program, operands: Sequence[Array], takes: Sequence[Role]) -> list[Array]:
    gives = (Role.CARRIED,) * len(body.outputs)
    results: list[Array] = while_p.bind(
        *operands, bodies=(body,), takes=tuple(takes), gives=gives, out_types=tuple(body.out_types)
    )
    return results
