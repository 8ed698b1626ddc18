"""Traces: the interpreters that give primitives their meaning. Each thread has a current one."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from anyshape import hooks
from anyshape.errors import UnexpectedTracerError, located

from .array import Array, Concrete, Tracer
from .resident import Resident

if TYPE_CHECKING:
    from .primitive import Primitive


class Trace:
    """An interpreter. `with trace:` makes it current, and its tracers are valid until that block ends.

    It handles a primitive by binding others under `parent`, the trace that was current before it. It
    `is_staged` if what it binds ends in a program, and `has_values` if Python can branch on its arrays.
    """

    def __init__(self) -> None:
        self.parent: Trace = state.trace
        self.is_staged: bool = self.parent.is_staged
        self.has_values: bool = self.parent.has_values

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        raise NotImplementedError

    def __enter__(self) -> None:
        state.trace = self

    def __exit__(self, *_: object) -> None:
        state.trace = self.parent


class _Eager(Trace):
    def __init__(self) -> None:
        self.parent, self.is_staged, self.has_values = self, False, True

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        is_on_gpu = False
        for arg in args:
            if type(arg) is not Concrete:
                if isinstance(arg, Tracer):
                    raise leaked(arg)
                is_on_gpu |= type(arg) is Resident
        return (
            hooks.run_primitive_on_gpu(primitive, args, params) if is_on_gpu else primitive.run(args, params)
        )


EAGER = _Eager()


class _State(threading.local):
    trace: Trace = EAGER
    jit_is_disabled = False


state = _State()


class under:
    """A block in which `trace` is current."""

    __slots__ = ("previous", "trace")

    def __init__(self, trace: Trace) -> None:
        self.trace = trace

    def __enter__(self) -> None:
        self.previous, state.trace = state.trace, self.trace

    def __exit__(self, *_: object) -> None:
        state.trace = self.previous


def leaked(tracer: Tracer) -> UnexpectedTracerError:
    return UnexpectedTracerError(
        located(
            f"A traced {tracer.type} was used outside the transform that made it. Return it from the "
            "transformed function instead of storing it in a global, a list or an attribute."
        )
    )
