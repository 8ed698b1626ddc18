"""Moves work out of loops: what is the same in every run, and products that one large product does better."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from anyshape.control.parallel import parallel_map_p
from anyshape.control.region import Params, Region, Role
from anyshape.control.scan import scan_p
from anyshape.control.while_loop import while_p
from anyshape.core import Array, ArrayType, Atom, Effect, Equation, Program, Var, evaluate, programs_in, prune
from anyshape.core.sizes import guard_p
from anyshape.core.staging import Staging
from anyshape.dims import Dim, Poly
from anyshape.kernels.matmul import MOST_RUNNING_SUMS
from anyshape.ops.contraction import canonical_labels, dot, dot_p, roles
from anyshape.ops.elementwise import accumulate
from anyshape.ops.indexmap import transpose, transpose_p
from anyshape.transforms.batch import batch

from .lower_dot import row_major_p
from .scope import RULES

_SMALLEST_MATRIX = 200
"""The number of elements from which a product is made outside the loop. Lanes then cannot go across items."""
_SMALLEST_TURNED, _FEWEST_ROWS = 128, 8
_LONGEST_SHORT_ROW = 128


def _is_large(type_: ArrayType) -> bool:
    return isinstance(type_.size, Poly) or type_.size >= _SMALLEST_MATRIX


def _has_short_rows(type_: ArrayType) -> bool:
    if type_.ndim != 2 or not isinstance(length := type_.shape[1], int) or length > _LONGEST_SHORT_ROW:
        return False
    rows = type_.shape[0]
    return (
        isinstance(rows, Poly) or rows * length >= _SMALLEST_TURNED or rows >= max(2 * length, _FEWEST_ROWS)
    )


@dataclass
class _Loop:
    """A loop whose body is being edited. `inputs` has the operand and the role of each input of the body."""

    inputs: dict[Var, tuple[Array, Role]]
    equations: list[Equation]
    outputs: list[Atom]
    bound: set[Any]

    def having(self, *wanted: Role) -> set[Var]:
        return {var for var, (_, role) in self.inputs.items() if role in wanted}

    def movable(self, available: set[Var]) -> list[Equation]:
        """The equations that follow from `available` and are safe to run even if the loop never does."""
        available, found, is_guarded = set(available), [], False
        for equation in self.equations:
            symbols = equation.symbols()
            if equation.primitive is guard_p:
                if not symbols:
                    break
                is_guarded = True
            stays = (
                equation.effect is not Effect.NONE
                or (is_guarded and symbols)
                or not self.bound.isdisjoint(symbols)
            )
            if not stays and available.issuperset(equation.variables) and _always_ends(equation):
                found.append(equation)
                available.update(equation.outputs)
        return found

    def compute_outside(self, equations: Sequence[Equation], results: Sequence[Var], role: Role) -> None:
        """Turn `results`, which `equations` compute from the inputs, into inputs."""
        program, reads = prune(Program(list(self.inputs), equations, results), [True] * len(results))
        program = program.rewired(inputs=compress(self.inputs, reads))
        operands, batched = (
            [self.inputs[var][0] for var in program.inputs],
            [self.inputs[var][1] is Role.STACKED for var in program.inputs],
        )
        values = batch(lambda *xs: evaluate(program, xs), operands, batched)[0]
        self.inputs.update({var: (x, role) for var, x in zip(results, values)})
        moved = set(results)
        self.equations = [equation for equation in self.equations if moved.isdisjoint(equation.outputs)]

    def lift_invariants(self) -> None:
        equations = self.movable(self.having(Role.SHARED))
        self.compute_outside(
            equations, [var for equation in equations for var in equation.outputs], Role.SHARED
        )

    def lift_projections(self) -> None:
        """Multiply all rows of a scan's input by a shared matrix at once."""
        shared = self.having(Role.SHARED)
        usable = self.movable(self.having(Role.SHARED, Role.STACKED))
        products = [
            e.outputs[0]
            for e in usable
            if e.primitive is dot_p and e.outputs[0].type.ndim <= 1 and not shared.issuperset(e.variables)
            if any(var in shared and _is_large(var.type) for var in e.variables)
        ]
        self.compute_outside(usable, products, Role.STACKED)

    def turn_matrices(self) -> None:
        """Store a shared matrix with short rows by columns: times a vector, it needs no sum across lanes."""
        shared, turned = self.having(Role.SHARED), dict[Var, Var]()
        products = [
            (position, side, matrix)
            for position, equation in enumerate(self.equations)
            if equation.primitive is dot_p and equation.outputs[0].type.ndim == 1
            for side, matrix in enumerate(equation.inputs)
            if isinstance(matrix, Var) and matrix in shared and _has_short_rows(matrix.type)
            if equation.inputs[1 - side].type.ndim == 1 and roles(**equation.params).inner
        ]
        for is_along_rows in (True, False):
            for position, side, matrix in products:
                equation, name = self.equations[position], ("left", "right")[side]
                labels = equation.params[name]
                if (
                    equation.inputs[side] is not matrix
                    or (equation.params["out"] == labels[:1]) != is_along_rows
                ):
                    continue
                if is_along_rows and matrix not in turned:
                    copy = row_major_p.bind(transpose(self.inputs[matrix][0], (1, 0)))
                    turned[matrix] = Var(copy.type)
                    self.inputs[turned[matrix]] = copy, Role.SHARED
                # With very few columns the copy serves the other product too, and halves what the cache
                # holds.
                if is_along_rows or (matrix in turned and matrix.type.shape[1] <= MOST_RUNNING_SUMS):
                    inputs = [turned[matrix] if k == side else x for k, x in enumerate(equation.inputs)]
                    params = canonical_labels(**equation.params | {name: labels[::-1]})
                    self.equations[position] = replace(equation, inputs=inputs, params=params)

    def outer_products(self, atom: Atom) -> list[tuple[Equation, Sequence[int]]] | None:
        """If `atom` is a sum of large products of small factors, those products, with their result labels."""
        equation = next((e for e in self.equations if isinstance(atom, Var) and atom in e.outputs), None)
        if equation is None:
            return None
        if equation.primitive is accumulate and all(x.type.shape == atom.type.shape for x in equation.inputs):
            first, second = map(self.outer_products, equation.inputs)
            return first + second if first and second else None
        if equation.primitive is transpose_p and (terms := self.outer_products(equation.inputs[0])):
            return [(product, [out[axis] for axis in equation.params["order"]]) for product, out in terms]
        if (
            equation.primitive is not dot_p
            or not _is_large(atom.type)
            or not self.bound.isdisjoint(equation.symbols())
        ):
            return None
        parts, varies = roles(**equation.params), not self.having(Role.SHARED) & set(equation.variables)
        is_outer = parts.rows and parts.columns and not parts.inner and len(equation.variables) == 2
        return [(equation, equation.params["out"])] if is_outer and varies else None


