"""The optimiser of programs. It is a trace, so its rules are written with the operations themselves."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from anyshape.control.calls import compiled_call_p
from anyshape.control.custom import custom_call_p
from anyshape.control.region import Params, Region
from anyshape.core import (
    EAGER,
    Array,
    ArrayType,
    Concrete,
    Effect,
    Equation,
    Primitive,
    Program,
    evaluate,
    under,
    without_dead_code,
)
from anyshape.core.staging import Staged, Staging
from anyshape.core.structure import constant_key, value_key
from anyshape.dims import Symbol
from anyshape.ops.linalg.kinds import Composite

from . import algebra, merge, regions

_SIMPLE = "simplified"


class Simplifier(Staging):
    """Records each operation once, and only after no rule has found something better."""

    def __init__(self) -> None:
        super().__init__(captures_arrays=False)
        self.definitions: dict[Any, Equation] = {}
        self.results: dict[Hashable, list[Array]] = {}

    def made_by(self, x: Array, primitive: Primitive) -> tuple[list[Array], Params] | None:
        """The operands and parameters from which `primitive` made `x`, if it did."""
        equation = self.definitions.get(x.variable) if isinstance(x, Staged) else None
        if equation is None or equation.primitive is not primitive:
            return None
        return [x if isinstance(x, Concrete) else Staged(self, x) for x in equation.inputs], equation.params

    def process(self, primitive: Primitive, args: Sequence[Array], params: Params) -> list[Array]:
        if primitive is custom_call_p:
            return evaluate(params["body"], args)
        if primitive is compiled_call_p:
            return primitive.stage(self, args, params)
        if isinstance(primitive, Composite):
            return primitive.as_list(primitive.expand(*args, **params))
        if isinstance(primitive, Region):
            return regions.simplify_region(self, primitive, args, params)
        simpler = algebra.rewrite(self, primitive, args, params)
        return primitive.stage(self, args, params) if simpler is None else [simpler]

    def record(self, primitive: Primitive, args: Sequence[Array], params: Params) -> list[Array]:
        if primitive.effect(params) is Effect.OUTPUT:
            return super().record(primitive, args, params)
        # Of two checks that differ only in their message, the second cannot fail.
        named = tuple(item for item in params.items() if item[0] != "failure")
        key = primitive, tuple(map(identity, args)), value_key(named, {})
        if key not in self.results:
            self.results[key] = super().record(primitive, args, params)
            self.definitions.update(dict.fromkeys(self.equations[-1].outputs, self.equations[-1]))
        return self.results[key]


def identity(x: Any) -> Hashable:
    """Equal for arrays, or atoms, that are known to be the same."""
    return constant_key(x) if isinstance(x, Concrete) else x.variable if isinstance(x, Staged) else x


def simplified(
    function: Callable[..., Sequence[Array]], types: Iterable[ArrayType], symbols: Iterable[Symbol]
) -> Program:
    trace = Simplifier()
    inputs = [trace.new_input(type_) for type_ in types]
    with trace:
        program = without_dead_code(trace.finish(inputs, function(*inputs), symbols)[0])
    if merged := merge.merge_regions(program):
        return simplify(merged)
    program.memo[_SIMPLE] = True
    return program


def simplify(program: Program) -> Program:
    if _SIMPLE in program.memo:
        return program
    with under(EAGER):
        live = without_dead_code(program)
        return simplified(lambda *args: evaluate(live, args), program.in_types, program.symbols)
