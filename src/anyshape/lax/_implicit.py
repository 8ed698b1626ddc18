"""Derivatives of a solution that come from its equation, and not from the steps of its solver."""

from collections.abc import Callable
from typing import Any

from anyshape.api.autodiff import jvp, linear_transpose, linearize
from anyshape.api.custom import closure_convert, custom_jvp
from anyshape.control.linear_solve import linear_solve_p
from anyshape.core import Array, Program, stage_closed
from anyshape.core.pytrees import flatten_arrays
from anyshape.ops.choice import convert
from anyshape.ops.conform import cast_shape
from anyshape.ops.elementwise import stop_gradient

Function = Callable[..., Any]


def _like(model: Any, value: Any, source: str) -> Any:
    (wanted, structure), (arrays, found) = flatten_arrays(model), flatten_arrays(value)
    if found != structure:
        raise TypeError(f"The {source} must return the structure {structure}, not {found}.")
    problem = f"The {source} must return the shapes {[x.shape for x in wanted]}"
    return structure.unflatten([cast_shape(x, like.shape, problem) for x, like in zip(arrays, wanted)])


def custom_root(
    f: Function, initial_guess: Any, solve: Function, tangent_solve: Function, has_aux: bool = False
) -> Any:
    """The root `solve(f, initial_guess)`, differentiated through `f(root) == 0` and what `f` closes over.

    `tangent_solve(g, y)` must return the `x` for which the linear function `g` gives `y`. With `has_aux`,
    `solve` returns `(root, aux)`, and so does this.
    """
    solver, solver_closure = closure_convert(lambda: solve(f, initial_guess))
    solved = solver(*map(stop_gradient, solver_closure))
    found, aux = solved if has_aux else (solved, None)
    found = _like(initial_guess, found, "solve of custom_root")
    residual, parameters = closure_convert(lambda x: _like(x, f(x), "f of custom_root"), found)

    @custom_jvp
    def root(found: Any, parameters: list[Array]) -> Any:
        return found

    @root.defjvp
    def move_root(primals: tuple[Any, Any], tangents: tuple[Any, Any]) -> tuple[Any, Any]:
        x, parameters = root(*primals), primals[1]
        drift, structure = flatten_arrays(jvp(lambda p: residual(x, *p), [parameters], [tangents[1]])[1])
        slope = linearize(lambda x: residual(x, *parameters), x)[1]
        return x, _like(
            x, tangent_solve(slope, structure.unflatten([-y for y in drift])), "tangent_solve of custom_root"
        )

    result = root(found, parameters)
    return (result, aux) if has_aux else result


def custom_linear_solve(
    matvec: Function,
    b: Any,
    solve: Function,
    transpose_solve: Function | None = None,
    symmetric: bool = False,
    has_aux: bool = False,
) -> Any:
    """`solve(matvec, b)`, differentiated through `matvec(x) == b` and what the linear `matvec` closes over.

    Reverse mode calls `transpose_solve(vecmat, b)`, or if `matvec` is `symmetric` by default `solve` again.
    With `has_aux` the solvers return `(x, aux)`, and so does this.
    """
    given, structure = flatten_arrays(b)
    arrays = [convert(x, x.dtype) for x in given]
    b, types = structure.unflatten(arrays), [x.type for x in arrays]
    vecmat = matvec if symmetric else lambda y: linear_transpose(matvec, b)(y)[0]
    transpose_solve = solve if symmetric and transpose_solve is None else transpose_solve
    without_aux: Function = (lambda solved: solved[0]) if has_aux else (lambda solved: solved)
    functions = {"matvec": matvec, "solve": lambda y: without_aux(solve(matvec, y))}
    if transpose_solve:
        functions["transposed"] = lambda y: without_aux(transpose_solve(vecmat, y))
    opened = {name: closure_convert(function, b) for name, function in functions.items()}
    parameters = list({id(x): x for _, closure in opened.values() for x in closure}.values())

    def program_of(name: str) -> Program:
        def run(*xs: Array) -> list[Array]:
            (call, closure), inner = opened[name], dict(zip(map(id, parameters), xs))
            result = call(structure.unflatten(xs[len(parameters) :]), *(inner[id(x)] for x in closure))
            results = flatten_arrays(_like(b, result, "functions of custom_linear_solve"))[0]
            return [convert(x, type_.dtype) for x, type_ in zip(results, types)]

        return stage_closed(run, [*(x.type for x in parameters), *types])

    programs = {"transposed": None} | {name: program_of(name) for name in opened}
    x = structure.unflatten(linear_solve_p.bind(*parameters, *arrays, **programs))
    if not has_aux:
        return x
    solver, closure = closure_convert(lambda: solve(matvec, b)[1])
    return x, solver(*map(stop_gradient, closure))
