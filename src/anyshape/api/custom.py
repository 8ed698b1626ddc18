"""Decorators that change how a function is differentiated."""

import functools
import inspect
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

from anyshape.control.calls import sized_call
from anyshape.control.custom import custom_call, custom_linear
from anyshape.core import Array, pytrees, stage
from anyshape.ops.elementwise import add_tangents
from anyshape.ops.indexmap import or_zeros

from .autodiff import tangents_for
from .boundary import Leaves, of_some_arguments, positions, transformed

Function = Callable[..., Any]


class _CustomDerivative:
    def __init__(self, fun: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun, updated=())
        self.fun, self.nondiff_argnums = fun, nondiff_argnums

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs or getattr(self.fun, "__defaults__", None):
            bound = inspect.signature(self.fun).bind(*args, **kwargs)
            bound.apply_defaults()
            if bound.kwargs:
                raise TypeError("A function with a custom derivative cannot have keyword-only arguments.")
            args = bound.args
        fixed = positions(self.nondiff_argnums, len(args), "nondiff_argnums")
        varying = [position for position in range(len(args)) if position not in fixed]
        inputs = Leaves(tuple(args[position] for position in varying))
        outputs: list[Leaves] = []

        def with_fixed(function: Function) -> Function:
            return of_some_arguments(function, args, {}, varying)

        def function(*arrays: Array) -> list[Array]:
            outputs.append(Leaves(with_fixed(self.fun)(*inputs.rebuild(arrays))))
            return outputs[-1].arrays

        def rule(*arrays: Array) -> list[Array]:
            count = len(inputs.arrays)
            primals = Leaves(inputs.rebuild(arrays[:count]))
            results, tangents = self._differentiate(
                [args[k] for k in sorted(fixed)], with_fixed, primals, arrays[count:]
            )
            if outputs and outputs[0].structure != results.structure:
                raise TypeError(
                    f"The derivative rule returns {results.structure}, but the function {outputs[0].structure}."
                )
            outputs.append(results)
            return [*results.arrays, *tangents]

        results = custom_call(function, rule, inputs.arrays)
        return outputs[0].rebuild(results)

    def _differentiate(
        self, fixed: list[Any], with_fixed: Function, primals: Leaves, tangents: Sequence[Array]
    ) -> tuple[Leaves, list[Array]]:
        raise NotImplementedError


class custom_jvp(_CustomDerivative):
    """A function whose derivative, in both modes, is the rule given to `defjvp`."""

    jvp: Function | None = None

    def defjvp(self, jvp: Function) -> Function:
        """Set `jvp(*nondiff_args, primals, tangents)`, which returns the result and its tangent."""
        self.jvp = jvp
        return jvp

    def defjvps(self, *jvps: Function | None) -> None:
        """Set a rule `(tangent, result, *primals)` for each argument, or `None` where the derivative is zero."""

        def jvp(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
            result = Leaves(self(*primals))
            value = result.rebuild(result.arrays)
            terms = [
                tangents_for(result, rule(t, value, *primals), "tangent")
                for rule, t in zip(jvps, tangents)
                if rule
            ]
            sums = [or_zeros(add_tangents(*parts), x) for x, *parts in zip(result.arrays, *terms)]
            return value, result.rebuild(sums)

        self.jvp = jvp

    def _differentiate(
        self, fixed: list[Any], with_fixed: Function, primals: Leaves, tangents: Sequence[Array]
    ) -> tuple[Leaves, list[Array]]:
        if self.jvp is None:
            raise TypeError(f"{self.fun} has no derivative yet. Give it one with defjvp.")
        result, tangent = self.jvp(*fixed, primals.rebuild(primals.arrays), primals.rebuild(tangents))
        results = Leaves(result)
        return results, list(map(or_zeros, tangents_for(results, tangent, "tangent"), results.arrays))


class custom_vjp(_CustomDerivative):
    """A function whose reverse-mode derivative is the pair of rules given to `defvjp`."""

    rules: tuple[Function, Function] | None = None

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """Set `fwd(*args)`, for the result and residuals, and `bwd(*nondiff_args, residuals, cotangent)`.

        `bwd` returns a tuple with a cotangent, or `None` for zero, for each other argument.
        """
        self.rules = fwd, bwd

    def _differentiate(
        self, fixed: list[Any], with_fixed: Function, primals: Leaves, tangents: Sequence[Array]
    ) -> tuple[Leaves, list[Array]]:
        if self.rules is None:
            raise TypeError(f"{self.fun} has no derivative yet. Give it one with defvjp.")
        fwd, bwd = self.rules
        result, residual = with_fixed(fwd)(*primals.rebuild(primals.arrays))
        results, (saved, saved_structure) = Leaves(result), pytrees.flatten_arrays(residual)

        def pull_back(*arrays: Array) -> list[Any]:
            residuals, cotangent = (
                saved_structure.unflatten(arrays[: len(saved)]),
                results.rebuild(arrays[len(saved) :]),
            )
            args = primals.rebuild(primals.arrays)
            pulled = pytrees.broadcast_prefix(bwd(*fixed, residuals, cotangent), args, "The result of bwd")
            return [None if leaf is None else Leaves(leaf).arrays[0] for leaf in pulled]

        return results, custom_linear(pull_back, saved, tangents, [x.type for x in results.arrays])


def checkpoint(
    fun: Function, *, static_argnums: int | Sequence[int] = (), prevent_cse: bool = True, policy: Any = None
) -> Function:
    """Make reverse mode keep only the arguments of `fun`, and recompute the rest when it is needed.

    `prevent_cse` and `policy` are hints that have no effect here.
    """

    @transformed(fun)
    def call(*args: Any, **kwargs: Any) -> Any:
        static = positions(static_argnums, len(args), "static_argnums")
        traced = [position for position in range(len(args)) if position not in static]
        arrays, structure = pytrees.flatten_arrays(([args[position] for position in traced], kwargs))
        flat = pytrees.Flattened(
            lambda values, keywords: of_some_arguments(fun, args, keywords, traced)(*values), structure
        )
        program, captured = stage(flat, [x.type for x in arrays])
        return flat.out_tree.unflatten(sized_call(program, [], [*captured, *arrays]))

    return call
