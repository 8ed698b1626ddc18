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
from anyshape.ops.choice import where
from anyshape.ops.reduction import reduce
from anyshape.transforms.batch import batch, repeat_for_batch
from anyshape.transforms.transpose import transpose

from .loop_batching import multiplies_by_large_matrix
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

    def batch_items(
        self, args: Any, batched: Sequence[bool], params: Params
    ) -> tuple[list[Array], list[bool]]:
        """With a large shared matrix, all items step together, and those that have ended keep their state."""
        (body,), takes = params["bodies"], params["takes"]
        has_axis = [has or role is Role.CARRIED for has, role in zip(batched, takes)]
        # An item that has ended runs the body once more, on a state that it was never meant for.
        is_harmless = not body.effect and not any(equation.primitive is self for equation in body.walk())
        if not (is_harmless and multiplies_by_large_matrix(body, has_axis)):
            return super().batch_items(args, batched, params)
        count, carried = args[list(batched).index(True)].shape[0], [k for k, _ in carried_pairs(params)]

        def item_step(*xs: Array) -> list[Array]:
            return [where(xs[carried[0]], new, xs[k]) for new, k in zip(evaluate(body, xs), carried)]

        def step(_: Array, *xs: Array) -> list[Array]:
            following = batch(item_step, xs, has_axis)[0]
            return [reduce(following[0], "max", [0]), *following]

        operands = [
            repeat_for_batch(x, count) if needs > has else x for x, needs, has in zip(args, has_axis, batched)
        ]
        operands.insert(0, reduce(operands[carried[0]], "max", [0]))
        results = while_loop(stage_closed(step, [x.type for x in operands]), operands, [Role.CARRIED, *takes])
        return results[1:], [True] * len(carried)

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
