"""Blocks of a function that is being traced."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar

from anyshape.core import EAGER, Array, Primitive, Trace, Tracer, symbols_in, under

_P = ParamSpec("_P")
_R = TypeVar("_R")


class _EagerWherePossible(Trace):
    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        is_traced = any(isinstance(x, Tracer) for x in args) or symbols_in(tuple(params.values()))
        trace = self.parent if is_traced else EAGER
        with under(trace):
            return trace.process(primitive, args, params)


@contextlib.contextmanager
def ensure_compile_time_eval() -> Iterator[None]:
    """A block in which whatever needs no traced value is computed at once, so that Python can use it."""
    with _EagerWherePossible():
        yield


@contextlib.contextmanager
def named_scope(name: str) -> Iterator[None]:
    """A block, or a decorator, with a name for profilers. It is a hint: a program is one function."""
    if not isinstance(name, str):
        raise TypeError(f"The name of a scope must be a string, not {type(name).__name__}.")
    yield


def named_call(fun: Callable[_P, _R], *, name: str | None = None) -> Callable[_P, _R]:
    """`fun` inside a `named_scope`."""
    return named_scope(getattr(fun, "__name__", "call") if name is None else name)(fun)
