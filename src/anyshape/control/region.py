"""The rules that all primitives with bodies share.

A region's operands are its controls (a branch index, or sizes), then one for each input of its bodies. The
parameters `takes` and `gives` say how each input and output relates to the runs of a body.
"""

import enum
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from anyshape import hooks
from anyshape.core import (
    Array,
    ArrayType,
    Concrete,
    Effect,
    Equation,
    Operand,
    Primitive,
    Program,
    Tangent,
    Var,
    memoized,
    prune,
    state,
)
from anyshape.core.resident import Resident
from anyshape.dims import Dim, Symbol
from anyshape.ops.indexmap import move_axis, or_zeros
from anyshape.transforms.batch import batch_program, repeat_for_batch
from anyshape.transforms.flags import either, negated, partition, spread
from anyshape.transforms.jvp import jvp_program
from anyshape.transforms.partial import PartialTrace, split_program
from anyshape.transforms.transpose import transpose_program

Params = dict[str, Any]


class Role(enum.Enum):
    SHARED = "shared"
    """An input that every run sees whole, or an output summed over the runs."""
    STACKED = "stacked"
    """One row for each run."""
    PACKED = "packed"
    """The runs' arrays flattened, end to end."""
    CARRIED = "carried"
    """The k-th such output of one run is the k-th such input of the next."""

    def __str__(self) -> str:
        return self.value


def carried_pairs(params: Params) -> list[tuple[int, int]]:
    """The positions, among a body's inputs and its outputs, of each carried value."""
    ins, outs = (
        [k for k, role in enumerate(params[side]) if role is Role.CARRIED] for side in ("takes", "gives")
    )
    return list(zip(ins, outs, strict=True))


def controls_and_operands(args: Sequence[Any], params: Params) -> tuple[list[Any], list[Any]]:
    count = len(args) - len(params["takes"])
    return list(args[:count]), list(args[count:])


def restricted(
    params: Params, bodies: Sequence[Program], ins: Sequence[bool], outs: Sequence[bool]
) -> Params:
    """The parameters for `bodies` that have only the flagged inputs and outputs."""
    kept = {"takes": ins, "gives": outs, "out_types": outs}
    return (
        params
        | {"bodies": tuple(bodies)}
        | {name: tuple(compress(params[name], kept[name])) for name in kept}
    )


def settle(
    params: Params, flags: Sequence[bool], transform: Callable[[Program, list[bool], list[bool]], Any]
) -> tuple[list[Any], list[bool], list[bool]]:
    """Spread a property from inputs to outputs until the carried values, and all bodies, agree on it.

    `transform(body, flags, forced)` ends its result with the outputs' flags. Return its last results and the
    flags of both sides.
    """
    ins, unforced = list(flags), [False] * len(params["gives"])
    while True:
        results = [transform(body, ins, unforced) for body in params["bodies"]]
        outs, before = either(*(result[-1] for result in results)), list(ins)
        for taken, given in carried_pairs(params):
            ins[taken] = outs[given] = ins[taken] or outs[given]
        if ins == before:
            break
    pairs = zip(params["bodies"], results)
    return [result if result[-1] == outs else transform(body, ins, outs) for body, result in pairs], ins, outs


@memoized
def _with_inputs(body: Program, kept: Sequence[bool]) -> Program:
    """The same object each time, so that an eager derivative finds its transpose and its code again."""
    return body.rewired(inputs=compress(body.inputs, kept))


def run_compiled(program: Program, sizes: Sequence[int], args: Sequence[Any]) -> list[Array]:
    if Resident in map(type, args):
        return hooks.run_program_on_gpu(program, sizes, args)
    results = hooks.compile_program(program).at_sizes(sizes)([arg.data for arg in args])
    return [Concrete(data, atom.type.weak) for data, atom in zip(results, program.outputs)]


