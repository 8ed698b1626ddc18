"""`Program`: a function in typed SSA form."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar, cast

from anyshape import dims
from anyshape.dims import Dim, Poly, Symbol

from .array import Concrete
from .primitive import Effect, Primitive
from .types import ArrayType, with_sizes


class Var:
    __slots__ = ("type",)

    def __init__(self, type_: ArrayType) -> None:
        self.type = type_


Atom: TypeAlias = Var | Concrete


@dataclass(frozen=True, slots=True, eq=False)
class Equation:
    primitive: Primitive
    inputs: Sequence[Atom]
    outputs: Sequence[Var]
    params: dict[str, Any]
    origin: str | None = None
    """The user's line, if `source.origins` were kept."""

    @property
    def effect(self) -> Effect:
        return self.primitive.effect(self.params)

    @property
    def variables(self) -> list[Var]:
        """The inputs that are not constants."""
        return [atom for atom in self.inputs if isinstance(atom, Var)]

    @property
    def defined_symbol(self) -> Symbol | None:
        """The symbol that this equation binds for the rest of its program."""
        return self.params.get("defines")

    def symbols(self) -> list[Symbol]:
        """The symbols from outside that the equation's types and parameters mention."""
        types = tuple(atom.type for atom in (*self.inputs, *self.outputs))
        return symbols_in((types, *self.params.values()))


@dataclass(frozen=True, eq=False)
class Program:
    """Its caller binds `symbols`. Any other symbol is an enclosing program's, or an equation defines it."""

    inputs: Sequence[Var]
    equations: Sequence[Equation]
    outputs: Sequence[Atom]
    symbols: tuple[Symbol, ...] = ()
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def in_types(self) -> list[ArrayType]:
        return [var.type for var in self.inputs]

    @property
    def out_types(self) -> list[ArrayType]:
        return [atom.type for atom in self.outputs]

    @functools.cached_property
    def effect(self) -> Effect:
        return max((equation.effect for equation in self.equations), default=Effect.NONE)

    @functools.cached_property
    def defined_symbols(self) -> list[Symbol]:
        return [equation.defined_symbol for equation in self.equations if equation.defined_symbol]

    @functools.cached_property
    def free_symbols(self) -> list[Symbol]:
        found = symbols_in(tuple(self.in_types))
        for equation in self.equations:
            found += equation.symbols()
        bound = {*self.symbols, *self.defined_symbols}
        return [symbol for symbol in dict.fromkeys(found) if symbol not in bound]

    def with_sizes(self, sizes: Mapping[Any, Dim]) -> Program:
        """The program with its free symbols replaced."""
        sizes = {symbol: sizes[symbol] for symbol in self.free_symbols if symbol in sizes}
        if not sizes:
            return self
        renamed: dict[Var, Var] = {}

        def define(variables: Iterable[Var]) -> list[Var]:
            return [renamed.setdefault(var, Var(var.type.with_sizes(sizes))) for var in variables]

        def read(atoms: Iterable[Atom]) -> list[Atom]:
            return [renamed[atom] if isinstance(atom, Var) else atom for atom in atoms]

        def substituted(e: Equation) -> Equation:
            params = params_with_sizes(e.params, sizes)
            return Equation(e.primitive, read(e.inputs), define(e.outputs), params, e.origin)

        inputs = define(self.inputs)
        equations = list(map(substituted, self.equations))
        return Program(inputs, equations, read(self.outputs), self.symbols)

    def rewired(self, inputs: Iterable[Var] | None = None, outputs: Iterable[Atom] | None = None) -> Program:
        """The same equations, with other inputs or outputs."""
        return replace(
            self,
            inputs=self.inputs if inputs is None else list(inputs),
            outputs=self.outputs if outputs is None else list(outputs),
        )

    def walk(self) -> Iterator[Equation]:
        """Every equation, those of nested programs included."""
        for equation in self.equations:
            yield equation
            for program in programs_in(equation.params):
                yield from program.walk()

    def __repr__(self) -> str:
        from .printer import show

        return show(self)


def params_with_sizes(params: dict[str, Any], sizes: Mapping[Any, Dim]) -> dict[str, Any]:
    return {name: with_sizes(value, sizes) for name, value in params.items()}


def programs_in(params: dict[str, Any]) -> list[Program]:
    entries = (entry for value in params.values() for entry in (value if type(value) is tuple else [value]))
    return [entry for entry in entries if isinstance(entry, Program)]


def symbols_in(value: Any) -> list[Symbol]:
    """The free symbols of a size, a type, a program, or a tuple of them, in order of appearance."""
    if isinstance(value, Poly):
        return cast(list[Symbol], dims.names_in([value]))
    if isinstance(value, ArrayType):
        return cast(list[Symbol], dims.names_in(value.shape))
    if type(value) is tuple:
        return list(dict.fromkeys(symbol for entry in value for symbol in symbols_in(entry)))
    return list(value.free_symbols) if isinstance(value, Program) else []


_Transform = TypeVar("_Transform", bound=Callable[..., Any])


def memoized(transform: _Transform) -> _Transform:
    """Keep the results of `transform(program, *args)` for as long as the program lives."""

    @functools.wraps(transform)
    def lookup(program: Program, *args: Any) -> Any:
        key = (transform, *(tuple(arg) if isinstance(arg, list) else arg for arg in args))
        if key not in program.memo:
            program.memo[key] = transform(program, *args)
        return program.memo[key]

    return cast(_Transform, lookup)
