"""Functions with derivative rules of their own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from anyshape.core import (
    EAGER,
    Array,
    ArrayType,
    Effect,
    Equation,
    Primitive,
    Program,
    Tangent,
    Trace,
    dtypes,
    evaluate,
    prune,
    stage,
    state,
    under,
)
from anyshape.core.program import params_with_sizes
from anyshape.dims import Dim, Symbol
from anyshape.errors import UnexpectedTracerError
from anyshape.ops.choice import convert
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexmap import or_zeros, with_batch_axis, zeros
from anyshape.transforms.batch import batch, batch_program, repeat_for_batch

from .region import Params

ArrayFunction = Callable[..., Sequence[Array]]


class Rule:
    """A derivative rule as a parameter. Machine code does not depend on it, so all rules compare equal."""

    def __init__(self, function: ArrayFunction) -> None:
        self.function = function

    def with_sizes(self, sizes: Mapping[Symbol, Dim]) -> "Rule":
        """The rule may have closed over sizes, or been given them as arguments that have no derivative."""
        return Rule(_rebound(self.function, (), dict(sizes)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule)

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "rule"


class _Rebinding(Trace):
    """Gives a rule that runs late the present values of the tracers and sizes that it closed over."""

    def __init__(self, old: Sequence[Array], new: Sequence[Array], sizes: Mapping[Symbol, Dim]) -> None:
        super().__init__()
        self.replacements, self.sizes = {id(before): after for before, after in zip(old, new)}, sizes

    def current(self, values: Sequence[Array]) -> list[Array]:
        return [self.replacements.get(id(value), value) for value in values]

    def process(self, primitive: Primitive, args: Sequence[Array], params: Params) -> list[Array]:
        params = params_with_sizes(params, self.sizes) if self.sizes else params
        with under(self.parent):
            return self.parent.process(primitive, self.current(args), params)


def _rebound(rule: ArrayFunction, closure: Sequence[Array], sizes: Mapping[Symbol, Dim]) -> ArrayFunction:
    """`rule`, with a first argument for the present value of each array in `closure`."""

    def call(*values: Array) -> Sequence[Array]:
        rebinding = _Rebinding(closure, values, sizes)
        with rebinding:
            return rebinding.current(rule(*values[len(closure) :]))

    return call


def _traced(
    function: ArrayFunction, types: Sequence[ArrayType]
) -> tuple[Program | ArrayFunction, list[Array]]:
    """A body and what it captured.

    Where arrays have values it stays Python, which may then branch on them.
    """
    return (function, []) if state.trace.has_values else stage(function, types, (), captures_arrays=False)


def _closure_error() -> TypeError:
    return TypeError(
        "A function with a custom derivative closes over a value that is being differentiated. Pass that "
        "value as an argument."
    )


def _call(body: Program | ArrayFunction, args: Sequence[Array]) -> list[Array]:
    return evaluate(body, args) if isinstance(body, Program) else list(body(*args))


def _batched(function: ArrayFunction, batched: Sequence[bool]) -> ArrayFunction:
    def mapped(*args: Array) -> list[Array]:
        count = args[list(batched).index(True)].shape[0]
        results = zip(*batch(function, args, batched))
        return [x if has_axis else repeat_for_batch(x, count) for x, has_axis in results]

    return mapped


def _as_declared(x: Array, type_: ArrayType) -> Array:
    problem = f"A custom derivative's rule returned a {x.type} where the function returns a {type_}"
    if x.dtype != type_.dtype and not (x.weak_type or type_.weak):
        raise TypeError(f"{problem}.")
    return convert(cast_shape(x, type_.shape, problem), type_.dtype, type_.weak)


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

    def prune(self, equation: Equation, used: Sequence[bool], keep: Effect) -> Equation:
        body = prune(equation.params["body"], [True] * len(used), keep)[0]
        return Equation(self, equation.inputs, equation.outputs, equation.params | {"body": body})

    def run(self, args: Sequence[Array], params: Params) -> list[Array]:
        return _call(params["body"], args)

    def partial_eval(self, trace: Trace, args: Sequence[Array], params: Params) -> list[Array]:
        with under(trace):
            return _call(params["body"], args)

    def jvp(
        self, primals: Any, tangents: Any, *, body: Any, rule: Rule, captured: int
    ) -> tuple[Any, list[Tangent]]:
        if any(tangent is not None for tangent in tangents[:captured]):
            raise _closure_error()
        values = rule.function(*primals, *map(or_zeros, tangents[captured:], primals[captured:]))
        results, result_tangents = values[: len(values) // 2], values[len(values) // 2 :]
        if isinstance(body, Program):
            results, result_tangents = (
                [*map(_as_declared, xs, body.out_types)] for xs in (results, result_tangents)
            )
        return results, [t if dtypes.is_inexact(x.dtype) else None for x, t in zip(results, result_tangents)]

    def batch(self, args: Any, batched: Sequence[bool], *, body: Program, rule: Rule, captured: int) -> Any:
        count = args[list(batched).index(True)].shape[0]
        body = batch_program(body, count, batched, [True] * len(body.outputs))[0]
        rule = Rule(_batched(rule.function, [*batched, *batched[captured:]]))
        return self.bind(*args, body=body, rule=rule, captured=captured)


def _as_cotangent(given: Tangent, type_: ArrayType) -> Array:
    if given is None or not dtypes.is_inexact(type_.dtype):
        return zeros(type_)
    problem = f"A custom_vjp's bwd returned shape {given.shape} for an argument of shape {type_.shape}"
    return convert(cast_shape(given, type_.shape, problem), type_.dtype)


class _CustomLinear(Primitive):
    """The derivative of a function with a custom vjp, from `saved` residuals and the tangents.

    Only its transpose is known: `pull_back` takes the residuals and the cotangents.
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
        self, cotangents: Any, *operands: Any, pull_back: Any, saved: int, out_types: Any
    ) -> list[Tangent]:
        pulled = _call(pull_back, [*operands[:saved], *map(or_zeros, cotangents, out_types)])
        return [*[None] * saved, *pulled]

    def batch(self, args: Any, batched: Sequence[bool], *, pull_back: Any, saved: int, out_types: Any) -> Any:
        expanded = with_batch_axis(args, batched)
        count, flags = expanded[0].shape[0], [*batched[:saved], *[True] * len(out_types)]
        if isinstance(pull_back, Program):
            pull_back = batch_program(pull_back, count, flags, [True] * len(pull_back.outputs))[0]
        else:
            pull_back = _batched(pull_back, flags)
        out_types = tuple(type_.stacked(count) for type_ in out_types)
        return self.bind(
            *args[:saved], *expanded[saved:], pull_back=pull_back, saved=saved, out_types=out_types
        )


