"""Lists that are split and joined by lists of flags."""

from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from typing import Any, TypeVar

_T = TypeVar("_T")


def negated(flags: Iterable[bool]) -> list[bool]:
    return [not flag for flag in flags]


def either(*flag_lists: Sequence[bool]) -> list[bool]:
    return [any(flags) for flags in zip(*flag_lists, strict=True)]


def partition(values: Sequence[_T], flags: Sequence[bool]) -> tuple[list[_T], list[_T]]:
    """The flagged values, and the others."""
    return list(compress(values, flags)), list(compress(values, negated(flags)))


def spread(flagged: Iterable[Any], flags: Iterable[bool], others: Iterable[Any] | None = None) -> list[Any]:
    """Undo `partition`. The others are `None` unless they are given."""
    sources = iter(repeat(None) if others is None else others), iter(flagged)
    return [next(sources[bool(flag)]) for flag in flags]