def _always_ends(equation: Equation) -> bool:
    """Python callbacks and while loops may not, on input that the program would never have given them."""
    inner = (e for program in programs_in(equation.params) for e in program.walk())
    return all(e.primitive in RULES and e.primitive is not while_p for e in (equation, *inner))


def bind_region(
    trace: Staging, region: Region, controls: list[Array], operands: list[Array], params: Params
) -> list[Array]:
    """Record a region whose bodies are simplified, with as much as possible outside it."""
    if region not in (scan_p, while_p, parallel_map_p):
        return trace.record(region, [*controls, *operands], params)
    (body,) = params["bodies"]
    inputs = dict(zip(body.inputs, zip(operands, params["takes"])))
    loop = _Loop(inputs, list(body.equations), list(body.outputs), {*body.symbols, *body.defined_symbols})
    loop.lift_invariants()
    deferred: dict[int, Any] = {}
    if region is scan_p:
        loop.lift_projections()
        sums = [k for k, role in enumerate(params["gives"]) if role is Role.SHARED]
        deferred = {k: terms for k in sums if (terms := loop.outer_products(loop.outputs[k]))}
    loop.turn_matrices()

    rows: dict[Any, Array] = {var: x for var, (x, role) in loop.inputs.items() if role is Role.STACKED}
    factors = list(
        dict.fromkeys(
            x for terms in deferred.values() for e, _ in terms for x in e.variables if x not in rows
        )
    )
    count: Dim = params.get("count", 0)
    edited = params | {
        "bodies": (Program(list(loop.inputs), loop.equations, [*loop.outputs, *factors], body.symbols),),
        "takes": tuple(role for _, role in loop.inputs.values()),
        "gives": params["gives"] + (Role.STACKED,) * len(factors),
        "out_types": params["out_types"] + tuple(var.type.stacked(count) for var in factors),
    }
    used = [k not in deferred for k in range(len(edited["gives"]))]
    edited, ins, outs = region.pruned(edited, used, Effect.OUTPUT)
    values = trace.record(region, [*controls, *compress((x for x, _ in loop.inputs.values()), ins)], edited)
    results = dict(zip(compress(range(len(outs)), outs), values))
    rows.update({var: results[len(loop.outputs) + k] for k, var in enumerate(factors)})
    for position, terms in deferred.items():
        products = [
            dot(rows[e.inputs[0]], rows[e.inputs[1]], (-1, *e.params["left"]), (-1, *e.params["right"]), out)
            for e, out in terms
        ]
        results[position] = functools.reduce(accumulate, products)
    return [results[k] for k in range(len(loop.outputs))]
