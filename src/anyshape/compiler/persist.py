"""Keeps what the compiler made of a program in the disk cache.

The key spells out the whole program. Its equations and constants are not stored: an entry refers to them by
position, so code that calls back into Python calls the functions of the process that loads it.
"""

import contextlib
import dataclasses
import enum
import hashlib
import io
import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from anyshape import config
from anyshape.control.callback import UserPrimitive
from anyshape.control.python_call import python_call_p
from anyshape.core import Concrete, Equation, Primitive, Program, Var
from anyshape.dims import Poly, Symbol
from anyshape.runtime import disk_cache

_T = TypeVar("_T")
_SPELLED_BY_REPR = type(None), bool, int, float, complex, str, bytes, range, slice


class _HasNoSpelling(Exception):
    """Something that means nothing in another process."""


class _Spelling:
    """A program as text that is the same in every process. `parts` are the objects that it numbers."""

    def __init__(self, program: Program) -> None:
        self.parts: list[Any] = []
        self.numbers: dict[int, int] = {}
        self.key = self.spell(program).encode()

    def spell(self, value: Any) -> str:
        if type(value) in _SPELLED_BY_REPR or isinstance(value, enum.Enum | np.dtype | np.generic | type):
            return repr(value)
        if isinstance(value, tuple | list):
            return f"({','.join(map(self.spell, value))})"
        if id(value) in self.numbers:
            return f"#{self.numbers[id(value)]}"
        if isinstance(value, Var | Symbol | Equation | np.ndarray):
            self.numbers[id(value)] = len(self.parts)
            self.parts.append(value)
        return type(value).__name__ + self.spell(_content(value))


def _content(value: Any) -> Any:
    """All that the compiler can learn from `value`."""
    match value:
        case Var():
            return value.type
        case Symbol():
            return value.name
        case Poly():
            return list(value.terms.items())
        case Concrete():
            return value.data, value.weak
        case np.ndarray():
            return value.shape, value.dtype, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        case Program():
            return value.symbols, value.inputs, value.equations, value.outputs
        case Equation():
            is_python = isinstance(value.primitive, UserPrimitive) or value.primitive is python_call_p
            operation = value.effect if is_python else (value.primitive, list(value.params.items()))
            return operation, value.symbols(), value.inputs, value.outputs
    if type(value).__module__.startswith("anyshape."):
        if isinstance(value, Primitive):
            return value.name
        if dataclasses.is_dataclass(value):
            return [getattr(value, field.name) for field in dataclasses.fields(value)]
    raise _HasNoSpelling


def _pickled(result: Any, spelling: _Spelling) -> bytes:
    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if isinstance(value, Var | Symbol | Primitive) and id(value) not in spelling.numbers:
                raise _HasNoSpelling
            return spelling.numbers.get(id(value))

    Pickler(file := io.BytesIO()).dump(result)
    return file.getvalue()


def _unpickled(content: bytes, spelling: _Spelling) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return spelling.parts[number]

    return Unpickler(io.BytesIO(content)).load()


def persisted(generate: Callable[[Program], _T], program: Program) -> _T:
    """`generate(program)`, from the disk if any process has left it there."""
    try:
        spelling = _Spelling(program) if config.cache_megabytes else None
    except _HasNoSpelling:
        spelling = None
    if spelling is None:
        return generate(program)
    key = f"{generate.__module__}.{generate.__qualname__}".encode() + spelling.key
    if (content := disk_cache.load(key)) is not None:
        result: _T = _unpickled(content, spelling)
        return result
    result = generate(program)
    # Pickle refuses a local function with AttributeError before Python 3.14.
    with contextlib.suppress(_HasNoSpelling, pickle.PicklingError, AttributeError):
        disk_cache.store(key, _pickled(result, spelling))
    return result
