"""Matching arguments and results against shape specs."""

from collections.abc import Mapping, Sequence
from typing import Any

from anyshape import dims
from anyshape.core import Array, as_array, pytrees, require, scalar
from anyshape.core.dtypes import INT64
from anyshape.dims import Dim, Shape, Symbol
from anyshape.errors import ShapeError, located
from anyshape.ops.arithmetic import maximum
from anyshape.ops.conform import cast_shape


def check_specs(specs: Any, name: str) -> None:
    if not isinstance(specs, list | tuple):
        advice = f"must be a list with a spec for each argument, as in ['(n, 3)', None], not {specs!r}."
        raise TypeError(located(f"{name} {advice}"))
    for spec in pytrees.flatten(specs)[0]:
        dims.parse_spec(spec)


def leaf_specs(specs: Any, args: Sequence[Any], name: str) -> list[Any]:
    """A parsed spec, or `None`, for each leaf of `args`. A string stands for every leaf below it."""
    check_specs(specs, name)
    if len(specs) != len(args):
        raise TypeError(
            located(f"{name} needs a spec, or None, for each of the {len(args)} arguments, not {specs!r}.")
        )
    return [
        spec if spec is None else dims.parse_spec(spec)
        for spec in pytrees.broadcast_prefix(specs, tuple(args), name)
    ]


def solve(specs: Sequence[Shape], shapes: Sequence[Shape]) -> dict[str, Dim]:
    """The value of each name in finalized `specs`, checked against all of `shapes`."""
    sizes = dims.solve_sizes([pair for spec, shape in zip(specs, shapes) for pair in zip(spec, shape)])
    for spec, shape in zip(specs, shapes):
        for wanted, actual in zip(spec, shape):
            if (solved := dims.substitute(wanted, sizes)) != actual:
                given = ", ".join(
                    f"{name} = {sizes[name]}" for name in dims.names_in([wanted]) if isinstance(name, str)
                )
                reason = f", as {given}" if given else ""
                require(
                    solved,
                    "==",
                    actual,
                    f"The shape {shape} does not fit the spec {spec}: {{1}} should be {{0}}{reason}.",
                )
    for name, size in sizes.items():
        require(0, "<=", size, f"The shapes give {name} = {{1}}, but a size cannot be negative.")
    return sizes


def positive_part(size: Any) -> Array:
    """`max(size, 0)`, where sizes are computed as arrays."""
    return maximum(as_array(size), scalar(0, INT64))


def new_symbols(names: Sequence[str]) -> tuple[list[Symbol], dict[str, Dim]]:
    """Symbols for one call, and the substitution that puts them into its specs."""
    symbols = [Symbol(name) for name in names]
    return symbols, {symbol.name: symbol.size for symbol in symbols}


def as_declared(
    results: Sequence[Array], structure: pytrees.TreeDef, out_shape: Any, sizes: Mapping[str, Dim]
) -> list[Array]:
    """The results at the shapes that `out_shape` declares: compared as if sizes were large, then guarded."""
    specs, declared_structure = pytrees.flatten(out_shape)
    parsed = [tuple(dims.parse_spec(spec)) for spec in specs]
    shown = declared_structure.unflatten(parsed), structure.unflatten([x.shape for x in results])
    problem = "Output shapes should be {} but are {}".format(*shown)
    if declared_structure.is_leaf():
        parsed *= len(results)
    elif declared_structure != structure:
        raise ShapeError(f"{problem}.")
    try:
        declared = [
            dims.eval_poly_shape(dims.finalize_spec(spec, x.shape), sizes) for spec, x in zip(parsed, results)
        ]
    except ShapeError:
        raise ShapeError(f"{problem}.") from None
    for x, shape in zip(results, declared):
        if list(map(dims.when_large, x.shape)) != list(map(dims.when_large, shape)):
            raise ShapeError(f"{problem}.")
    return [cast_shape(x, shape, problem) for x, shape in zip(results, declared)]
