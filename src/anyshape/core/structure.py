"""Keys that are equal for programs of one structure, whatever their variables and symbols are called."""

from collections.abc import Hashable, Sequence
from typing import Any

from anyshape import dims
from anyshape.dims import Dim, Poly, Symbol

from .array import Concrete
from .program import Atom, Program, Var, memoized
from .types import ArrayType

_LARGEST_CONSTANT_COMPARED = 4096


class _Identity:
    def __init__(self, target: object) -> None:
        self.target = target

    def __hash__(self) -> int:
        return id(self.target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.target is other.target


class Key:
    """A nested tuple that is hashed once."""

    __slots__ = ("hash", "parts")

    def __init__(self, parts: Hashable) -> None:
        self.parts, self.hash = parts, hash(parts)

    def __hash__(self) -> int:
        return self.hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and self.hash == other.hash and self.parts == other.parts


def constant_key(constant: Concrete) -> Hashable:
    data = constant.data
    return constant.type, data.tobytes() if data.nbytes <= _LARGEST_CONSTANT_COMPARED else _Identity(data)


def numbered(symbols: Sequence[Symbol]) -> dict[Symbol, Dim]:
    """Stand-ins that name each symbol by its position."""
    return {symbol: Poly({dims.Mon({f"#{k}": 1}): 1}) for k, symbol in enumerate(symbols)}


def value_key(value: Any, names: dict[Symbol, Dim]) -> Hashable:
    """The key of a parameter or a type. Symbols that `names` lacks stand for themselves."""
    if isinstance(value, Poly):
        return dims.substitute(value, names)
    if isinstance(value, ArrayType):
        return value.with_sizes(names)
    if isinstance(value, Program):
        return structure_of(value), tuple(names.get(symbol, symbol) for symbol in value.free_symbols)
    if isinstance(value, Symbol):
        return names.get(value, value)
    key: Hashable = tuple(value_key(entry, names) for entry in value) if type(value) is tuple else value
    return key


@memoized
def structure_of(program: Program) -> Key:
    names = numbered([*program.symbols, *program.free_symbols, *program.defined_symbols])
    numbers = {var: number for number, var in enumerate(program.inputs)}

    def atoms_key(atoms: Sequence[Atom]) -> Hashable:
        return tuple(numbers[atom] if isinstance(atom, Var) else constant_key(atom) for atom in atoms)

    parts: list[Hashable] = [len(program.symbols), value_key(tuple(program.in_types), names)]
    for equation in program.equations:
        params = value_key(tuple(equation.params.items()), names)
        parts.append((equation.primitive, atoms_key(equation.inputs), params))
        for var in equation.outputs:
            numbers[var] = len(numbers)
    return Key((*parts, atoms_key(program.outputs)))
