"""Kernels for large arrays, which programs share. Each is compiled for all sizes when it is first reached.

So a program with run-time sizes pays no compile time, and no import, for sizes that it never meets.
"""

import ctypes
import functools
import hashlib
import pickle
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from anyshape import config
from anyshape.codegen.functions import emit_module
from anyshape.codegen.machine import host_target
from anyshape.core import DType
from anyshape.core.dtypes import INT64
from anyshape.kernels.linalg.padding import Padded, whole
from anyshape.loops import Dense, Extent, Value, View, array, as_value, builder
from anyshape.loops.ir import Deferred, Function, Space
from anyshape.loops.pipeline import optimize

from . import disk_cache
from .loaded import Loaded, image_of

_entries: dict[str, "_Entry"] = {}
_loading = threading.Lock()


class _Layout(NamedTuple):
    dtype: DType
    memory_order: tuple[int, ...]


class deferred:
    """Decorates a kernel of dense or padded arrays and Python constants. A call adds its rough `cycles`."""

    def __init__(self, kernel: Callable[..., None]) -> None:
        self.kernel, self.name, self.__module__ = kernel, kernel.__qualname__, kernel.__module__

    def __reduce__(self) -> str:
        return self.name

    def __call__(self, *args: Any, cycles: Extent) -> None:
        arrays = [x for x in args if isinstance(x, View)]
        assert all(isinstance(x, Dense | Padded) for x in arrays)
        signature = tuple(_Layout(x.dtype, x.memory_order) if isinstance(x, View) else x for x in args)
        sizes = [size for x in arrays for size in (*x.shape, *whole(x).shape)]
        addresses = [x.address for x in arrays]
        name = hashlib.sha256(repr((self.__module__, self.name, signature, config.check_memory)).encode())
        symbol = f"{self.name}.{name.hexdigest()[:24]}"
        target = Deferred(symbol, functools.partial(_entry_address, symbol, self, signature))
        builder.call(target, [as_value(cycles), *sizes, *addresses])

    def function(self, signature: tuple[Any, ...]) -> Function:
        sizes: list[Value] = []
        positions = iter(range(len(signature)))

        def parameter(dtype: DType, order: tuple[int, ...]) -> View:
            shape, room = ([Value("size", (), INT64) for _ in order] for _ in range(2))
            sizes.extend([*shape, *room])
            stored = array(dtype, [room[axis] for axis in order], Space.UPDATED, next(positions))
            stored = stored.transposed([order.index(axis) for axis in range(len(order))])
            return Padded(stored, shape, grain=1) if len(order) == 2 else stored

        with builder.function_body() as body:
            self.kernel(*(parameter(*x) if isinstance(x, _Layout) else x for x in signature))
        return Function(sizes, body)


class _Entry:
    """Where compiled code finds a kernel. It calls this object while the first word is still 0."""

    def __init__(self, symbol: str, kernel: deferred, signature: tuple[Any, ...]) -> None:
        self.key, self.kernel, self.signature = symbol.encode(), kernel, signature
        self.words = (ctypes.c_int64 * 2)(0, id(self))

    def __call__(self, _: Any) -> None:
        with _loading:
            if self.words[0]:
                return
            if (content := disk_cache.load(self.key)) is None:
                function = optimize(self.kernel.function(self.signature), host_target())
                disk_cache.store(self.key, content := pickle.dumps(image_of(emit_module(function))))
            self.loaded = Loaded(pickle.loads(content))
            self.words[0] = self.loaded.address


def _entry_address(symbol: str, kernel: deferred, signature: tuple[Any, ...]) -> int:
    return ctypes.addressof(_entries.setdefault(symbol, _Entry(symbol, kernel, signature)).words)
