"""Loads machine code into this process."""

import ctypes
import functools
import itertools
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import llvmlite.binding as llvm

from anyshape.codegen.machine import host_target, object_files, target_machine
from anyshape.codegen.system import Global, symbol_of, system_module

from . import disk_cache

_numbers = itertools.count()
_LINKS_PER_ENGINE = 32


@functools.lru_cache(1)
def _engine(generation: int) -> Any:
    """An engine keeps 9 kB for each library that it ever loaded, so it is retired, and freed when empty."""
    return llvm.create_lljit_compiler(target_machine(host_target()))


class Library:
    """A loaded object file, which maps each export to its address and is unloaded when it is dropped."""

    def __init__(self, builder: Any) -> None:
        number = next(_numbers)
        self.engine = _engine(number // _LINKS_PER_ENGINE)
        self.tracker = builder.link(self.engine, f"anyshape{number}")
        # The collector frees a cycle in any order, and the engine must outlast its libraries.
        weakref.finalize(
            self, lambda tracker, engine: tracker.close(), self.tracker, self.engine
        ).atexit = False

    def __getitem__(self, name: str) -> int:
        return int(self.tracker[name])


def process_symbol(name: str) -> int:
    return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0


def link(
    files: Iterable[bytes], imports: Iterable[str], exports: Iterable[str], resolve: Callable[[str], int]
) -> Library:
    library = llvm.JITLibraryBuilder()
    for code in files:
        library.add_object_img(code)
    for name in imports:
        library.import_symbol(name, resolve(name))
    for name in exports:
        library.export_symbol(name)
    return Library(library.add_current_process())


def link_for_good(parts: Sequence[Callable[..., Any]], resolve: Callable[[str], int]) -> dict[str, int]:
    """The addresses in a module of the runtime. It is small, so compile time matters more than its speed."""
    module, exports = system_module(parts), [*map(symbol_of, parts)]
    if (code := disk_cache.load(key := module.text.encode())) is None:
        disk_cache.store(key, code := object_files([module.text], host_target(), level=0)[0])
    library = link([code], module.imports, exports, lambda name: Global.addresses.get(name) or resolve(name))
    # Worker threads run this code until the process ends, so it must outlive the interpreter.
    library.tracker.detach()
    library.engine.close = lambda: None
    return {name: library[name] for name in exports}
