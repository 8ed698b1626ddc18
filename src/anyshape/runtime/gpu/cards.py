"""NVIDIA's and AMD's cards, through CuPy. No other module imports it.

All work goes to CuPy's current stream. Its memory pool hands a freed block only to work on the same stream.
"""

import contextlib
import functools
import importlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from anyshape.codegen.gpu.emit import ENTRY
from anyshape.codegen.gpu.vendors import kernel_text, loadable
from anyshape.core import Data
from anyshape.loops.gpu.kernel import Kernel

from .device import Gpu, Memory

_PTX_TARGETS = (90, 80, 70)
"""The driver compiles PTX for any later card."""
AMD_TARGETS = (
    "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1150", "gfx1151",
    "gfx1200", "gfx1201",
)  # fmt: skip


def _architecture(properties: dict[str, Any], is_amd: bool) -> str | None:
    if is_amd:
        # Code that names no feature, such as ":xnack-", runs with any setting of it.
        name = properties["gcnArchName"].decode().partition(":")[0]
        return name if name in AMD_TARGETS else None
    capability = 10 * properties["major"] + properties["minor"]
    return next((f"sm_{target}" for target in _PTX_TARGETS if target <= capability), None)


class Card(Gpu):
    def __init__(self, cupy: Any, number: int) -> None:
        properties = cupy.cuda.runtime.getDeviceProperties(number)
        super().__init__("gpu", number, properties["name"].decode())
        self.arrays, self.number = cupy, number
        self.architecture = _architecture(properties, cupy.cuda.runtime.is_hip)

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        # Without this, CuPy does not look at whether a factorisation has failed.
        with self.arrays.cuda.Device(self.number), importlib.import_module("cupyx").errstate(linalg="raise"):
            yield

    def synchronize(self) -> None:
        self.arrays.cuda.get_current_stream().synchronize()

    def module(self, name: str) -> Any:
        return importlib.import_module(f"cupyx.{name}")

    def address(self, memory: Memory) -> int:
        return int(memory.data.ptr)

    def download(self, memory: Memory) -> Data:
        content: Data = memory.get(out=np.empty(memory.shape, np.uint8))
        return content

    def write(self, memory: Memory, content: Data) -> None:
        memory.set(content)
        # The copy is only queued if the host's memory is pinned.
        self.synchronize()

    def _empty(self, size: int) -> Memory:
        return self.arrays.empty(size, np.uint8)

    def _text(self, kernel: Kernel) -> str:
        if self.architecture is None:
            raise RuntimeError(
                f"anyshape cannot compile for the {self.device.device_kind}. It needs compute capability "
                f"7.0 or later, or one of {', '.join(AMD_TARGETS)}."
            )
        return kernel_text(kernel, self.architecture)

    def _load(self, text: str) -> Any:
        module, image = self.arrays.cuda.Module(), loadable(text, str(self.architecture))
        module.load(image)
        # The function keeps its module loaded. HIP does not promise to have copied the image.
        return module.get_function(ENTRY), image

    def _start(self, entry: Any, kernel: Kernel, teams: int, packed: bytes, memory: Sequence[Memory]) -> None:
        # CuPy passes a NumPy array of one element by value, whatever the size of that element.
        entry[0]((teams,), (kernel.threads,), (np.frombuffer(packed, f"V{len(packed)}"),))


@functools.cache
def cards() -> list[Gpu]:
    """Every GPU. If there is none, the error says why."""
    try:
        cupy = importlib.import_module("cupy")
    except ImportError as error:
        raise RuntimeError(
            f"A GPU needs CuPy, which could not be imported ({error}). Install anyshape with its extra "
            '"cuda" for NVIDIA\'s cards or "rocm" for AMD\'s.'
        ) from error
    try:
        count = cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        raise RuntimeError(f"CuPy found no GPU with a working driver: {error}") from error
    if not count:
        raise RuntimeError("CuPy found a driver, but no GPU.")
    return [Card(cupy, number) for number in range(count)]
