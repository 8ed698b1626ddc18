"""A device made of the CPU. It runs the GPU's kernels, and raises where a GPU might go wrong."""

import contextlib
import ctypes
import functools
import importlib
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape.codegen.gpu.emit import ENTRY
from anyshape.codegen.gpu.emulated import RESUME, WATCH, emulated_code, emulated_text, regions_of
from anyshape.core import Data
from anyshape.loops.gpu.kernel import Kernel
from anyshape.loops.ir import Buffer, Space
from anyshape.loops.memory import fixed_bytes

from ..linker import link, process_symbol
from . import watch
from .device import Gpu, Memory

# What all of the devices that we compile for allow.
_MOST_THREADS, _MOST_TEAMS, _MOST_PARAMETER_BYTES, _MOST_SHARED_BYTES = 1024, 65_535, 4096, 49_152
_POISON = 0xFF  # NaN as a float, and -1 as an index.
_linking = threading.Lock()
_FAULTS = {
    watch.Fault.OUT_OF_BOUNDS: "reached element {position}, outside {buffer}",
    watch.Fault.RACE: "raced with another thread for element {position} of {buffer}",
    watch.Fault.DIVERGENCE: "did not stop at the barrier where the first thread did",
}


class EmulatorFault(AssertionError):
    """A kernel did what has no defined result on a GPU."""


@functools.cache
def _run_team() -> Any:
    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 6)(watch.addresses()["anyshape.run_team"])


class Emulator(Gpu):
    arrays = np

    def __init__(self, number: int, capacity: int = 1 << 32) -> None:
        """`capacity` is the size of the largest allocation that succeeds."""
        super().__init__("emulator", number, "emulator")
        self.capacity = capacity

    def current(self) -> contextlib.AbstractContextManager[Any]:
        return np.errstate(all="ignore")

    def synchronize(self) -> None:
        """A launch has ended when it returns."""

    def module(self, name: str) -> Any:
        return importlib.import_module(name)

    def address(self, memory: Memory) -> int:
        return int(memory.ctypes.data)

    def download(self, memory: Memory) -> Data:
        return np.array(memory)

    def write(self, memory: Memory, content: Data) -> None:
        memory[...] = content

    def _empty(self, size: int) -> Memory:
        if size > self.capacity:
            raise MemoryError
        return np.full(size, _POISON, np.uint8)

    def _text(self, kernel: Kernel) -> str:
        return emulated_text(kernel)

    def _load(self, text: str) -> Any:
        code, resolve = emulated_code(text), lambda name: watch.addresses().get(name) or process_symbol(name)
        with _linking:
            return link([code], [WATCH, "PyMem_RawMalloc"], [ENTRY, RESUME], resolve)

    def _start(self, entry: Any, kernel: Kernel, teams: int, packed: bytes, memory: Sequence[Memory]) -> None:
        buffers = regions_of(kernel)
        shared = [self._empty(fixed_bytes(buffer) or 0) for buffer in buffers[len(memory) :]]
        for amount, limit, what in (
            (kernel.threads, _MOST_THREADS, "threads in a block"),
            (teams, _MOST_TEAMS, "blocks"),
            (len(packed), _MOST_PARAMETER_BYTES, "bytes of parameters"),
            (sum(-(-x.size // 16) * 16 for x in shared) or 1, _MOST_SHARED_BYTES, "bytes of shared memory"),
        ):
            if not 0 < amount <= limit:
                raise EmulatorFault(f"A launch asked for {amount} {what}, outside 1 to {limit}.")
        every = [*memory, *shared]
        counts = [x.size // buffer.dtype.itemsize for x, buffer in zip(every, buffers, strict=True)]
        # What a kernel only reads needs no shadow.
        shadows = [
            np.zeros(count * watch.SHADOW_WORDS * (buffer.space is not Space.INPUT), np.int64)
            for count, buffer in zip(counts, buffers)
        ]
        rows = [
            (self.address(x), n, self.address(s) if s.size else 0) for x, n, s in zip(every, counts, shadows)
        ]
        regions, state = np.array(rows, np.int64), np.zeros(watch.STATE_WORDS, np.int64)
        parameters = np.frombuffer(packed, np.uint8).copy()
        words = (
            self.address(state),
            entry[ENTRY],
            entry[RESUME],
            self.address(parameters),
            self.address(regions),
        )
        for team in range(teams):
            state[watch.TEAM] = team
            for x, shadow in zip(shared, shadows[len(memory) :]):
                x[...], shadow[...] = _POISON, 0
            _run_team()(*words, kernel.threads)
            if state[watch.FAULT]:
                row = (state[watch.REGION] - self.address(regions)) // regions.strides[0]
                raise _fault(state, buffers[row] if 0 <= row < len(buffers) else None, kernel)


def _fault(state: Data, buffer: Buffer | None, kernel: Kernel) -> EmulatorFault:
    name = "a buffer of its own" if buffer is None else f"a buffer of {buffer.space.value} {buffer.dtype}"
    what = _FAULTS[watch.Fault(state[watch.FAULT])].format(position=state[watch.POSITION], buffer=name)
    return EmulatorFault(
        f"Thread {state[watch.THREAD]} of block {state[watch.TEAM]} {what}, in\n{kernel.function}"
    )


@functools.cache
def emulators() -> list[Gpu]:
    """Two, as on a machine with several cards."""
    return [Emulator(0), Emulator(1)]
