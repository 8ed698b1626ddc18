"""The scan: a body run `count` times in order, or in `reverse`."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from anyshape import dims
from anyshape.core import (
    Array,
    Effect,
    Equation,
    Operand,
    Program,
    Tangent,
    Var,
    evaluate,
    prune,
    stage_closed,
    without_dead_code,
)
from anyshape.dims import Dim
from anyshape.ops.elementwise import Elementwise
from anyshape.ops.indexmap import IndexMap
from anyshape.transforms.batch import batch_program
from anyshape.transforms.flags import negated, partition, spread
from anyshape.transforms.partial import PartialTrace, split_program

from .calls import sized_call
from .loop_batching import suits_items
from .region import Params, Region, Role, restricted, settle
from .runs import Runs


def _is_cheap(equation: Equation) -> bool:
    primitive = equation.primitive
    return isinstance(primitive, IndexMap) or (isinstance(primitive, Elementwise) and primitive.is_cheap)


def _replay(known: Program, roles: Sequence[Role], residuals: Sequence[Any]) -> Program:
    """A program for the residuals, from as little as is worth storing at each step.

    It recomputes what is the same at every step, and what follows cheaply from one value that is no larger.
    """
    invariant = {var for var, role in zip(known.inputs, roles) if role is Role.SHARED}
    stored = {var: {var} if role is Role.CARRIED else set() for var, role in zip(known.inputs, roles)}
    inputs, replayed = list(known.inputs), []
    for equation in known.equations:
        sources = set().union(*(stored[var] for var in equation.variables))
        is_invariant = invariant.issuperset(equation.variables) and not equation.effect
        is_smaller = lambda source, result=equation.outputs: dims.is_nonnegative(
            result[0].type.size - source.type.size
        )
        if is_invariant or (_is_cheap(equation) and len(sources) <= 1 and all(map(is_smaller, sources))):
            replayed.append(equation)
            stored.update(dict.fromkeys(equation.outputs, sources))
            invariant.update(equation.outputs if is_invariant else ())
        else:
            inputs += equation.outputs
            stored.update({var: {var} for var in equation.outputs})
    program, reads = prune(Program(inputs, replayed, residuals), [True] * len(residuals))
    return program.rewired(inputs=compress(inputs, reads))


class _Scan(Region):
    def interpret(self, controls: list[Array], operands: list[Array], **params: Any) -> list[Array]:
        runs = Runs(operands, params)
        for step in range(params["count"])[:: -1 if params["reverse"] else 1]:
            runs.run(step)
        return runs.finish()

    def partial_eval(self, trace: PartialTrace, args: Sequence[Array], params: Params) -> list[Array]:
        (body,) = params["bodies"]
        if body.defined_symbols:
            # Residuals whose size changes from step to step cannot be stacked.
            hidden = stage_closed(lambda *xs: sized_call(body, [], xs), body.in_types)
            return self.partial_eval(trace, args, params | {"bodies": (hidden,)})
        (split,), ins, outs = settle(params, [trace.owns(x) for x in args], split_program)
        (unknown_args, known_args), (_, known_roles) = partition(args, ins), partition(params["takes"], ins)
        known, count = split.known, outs.count(False)
        replay = _replay(known, known_roles, known.outputs[count:])
        at_hand = {
            var: (x, role)
            for var, x, role in zip(known.inputs, known_args, known_roles)
            if role is not Role.CARRIED
        }
        saved: list[Var] = [var for var in replay.inputs if var not in at_hand]

        saving_body = without_dead_code(known.rewired(outputs=[*known.outputs[:count], *saved]))
        first = restricted(params, [saving_body], negated(ins), negated(outs))
        first["gives"] += (Role.STACKED,) * len(saved)
        first["out_types"] += tuple(var.type.stacked(params["count"]) for var in saved)
        results = self.bind_if_needed(*known_args, **first)
        if not any(outs):
            return results[:count]
        at_hand.update({var: (stack, Role.STACKED) for var, stack in zip(saved, results[count:])})

        def rest(*xs: Array) -> list[Array]:
            residuals = evaluate(replay, xs[: len(replay.inputs)])
            return evaluate(split.unknown, [*residuals, *xs[len(replay.inputs) :]])

        second = restricted(
            params, [stage_closed(rest, [*replay.in_types, *compress(body.in_types, ins)])], ins, outs
        )
        second["takes"] = (*(at_hand[var][1] for var in replay.inputs), *second["takes"])
        unknown = trace.record(self, [*(at_hand[var][0] for var in replay.inputs), *unknown_args], second)
        return spread(unknown, outs, results)

    def batch_some(
        self, args: Any, batched: Sequence[bool], params: Params
    ) -> tuple[list[Array], list[bool]]:
        count = args[list(batched).index(True)].shape[0]
        _, ins, outs = settle(params, batched, lambda body, *flags: batch_program(body, count, *flags))
        # What all the items agree on stays unbatched, and comes from a scan of its own if it is used.
        shared, reads, kept = self.pruned(params, negated(outs), Effect.NONE)
        if any(compress(ins, reads)) or not suits_items(params, ins, count):
            return super().batch_some(args, batched, params)
        common = spread(self.bind_if_needed(*compress(args, reads), **shared), kept)
        mapped = self.batch_items(args, batched, params)[0]
        return [own if has_axis else same for own, same, has_axis in zip(mapped, common, outs)], outs

    def transpose(self, cotangents: Sequence[Tangent], *args: Operand, **params: Any) -> list[Tangent]:
        return super().transpose(cotangents, *args, **params | {"reverse": not params["reverse"]})


scan_p = _Scan("scan")


def scan(
    body: Program,
    count: Dim,
    operands: Sequence[Array],
    takes: Sequence[Role],
    gives: Sequence[Role],
    reverse: bool = False,
) -> list[Array]:
    out_types = tuple(
        t.stacked(count) if role is Role.STACKED else t for t, role in zip(body.out_types, gives)
    )
    results: list[Array] = scan_p.bind(
        *operands,
        bodies=(body,),
        takes=tuple(takes),
        gives=tuple(gives),
        out_types=out_types,
        count=count,
        reverse=reverse,
    )
    return results


def repeat(body: Program, trips: Array, operands: Sequence[Array], takes: Sequence[Role]) -> list[Array]:
    """A loop whose trip count is a value, not negative. Every output of `body` is carried."""
    count = dims.Symbol("trips")
    loop = lambda *xs: scan(body, count.size, xs, takes, [Role.CARRIED] * len(body.outputs))
    return sized_call(stage_closed(loop, [x.type for x in operands], [count]), [trips], operands)
