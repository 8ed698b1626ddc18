"""Derivatives of functions of pytrees."""

import inspect
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from anyshape.core import Array, Ragged, Tangent, dtypes, evaluate, pytrees, scalar
from anyshape.errors import located
from anyshape.ops.choice import convert
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexmap import or_zeros, zeros
from anyshape.transforms import jvp as forward
from anyshape.transforms.flags import negated, spread
from anyshape.transforms.partial import Remainder, partial_eval
from anyshape.transforms.transpose import pull_back

from .boundary import Leaves, entry_point, of_some_arguments, positions, transform
from .devices import beside
from .inspection import type_of
from .ragged_checks import require_same_sizes

Function = Callable[..., Any]
INTEGER_ADVICE = "Convert the argument, as in 3.0 for 3, or leave it out of argnums."


def tangents_for(primals: Leaves, tree: Any, name: str) -> list[Tangent]:
    """The leaves of `tree`, each checked against its primal. Integers have no tangent."""
    given = Leaves(tree)
    if given.structure != primals.structure:
        found, wanted = map(pytrees.describe, (given.structure, primals.structure))
        raise TypeError(located(f"The {name}s have the structure {found}. Give them the structure {wanted}."))
    for primal_leaf, leaf in zip(primals.leaves, given.leaves):
        if isinstance(primal_leaf, Ragged) or isinstance(leaf, Ragged):
            require_same_sizes(primal_leaf, leaf, f"A {name} does not fit its Ragged")

    def fitted(primal: Array, tangent: Array) -> Tangent:
        if not dtypes.is_inexact(primal.dtype):
            return None
        if tangent.dtype != primal.dtype and not (tangent.weak_type or primal.weak_type):
            raise TypeError(f"The {name} of a {primal.type} must have its dtype, not {tangent.dtype}.")
        tangent = cast_shape(
            tangent, primal.shape, f"The {name} of a {primal.type} has shape {tangent.shape}"
        )
        return convert(tangent, primal.dtype, primal.weak_type and tangent.weak_type)

    return list(map(fitted, primals.arrays, given.arrays))


class _Call:
    """A function of pytrees as a function of arrays. A call leaves the results' structure in `outputs`."""

    def __init__(self, function: Function, primals: Sequence[Any], has_aux: bool) -> None:
        self.function, self.inputs, self.has_aux = function, Leaves(tuple(primals)), has_aux

    def __call__(self, *arrays: Array) -> list[Array]:
        result = self.function(*self.inputs.rebuild(arrays))
        if self.has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
            raise TypeError("With has_aux=True the function must return a pair: (output, auxiliary data).")
        result, aux = result if self.has_aux else (result, None)
        self.outputs = Leaves(result)
        self.aux_leaves, self.aux_structure = pytrees.flatten(aux)
        self.is_traced = [isinstance(leaf, Array | Ragged) for leaf in self.aux_leaves]
        self.traced_aux = Leaves(list(compress(self.aux_leaves, self.is_traced)))
        return [*self.outputs.arrays, *self.traced_aux.arrays]

    def jvp(self, tangents: Sequence[Tangent]) -> list[Array]:
        """The outputs' tangents. It leaves the results themselves in `outputs` and `aux`."""
        results, result_tangents = forward.jvp(self, self.inputs.arrays, tangents)
        count = len(self.outputs.arrays)
        self.outputs.arrays = results[:count]
        untraced = compress(self.aux_leaves, negated(self.is_traced))
        self.aux = self.aux_structure.unflatten(
            spread(self.traced_aux.rebuild(results[count:]), self.is_traced, untraced)
        )
        return list(map(or_zeros, result_tangents[:count], results))

    def linearize(self) -> Remainder:
        is_inexact = [dtypes.is_inexact(x.dtype) for x in self.inputs.arrays]
        types = [x.type for x in self.inputs.arrays]
        return partial_eval(lambda *ts: self.jvp(spread(compress(ts, is_inexact), is_inexact)), types)

    def results(self, derivative: Any) -> tuple[Any, ...]:
        return (self.outputs.rebuild(self.outputs.arrays), derivative, *([self.aux] if self.has_aux else []))

    def pull_back(self, linear: Remainder, cotangents: Sequence[Tangent]) -> Any:
        cotangents = [c if c is None else beside(c, y) for c, y in zip(cotangents, self.outputs.arrays)]
        return self.inputs.rebuild(list(map(or_zeros, pull_back(linear, cotangents), self.inputs.arrays)))


