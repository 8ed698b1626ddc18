"""Derivatives of a solution that come from its equation, and not from the steps of its solver."""

from collections.abc import Callable
from typing import Any

from anyshape.api.autodiff import jvp, linearize
from anyshape.api.custom import custom_jvp
from anyshape.core import Array, evaluate, stage
from anyshape.core.pytrees import Flattened, flatten_arrays
from anyshape.ops.conform import cast_shape
from anyshape.ops.elementwise import stop_gradient

Function = Callable[..., Any]


def _opened(function: Function, *args: Any) -> tuple[Function, list[Array]]:
    """`function` with the arrays that it closes over as a first argument, and those arrays."""
    arrays, structure = flatten_arrays(args)
    flat = Flattened(function, structure)
    program, closure = stage(flat, [x.type for x in arrays])
    call = lambda closure, *args: flat.out_tree.unflatten(
        evaluate(program, [*closure, *flatten_arrays(args)[0]])
    )
    return call, closure


def _like(model: Any, value: Any, source: str) -> Any:
    (wanted, structure), (arrays, found) = flatten_arrays(model), flatten_arrays(value)
    if found != structure:
        raise TypeError(f"The {source} of custom_root must return the structure {structure}, not {found}.")
    problem = f"The {source} of custom_root must return the shapes {[x.shape for x in wanted]}"
    return structure.unflatten([cast_shape(x, like.shape, problem) for x, like in zip(arrays, wanted)])


def custom_root(
    f: Function, initial_guess: Any, solve: Function, tangent_solve: Function, has_aux: bool = False
) -> Any:
    """The root `solve(f, initial_guess)`, differentiated through `f(root) == 0` and what `f` closes over.

    `tangent_solve(g, y)` must return the `x` for which the linear function `g` gives `y`. With `has_aux`,
    `solve` returns `(root, aux)`, and so does this.
    """
    solver, solver_closure = _opened(lambda: solve(f, initial_guess))
    solved = solver([*map(stop_gradient, solver_closure)])
    found, aux = solved if has_aux else (solved, None)
    found = _like(initial_guess, found, "solve")
    residual, parameters = _opened(lambda x: _like(x, f(x), "f"), found)

    @custom_jvp
    def root(found: Any, parameters: list[Array]) -> Any:
        return found

    @root.defjvp
    def move_root(primals: tuple[Any, Any], tangents: tuple[Any, Any]) -> tuple[Any, Any]:
        x, parameters = root(*primals), primals[1]
        drift, structure = flatten_arrays(jvp(lambda p: residual(p, x), [parameters], [tangents[1]])[1])
        slope = linearize(lambda x: residual(parameters, x), x)[1]
        return x, _like(x, tangent_solve(slope, structure.unflatten([-y for y in drift])), "tangent_solve")

    result = root(found, parameters)
    return (result, aux) if has_aux else result
