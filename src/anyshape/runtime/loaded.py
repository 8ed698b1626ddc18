"""A function of the loop IR as machine code that Python can call."""

import ctypes
import math
import struct
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anyshape.codegen import abi
from anyshape.codegen.emit import Module
from anyshape.codegen.machine import host_target, object_files
from anyshape.core import Data
from anyshape.loops.bounds import OUT_OF_BOUNDS
from anyshape.loops.ir import Native

from . import recycling, threads, workspace
from .linker import link

_MOST_COMPILING = 8
_loading = threading.RLock()


Context = tuple["Loaded", dict[int, Any]]
"""A function, and what its calls back into Python leave in one run: outputs by their position, and an error.
"""
_ERROR = -1


class Image(NamedTuple):
    """Object files, with all that is needed to load them in any process."""

    code: list[bytes]
    imports: list[str]
    natives: dict[str, Native]
    sites: list[Any]


def image_of(module: Module) -> Image:
    code = object_files(module.divided(min(threads.default_thread_count(), _MOST_COMPILING)), host_target())
    return Image(code, list(module.imports), module.natives, module.sites)


class Loaded:
    def __init__(self, image: Image) -> None:
        self.natives, self.sites = image.natives, image.sites
        with _loading:
            self._library = link(image.code, image.imports, ["main"], self._resolve)
            self.enter, self.address = workspace.entry_point(), self._library["main"]

    def _resolve(self, name: str) -> int:
        if name in self.natives:
            return self.natives[name].address()
        return workspace.addresses().get(name) or threads.addresses()[name]

    def handle(self, left: dict[int, Any], number: int, words: Any) -> int:
        """Serve a call from compiled code, which takes 0 for a failure."""
        try:
            is_entry = number == abi.LOAD_DEFERRED
            site = ctypes.cast(words[1], ctypes.py_object).value if is_entry else self.sites[number]
            if not isinstance(site, abi.ResultRequest):
                site(words)
                return 1
            result = left[site.position] = recycling.empty([words[0]], site.dtype)
            return result.ctypes.data
        except BaseException as error:
            left.setdefault(_ERROR, error)
            return 0

    def settle(self, outcome: bytes, context: Context, arrays: Sequence[Data]) -> None:
        """Finish a call of `enter`: repeat it on well laid out arrays, or raise its failure."""
        if len(outcome) == 1:
            outcome = self.enter(self.address, context, *map(recycling.well_laid_out, arrays))
        if not outcome:
            return
        item, site, *values = struct.unpack(f"{abi.FAILURE_WORDS}q", outcome)
        if site == abi.PYTHON_RAISED:
            # With no error, Ctrl-C came while ctypes was on its way to `handle`.
            raise context[1].pop(_ERROR, KeyboardInterrupt)
        if site == abi.OUT_OF_MEMORY:
            raise MemoryError(f"Cannot allocate {values[0]:,} bytes for an intermediate array.")
        failure = OUT_OF_BOUNDS if site == abi.DEFERRED_CHECK else self.sites[site]
        raise failure.exception(values, item if item >= 0 else None)


def array_at(address: int, shape: Sequence[int], dtype: Any) -> Data:
    """The memory that compiled code has handed to a Python function. It is valid only during that call."""
    size = math.prod(shape) * dtype.itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype).reshape(shape)
