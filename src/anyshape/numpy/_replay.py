"""Keeps repeated eager calls on small arrays short, by replaying the NumPy calls that they come to.

On small arrays, promoting, checking and inferring types takes several times as long as the arithmetic. The
steps are found by tracing the function itself, so that they cannot disagree with it.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from anyshape import config
from anyshape.api.boundary import without_library_frames
from anyshape.control.custom import custom_call_p
from anyshape.core import (
    EAGER,
    Array,
    Atom,
    Concrete,
    Data,
    Equation,
    Primitive,
    Program,
    Trace,
    Var,
    evaluate,
    pytrees,
    quietly,
    stage_closed,
    state,
    under,
)
from anyshape.dims.source import Source, listed
from anyshape.ops.linalg.kinds import Composite

_Function = TypeVar("_Function", bound=Callable[..., Any])
_LARGEST_ARRAY, _MOST_SIGNATURES = 4096, 512
_CALLS_BEFORE_TRACING = 4  # Tracing costs about as much as this many calls.
_LARGEST_STEP = 1 << 16  # A replay frees no array until it ends.
_OPTIONS = frozenset([type(None), bool, int, str])


class _WithoutRules(Trace):
    """A replay is never differentiated, so it takes apart what is one primitive only for its derivative."""

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        if primitive is custom_call_p:
            return evaluate(params["body"], args)
        if isinstance(primitive, Composite):
            return primitive.run(args, params)
        with under(self.parent):
            return self.parent.process(primitive, args, params)


def _is_plain(equation: Equation) -> bool:
    sizes = [var.type.size for var in equation.outputs]
    is_small = all(isinstance(size, int) and size <= _LARGEST_STEP for size in sizes)
    return is_small and type(equation.primitive).run is Primitive.run and not equation.symbols()


def _steps(function: Callable[..., Any], args: Any, kwargs: Any) -> Callable[..., Any] | None:
    """The call as a function of the data of its arrays, if it is only plain primitives."""
    given, structures = [*args, *kwargs.values()], []

    def of_arrays(*arrays: Array) -> list[Array]:
        remaining = iter(arrays)
        traced = [next(remaining) if type(x) is Concrete else x for x in given]
        with _WithoutRules():
            result = function(*traced[: len(args)], **dict(zip(kwargs, traced[len(args) :])))
        leaves, structure = pytrees.flatten(result)
        structures.append(structure)
        return leaves

    try:
        program = stage_closed(of_arrays, [x.type for x in given if type(x) is Concrete])
    except (TypeError, ValueError):  # An array stands for a size or an axis, or its values give a shape.
        return None
    return _as_python(program, structures[0]) if all(map(_is_plain, program.equations)) else None


def _as_python(program: Program, structure: Any) -> Callable[..., Any]:
    source = Source()
    names = {var: source.fresh() for var in program.inputs}
    folded: dict[Var, Data] = {}
    """The results that depend on no argument."""

    def data(atom: Atom) -> Data:
        return folded[atom] if isinstance(atom, Var) else atom.data

    def name(atom: Atom) -> str:
        return names[atom] if isinstance(atom, Var) and atom in names else source.constant(data(atom))

    for equation in program.equations:
        primitive, results = equation.primitive, equation.outputs
        compute = functools.partial(primitive.compute, **equation.params)
        if names.keys().isdisjoint(equation.variables):
            values = primitive.as_list(quietly(compute, *map(data, equation.inputs)))
            folded.update({var: np.asarray(value, var.type.dtype) for var, value in zip(results, values)})
            continue
        call = f"{source.constant(compute)}({listed(map(name, equation.inputs))})"
        for var, value in zip(
            results, source.unpack(call, len(results)) if primitive.multiple_results else [call]
        ):
            names[var] = source.assign(
                f"{source.constant(np.asarray)}({value}, {source.constant(var.type.dtype)})"
            )
    outputs = [f"{source.constant(Concrete)}({name(x)}, {x.type.weak})" for x in program.outputs]
    whole = (
        outputs[0] if structure.is_leaf() else f"{source.constant(structure.unflatten)}([{listed(outputs)}])"
    )
    source.lines.append(f"return {whole}")
    return source.function(map(name, program.inputs))


def _is_option(value: Any) -> bool:
    if type(value) is float:  # -0.0 equals 0.0, and NaN not even itself.
        return abs(value) > 0 or str(value) == "0.0"
    is_shape = type(value) is tuple and all(type(x) is int for x in value)
    return type(value) in _OPTIONS or is_shape or isinstance(value, type | np.dtype)


def replayed(function: _Function) -> _Function:
    """Decorate a function that does the same whether or not its arrays are traced."""
    known: dict[tuple[Any, ...], Any] = {}
    """For each signature, its steps, or `None` if it has none, or so far only the number of its calls."""

    def eagerly(args: Any, kwargs: Any) -> Any:
        key: list[Any] = [config.default_float, *kwargs]
        values = []
        for x in (*args, *kwargs.values()) if kwargs else args:
            if type(x) is Concrete and (data := x.data).size <= _LARGEST_ARRAY:
                key += data.shape, data.dtype, x.weak
                values.append(data)
            elif _is_option(x):
                key += type(x), x
            else:
                return None
        steps = known.get(signature := tuple(key), 0)
        if type(steps) is not int:
            try:
                return steps and quietly(steps, *values)
            except (ValueError, IndexError):  # A check failed. The general path names the user's line.
                return None
        result = function(*args, **kwargs)
        if len(known) >= _MOST_SIGNATURES:
            known.clear()
        if steps < _CALLS_BEFORE_TRACING:
            known[signature] = steps + 1
        else:
            has_arrays = all(type(x) is Concrete for x in pytrees.flatten(result)[0])
            known[signature] = _steps(function, args, kwargs) if has_arrays else None
        return result

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            result = eagerly(args, kwargs) if state.trace is EAGER else None
            return function(*args, **kwargs) if result is None else result
        except Exception as error:
            without_library_frames(error)
            raise

    return cast(_Function, call)
