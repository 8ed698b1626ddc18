"""Simplifies a region: its bodies, operands and results that repeat, and work that need not be inside it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import compress
from typing import Any

from anyshape.control.parallel import parallel_map_p
from anyshape.control.region import Params, Region, Role, carried_pairs, controls_and_operands, restricted
from anyshape.control.scan import scan_p
from anyshape.control.while_loop import while_p
from anyshape.core import Array, Concrete, Effect, Program, evaluate
from anyshape.ops.indexmap import broadcast, broadcast_p

from . import hoist, simplify


def _first_with_key(keys: Sequence[Hashable]) -> list[int]:
    seen: dict[Hashable, int] = {}
    return [seen.setdefault(key, position) for position, key in enumerate(keys)]


def _unstacked(trace: simplify.Simplifier, x: Array, role: Role) -> tuple[Array, Role]:
    """Rows that are all the same are one shared value."""
    made = trace.made_by(x, broadcast_p) if role is Role.STACKED else None
    if not made or 0 in made[1]["axes"]:
        return x, role
    return broadcast(made[0][0], x.shape[1:], [axis - 1 for axis in made[1]["axes"]]), Role.SHARED


def _with_equal_inputs(body: Program, sources: Sequence[int], constants: Sequence[Array | None]) -> Program:
    if list(sources) == list(range(len(sources))) and all(x is None for x in constants):
        return simplify.simplify(body)
    shared = lambda *xs: evaluate(body, [xs[k] if x is None else x for k, x in zip(sources, constants)])
    return simplify.simplified(shared, body.in_types, body.symbols)


def _distinct_inputs(operands: Sequence[Array], params: Params) -> tuple[list[Program], list[int]]:
    """Simplified bodies that read only the first of equal inputs, and for each input that first one.

    Carried values that start equal are assumed to stay so, until the simplified body shows that they do not.
    """
    types, takes = params["bodies"][0].in_types, params["takes"]
    sources = _first_with_key(
        [(simplify.identity(x), role, t.shape) for x, role, t in zip(operands, takes, types)]
    )
    constants = [
        x if isinstance(x, Concrete) and not x.shape and role is Role.SHARED else None
        for x, role in zip(operands, takes)
    ]
    while True:
        bodies = [_with_equal_inputs(body, sources, constants) for body in params["bodies"]]
        following = {
            taken: simplify.identity(bodies[0].outputs[given]) for taken, given in carried_pairs(params)
        }
        refined = _first_with_key([(source, following.get(k)) for k, source in enumerate(sources)])
        if refined == sources:
            return bodies, sources
        sources = refined


def simplify_region(
    trace: simplify.Simplifier, region: Region, args: Sequence[Array], params: Params
) -> list[Array]:
    controls, operands = controls_and_operands(args, params)
    pairs = [_unstacked(trace, x, role) for x, role in zip(operands, params["takes"])]
    operands, params = [x for x, _ in pairs], params | {"takes": tuple(role for _, role in pairs)}
    bodies, sources = _distinct_inputs(operands, params)

    takes, gives, taken_of = list(params["takes"]), params["gives"], {g: t for t, g in carried_pairs(params)}
    keys: list[Any] = [
        (role, params["out_types"][k].shape, *(simplify.identity(body.outputs[k]) for body in bodies))
        for k, role in enumerate(gives)
    ]
    known: dict[int, Array] = {}
    for given, taken in taken_of.items():
        keys[given] = sources[taken]
        if bodies[0].outputs[given] is bodies[0].inputs[sources[taken]] and not (
            region is while_p and keys[given] == keys[0]
        ):
            known[given], takes[taken] = operands[taken], Role.SHARED
    firsts = _first_with_key(keys)
    ins = [source == k for k, source in enumerate(sources)]
    outs = [first == k and k not in known for k, first in enumerate(firsts)]
    bodies = [body.rewired(compress(body.inputs, ins), compress(body.outputs, outs)) for body in bodies]
    params, operands = (
        restricted(params | {"takes": tuple(takes)}, bodies, ins, outs),
        list(compress(operands, ins)),
    )

    is_independent = region is scan_p and Role.CARRIED not in params["takes"]
    if is_independent and region.effect(params) <= (Effect.NONE if params["reverse"] else Effect.CHECK):
        region, params = parallel_map_p, {name: value for name, value in params.items() if name != "reverse"}

    results: list[Array] = []
    if any(outs) or region.effect(params) is not Effect.NONE:
        results = hoist.bind_region(trace, region, controls, operands, params)
    known.update(zip(compress(range(len(outs)), outs), results))
    return [known[first] for first in firsts]
