"""The builder's extension for writing the runtime: raw memory, atomics and C calls, all on 64-bit words."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

from anyshape.core.dtypes import INT64
from anyshape.loops import builder, repeat_while, variable
from anyshape.loops.builder import as_value
from anyshape.loops.ir import Value

from .abi import WORD
from .emit import FunctionEmitter, Module


class Global:
    """Memory or code of this process. A module imports it by name, so that its code suits any process."""

    addresses: ClassVar[dict[str, int]] = {}

    def __init__(self, name: str, address: int) -> None:
        self.name = f"anyshape.{name}"
        self.addresses[self.name] = address

    def __add__(self, offset: Value | int) -> Value:
        def spell(e: _SystemEmitter) -> str:
            e.module.imports[self.name] = f"@{self.name} = external global i8"
            return e.emit(f"ptrtoint ptr @{self.name} to i64")

        return _raw(spell) + offset


Word = Value | int


class _Raw(Value):
    """An instruction with side effects. Its `attr` spells it from the names of its operands."""

    __slots__ = ()
    kind = "raw"


class _SystemEmitter(FunctionEmitter):
    def raw(self, value: _Raw) -> None:
        self.names[value] = value.attr(self, *map(self.name, value.args))

    def pointer_at(self, address: str) -> str:
        return f"ptr {self.emit(f'inttoptr i64 {address} to ptr')}"


def _raw(spell: Callable[..., str | None], *args: Word) -> Value:
    value = _Raw("raw", tuple(map(as_value, args)), INT64, attr=spell)
    builder.append(value)
    return value


def read(address: Word | Global, word: Word = 0) -> Value:
    return _raw(
        lambda e, at: e.emit(f"load atomic i64, {e.pointer_at(at)} acquire, align 8"), address + word * WORD
    )


def write(address: Word | Global, word: Word, value: Word) -> None:
    spell = lambda e, at, new: e.lines.append(f"store atomic i64 {new}, {e.pointer_at(at)} release, align 8")
    _raw(spell, address + word * WORD, value)


def atomically(operation: str, address: Word | Global, word: Word, value: Word) -> Value:
    """Apply "add", "and", "or" or "xchg" to a word, in one order for all threads. Return what it held."""
    spell = lambda e, at, new: e.emit(f"atomicrmw {operation} {e.pointer_at(at)}, i64 {new} seq_cst")
    return _raw(spell, address + word * WORD, value)


def compare_and_swap(address: Word | Global, word: Word, expected: Word, value: Word) -> Value:
    """Return what the word held, which is `expected` if it has been replaced."""

    def spell(e: _SystemEmitter, at: str, old: str, new: str) -> str:
        pair = e.emit(f"cmpxchg {e.pointer_at(at)}, i64 {old}, i64 {new} seq_cst seq_cst")
        return e.emit(f"extractvalue {{i64, i1}} {pair}, 0")

    return _raw(spell, address + word * WORD, expected, value)


def on_stack(words: Word) -> Value:
    return _raw(lambda e, count: e.emit(f"ptrtoint ptr {e.emit(f'alloca i64, i64 {count}')} to i64"), words)


def call_c(name: str, *args: Word) -> Value:
    """Call a function of the process, or of the runtime, that takes integers and pointers."""
    return _raw(lambda e, *names: e.external(name, *(f"i64 {x}" for x in names)), *args)


def call_address(address: Word, *args: Word) -> Value:
    def spell(e: _SystemEmitter, target: str, *names: str) -> str:
        return e.emit(
            f"call i64 {e.pointer_at(target).removeprefix('ptr ')}({', '.join(f'i64 {x}' for x in names)})"
        )

    return _raw(spell, address, *args)


def address_of(function: str) -> Value:
    """Of a function in the same module."""
    return _raw(lambda e: e.emit(f"ptrtoint ptr @{function} to i64"))


def spin_hint(triple: str) -> None:
    hints = {"x86_64": "llvm.x86.sse2.pause()", "aarch64": "llvm.aarch64.hint(i32 1)"}
    if hint := hints.get(triple.partition("-")[0].replace("arm64", "aarch64")):
        _raw(lambda e: e.lines.append(f"call void @{hint}"))


@contextlib.contextmanager
def as_long_as(condition: Callable[[], Value]) -> Iterator[None]:
    flag = variable(condition())
    with repeat_while(flag):
        yield
        flag.value = condition()


def symbol_of(part: Callable[..., Word | None]) -> str:
    return f"anyshape.{part.__name__}"


def system_module(parts: Sequence[Callable[..., Word | None]]) -> Module:
    """A module of Python functions of words. They are emitted as they are written, with no pass."""
    module, functions = Module(), {symbol_of(part): part for part in parts}
    for name, function in functions.items():
        params = [Value("size", (), INT64) for _ in inspect.signature(function).parameters]
        with builder.function_body() as body:
            result = function(*params)
            returned = as_value(0 if result is None else result)
        emitter = _SystemEmitter(module)
        emitter.names = {param: f"%p{position}" for position, param in enumerate(params)}
        emitter.block(body)
        emitter.finish([emitter.names[param] for param in params], name, emitter.name(returned))
    for name in functions:
        module.imports.pop(name, None)
    return module