@entry_point
def jvp(
    fun: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """`fun(*primals)` and its derivative in the direction `tangents`, then the aux data if `has_aux`."""
    if not (isinstance(primals, tuple | list) and isinstance(tangents, tuple | list)):
        raise TypeError("jvp takes the primals and the tangents as tuples, with one entry for each argument.")
    call = _Call(fun, primals, has_aux)
    derivative = call.jvp(tangents_for(call.inputs, tuple(tangents), "tangent"))
    return call.results(call.outputs.rebuild(derivative))


@entry_point
def linearize(fun: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, and the function from tangents to its derivative, which does not run `fun` again."""
    call = _Call(fun, primals, has_aux)
    linear = call.linearize()

    def push_forward(*tangents: Any) -> Any:
        given = map(or_zeros, tangents_for(call.inputs, tangents, "tangent"), call.inputs.arrays)
        unknown = evaluate(linear.program, [*linear.residuals, *given])
        return call.outputs.rebuild(spread(unknown, linear.is_unknown, linear.known))

    return call.results(push_forward)


@entry_point
def vjp(fun: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, and the function from a cotangent of that to a tuple of the primals' cotangents."""
    call = _Call(fun, primals, has_aux)
    linear = call.linearize()
    return call.results(
        lambda cotangent: call.pull_back(linear, tangents_for(call.outputs, cotangent, "cotangent"))
    )


@entry_point
def linear_transpose(fun: Function, *primals: Any) -> Function:
    """The transpose of the linear function `fun`. Only the shapes and dtypes of `primals` matter."""
    leaves, structure = pytrees.flatten(primals)
    types = [type_of(leaf) for leaf in leaves]
    args: Any = structure.unflatten(map(zeros, types))
    call = _Call(fun, args, has_aux=False)
    linear = partial_eval(call, types)
    return lambda cotangent: call.pull_back(linear, tangents_for(call.outputs, cotangent, "cotangent"))


def _check_differentiable(call: _Call, holomorphic: bool, allow_int: bool) -> None:
    for x in call.inputs.arrays:
        if holomorphic and x.dtype.kind != "c":
            raise TypeError(f"With holomorphic=True the arguments must be complex, not {x.dtype}.")
        if not (dtypes.is_inexact(x.dtype) or allow_int):
            problem = f"grad needs float or complex arguments, not {dtypes.describe(x.dtype)}."
            raise TypeError(located(f"{problem} {INTEGER_ADVICE}"))


def _seed(outputs: Leaves, holomorphic: bool) -> Array:
    if not outputs.structure.is_leaf() or outputs.arrays[0].shape:
        found = outputs.arrays[0].type if outputs.structure.is_leaf() else pytrees.describe(outputs.structure)
        problem = f"grad needs a function that returns one scalar, not {found}."
        raise TypeError(located(f"{problem} Sum it, or use jacobian or has_aux."))
    dtype = outputs.arrays[0].dtype
    if dtype.kind != "fc"[holomorphic]:
        advice = "Pass holomorphic=True, or use vjp." if dtype.kind == "c" else "Convert it with astype."
        wanted = "complex" if holomorphic else "float"
        raise TypeError(located(f"grad needs a {wanted} result, not {dtype}. {advice}"))
    return scalar(1, dtype, outputs.arrays[0].weak_type)


@transform
def value_and_grad(
    fun: Function,
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Callable[..., tuple[Any, Any]]:
    """A function for the scalar `fun` and its gradient with respect to the arguments `argnums`.

    With `has_aux`, `fun` returns `(scalar, aux)` and the result is `((scalar, aux), gradient)`.
    """

    def evaluate_both(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        chosen = positions(argnums, len(args), "argnums")
        call = _Call(of_some_arguments(fun, args, kwargs, chosen), [args[k] for k in chosen], has_aux)
        _check_differentiable(call, holomorphic, allow_int)
        linear = call.linearize()
        gradient = call.pull_back(linear, [_seed(call.outputs, holomorphic)])
        value = call.outputs.arrays[0]
        return (value, call.aux) if has_aux else value, gradient[0] if isinstance(argnums, int) else gradient

    return evaluate_both


@transform
def grad(
    fun: Function,
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Function:
    """The gradient of the scalar `fun` with respect to the arguments `argnums`.

    With `has_aux`, `fun` returns `(scalar, aux)` and the result is `(gradient, aux)`.
    """
    both = inspect.unwrap(value_and_grad)(fun, argnums, has_aux, holomorphic, allow_int)

    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, result = both(*args, **kwargs)
        return (result, value[1]) if has_aux else result

    return gradient
