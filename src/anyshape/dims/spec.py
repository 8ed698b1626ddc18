"""Shape specs such as "(n, 2 * m + 1, _)": parsing them, and solving their names from real shapes."""

import functools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from anyshape.errors import ShapeError, located

from .order import names_in, substitute
from .poly import Dim, Poly, Shape, atom_size

LONGEST_SPEC = 1000
ANY_SIZE, LEADING_AXES = "_", "..."
_FACTOR = re.compile(r"\s*((?:-\s*)*)(?:([0-9]+)|([^\W\d]\w*))\s*")


class ShapeSpec(tuple[Any, ...]):
    """A parsed spec. Each entry is a size in named symbols, `"_"`, or a leading `"..."`."""

    def __repr__(self) -> str:
        return f"ShapeSpec({', '.join(map(str, self))})"


def parse_spec(spec: str) -> ShapeSpec:
    """Parse sizes made of names, integers, `+`, `-` and `*`, separated by commas.

    `_` stands for a size that is fixed and read from the argument, and a leading `...` for any number of
    them.
    """
    if not isinstance(spec, str):
        raise TypeError(located(f"A shape spec is a string such as '(n, 3)', not {spec!r}."))
    if len(spec) > LONGEST_SPEC:
        raise ShapeError(f"A shape spec may have at most {LONGEST_SPEC} characters, not {len(spec)}.")
    return _parse(spec)


@functools.lru_cache(1024)
def _parse(spec: str) -> ShapeSpec:
    text = spec.strip()
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    entries = [entry.strip() for entry in text.split(",")]
    if not entries[-1]:
        entries.pop()
    return ShapeSpec(
        entry if entry == ANY_SIZE or (entry == LEADING_AXES and axis == 0) else _parse_size(entry, spec)
        for axis, entry in enumerate(entries)
    )


def _parse_size(text: str, spec: str) -> Dim:
    def factor(part: str) -> Dim:
        match = _FACTOR.fullmatch(part)
        if not match or match[3] == ANY_SIZE:
            raise ShapeError(
                located(
                    f"Cannot read {text!r} in the shape spec {spec!r}. Write sizes with names, integers, +, "
                    "- and *, as in '(n, 2 * m + 1)'; '_' alone is a fixed size, and '...' may come first."
                )
            )
        value: Dim = int(match[2]) if match[2] else atom_size(match[3])
        return -value if match[1].count("-") % 2 else value

    terms = re.sub(r"(?<=\w)\s*-", "+-", text).split("+")
    return sum(math.prod(map(factor, term.split("*"))) for term in terms)


def finalize_spec(spec: Sequence[Any], shape: Sequence[Dim]) -> Shape:
    """Fill each `_` and the `...` of a spec from `shape`."""
    entries = list(spec)
    if entries and isinstance(entries[0], str) and entries[0] == LEADING_AXES:
        entries[:1] = [ANY_SIZE] * (len(shape) - len(entries) + 1)
    if len(entries) != len(shape):
        written = ", ".join(map(str, spec))
        problem = f"The spec ({written}) has {len(entries)} axes, but the shape is {tuple(shape)}."
        raise ShapeError(located(f"{problem} Write one size for each axis."))
    return tuple(size if isinstance(entry, str) else entry for entry, size in zip(entries, shape))


def eval_poly_shape(shape: Iterable[Dim], sizes: Mapping[Any, Dim]) -> Shape:
    """A shape with its names replaced by `sizes`."""
    return tuple(substitute(size, sizes) for size in shape)


def solve_sizes(equations: Sequence[tuple[Dim, Dim]]) -> dict[str, Dim]:
    """Values for the names in (spec, actual) pairs, each from an entry that is linear in it.

    The caller checks every pair against the result, and that no value is negative.
    """
    solved: dict[str, Dim] = {}
    names = [name for name in names_in(spec for spec, _ in equations) if isinstance(name, str)]
    while len(solved) < len(names):
        before = len(solved)
        for spec, actual in equations:
            size = substitute(spec, solved)
            unknown = [name for name in names_in([size]) if isinstance(name, str)]
            if len(unknown) == 1:
                offset = substitute(size, {unknown[0]: 0})
                slope = substitute(size, {unknown[0]: 1}) - offset
                if size == slope * atom_size(unknown[0]) + offset and not isinstance(slope, Poly):
                    solved[unknown[0]] = (actual - offset) // slope
        if len(solved) == before:
            missing = ", ".join(name for name in names if name not in solved)
            raise ShapeError(
                located(
                    f"Cannot work out {missing} from the shapes. Each name needs an axis where it is "
                    "the only unknown and is not raised to a power."
                )
            )
    return solved
