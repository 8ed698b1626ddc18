"""What the Python array API standard asks for besides functions: inspection, devices and DLPack."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from anyshape.api.devices import devices, gpu_named, placed
from anyshape.core import Array, DType, dtypes
from anyshape.core.resident import CPU, Device, device_of
from anyshape.core.types import MOST_AXES

from ._dtypes import isdtype

__array_api_version__ = "2025.12"
_DLPACK_CPU = 1


class __array_namespace_info__:
    """What this namespace can do, in the terms of the standard."""

    def capabilities(self) -> dict[str, Any]:
        # Both work eagerly, but the standard asks whether they always do.
        return {"boolean indexing": False, "data-dependent shapes": False, "max dimensions": MOST_AXES}

    def default_device(self) -> Device:
        return CPU

    def devices(self) -> tuple[Device, ...]:
        return tuple(devices())

    def default_dtypes(self, *, device: Any = None) -> dict[str, DType]:
        gpu_named(device or CPU)
        kinds = {"real floating": "f", "complex floating": "c", "integral": "i", "indexing": "i"}
        return {name: dtypes.default(kind) for name, kind in kinds.items()}

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, DType]:
        gpu_named(device or CPU)
        numeric = sorted(dtypes.SUPPORTED - {dtypes.KEY}, key=lambda dtype: dtype.num)
        return {dtype.name: dtype for dtype in numeric if kind is None or isdtype(dtype, kind)}


def _namespace(x: Array, /, *, api_version: str | None = None) -> ModuleType:
    if api_version not in (None, "2021.12", "2022.12", "2023.12", "2024.12", __array_api_version__):
        raise ValueError(
            f"anyshape follows the array API up to {__array_api_version__}, not {api_version!r}."
        )
    return sys.modules["anyshape.numpy"]


def _to_device(x: Array, device: Any, /, *, stream: None = None) -> Array:
    return placed(x, device)


def _dlpack(x: Array, /, *, copy: bool | None = None, **options: Any) -> Any:
    """Not every library heeds the read-only flag, so the memory is shared only on request."""
    return (np.asarray(x) if copy is False else np.array(x, order="C")).__dlpack__(**options)


MEMBERS: dict[str, Any] = {
    "__array_namespace__": _namespace,
    "__dlpack__": _dlpack,
    "__dlpack_device__": lambda x: (_DLPACK_CPU, 0),
    "device": property(device_of),
    "devices": lambda x: {device_of(x)},
    "to_device": _to_device,
}
