"""Sizes as integer polynomials. A constant size is a plain `int`, and arithmetic keeps it so."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from anyshape import hooks
from anyshape.errors import ConcretizationTypeError, ShapeError, located

from . import order

_serials = itertools.count()


class Symbol:
    """A run-time size, never negative. Two symbols with one name are still different symbols."""

    __slots__ = ("name", "serial")

    def __init__(self, name: str) -> None:
        self.name, self.serial = name, next(_serials)

    @property
    def size(self) -> Poly:
        return atom_size(self)

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class FloorDiv:
    dividend: Dim
    divisor: Dim

    def __repr__(self) -> str:
        return f"floordiv({self.dividend}, {self.divisor})"


@dataclass(frozen=True, slots=True)
class Positive:
    """`max(size, 0)`."""

    size: Poly

    def __repr__(self) -> str:
        return f"max({self.size}, 0)"


Name: TypeAlias = Symbol | str
"""A string names a size in a spec. A trace replaces it with a symbol of its own."""
Atom: TypeAlias = Name | FloorDiv | Positive


def _parts(atom: Atom) -> list[Dim]:
    if isinstance(atom, FloorDiv):
        return [atom.dividend, atom.divisor]
    return [atom.size] if isinstance(atom, Positive) else []


@functools.lru_cache(4096)
def _atom_rank(atom: Atom) -> tuple[Any, ...]:
    if isinstance(atom, Symbol | str):
        return 0, str(atom), getattr(atom, "serial", 0)
    parts = [sorted((mon.rank(), c) for mon, c in terms_of(part).items()) for part in _parts(atom)]
    return 1 + isinstance(atom, Positive), parts


class Mon(tuple[tuple[Atom, int], ...]):
    """A product of atoms, held as sorted (atom, power) pairs: `Mon({"n": 2})` is n squared."""

    __slots__ = ()

    def __new__(cls, powers: Mapping[Any, int] | None = None) -> Mon:
        pairs = [pair for pair in (powers or {}).items() if pair[1]]
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: _atom_rank(pair[0]))
        return super().__new__(cls, pairs)

    def __getnewargs__(self) -> tuple[dict[Atom, int]]:
        return (dict(self),)

    def times(self, other: Mon, sign: int = 1) -> Mon:
        powers = dict(self)
        for atom, power in other:
            powers[atom] = powers.get(atom, 0) + sign * power
        return Mon(powers)

    def rank(self) -> tuple[int, list[Any]]:
        """Sorts higher degrees first, then by name."""
        return -sum(power for _, power in self), [(_atom_rank(atom), -power) for atom, power in self]

    def __repr__(self) -> str:
        return " ".join(str(atom) if power == 1 else f"{atom}**{power}" for atom, power in self)


ONE = Mon()


def _as_size(value: Any) -> Dim | None:
    if isinstance(value, int | Poly):
        return value
    is_numpy_integer = type(value).__module__ == "numpy" and value.ndim == 0 and value.dtype.kind in "iu"
    return int(value) if is_numpy_integer else None


_Method: TypeAlias = "Callable[[Poly, Any], Any]"


def _operator(
    on_values: Callable[[Any, Any], Any], on_sizes: Callable[[Any, Any], Any] | None = None
) -> tuple[_Method, _Method]:
    """A method and its reflection. They keep to sizes where they can, and otherwise compute on arrays."""

    def apply(size: Poly, other: Any, step: int) -> Any:
        other_size = _as_size(other)
        if on_sizes and other_size is not None:
            return on_sizes(*(size, other_size)[::step])
        if isinstance(other, list | tuple | str):
            return NotImplemented
        return on_values(*(hooks.size_as_value(size), other)[::step])

    return lambda size, other: apply(size, other, 1), lambda size, other: apply(size, other, -1)


def _function_of_value(name: str) -> Callable[[Poly], Any]:
    def apply(size: Poly) -> Any:
        value = hooks.size_as_value(size)
        return getattr(value.__array_namespace__(), name)(value)

    return apply


def terms_of(size: Dim) -> Mapping[Mon, int]:
    return size.terms if isinstance(size, Poly) else {ONE: size}


def from_terms(terms: Iterable[tuple[Mon, int]]) -> Dim:
    sums: dict[Mon, int] = {}
    for mon, coefficient in terms:
        sums[mon] = sums.get(mon, 0) + coefficient
    return Poly(sums) if any(mon and c for mon, c in sums.items()) else sums.get(ONE, 0)


def atom_size(atom: Atom) -> Poly:
    return Poly({Mon({atom: 1}): 1})


def _add(a: Dim, b: Dim) -> Dim:
    return from_terms([*terms_of(a).items(), *terms_of(b).items()])


def _multiply(a: Dim, b: Dim) -> Dim:
    return from_terms((m.times(n), c * d) for m, c in terms_of(a).items() for n, d in terms_of(b).items())


def _exact_quotient(dividend: Dim, divisor: Poly) -> Dim | None:
    lead, lead_coefficient = divisor.sorted_terms()[0]
    quotient: Dim = 0
    while isinstance(dividend, Poly):
        mon, coefficient = dividend.sorted_terms()[0]
        ratio = mon.times(lead, -1)
        if coefficient % lead_coefficient or any(power < 0 for _, power in ratio):
            return None
        term = from_terms([(ratio, coefficient // lead_coefficient)])
        quotient, dividend = quotient + term, dividend - term * divisor
    return None if dividend else quotient


def _floor_divide(dividend: Dim, divisor: Dim) -> Dim:
    if isinstance(divisor, Poly):
        exact = _exact_quotient(dividend, divisor)
        return atom_size(FloorDiv(dividend, divisor)) if exact is None else exact
    if divisor < 0:
        return _floor_divide(-dividend, -divisor)
    whole = from_terms((mon, c // divisor) for mon, c in terms_of(dividend).items())
    rest = dividend - whole * divisor
    if not isinstance(rest, Poly):
        return whole
    common = math.gcd(divisor, *(c for mon, c in rest.terms.items() if mon))
    rest = from_terms((mon, c // common) for mon, c in rest.terms.items())
    return _add(whole, atom_size(FloorDiv(rest, divisor // common)))


def _at_least(a: Dim, b: Dim, margin: int, text: str) -> bool:
    if order.is_nonnegative(a - b - margin):
        return True
    if order.is_nonnegative(b + margin - a - 1):
        return False
    raise ShapeError(
        located(
            f"Whether {a} {text} {b} depends on sizes that are known only at run time. Branch with lax.cond "
            "or where on asarray(size), or use shapes.minimum and shapes.maximum."
        )
    )


class Poly:
    """A size that depends on symbols. It acts as an integer wherever the answer needs no value."""

    __array_priority__ = 100

    def __init__(self, terms: Mapping[Mon, int]) -> None:
        self.terms = {mon: int(coefficient) for mon, coefficient in terms.items() if coefficient}
        varies = any(self.terms)
        self._hash = hash(frozenset(self.terms.items())) if varies else hash(self.terms.get(ONE, 0))

    def sorted_terms(self) -> list[tuple[Mon, int]]:
        return self._sorted_terms

    @functools.cached_property
    def _sorted_terms(self) -> list[tuple[Mon, int]]:
        return sorted(self.terms.items(), key=lambda term: term[0].rank())

    def atoms(self) -> list[Atom]:
        return list(dict.fromkeys(atom for mon, _ in self.sorted_terms() for atom, _ in mon))

    @functools.cached_property
    def nested_atoms(self) -> list[Atom]:
        """The atoms, each after those that it is made of."""
        found: list[Atom] = []
        for atom in self.atoms():
            found += [inner for part in _parts(atom) if isinstance(part, Poly) for inner in part.nested_atoms]
            found.append(atom)
        return list(dict.fromkeys(found))

    __add__, __radd__ = _operator(operator.add, _add)
    __sub__, __rsub__ = _operator(operator.sub, lambda a, b: _add(a, -b))
    __mul__, __rmul__ = _operator(operator.mul, _multiply)
    __floordiv__, __rfloordiv__ = _operator(operator.floordiv, _floor_divide)
    __mod__, __rmod__ = _operator(operator.mod, lambda a, b: a - a // b * b)
    __divmod__, __rdivmod__ = _operator(divmod, lambda a, b: (a // b, a % b))
    __truediv__, __rtruediv__ = _operator(operator.truediv)
    __ge__, __le__ = _operator(operator.ge, lambda a, b: _at_least(a, b, 0, ">="))
    __gt__, __lt__ = _operator(operator.gt, lambda a, b: _at_least(a, b, 1, ">"))

    # NumPy's functions call methods of their own names on objects, as in `np.sqrt(x.shape[0])`.
    sqrt, exp, log, log2, log10 = map(_function_of_value, ["sqrt", "exp", "log", "log2", "log10"])

    def __neg__(self) -> Poly:
        return Poly({mon: -coefficient for mon, coefficient in self.terms.items()})

    def __pos__(self) -> Poly:
        return self

    def __abs__(self) -> Dim:
        return order.maximum(self, -self)

    def __pow__(self, power: Any) -> Any:
        if isinstance(power, int) and power >= 0:
            return math.prod([self] * power)
        value = hooks.size_as_value(self)
        return (value * 1.0 if isinstance(power, int) else value) ** power

    def __rpow__(self, base: Any) -> Any:
        return base ** hooks.size_as_value(self)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> Any:
        """Structural. Telling a user's code that two sizes differ records a guard that they do."""
        size = _as_size(other)
        if size is None:
            return hooks.size_as_value(self) == other if isinstance(other, float) else NotImplemented
        if isinstance(size, Poly) and self.terms == size.terms:
            return True
        difference = self - size
        if not isinstance(difference, Poly):
            return not difference
        hooks.assume_different(self, size)
        return False

    def __bool__(self) -> bool:
        return not self == 0  # noqa: SIM201

    def __index__(self) -> NoReturn:
        raise ConcretizationTypeError(
            located(
                f"The size {self} is known only at run time, so Python cannot use it as a number, as range, "
                "int and math do. Loop with lax.fori_loop or lax.scan, and compute with anyshape.numpy."
            )
        )

    def __repr__(self) -> str:
        def term(mon: Mon, coefficient: int) -> str:
            return str(mon) if mon and coefficient == 1 else f"{coefficient} {mon}".strip()

        return " + ".join(itertools.starmap(term, self.sorted_terms())) or "0"


Dim: TypeAlias = int | Poly
Shape: TypeAlias = tuple[Dim, ...]
