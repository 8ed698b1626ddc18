"""What every transform does where the user's code meets the library's."""

import functools
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any, ParamSpec, TypeVar

from anyshape import config
from anyshape.core import Array, Ragged, as_array, pytrees
from anyshape.core.ragged import with_elements
from anyshape.source import is_library

_P = ParamSpec("_P")
_R = TypeVar("_R")


def without_library_frames(error: Exception) -> Exception:
    """The error with only the user's lines in its traceback, unless it is a fault of the library's own."""
    if config.check_ir or isinstance(error, AssertionError | AttributeError | KeyError):
        return error
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    kept = None
    for entry in reversed(entries):
        if not is_library(entry.tb_frame):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return error.with_traceback(kept)


def transformed(original: Callable[..., Any]) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Decorate the function that a transform returns for `original`."""
    if not callable(original):
        raise TypeError(f"Expected a function to transform, not {type(original).__name__}.")

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        @functools.wraps(original, updated=())
        def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            try:
                return function(*args, **kwargs)
            except Exception as error:
                without_library_frames(error)
                raise

        return call

    return decorate


class Leaves:
    """A pytree as one array for each leaf. A `Ragged` gives its elements, and keeps its sizes here."""

    def __init__(self, tree: Any) -> None:
        self.leaves, self.structure = pytrees.flatten(tree)
        self.arrays = [leaf.elements if isinstance(leaf, Ragged) else as_array(leaf) for leaf in self.leaves]

    def rebuild(self, arrays: Sequence[Array]) -> Any:
        pairs = zip(self.leaves, arrays, strict=True)
        return self.structure.unflatten(
            [with_elements(old, x) if isinstance(old, Ragged) else x for old, x in pairs]
        )


def positions(argnums: int | Sequence[int], count: int, name: str) -> list[int]:
    """Argument numbers counted from the start, for a call with `count` positional arguments."""
    numbers = [argnums] if isinstance(argnums, int) else list(argnums)
    if any(not -count <= number < count for number in numbers):
        raise TypeError(f"{name} is {argnums}, but the call has {count} positional arguments.")
    return [number % count for number in numbers]


def of_some_arguments(
    function: Callable[..., _R], args: Sequence[Any], kwargs: dict[str, Any], chosen: Sequence[int]
) -> Callable[..., _R]:
    """`function` as a function of the `chosen` arguments, with the others fixed."""

    def call(*values: Any) -> _R:
        replaced = dict(zip(chosen, values))
        return function(*(replaced.get(position, arg) for position, arg in enumerate(args)), **kwargs)

    return call
