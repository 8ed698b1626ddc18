"""Functions with derivative rules of their own."""

from collections.abc import Callable, Sequence
from typing import Any

from anyshape.core import (
    Array,
    ArrayType,
    Effect,
    Operand,
    Primitive,
    Program,
    Tangent,
    Trace,
    dtypes,
    evaluate,
    stage,
    state,
    under,
)
from anyshape.ops.choice import convert
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexmap import or_zeros, with_batch_axis
from anyshape.transforms.batch import batch, batch_program, repeat_for_batch

from .region import Params

ArrayFunction = Callable[..., Sequence[Array]]


class Rule:
    """A derivative rule as a parameter. Machine code does not depend on it, so all rules compare equal."""

    def __init__(self, function: ArrayFunction) -> None:
        self.function = function

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule)

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "rule"


class _Rebinding(Trace):
    """Gives a rule that runs late the present values of the tracers that it closed over."""

    def __init__(self, old: Sequence[Array], new: Sequence[Array]) -> None:
        super().__init__()
        self.replacements = {id(before): after for before, after in zip(old, new)}

    def current(self, values: Sequence[Array]) -> list[Array]:
        return [self.replacements.get(id(value), value) for value in values]

    def process(self, primitive: Primitive, args: Sequence[Array], params: Params) -> list[Array]:
        with under(self.parent):
            return self.parent.process(primitive, self.current(args), params)


def _call(body: Program | ArrayFunction, args: Sequence[Array]) -> list[Array]:
    return evaluate(body, args) if isinstance(body, Program) else list(body(*args))


def _batched(function: ArrayFunction, batched: Sequence[bool]) -> ArrayFunction:
    def mapped(*args: Array) -> list[Array]:
        count = args[list(batched).index(True)].shape[0]
        results: Any = zip(*batch(function, args, batched))
        return [x if has_axis or x is None else repeat_for_batch(x, count) for x, has_axis in results]

    return mapped


class _CustomCall(Primitive):
    """Its first `captured` operands are what `body` closed over.

    The rule takes all operands and the tangents of the others, and gives the results and their tangents.
    """

    multiple_results = True

    def infer(self, *types: ArrayType, body: Program, **_: Any) -> list[ArrayType]:
        return body.out_types

    def effect(self, params: Params) -> Effect:
        effect: Effect = params["body"].effect
        return effect

    def run(self, args: Sequence[Array], params: Params) -> list[Array]:
        return _call(params["body"], args)

    def partial_eval(self, trace: Trace, args: Sequence[Array], params: Params) -> list[Array]:
        with under(trace):
            return _call(params["body"], args)

    def jvp(
        self, primals: Any, tangents: Any, *, body: Any, rule: Rule, captured: int
    ) -> tuple[Any, list[Tangent]]:
        if any(tangent is not None for tangent in tangents[:captured]):
            raise TypeError(
                "A function with a custom derivative closes over a value that is being differentiated. Pass "
                "that value as an argument."
            )
        values = rule.function(*primals, *map(or_zeros, tangents[captured:], primals[captured:]))
        results, result_tangents = values[: len(values) // 2], values[len(values) // 2 :]
        return results, [t if dtypes.is_inexact(x.dtype) else None for x, t in zip(results, result_tangents)]

    def batch(self, args: Any, batched: Sequence[bool], *, body: Program, rule: Rule, captured: int) -> Any:
        count = args[list(batched).index(True)].shape[0]
        body = batch_program(body, count, batched, [True] * len(body.outputs))[0]
        rule = Rule(_batched(rule.function, [*batched, *batched[captured:]]))
        return self.bind(*args, body=body, rule=rule, captured=captured)


def _as_cotangent(given: Tangent, operand: Operand) -> Tangent:
    if given is None or not isinstance(operand, ArrayType):
        return None
    problem = f"A custom_vjp's bwd returned shape {given.shape} for an argument of shape {operand.shape}"
    return convert(cast_shape(given, operand.shape, problem), operand.dtype)


class _CustomLinear(Primitive):
    """The derivative of a function with a custom vjp, from `saved` residuals and the tangents.

    Only its transpose is known: the rule takes the residuals and the cotangents.
    """

    multiple_results = True

    def infer(self, *types: ArrayType, out_types: tuple[ArrayType, ...], **_: Any) -> list[ArrayType]:
        return list(out_types)

    def compute(self, *args: Any, **params: Any) -> Any:
        raise TypeError(
            "A function with a custom_vjp has no forward-mode derivative. Use custom_jvp for that."
        )

    jvp = compute

    def transpose(
        self, cotangents: Any, *operands: Operand, rule: Rule, saved: int, out_types: Any
    ) -> list[Tangent]:
        pulled = rule.function(*operands[:saved], *map(or_zeros, cotangents, out_types))
        return [*[None] * saved, *map(_as_cotangent, pulled, operands[saved:])]

    def batch(self, args: Any, batched: Sequence[bool], *, rule: Rule, saved: int, out_types: Any) -> Any:
        expanded = with_batch_axis(args, batched)
        rule = Rule(_batched(rule.function, [*batched[:saved], *[True] * len(out_types)]))
        out_types = tuple(type_.stacked(expanded[0].shape[0]) for type_ in out_types)
        return self.bind(*args[:saved], *expanded[saved:], rule=rule, saved=saved, out_types=out_types)


custom_call_p, custom_linear_p = _CustomCall("custom_call"), _CustomLinear("custom_linear")


def custom_call(function: ArrayFunction, rule: ArrayFunction, args: Sequence[Array]) -> list[Array]:
    """`function(*args)`, whose jvp is `rule(*args, *tangents)`: the results, then their tangents."""
    body, captured = (
        (function, []) if state.trace.has_values else stage(function, [x.type for x in args], (), False)
    )

    def with_closure(*values: Array) -> Sequence[Array]:
        rebinding = _Rebinding(captured, values)
        with rebinding:
            return rebinding.current(rule(*values[len(captured) :]))

    results: list[Array] = custom_call_p.bind(
        *captured, *args, body=body, rule=Rule(with_closure), captured=len(captured)
    )
    return results


def custom_linear(
    pull_back: ArrayFunction,
    residuals: Sequence[Array],
    tangents: Sequence[Array],
    out_types: Sequence[ArrayType],
) -> list[Array]:
    """The linear map of `tangents` whose transpose is `pull_back(*residuals, *cotangents)`."""
    results: list[Array] = custom_linear_p.bind(
        *residuals, *tangents, rule=Rule(pull_back), saved=len(residuals), out_types=tuple(out_types)
    )
    return results