custom_call_p, custom_linear_p = _CustomCall("custom_call"), _CustomLinear("custom_linear")


def custom_call(function: ArrayFunction, rule: ArrayFunction, args: Sequence[Array]) -> list[Array]:
    """`function(*args)`, whose jvp is `rule(*args, *tangents)`: the results, then their tangents."""
    body, captured = _traced(function, [x.type for x in args])
    try:
        results: list[Array] = custom_call_p.bind(
            *captured, *args, body=body, rule=Rule(_rebound(rule, captured, {})), captured=len(captured)
        )
    except UnexpectedTracerError:
        # A body that stays Python meets the tracers that it closed over only when it runs.
        if isinstance(body, Program) or state.trace is EAGER:
            raise
        raise _closure_error() from None
    return results


def custom_linear(
    pull_back: Callable[..., Sequence[Tangent]],
    residuals: Sequence[Array],
    tangents: Sequence[Array],
    out_types: Sequence[ArrayType],
) -> list[Array]:
    """The linear map of `tangents` whose transpose is `pull_back(*residuals, *cotangents)`."""
    in_types = [x.type for x in tangents]
    fitted = lambda *args: list(map(_as_cotangent, pull_back(*args), in_types))
    # Traced now, while what it closes over is still alive.
    body, captured = _traced(fitted, [*(x.type for x in residuals), *out_types])
    saved = [*captured, *residuals]
    results: list[Array] = custom_linear_p.bind(
        *saved, *tangents, pull_back=body, saved=len(saved), out_types=tuple(out_types)
    )
    return results
