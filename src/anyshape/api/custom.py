"""Decorators that change how a function is differentiated."""

import functools
import inspect
from collections.abc import Callable, Sequence
from itertools import compress
from types import SimpleNamespace
from typing import Any

from anyshape.control.calls import sized_call
from anyshape.control.custom import custom_call, custom_linear
from anyshape.core import Array, Tangent, Tracer, dtypes, evaluate, pytrees, stage
from anyshape.ops.elementwise import add_tangents, stop_gradient
from anyshape.ops.indexmap import or_zeros
from anyshape.transforms.flags import negated, spread

from .autodiff import tangents_for
from .boundary import Leaves, entry_point, of_some_arguments, positions, transform
from .wrapper import Wrapper

Function = Callable[..., Any]


class _Arguments:
    """A call's arguments as arrays: those that have derivatives, then any traced ones among the others."""

    def __init__(self, args: Sequence[Any], fixed: Sequence[int]) -> None:
        self.count, self.fixed = len(args), sorted(fixed)
        self.varying = Leaves(tuple(arg for position, arg in enumerate(args) if position not in fixed))
        self.constants, self.structure = pytrees.flatten([args[position] for position in self.fixed])
        self.is_traced = [isinstance(leaf, Tracer) for leaf in self.constants]
        self.arrays = [*self.varying.arrays, *map(stop_gradient, compress(self.constants, self.is_traced))]
        self.given = [args[position] for position in self.fixed]

    def rebuild(self, arrays: Sequence[Array]) -> tuple[list[Any], tuple[Any, ...]]:
        """The arguments without derivatives, and the others."""
        count = len(self.varying.arrays)
        fixed: Any = self.given
        if any(self.is_traced):
            untraced = compress(self.constants, negated(self.is_traced))
            fixed = self.structure.unflatten(spread(arrays[count:], self.is_traced, untraced))
        return fixed, self.varying.rebuild(arrays[:count])

    def in_order(self, fixed: Sequence[Any], varying: Sequence[Any]) -> list[Any]:
        return spread(fixed, [position in self.fixed for position in range(self.count)], varying)


class _CustomDerivative(Wrapper):
    def __new__(cls, *args: Any, **options: Any) -> Any:
        """With options alone, it is a decorator."""
        is_decorator = options and not args and "fun" not in options
        return functools.partial(cls, **options) if is_decorator else super().__new__(cls)

    def __init__(
        self, fun: Function, nondiff_argnums: Sequence[int] = (), nondiff_argnames: Sequence[str] = ()
    ) -> None:
        super().__init__(fun)
        names = list(inspect.signature(fun).parameters) if nondiff_argnames else []
        if unknown := set(nondiff_argnames) - set(names):
            raise TypeError(f"nondiff_argnames has {', '.join(unknown)}, but the function takes {names}.")
        self.fun, self.nondiff_argnums = fun, (*nondiff_argnums, *map(names.index, nondiff_argnames))

    @entry_point
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs or getattr(self.fun, "__defaults__", None):
            bound = inspect.signature(self.fun).bind(*args, **kwargs)
            bound.apply_defaults()
            if kwargs.keys() & bound.kwargs.keys():
                raise TypeError("A function with a custom derivative cannot be given keyword-only arguments.")
            args = bound.args
        inputs = _Arguments(args, positions(self.nondiff_argnums, len(args), "nondiff_argnums"))
        outputs: list[Leaves] = []

        def function(*arrays: Array) -> list[Array]:
            outputs.append(Leaves(self.fun(*inputs.in_order(*inputs.rebuild(arrays)))))
            return outputs[-1].arrays

        def rule(*arrays: Array) -> list[Array]:
            primals, tangents = arrays[: len(inputs.arrays)], arrays[len(inputs.arrays) :]
            results, derivatives = self._differentiate(
                inputs, primals, tangents[: len(inputs.varying.arrays)]
            )
            if not outputs:
                outputs.append(results)
            if outputs[0].structure != results.structure:
                raise TypeError(
                    f"The derivative rule returns {pytrees.describe(results.structure)}, but the function "
                    f"{pytrees.describe(outputs[0].structure)}."
                )
            return [*results.arrays, *derivatives]

        results = custom_call(function, rule, inputs.arrays)
        return outputs[0].rebuild(results)

    def _differentiate(
        self, inputs: _Arguments, primals: Sequence[Array], tangents: Sequence[Array]
    ) -> tuple[Leaves, list[Array]]:
        raise NotImplementedError

    def _pair(self, result: Any, rule: str, meaning: str) -> tuple[Any, Any]:
        if not (isinstance(result, tuple | list) and len(result) == 2):
            name = getattr(self.fun, "__name__", "a function")
            raise TypeError(f"The {rule} rule of {name} must return a pair: (result, {meaning}).")
        return result[0], result[1]


