"""Where arrays live. The code for GPUs is imported only when one is asked for."""

import contextlib
import importlib.util
from typing import Any

import numpy as np

from anyshape import tree
from anyshape.core import Array, Concrete, Ragged, as_array, state
from anyshape.core.ragged import with_elements
from anyshape.core.resident import CPU, Resident
from anyshape.core.resident import Device as Device

from .boundary import without_library_frames

_PLATFORMS = ("cpu", "gpu", "cuda", "rocm", "emulator")


def _gpus(platform: str) -> list[Any]:
    if platform not in _PLATFORMS:
        raise ValueError(f"There is no platform {platform!r}. The platforms are 'cpu', 'gpu' and 'emulator'.")
    if platform == "cpu":
        return []
    if platform == "emulator":
        from anyshape.runtime.gpu.emulator import emulators

        return emulators()
    from anyshape.runtime.gpu.cards import cards

    return cards()


def gpu_named(device: Device | str) -> Any:
    """The runtime's device, or `None` for the CPU."""
    if not isinstance(device, str):
        raise TypeError(
            f"A device is a name such as 'gpu:0', or one of devices(), not a {type(device).__name__}."
        )
    platform, _, number = device.partition(":")
    found = _gpus(platform) or [None]
    if number and not (number.isdecimal() and int(number) < len(found)):
        raise ValueError(f"There is no device {device!r}. That platform has {', '.join(devices(platform))}.")
    return found[int(number or 0)]


def default_backend() -> str:
    """The platform on which arrays are made unless a device is named."""
    return CPU.platform


def devices(backend: str | None = None) -> list[Device]:
    """The devices of "cpu", "gpu" or "emulator". By default: the CPU, whose cores count as one, and any GPUs.

    If there is no GPU, `devices("gpu")` raises a `RuntimeError` that says why.
    """
    if backend is not None:
        return [gpu.device for gpu in _gpus(backend)] or [CPU]
    with contextlib.suppress(RuntimeError):
        if importlib.util.find_spec("cupy"):
            return [CPU, *devices("gpu")]
    return [CPU]


def device_count(backend: str | None = None) -> int:
    """The number of `devices`."""
    return len(devices(backend))


local_devices, local_device_count = devices, device_count


def placed(x: Array, device: Device | str | None) -> Array:
    """`x` on `device`. Under a transform, the function's arguments alone decide where it runs."""
    if device is None:
        return x
    gpu = gpu_named(device)
    if not isinstance(x, Concrete) or state.trace.is_staged:
        return x
    if gpu is None:
        return Concrete(x.data, x.weak) if type(x) is Resident else x
    from anyshape.compiler.gpu import place

    return place(x, gpu)


def beside(x: Array, other: Any) -> Array:
    """`x`, moved to the GPU of `other` if that has one."""
    return placed(x, other.gpu.device) if type(other) is Resident else x


def device_put(
    x: Any, device: Device | str | None = None, *, donate: bool = False, may_alias: Any = None
) -> Any:
    """The pytree `x` with its leaves as arrays on `device`, such as "gpu", "gpu:1" or "cpu".

    A function runs where its arguments live, and those on the CPU follow the others. The keywords are hints
    that have no effect.
    """

    def put(leaf: Any) -> Any:
        if isinstance(leaf, Ragged):
            return leaf if device is None else with_elements(leaf, placed(leaf.elements, device))
        return placed(as_array(leaf), device)

    try:
        return tree.map(put, x)
    except Exception as error:
        without_library_frames(error)
        raise


def device_get(x: Any) -> Any:
    """The pytree `x` with read-only NumPy arrays in place of ours, and with each `Ragged` on the CPU."""
    return tree.map(
        lambda leaf: (
            np.asarray(leaf)
            if isinstance(leaf, Array)
            else device_put(leaf, CPU)
            if isinstance(leaf, Ragged)
            else leaf
        ),
        x,
    )


def block_until_ready(x: Any) -> Any:
    """`x` itself: every call has finished its work by the time it returns."""
    return x