class Region(Primitive):
    multiple_results = True

    def infer(self, *types: ArrayType, **params: Any) -> list[ArrayType]:
        return list(params["out_types"])

    def effect(self, params: Params) -> Effect:
        effect: Effect = max(body.effect for body in params["bodies"])
        return effect

    def interpret(self, controls: list[Array], operands: list[Array], **params: Any) -> list[Array]:
        """The meaning of the region in plain Python, which shares nothing with the compiler."""
        raise NotImplementedError

    def generalized(
        self, types: list[ArrayType], params: Params
    ) -> tuple[list[ArrayType], Params, dict[Symbol, int]]:
        """Operand types and parameters with symbols for the sizes that must not cause a new compilation."""
        return types, params, {}

    def run(self, args: Sequence[Any], params: Params) -> list[Array]:
        if state.jit_is_disabled:
            return self.interpret(*controls_and_operands(args, params), **params)
        types, params, sizes = self.generalized([arg.type for arg in args], params)
        inputs, outputs = list(map(Var, types)), list(map(Var, params["out_types"]))
        program = Program(inputs, [Equation(self, inputs, outputs, params)], outputs, tuple(sizes))
        return run_compiled(program, list(sizes.values()), args)

    def jvp(self, primals: Any, tangents: Any, **params: Any) -> tuple[list[Array], list[Tangent]]:
        operands, tangents = (
            controls_and_operands(primals, params)[1],
            controls_and_operands(tangents, params)[1],
        )
        results, ins, outs = settle(params, [tangent is not None for tangent in tangents], jvp_program)
        added = restricted(params, [body for body, _ in results], ins, outs)
        both = added | {name: params[name] + added[name] for name in ("takes", "gives", "out_types")}
        values = self.bind(*primals, *map(or_zeros, compress(tangents, ins), compress(operands, ins)), **both)
        return values[: len(outs)], spread(values[len(outs) :], outs)

    def partial_eval(self, trace: PartialTrace, args: Sequence[Array], params: Params) -> list[Array]:
        """The only residuals are the known operands: the unknown part recomputes what it needs from them."""
        controls, operands = controls_and_operands(args, params)
        splits, ins, outs = settle(params, [trace.owns(x) for x in operands], split_program)
        count = outs.count(False)
        bodies = [prune(s.known, [k < count for k in range(len(s.known.outputs))])[0] for s in splits]
        known_params = restricted(params, bodies, negated(ins), negated(outs))
        known = self.bind_if_needed(*controls, *partition(operands, ins)[1], **known_params)
        if not any(outs):
            return known
        rest, kept_in, kept_out = self.pruned(params, outs, Effect.CHECK)
        recomputed = spread(trace.record(self, [*controls, *compress(operands, kept_in)], rest), kept_out)
        return spread(compress(recomputed, outs), outs, known)

    def bind_if_needed(self, *args: Array, **params: Any) -> list[Array]:
        return self.bind(*args, **params) if params["gives"] or self.effect(params) else []

    def transpose(self, cotangents: Sequence[Tangent], *args: Operand, **params: Any) -> list[Tangent]:
        controls, operands = controls_and_operands(args, params)
        takes, gives = params["takes"], params["gives"]
        linear = [isinstance(x, ArrayType) or role is Role.CARRIED for x, role in zip(operands, takes)]
        nonzero = [c is not None or role is Role.CARRIED for c, role in zip(cotangents, gives)]
        (linear_operands, others), (linear_roles, other_roles) = (
            partition(operands, linear),
            partition(takes, linear),
        )
        transposed = params | {
            "bodies": tuple(transpose_program(body, linear, nonzero) for body in params["bodies"]),
            "takes": (*other_roles, *compress(gives, nonzero)),
            "gives": tuple(linear_roles),
            "out_types": tuple(x if isinstance(x, ArrayType) else x.type for x in linear_operands),
        }
        incoming = map(or_zeros, compress(cotangents, nonzero), compress(params["out_types"], nonzero))
        return [
            *(None for _ in controls),
            *spread(self.bind(*controls, *others, *incoming, **transposed), linear),
        ]

    def batch_some(
        self, args: Any, batched: Sequence[bool], params: Params
    ) -> tuple[list[Array], list[bool]]:
        count: Dim = args[list(batched).index(True)].shape[0]
        controls, operands = controls_and_operands(args, params)
        batched_controls, had_axis = controls_and_operands(batched, params)
        if any(batched_controls):
            return self.batch_items(args, batched, params)
        results, ins, outs = settle(params, had_axis, lambda body, *flags: batch_program(body, count, *flags))
        if self.diverges(outs):
            return self.batch_items(args, batched, params)

        def enter(x: Array, role: Role, had: bool, needs: bool) -> Array:
            x = repeat_for_batch(x, count) if needs > had else x
            return move_axis(x, 0, 1) if needs and role is Role.STACKED else x

        def out_type(type_: ArrayType, role: Role, has_axis: bool) -> ArrayType:
            axis = int(role is Role.STACKED)
            return type_.with_shape((*type_.shape[:axis], count, *type_.shape[axis:])) if has_axis else type_

        gives = params["gives"]
        changed = {
            "bodies": tuple(b for b, _ in results),
            "out_types": tuple(map(out_type, params["out_types"], gives, outs)),
        }
        values = self.bind(
            *controls, *map(enter, operands, params["takes"], had_axis, ins), **params | changed
        )
        swapped = [has_axis and role is Role.STACKED for has_axis, role in zip(outs, gives)]
        return [move_axis(x, 1, 0) if swap else x for x, swap in zip(values, swapped)], outs

    def diverges(self, batched_outputs: Sequence[bool]) -> bool:
        """Whether the items of a batch would need different numbers of runs."""
        return False

    def batch_items(
        self, args: Any, batched: Sequence[bool], params: Params
    ) -> tuple[list[Array], list[bool]]:
        """Batch by running the region for each item on its own."""
        from .parallel import map_primitive

        return map_primitive(self, args, batched, params)

    def pruned(
        self, params: Params, used: Sequence[bool], keep: Effect
    ) -> tuple[Params, list[bool], list[bool]]:
        """Parameters for at least the `used` outputs, and which operands and outputs they keep."""
        outs = list(used)
        while True:
            results = [prune(body, outs, keep) for body in params["bodies"]]
            ins, before = either(*(reads for _, reads in results)), list(outs)
            for taken, given in carried_pairs(params):
                ins[taken] = outs[given] = ins[taken] or outs[given]
            if outs == before:
                break
        bodies = [_with_inputs(body, ins) for body, _ in results]
        return restricted(params, bodies, ins, outs), ins, outs

    def prune(self, equation: Equation, used: Sequence[bool], keep: Effect) -> Equation:
        controls, operands = controls_and_operands(equation.inputs, equation.params)
        params, ins, outs = self.pruned(equation.params, used, keep)
        return Equation(
            self, [*controls, *compress(operands, ins)], list(compress(equation.outputs, outs)), params
        )


def single_run(bodies: Sequence[Program], out_types: Sequence[ArrayType] | None = None) -> Params:
    """The parameters of a region that runs one body once."""
    return {
        "bodies": tuple(bodies),
        "takes": (Role.SHARED,) * len(bodies[0].inputs),
        "gives": (Role.SHARED,) * len(bodies[0].outputs),
        "out_types": tuple(bodies[0].out_types if out_types is None else out_types),
    }
