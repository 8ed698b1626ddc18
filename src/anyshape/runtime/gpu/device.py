"""What the runtime needs from a device. Memory is a vector of bytes in the device's array library."""

import contextlib
import functools
import math
import struct
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from anyshape.codegen.gpu.emit import MOST_WORDS_BY_VALUE
from anyshape.core import Data, DType
from anyshape.core.resident import Device
from anyshape.loops.gpu.kernel import Kernel

Memory: TypeAlias = Any
_MOST_LOADED = 4096


class Gpu:
    """Work is queued in order, so memory may be dropped as soon as the last work that uses it is queued."""

    arrays: Any
    """NumPy, or a module with its interface."""

    def __init__(self, platform: str, number: int, kind: str) -> None:
        self.device = Device(f"{platform}:{number}")
        self.device.device_kind = kind
        self._entries: weakref.WeakKeyDictionary[Kernel, Any] = weakref.WeakKeyDictionary()
        # Programs have many kernels in common.
        self._entry_for: Callable[[str], Any] = functools.lru_cache(_MOST_LOADED)(self._load)
        self.clean_statuses: list[Memory] = []

    def current(self) -> contextlib.AbstractContextManager[Any]:
        """The block in which the other methods may be called."""
        raise NotImplementedError

    def synchronize(self) -> None:
        raise NotImplementedError

    def module(self, name: str) -> Any:
        """The device's "scipy.linalg" or "scipy.fft"."""
        raise NotImplementedError

    def address(self, memory: Memory) -> int:
        raise NotImplementedError

    def download(self, memory: Memory) -> Data:
        """A copy, once all queued work is done."""
        raise NotImplementedError

    def write(self, memory: Memory, content: Data) -> None:
        """The caller may change `content` as soon as this returns."""
        raise NotImplementedError

    def _empty(self, size: int) -> Memory:
        raise NotImplementedError

    def _text(self, kernel: Kernel) -> str:
        raise NotImplementedError

    def _load(self, text: str) -> Any:
        raise NotImplementedError

    def _start(self, entry: Any, kernel: Kernel, teams: int, packed: bytes, memory: Sequence[Memory]) -> None:
        raise NotImplementedError

    def allocate(self, shape: Sequence[int], dtype: DType) -> Memory:
        size = math.prod(max(extent, 0) for extent in shape) * dtype.itemsize
        with contextlib.suppress(MemoryError):
            if size < 2**56:
                return self._empty(size)
        raise MemoryError(f"Cannot allocate {size:,} bytes on {self.device}.")

    def upload(self, data: Data) -> Memory:
        memory = self.allocate(data.shape, data.dtype)
        self.write(memory, np.ascontiguousarray(data).reshape(-1).view(np.uint8))
        return memory

    def launch(self, kernel: Kernel, teams: int, memory: Sequence[Memory], words: Sequence[Any]) -> None:
        if kernel not in self._entries:
            self._entries[kernel] = self._entry_for(self._text(kernel))
        formats = "Q" * len(memory) + "".join("d" if type(word) is float else "q" for word in words)
        packed = struct.pack(formats, *map(self.address, memory), *words)
        if len(formats) > MOST_WORDS_BY_VALUE:
            table = self.upload(np.frombuffer(packed, np.uint8))
            packed = struct.pack("Q", self.address(table))
        self._start(self._entries[kernel], kernel, teams, packed, memory)
