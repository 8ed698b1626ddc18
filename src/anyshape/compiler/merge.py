"""Merges sibling regions that run alike, unless one needs the whole of the other's result.

Reverse mode recomputes a region's forward pass inside its backward one. Once the two are merged, the
simplifier sees the common work and keeps one copy.
"""

from collections.abc import Hashable, Sequence
from typing import Any

from anyshape.control.parallel import parallel_map_p
from anyshape.control.region import Region, controls_and_operands
from anyshape.control.while_loop import while_p
from anyshape.core import Array, Concrete, Effect, Equation, Program, evaluate, stage_closed
from anyshape.core.structure import constant_key
from anyshape.ops.indexmap import reshape

from .rows import Bridge

_PER_OPERAND = ("bodies", "takes", "gives", "out_types")
_CANDIDATES = 8


def _how_it_runs(equation: Equation) -> Hashable:
    controls = controls_and_operands(equation.inputs, equation.params)[0]
    own = tuple(item for item in equation.params.items() if item[0] not in _PER_OPERAND)
    keys = tuple(constant_key(x) if isinstance(x, Concrete) else x for x in controls)
    return equation.primitive, keys, own, len(equation.params["bodies"])


def _side_by_side(first: Program, second: Program) -> Program:
    count, sizes = len(first.inputs), {old: new.size for old, new in zip(second.symbols, first.symbols)}
    both = lambda *xs: [*evaluate(first, xs[:count]), *evaluate(second, xs[count:], sizes)]
    return stage_closed(
        both, [*first.in_types, *(type_.with_sizes(sizes) for type_ in second.in_types)], first.symbols
    )


def _merged(first: Equation, second: Equation) -> Equation:
    params = first.params | {name: first.params[name] + second.params[name] for name in _PER_OPERAND}
    params["bodies"] = tuple(map(_side_by_side, first.params["bodies"], second.params["bodies"]))
    inputs = [*first.inputs, *controls_and_operands(second.inputs, second.params)[1]]
    return Equation(first.primitive, inputs, [*first.outputs, *second.outputs], params)


def _chained(first: Equation, between: Sequence[Equation], last: Equation) -> Equation | None:
    """Two maps as one, if each item of the second depends only on the same item of the first."""
    (head,), (tail,) = first.params["bodies"], last.params["bodies"]
    sizes = {old: new.size for old, new in zip(tail.symbols, head.symbols)}
    types, operands = (
        [t.with_sizes(sizes) for t in tail.in_types],
        controls_and_operands(last.inputs, last.params)[1],
    )
    bridge = Bridge(first, {var: equation for equation in between for var in equation.outputs})
    steps: list[Any] = [
        bridge.plan(x, role, t.size) for x, role, t in zip(operands, last.params["takes"], types)
    ]
    if None in steps:
        return None

    def both(*xs: Array) -> list[Array]:
        results = evaluate(head, xs[: len(head.inputs)])
        done = bridge.run(results, xs[len(head.inputs) :])
        return [*results, *evaluate(tail, [reshape(done[k], t.shape) for k, t in zip(steps, types)], sizes)]

    atoms, roles, item_types = zip(*bridge.operands) if bridge.operands else ((), (), ())
    params = first.params | {name: first.params[name] + last.params[name] for name in ("gives", "out_types")}
    params["takes"] += roles
    params["bodies"] = (stage_closed(both, [*head.in_types, *item_types], head.symbols),)
    return Equation(first.primitive, [*first.inputs, *atoms], [*first.outputs, *last.outputs], params)


def _joined(equations: Sequence[Equation]) -> list[Equation] | None:
    """The equations with the first and the last merged, or `None` if the last must wait for the first."""
    first, *between, last = equations
    if any(equation.effect is Effect.OUTPUT for equation in equations[1:]):
        return None
    affected: set[Any] = set(first.outputs)

    def depends(equation: Equation) -> bool:
        return not affected.isdisjoint([*equation.variables, *equation.symbols()])

    before: list[Equation] = []
    after: list[Equation] = []
    for equation in between:
        (after if depends(equation) else before).append(equation)
        if after and after[-1] is equation:
            affected.update([*equation.outputs, equation.defined_symbol])
    if not depends(last):
        return [*before, _merged(first, last), *after]
    # The last may rely on a check or a size that would now come too late.
    if first.primitive is not parallel_map_p or any(e.effect or e.defined_symbol for e in after):
        return None
    return None if (chained := _chained(first, after, last)) is None else [*before, chained, *after]


def merge_regions(program: Program) -> Program | None:
    """The program with some regions merged, or `None` if none can be."""
    equations: list[Equation] = []
    earlier: dict[Hashable, list[Equation]] = {}
    has_merged = False
    for equation in program.equations:
        equations.append(equation)
        if not isinstance(equation.primitive, Region) or equation.primitive is while_p:
            continue
        # A call that binds no size is a checkpoint, whose point is to keep the two passes apart.
        if len(equation.inputs) == len(equation.params["takes"]) and "count" not in equation.params:
            continue
        siblings = earlier.setdefault(_how_it_runs(equation), [])
        for sibling in siblings[: -_CANDIDATES - 1 : -1]:
            start = equations.index(sibling)
            if not set(sibling.variables).isdisjoint(equation.variables) and (
                joined := _joined(equations[start:])
            ):
                equations[start:], has_merged = joined, True
                siblings.remove(sibling)
                break
        else:
            siblings.append(equation)
    return Program(program.inputs, equations, program.outputs, program.symbols) if has_merged else None
