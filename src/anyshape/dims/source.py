"""Writes straight-line Python functions, for the work on sizes that each call of compiled code repeats."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .poly import Atom, Dim, FloorDiv, Poly, Positive, Shape, Symbol


def listed(names: Iterable[str]) -> str:
    """The inside of a tuple, of any length."""
    return "".join(f"{name}, " for name in names)


class Source:
    """The body of a function. Objects reach it as constants, so that nobody's text becomes code."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.atoms: dict[Atom, str] = {}
        """The variable that holds each symbol's value."""
        self._constants: dict[str, Any] = {}
        self._count = 0

    def fresh(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def constant(self, value: Any) -> str:
        name = f"c{id(value)}"
        self._constants[name] = value
        return name

    def assign(self, expression: str) -> str:
        name = self.fresh()
        self.lines.append(f"{name} = {expression}")
        return name

    def unpack(self, expression: str, count: int) -> list[str]:
        names = [self.fresh() for _ in range(count)]
        self.lines.append(f"({listed(names)}) = {expression}")
        return names

    def size(self, size: Dim) -> str:
        if not isinstance(size, Poly):
            return str(int(size))
        terms = []
        for mon, coefficient in size.terms.items():
            factors = [self._atom(atom) for atom, power in mon for _ in range(power)]
            terms.append(factors if factors and coefficient == 1 else [str(coefficient), *factors])
        return " + ".join(map(" * ".join, terms))

    def _atom(self, atom: Atom) -> str:
        if isinstance(atom, Positive) and atom not in self.atoms:
            self.atoms[atom] = self.assign(f"max({self.size(atom.size)}, 0)")
        if isinstance(atom, FloorDiv) and atom not in self.atoms:
            divisor = self.assign(self.size(atom.divisor))
            self.atoms[atom] = self.assign(f"({self.size(atom.dividend)}) // {divisor} if {divisor} else 0")
        return self.atoms[atom]

    def function(self, parameters: Iterable[str]) -> Callable[..., Any]:
        text = "\n ".join([f"def generated({listed(parameters)}):", *self.lines])
        namespace = {**self._constants, "__name__": __name__}
        exec(text, namespace)
        function: Callable[..., Any] = namespace.pop("generated")
        return function


def shapes_function(
    symbols: Sequence[Symbol], shapes: Iterable[Shape]
) -> Callable[..., list[tuple[int, ...]]]:
    """The function from the values of `symbols` to those of `shapes`, with 0 for a negative size."""
    if not symbols:
        fixed: Any = list(shapes)
        return lambda: fixed
    source = Source()
    source.atoms.update({symbol: source.fresh() for symbol in symbols})
    parameters = list(source.atoms.values())
    extent = lambda size: f"max({source.size(size)}, 0)" if isinstance(size, Poly) else source.size(size)
    results = listed(f"({listed(map(extent, shape))})" for shape in shapes)
    source.lines.append(f"return [{results}]")
    return source.function(parameters)
