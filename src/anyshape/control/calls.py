"""Regions that run one body once: the compiled call, the sized call and the conditional."""

from collections.abc import Sequence
from typing import Any

from anyshape.core import EAGER, Array, Concrete, Program, evaluate, state
from anyshape.core.resident import Resident
from anyshape.dims import Dim
from anyshape.ops.indexmap import with_batch_axis

from .parallel import parallel_map, roles_of
from .region import Params, Region, controls_and_operands, run_compiled, single_run


class _CompiledCall(Region):
    """`jit` under a transform that runs eagerly. The parameter `sizes` binds the body's symbols."""

    def interpret(self, controls: list[Array], operands: list[Array], **params: Any) -> list[Array]:
        (body,) = params["bodies"]
        return evaluate(body, operands, dict(zip(body.symbols, params["sizes"])))

    def run(self, args: Sequence[Any], params: Params) -> list[Array]:
        if state.jit_is_disabled:
            return super().run(args, params)
        return run_compiled(params["bodies"][0], params["sizes"], args)

    def stage(self, trace: Any, args: Sequence[Array], params: Params) -> list[Array]:
        return self.interpret([], list(args), **params)


class _SizedCall(Region):
    """Its controls are int64 scalars that bind the body's symbols, which no operand or result type has."""

    def interpret(self, controls: list[Array], operands: list[Array], **params: Any) -> list[Array]:
        (body,) = params["bodies"]
        return evaluate(body, operands, dict(zip(body.symbols, map(int, controls))))

    def batch_items(
        self, args: Any, batched: Sequence[bool], params: Params
    ) -> tuple[list[Array], list[bool]]:
        sizes, operands = controls_and_operands(args, params)
        batched_sizes, batched = controls_and_operands(batched, params)
        sizes = with_batch_axis(sizes, batched_sizes)
        results = parallel_map(params["bodies"][0], sizes[0].shape[0], sizes, operands, roles_of(batched))
        return results, [True] * len(results)


class _Cond(Region):
    """Its control is the int64 position of the body to run."""

    def interpret(self, controls: list[Array], operands: list[Array], **params: Any) -> list[Array]:
        return evaluate(params["bodies"][int(controls[0])], operands)


compiled_call_p, sized_call_p, cond_p = _CompiledCall("jit"), _SizedCall("sized_call"), _Cond("cond")


def compiled_call(body: Program, sizes: Sequence[Dim], args: Sequence[Array]) -> list[Array]:
    """Run `body` as one piece of machine code, or make it part of the program that is being staged."""
    bound: dict[Any, Any] = dict(zip(body.symbols, sizes))
    is_eager = state.trace is EAGER and not state.jit_is_disabled
    if is_eager and Resident in map(type, args) and all(isinstance(x, Concrete) for x in args):
        return run_compiled(body, list(bound.values()), args)
    # A size that the body defines has no name in the types of a call.
    if state.trace.is_staged or body.defined_symbols:
        return evaluate(body, args, bound)
    params = single_run([body], [type_.with_sizes(bound) for type_ in body.out_types])
    results: list[Array] = compiled_call_p.bind(*args, **params, sizes=tuple(sizes))
    return results


def sized_call(body: Program, sizes: Sequence[Array], args: Sequence[Array]) -> list[Array]:
    """Run `body` with its symbols bound to `sizes`. Reverse mode keeps only the arguments, and recomputes."""
    results: list[Array] = sized_call_p.bind(*sizes, *args, **single_run([body]))
    return results


def cond(position: Array, bodies: Sequence[Program], args: Sequence[Array]) -> list[Array]:
    results: list[Array] = cond_p.bind(position, *args, **single_run(bodies))
    return results
