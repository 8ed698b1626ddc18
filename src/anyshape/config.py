"""Process-wide settings: `config.update("default_float", "float32")`."""

import os
from typing import Any

import numpy as np

default_float: np.dtype[Any] = np.dtype(np.float64)
"""The dtype of Python floats, and of `zeros`, `linspace` and the like."""

check_ir: bool = False
"""Whether the compiler runs the checker of each IR after every pass, and errors keep the library's frames."""

check_memory: bool = os.environ.get("ANYSHAPE_CHECK_MEMORY") == "1"
"""Whether code compiled from now on tests each load and store against its buffer, and poisons fresh memory."""

_SWITCHES = ("check_ir", "check_memory")


def update(name: str, value: Any) -> None:
    """Change `default_float` ("float32" or "float64"), or one of the switches."""
    if name == "default_float":
        if np.dtype(value) not in (np.float32, np.float64):
            raise ValueError(f"default_float must be float32 or float64, not {value!r}.")
        globals()[name] = np.dtype(value)
    elif name in _SWITCHES:
        globals()[name] = bool(value)
    elif name == "jax_enable_x64":
        raise ValueError("64-bit types are always on. Remove this call, or set 'default_float' to 'float32'.")
    else:
        raise ValueError(
            f"There is no setting {name!r}. The settings are default_float, {', '.join(_SWITCHES)}."
        )
