"""What every transform does where the user's code meets the library's."""

import functools
import threading
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any, TypeVar, cast

from anyshape import config
from anyshape.core import Array, Ragged, as_array, pytrees
from anyshape.core.ragged import with_elements
from anyshape.errors import ConcretizationTypeError, located
from anyshape.source import is_library

from .wrapper import Wrapper

_Function = TypeVar("_Function", bound=Callable[..., Any])
_R = TypeVar("_R")
DEEPEST_NESTING = 40


def without_library_frames(error: Exception) -> Exception:
    """The error with only the user's lines in its traceback, unless it is a fault of the library's own."""
    if isinstance(error.__cause__, ConcretizationTypeError) and "setting an array element" in str(error):
        # NumPy's own words hide the cause.
        error.args = ("A NumPy array cannot hold a traced value. Use anyshape.numpy, and x.at[i].set(v).",)
        error.__cause__ = None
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


class _Nesting(threading.local):
    """A block for each transform or control-flow call. Python's own limit would come late, and say less."""

    depth = 0

    def __enter__(self) -> None:
        if self.depth >= DEEPEST_NESTING:
            problem = f"Transforms and control flow may be nested at most {DEEPEST_NESTING} deep."
            raise RecursionError(
                located(f"{problem} Write a function that calls itself as a lax.while_loop.")
            )
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1


nested = _Nesting()


def entry_point(function: _Function) -> _Function:
    """Decorate a public function that calls the user's, to keep the library's frames out of tracebacks."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            with nested:
                return function(*args, **kwargs)
        except Exception as error:
            without_library_frames(error)
            raise

    return cast(_Function, call)


class Transformed(Wrapper):
    """What `grad`, `vmap` and the like return."""

    def __init__(self, transform: Any, fun: Callable[..., Any], args: Any, kwargs: Any) -> None:
        self._recipe = transform, args, kwargs
        super().__init__(fun)

    def _make_local(self) -> Any:
        transform, args, kwargs = self._recipe
        return transform.__wrapped__(self.__wrapped__, *args, **kwargs)

    def __repr__(self) -> str:
        return f"{self._recipe[0].__name__}({self.__wrapped__!r})"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            with nested:
                return self._local(*args, **kwargs)
        except Exception as error:
            without_library_frames(error)
            raise


def transform(make: _Function) -> _Function:
    """Decorate a function from `fun` and options to a new function. With options alone it is a decorator."""

    @functools.wraps(make)
    def apply(*args: Any, **options: Any) -> Any:
        if not args and "fun" not in options:
            return functools.partial(apply, **options)
        return Transformed(apply, args[0] if args else options.pop("fun"), args[1:], options)

    return cast(_Function, apply)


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
