"""Where arrays live. So far that is the memory of the CPU."""

from typing import Any

import numpy as np

from anyshape import tree
from anyshape.core import Array, Ragged, as_array
from anyshape.numpy._creation import check_device


class Device(str):
    """A device. It equals the name of its platform, which is what `x.device` gives."""

    id = 0

    @property
    def platform(self) -> str:
        return str(self)

    device_kind = platform


def default_backend() -> str:
    """The platform that programs are compiled for."""
    return "cpu"


def devices(backend: str | None = None) -> list[Device]:
    """The devices of `backend`. All the cores of the CPU count as one."""
    if backend not in (None, default_backend()):
        raise RuntimeError(f"There is no backend {backend!r}. The only one is {default_backend()!r}.")
    return [Device(default_backend())]


def device_count(backend: str | None = None) -> int:
    """The number of `devices`."""
    return len(devices(backend))


local_devices, local_device_count = devices, device_count


def device_put(
    x: Any, device: Device | str | None = None, *, donate: bool = False, may_alias: Any = None
) -> Any:
    """The pytree `x` with its leaves as arrays on `device`. The keywords are hints that have no effect."""
    check_device(device)
    return tree.map(lambda leaf: leaf if isinstance(leaf, Ragged) else as_array(leaf), x)


def device_get(x: Any) -> Any:
    """The pytree `x` with read-only NumPy arrays in place of ours."""
    return tree.map(lambda leaf: np.asarray(leaf) if isinstance(leaf, Array) else leaf, x)


def block_until_ready(x: Any) -> Any:
    """`x` itself: every call has finished its work by the time it returns."""
    return x
