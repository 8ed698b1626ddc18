"""What can be proved about the order of sizes, given only that symbols are not negative."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import poly

if TYPE_CHECKING:
    from .poly import Atom, Dim, Name, Poly

# Each `max` or division, at any depth, multiplies the work of a proof. What is left unproved is checked at
# run time.
_MOST_ATOMS_IN_A_PROOF = 6


def names_in(sizes: Iterable[Dim]) -> list[Name]:
    """The symbols and spec names that the sizes depend on, in order of appearance."""
    atoms = (atom for size in sizes if isinstance(size, poly.Poly) for atom in size.nested_atoms)
    return list(dict.fromkeys(atom for atom in atoms if isinstance(atom, poly.Symbol | str)))


def _map_atoms(size: Dim, value_of: Callable[[Atom], Any]) -> Any:
    if not isinstance(size, poly.Poly):
        return size
    total: Any = 0
    for mon, coefficient in size.sorted_terms():
        total += math.prod((value_of(atom) for atom, power in mon for _ in range(power)), start=coefficient)
    return total


def evaluate(size: Dim, value_of: Callable[[Name], Any], positive_part: Callable[[Any], Any]) -> Any:
    """Compute a size in any type that has `+`, `*` and `//`: sizes, arrays, or values of the loop IR."""

    @functools.cache
    def atom_value(atom: Atom) -> Any:
        if isinstance(atom, poly.FloorDiv):
            dividend, divisor = _map_atoms(atom.dividend, atom_value), _map_atoms(atom.divisor, atom_value)
            return 0 if isinstance(divisor, int) and divisor == 0 else dividend // divisor
        if isinstance(atom, poly.Positive):
            return positive_part(_map_atoms(atom.size, atom_value))
        return value_of(atom)

    return _map_atoms(size, atom_value)


def substitute(size: Dim, sizes: Mapping[Any, Dim]) -> Dim:
    """Replace the symbols or names that `sizes` has."""
    result: Dim = evaluate(
        size, lambda name: sizes[name] if name in sizes else poly.atom_size(name), positive
    )
    return result


def _replace(size: Dim, old: Atom, new: Dim) -> Dim:
    result: Dim = _map_atoms(size, lambda atom: new if atom == old else poly.atom_size(atom))
    return result


def _is_nonnegative_atom(atom: Atom) -> bool:
    if isinstance(atom, poly.FloorDiv):
        return is_nonnegative(atom.dividend) and is_nonnegative(atom.divisor)
    return True


def is_nonnegative(size: Dim) -> bool:
    """True if `size >= 0` can be proved. False means "not known"."""
    return _prove_nonnegative(size) if isinstance(size, poly.Poly) else size >= 0


@functools.lru_cache(4096)
def _prove_nonnegative(size: Poly) -> bool:
    atoms = size.atoms()
    if all(c > 0 for c in size.terms.values()) and all(map(_is_nonnegative_atom, atoms)):
        return True
    compound = [atom for atom in size.nested_atoms if isinstance(atom, poly.FloorDiv | poly.Positive)]
    if not 0 < len(compound) <= _MOST_ATOMS_IN_A_PROOF or _has_counterexample(size):
        return False
    return any(_prove_without(size, atom) for atom in compound if atom in atoms)


def _has_counterexample(size: Poly) -> bool:
    """Most steps of a search lead to a false claim, and a few trial values end those at once."""
    names = names_in([size])
    points = itertools.islice(itertools.product((0, 1001, 1, 6), repeat=len(names)), 16)
    return any(
        evaluate(size, dict(zip(names, point)).__getitem__, lambda x: max(x, 0)) < 0 for point in points
    )


def _prove_without(size: Poly, atom: poly.FloorDiv | poly.Positive) -> bool:
    """Prove `size >= 0` from the inequalities that define `atom`."""
    rest = _replace(size, atom, 0)
    coefficient = _replace(size, atom, 1) - rest
    if size != rest + coefficient * poly.atom_size(atom):
        return False
    if isinstance(atom, poly.Positive):
        inner, passed = atom.size, rest + coefficient * atom.size
        when_cut = is_nonnegative(rest) or is_nonnegative(rest + inner)
        if when_cut and (is_nonnegative(passed) or is_nonnegative(passed - inner)):
            return True
        return is_nonnegative(coefficient) and (is_nonnegative(rest) or is_nonnegative(passed))
    dividend, divisor = atom.dividend, atom.divisor
    if isinstance(divisor, poly.Poly):
        return False
    # dividend - (divisor - 1) <= divisor * atom <= dividend, and an integer above -1 is not negative.
    if is_nonnegative(coefficient):
        dividend -= divisor - 1
    elif not is_nonnegative(-coefficient):
        return False
    return is_nonnegative(divisor * rest + coefficient * dividend + divisor - 1)


def positive(size: Dim) -> Dim:
    """`max(size, 0)`."""
    if is_nonnegative(size):
        return size
    if not isinstance(size, poly.Poly) or is_nonnegative(-size):
        return 0
    # One orientation for each difference, so that equal sizes tend to be spelled alike.
    if size.sorted_terms()[0][1] < 0:
        flipped: Dim = size + poly.atom_size(poly.Positive(-size))
        return flipped
    return poly.atom_size(poly.Positive(size))


def maximum(a: Dim, b: Dim) -> Dim:
    """The larger of two sizes, as a size."""
    return b + positive(a - b)


def minimum(a: Dim, b: Dim) -> Dim:
    """The smaller of two sizes, as a size."""
    return a - positive(a - b)


def when_large(size: Dim) -> Dim:
    """What `size` comes to once every symbol is large: `max(n - 1, 0)` becomes `n - 1`."""

    def positive_part(inner: Dim) -> Dim:
        signs = {c > 0 for mon, c in poly.terms_of(inner).items() if mon}
        return inner if signs == {True} else 0 if signs == {False} else positive(inner)

    result: Dim = evaluate(size, poly.atom_size, positive_part)
    return result


def upper_bound(size: Dim, capacities: Mapping[Any, Dim]) -> Dim:
    """A bound on `size` while each symbol of `capacities` runs from 0 to its capacity."""
    for name in [name for name in names_in([size]) if name in capacities]:
        growth = substitute(size, {name: poly.atom_size(name) + 1}) - size
        if is_nonnegative(growth):
            size = substitute(size, {name: capacities[name]})
        elif is_nonnegative(-growth):
            size = substitute(size, {name: 0})
    return _interval(size, capacities)[1]


def _interval(size: Dim, capacities: Mapping[Any, Dim]) -> tuple[Dim, Dim]:
    @functools.cache
    def of_atom(atom: Atom) -> tuple[Dim, Dim]:
        if capacities.keys().isdisjoint(names_in([poly.atom_size(atom)])):
            return poly.atom_size(atom), poly.atom_size(atom)
        if isinstance(atom, poly.Positive):
            low, high = _interval(atom.size, capacities)
            return positive(low), positive(high)
        if isinstance(atom, poly.FloorDiv):
            low, high = _interval(atom.dividend, capacities)
            if isinstance(atom.divisor, int):
                return low // atom.divisor, high // atom.divisor
            return minimum(low, 0), positive(high)
        return 0, capacities[atom]

    def times(a: tuple[Dim, Dim], b: tuple[Dim, Dim]) -> tuple[Dim, Dim]:
        if is_nonnegative(a[0]) and is_nonnegative(b[0]):
            return a[0] * b[0], a[1] * b[1]
        reach = (positive(-a[0]) + positive(a[1])) * (positive(-b[0]) + positive(b[1]))
        return -reach, reach

    lowest: Dim = 0
    highest: Dim = 0
    for mon, coefficient in poly.terms_of(size).items():
        factors = [of_atom(atom) for atom, power in mon for _ in range(power)]
        low, high = functools.reduce(times, factors) if factors else (1, 1)
        low, high = (low, high) if coefficient > 0 else (high, low)
        lowest, highest = lowest + coefficient * low, highest + coefficient * high
    return lowest, highest
