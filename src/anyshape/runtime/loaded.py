"""A function of the loop IR as machine code that Python can call."""

import ctypes
import struct
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anyshape.codegen import abi
from anyshape.codegen.emit import Module
from anyshape.codegen.machine import host_target, object_code
from anyshape.core import Data
from anyshape.loops.ir import Native

from . import recycling, threads, workspace
from .linker import link

_loading = threading.RLock()


class Context:
    """What the calls back into Python leave behind, during one call of a function."""

    def __init__(self, sites: Sequence[Any]) -> None:
        self.sites = sites
        self.results: dict[int, Data] = {}
        self.error: BaseException | None = None

    def handle(self, number: int, words: Any) -> int:
        is_entry = number == abi.LOAD_DEFERRED
        site = ctypes.cast(words[1], ctypes.py_object).value if is_entry else self.sites[number]
        try:
            if not isinstance(site, abi.ResultRequest):
                site(words)
                return 1
            result = self.results[site.position] = recycling.empty([words[0]], site.dtype)
            return result.ctypes.data
        except BaseException as error:
            self.error = self.error or error
            return 0


class Image(NamedTuple):
    """An object file, with all that is needed to load it in any process."""

    code: bytes
    imports: list[str]
    natives: dict[str, Native]
    sites: list[Any]


def image_of(module: Module) -> Image:
    return Image(object_code(module.text, host_target()), list(module.imports), module.natives, module.sites)


class Loaded:
    def __init__(self, image: Image) -> None:
        self.natives, self.sites = image.natives, image.sites
        with _loading:
            self._library = link(image.code, image.imports, ["main"], self._resolve)
            self.enter, self.address = workspace.entry_point(), self._library["main"]
        self.calls_python = not {"anyshape.call_python", "anyshape.run_deferred"}.isdisjoint(image.imports)

    def _resolve(self, name: str) -> int:
        if name in self.natives:
            return self.natives[name].address()
        return workspace.addresses().get(name) or threads.addresses()[name]

    def __call__(self, *arrays: Data) -> dict[int, Data]:
        """Run on the vector of sizes and the arguments. Return the outputs that the function allocated."""
        context = Context(self.sites)
        self.settle(self.enter(self.address, context, *arrays), context, arrays)
        return context.results

    def settle(self, outcome: bytes, context: Any, arrays: Sequence[Data]) -> None:
        """Finish a call of `enter`: repeat it on well laid out arrays, or raise its failure."""
        if len(outcome) == 1:
            outcome = self.enter(self.address, context, *map(recycling.well_laid_out, arrays))
        if not outcome:
            return
        item, site, *values = struct.unpack(f"{abi.FAILURE_WORDS}q", outcome)
        if site == abi.PYTHON_RAISED:
            raise context.error
        if site == abi.OUT_OF_MEMORY:
            raise MemoryError(f"Cannot allocate {values[0]:,} bytes for an intermediate array.")
        if site == abi.DEFERRED_CHECK:
            raise AssertionError(f"Generated code reached element {values[0]} of a buffer of {values[1]}.")
        raise self.sites[site].exception(values, item if item >= 0 else None)


def array_at(address: int, shape: Sequence[int], dtype: Any) -> Data:
    """The memory that compiled code has handed to a Python function. It is valid only during that call."""
    size = int(np.prod(shape)) * dtype.itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype).reshape(shape)
