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
    Primitive,
    Trace,
    Var,
    evaluate,
    quietly,
    stage_closed,
    state,
    under,
)
from anyshape.dims.source import Source, listed
from anyshape.errors import ConcretizationTypeError

_Function = TypeVar("_Function", bound=Callable[..., Any])
_LARGEST_ARRAY, _MOST_SIGNATURES = 4096, 512
_CALLS_BEFORE_TRACING = 4  # Tracing costs about as much as this many calls.
_LARGEST_STEP = 1 << 16  # A replay frees no array until it ends.
_OPTIONS = frozenset([type(None), bool, int, str])


class _WithoutRules(Trace):
    """A replay is never differentiated, so it takes the body of a function with a custom derivative."""

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        if primitive is custom_call_p:
            return evaluate(params["body"], args)
        with under(self.parent):
            return self.parent.process(primitive, args, params)


def _steps(function: Callable[..., Any], args: Any, kwargs: Any) -> Callable[..., Array] | None:
    """The call as a function of the data of its positional arrays, if it is only plain primitives."""

    def of_arrays(*arrays: Array) -> list[Array]:
        remaining = iter(arrays)
        with _WithoutRules():
            return [function(*(next(remaining) if type(x) is Concrete else x for x in args), **kwargs)]

    try:
        program, source = stage_closed(of_arrays, [x.type for x in args if type(x) is Concrete]), Source()
    except ConcretizationTypeError:  # An array stands for a size or an axis.
        return None
    names = {var: source.fresh() for var in program.inputs}
    folded: dict[Var, Data] = {}
    """The results that depend on no argument."""

    def data(atom: Atom) -> Data:
        return folded[atom] if isinstance(atom, Var) else atom.data

    def name(atom: Atom) -> str:
        return names[atom] if isinstance(atom, Var) and atom in names else source.constant(data(atom))

    for equation in program.equations:
        primitive = equation.primitive
        if equation.effect or primitive.multiple_results or type(primitive).run is not Primitive.run:
            return None
        (result,), compute = equation.outputs, functools.partial(primitive.compute, **equation.params)
        if result.type.size > _LARGEST_STEP:
            return None
        if not any(isinstance(atom, Var) and atom in names for atom in equation.inputs):
            folded[result] = np.asarray(quietly(compute, *map(data, equation.inputs)), result.type.dtype)
            continue
        value = f"{source.constant(compute)}({listed(map(name, equation.inputs))})"
        dtype = source.constant(result.type.dtype)
        names[result] = source.assign(f"{source.constant(np.asarray)}({value}, {dtype})")
    (output,) = program.outputs
    source.lines.append(f"return {source.constant(Concrete)}({name(output)}, {output.type.weak})")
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

    def eagerly(args: Any, kwargs: Any) -> Array | None:
        key: list[Any] = [config.default_float]
        values = []
        for x in args:
            if type(x) is Concrete and (data := x.data).size <= _LARGEST_ARRAY:
                key += data.shape, data.dtype, x.weak
                values.append(data)
            elif _is_option(x):
                key += type(x), x
            else:
                return None
        for name, x in kwargs.items():
            if not _is_option(x):
                return None
            key += name, type(x), x
        steps = known.get(signature := tuple(key), 0)
        if type(steps) is not int:
            return steps and quietly(steps, *values)  # type: ignore[no-any-return]
        result: Array = function(*args, **kwargs)
        if len(known) >= _MOST_SIGNATURES:
            known.clear()
        is_due = steps >= _CALLS_BEFORE_TRACING and type(result) is Concrete
        known[signature] = _steps(function, args, kwargs) if is_due else steps + 1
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
