"""Devices, and arrays that live in the memory of one."""

from collections.abc import Iterable
from typing import Any

from anyshape.errors import located

from .array import Array, Concrete, Data
from .dtypes import DType
from .types import ArrayType


class Device(str):
    """A device, which equals its name: "cpu", or a platform and a number such as "gpu:0"."""

    device_kind = "cpu"

    @property
    def platform(self) -> str:
        return self.partition(":")[0]

    @property
    def id(self) -> int:
        return int(self.partition(":")[2] or 0)


CPU = Device("cpu")


class Resident(Concrete):
    """An array in `memory` on the runtime's `gpu`. Reading `data` copies it to the CPU, once."""

    __slots__ = ("_copy", "_type", "gpu", "memory")

    def __init__(self, gpu: Any, memory: Any, type_: ArrayType) -> None:
        self.gpu, self.memory, self._type, self.weak = gpu, memory, type_, type_.weak
        self._copy: Data | None = None

    @property
    def type(self) -> ArrayType:
        return self._type

    @property
    def shape(self) -> Any:
        return self._type.shape

    @property
    def dtype(self) -> DType:
        return self._type.dtype

    @property
    def data(self) -> Data:  # type: ignore[override]
        if self._copy is None:
            with self.gpu.current():
                self._copy = self.gpu.download(self.memory).view(self.dtype).reshape(self.shape)
        return self._copy

    def __deepcopy__(self, memo: Any = None) -> "Resident":
        return self

    __copy__ = __deepcopy__

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, device={self.gpu.device})"


def device_of(x: Array) -> Device:
    return x.gpu.device if type(x) is Resident else CPU


def common_gpu(arrays: Iterable[Any]) -> Any:
    """Where an operation runs, if at least one of its operands is a `Resident`."""
    gpus = list(dict.fromkeys(x.gpu for x in arrays if type(x) is Resident))
    if len(gpus) > 1:
        names = " and ".join(gpu.device for gpu in gpus)
        raise ValueError(
            located(f"The arguments live on different devices, {names}. Move them to one with device_put.")
        )
    return gpus[0]
