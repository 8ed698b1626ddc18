"""From Python functions to programs, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from anyshape.dims import Dim, Symbol
from anyshape.source import origins

from .array import Array, Concrete, Literal, Tracer
from .primitive import Primitive
from .program import Atom, Equation, Program, Var, params_with_sizes
from .sizes import bind_size
from .trace import Trace, leaked, state
from .types import ArrayType


class Staged(Tracer):
    __slots__ = ("variable",)

    def __init__(self, trace: Trace, var: Var) -> None:
        self.owner, self.variable = trace, var

    @property
    def type(self) -> ArrayType:
        return self.variable.type


class Recorder(Trace):
    """Collects equations. Values from outside are captured, to become the program's first inputs."""

    def __init__(self, captures_arrays: bool) -> None:
        super().__init__()
        self.captures_arrays = captures_arrays
        self.equations: list[Equation] = []
        self.captured: dict[int, tuple[Var, Array]] = {}

    def owns(self, value: Array) -> bool:
        return isinstance(value, Staged) and value.owner is self

    def new_input(self, type_: ArrayType) -> Staged:
        return Staged(self, Var(type_))

    def atom(self, value: Array) -> Atom:
        if isinstance(value, Staged) and value.owner is self:
            return value.variable
        if isinstance(value, Concrete) and (isinstance(value, Literal) or not self.captures_arrays):
            return value
        if id(value) not in self.captured:
            self.captured[id(value)] = Var(value.type), value
        return self.captured[id(value)][0]

    def record(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        outputs = [Var(type_) for type_ in primitive.result_types(args, params)]
        origin = origins.current() if origins.are_kept else None
        self.equations.append(Equation(primitive, [self.atom(arg) for arg in args], outputs, params, origin))
        return [Staged(self, var) for var in outputs]

    def finish(
        self, inputs: Iterable[Staged], results: Iterable[Array], symbols: Iterable[Symbol] = ()
    ) -> tuple[Program, list[Array]]:
        outputs = [self.atom(result) for result in results]
        variables = [*(var for var, _ in self.captured.values()), *(tracer.variable for tracer in inputs)]
        captured = [value for _, value in self.captured.values()]
        return Program(variables, self.equations, outputs, tuple(symbols)), captured


class Staging(Recorder):
    """Records every primitive."""

    def __init__(self, captures_arrays: bool) -> None:
        super().__init__(captures_arrays)
        self.is_staged, self.has_values = True, False

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        return primitive.stage(self, args, params)


def stage(
    function: Callable[..., Sequence[Array]],
    types: Iterable[ArrayType],
    symbols: Iterable[Symbol] = (),
    captures_arrays: bool = True,
) -> tuple[Program, list[Array]]:
    """Trace `function` of arrays of `types`. Return the program, and the values for its first inputs.

    Those are the tracers that the function closes over and, with `captures_arrays`, the concrete arrays too,
    so that the program's structure does not depend on their values.
    """
    trace = Staging(captures_arrays)
    inputs = [trace.new_input(type_) for type_ in types]
    with trace:
        return trace.finish(inputs, function(*inputs), symbols)


def stage_closed(
    function: Callable[..., Sequence[Array]], types: Iterable[ArrayType], symbols: Iterable[Symbol] = ()
) -> Program:
    """Trace a function that closes over no tracer."""
    program, captured = stage(function, types, symbols, captures_arrays=False)
    if captured:
        raise leaked(next(value for value in captured if isinstance(value, Tracer)))
    return program


def evaluate(
    program: Program, args: Sequence[Array], sizes: Mapping[Symbol, Dim] | None = None
) -> list[Array]:
    """Bind the program's equations one by one, under the current trace, with `sizes` for symbols."""
    values: dict[Var, Array] = dict(zip(program.inputs, args, strict=True))
    sizes, trace = dict(sizes or {}), state.trace

    def read(atoms: Sequence[Atom]) -> list[Array]:
        return [values[atom] if isinstance(atom, Var) else atom for atom in atoms]

    for equation in program.equations:
        if symbol := equation.defined_symbol:
            sizes[symbol] = bind_size(read(equation.inputs)[0], symbol.name)
            continue
        params = params_with_sizes(equation.params, sizes) if sizes else equation.params
        step = equation.primitive, read(equation.inputs), params
        origin = equation.origin
        results = origins.replay(origin, trace.process, *step) if origin else trace.process(*step)
        values.update(zip(equation.outputs, results))
    return read(program.outputs)