class custom_jvp(_CustomDerivative):
    """A function whose derivative, in both modes, is the rule given to `defjvp`."""

    jvp: Function | None = None

    def defjvp(self, jvp: Function, symbolic_zeros: bool = False) -> Function:
        """Set `jvp(*nondiff_args, primals, tangents)`, which returns the result and its tangent.

        `symbolic_zeros` is a hint: tangents are always arrays, and the compiler drops the work on zeros.
        """
        self.jvp = jvp
        return jvp

    def defjvps(self, *jvps: Function | None) -> None:
        """Set a rule `(tangent, result, *primals)` for each argument, or `None` for a derivative of zero."""
        if self.nondiff_argnums:
            raise TypeError("defjvps cannot be used with nondiff_argnums. Use defjvp.")

        def jvp(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
            if len(jvps) != len(primals):
                raise TypeError(f"defjvps was given {len(jvps)} rules for {len(primals)} arguments.")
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
        self, inputs: _Arguments, primals: Sequence[Array], tangents: Sequence[Array]
    ) -> tuple[Leaves, list[Array]]:
        if self.jvp is None:
            raise TypeError(f"{self.fun} has no derivative yet. Give it one with defjvp.")
        fixed, args = inputs.rebuild(primals)
        result, tangent = self._pair(
            self.jvp(*fixed, args, inputs.varying.rebuild(tangents)), "jvp", "tangent"
        )
        results = Leaves(result)
        return results, list(map(or_zeros, tangents_for(results, tangent, "tangent"), results.arrays))


def _cotangents(pulled: Any, args: tuple[Any, ...]) -> list[Tangent]:
    """One for each leaf of `args`. `None` may stand for a whole subtree, but an array only for a leaf."""
    if not (isinstance(pulled, tuple | list) and len(pulled) == len(args)):
        raise TypeError(
            f"A custom_vjp's bwd must return a tuple of {len(args)}, with an entry for each argument."
        )
    entries = pytrees.broadcast_prefix(pulled, args, "The result of bwd")
    if sum(entry is not None for entry in entries) != len(pytrees.flatten(pulled)[0]):
        found, wanted = pytrees.flatten(pulled)[1], pytrees.flatten(args)[1]
        raise TypeError(f"A custom_vjp's bwd returned {found} for the arguments {wanted}.")
    return [None if entry is None else Leaves(entry).arrays[0] for entry in entries]


def _marked(args: tuple[Any, ...]) -> Any:
    leaves, structure = pytrees.flatten(args)
    return structure.unflatten(
        [SimpleNamespace(value=x, perturbed=dtypes.is_inexact(x.dtype)) for x in leaves]
    )


class custom_vjp(_CustomDerivative):
    """A function whose reverse-mode derivative is the pair of rules given to `defvjp`."""

    rules: tuple[Function, Function] | None = None

    def defvjp(
        self, fwd: Function, bwd: Function, symbolic_zeros: bool = False, optimize_remat: bool = False
    ) -> None:
        """Set `fwd(*args)`, for the result and residuals, and `bwd(*nondiff_args, residuals, cotangent)`.

        `bwd` returns a tuple with a cotangent, or `None` for zero, for each other argument.
        With `symbolic_zeros`, `fwd` gets each array as an object with the attributes `value` and `perturbed`.
        `optimize_remat` is a hint that has no effect here.
        """
        self.rules, self.marks_primals = (fwd, bwd), symbolic_zeros

    def _differentiate(
        self, inputs: _Arguments, primals: Sequence[Array], tangents: Sequence[Array]
    ) -> tuple[Leaves, list[Array]]:
        if self.rules is None:
            raise TypeError(f"{self.fun} has no derivative yet. Give it one with defvjp.")
        (fwd, bwd), (fixed, args) = self.rules, inputs.rebuild(primals)
        given = _marked(args) if self.marks_primals else args
        result, residual = self._pair(fwd(*inputs.in_order(fixed, given)), "fwd", "residuals")
        results, (saved, saved_structure) = Leaves(result), pytrees.flatten_arrays(residual)

        def pull_back(*arrays: Array) -> list[Tangent]:
            residuals = saved_structure.unflatten(arrays[: len(saved)])
            return _cotangents(bwd(*fixed, residuals, results.rebuild(arrays[len(saved) :])), args)

        return results, custom_linear(pull_back, saved, tangents, [x.type for x in results.arrays])


def closure_convert(fun: Function, *example_args: Any) -> tuple[Function, list[Array]]:
    """`fun` with the arrays that it closes over as further arguments, and those arrays.

    A function with a custom derivative can be differentiated only in its arguments, so pass those to it.
    """
    arrays, structure = pytrees.flatten_arrays(example_args)
    flat = pytrees.Flattened(fun, structure)
    program, closure = stage(flat, [x.type for x in arrays])

    def converted(*args: Any) -> Any:
        own, closed_over = (
            pytrees.flatten_arrays(part)[0] for part in (args[: len(example_args)], args[len(example_args) :])
        )
        return flat.out_tree.unflatten(evaluate(program, [*closed_over, *own]))

    return converted, closure


@transform
def checkpoint(
    fun: Function,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    prevent_cse: bool = True,
    policy: Any = None,
) -> Function:
    """Make reverse mode keep only the arguments of `fun`, and recompute the rest when it is needed.

    `prevent_cse` and `policy` are hints that have no effect here.
    """

    names = [static_argnames] if isinstance(static_argnames, str) else static_argnames
    parameters = list(inspect.signature(fun).parameters) if names else []

    def call(*args: Any, **kwargs: Any) -> Any:
        static = positions(static_argnums, len(args), "static_argnums")
        static += [parameters.index(name) for name in names if name in parameters]
        traced = [position for position in range(len(args)) if position not in static]
        fixed = {name: kwargs.pop(name) for name in names if name in kwargs}
        arrays, structure = pytrees.flatten_arrays(([args[position] for position in traced], kwargs))
        flat = pytrees.Flattened(
            lambda values, keywords: of_some_arguments(fun, args, keywords | fixed, traced)(*values),
            structure,
        )
        program, captured = stage(flat, [x.type for x in arrays])
        return flat.out_tree.unflatten(sized_call(program, [], [*captured, *arrays]))

    return call


remat = checkpoint
