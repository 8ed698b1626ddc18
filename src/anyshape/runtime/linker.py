"""Loads machine code into this process."""

import ctypes
import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any

import llvmlite.binding as llvm

from anyshape.codegen.emit import Module
from anyshape.codegen.machine import host_target, object_code, target_machine

_numbers = itertools.count()


@functools.cache
def _engine() -> Any:
    engine = llvm.create_lljit_compiler(target_machine(host_target()))
    # Worker threads run this engine's code until the process ends, so it must outlive the interpreter.
    engine.detach = engine.close = lambda: None
    return engine


def process_symbol(name: str) -> int:
    return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0


def link(code: bytes, imports: Iterable[str], exports: Iterable[str], resolve: Callable[[str], int]) -> Any:
    """The loaded object file, which maps each export to its address and is unloaded when it is dropped."""
    library = llvm.JITLibraryBuilder().add_object_img(code)
    for name in imports:
        library.import_symbol(name, resolve(name))
    for name in exports:
        library.export_symbol(name)
    return library.add_current_process().link(_engine(), f"anyshape{next(_numbers)}")


def link_for_good(module: Module, exports: Iterable[str], resolve: Callable[[str], int]) -> dict[str, int]:
    """The addresses in a module of the runtime. It is small, so compile time matters more than its speed."""
    library = link(object_code(module.text, host_target(), level=0), module.imports, exports, resolve)
    library.detach()
    return {name: library[name] for name in exports}
