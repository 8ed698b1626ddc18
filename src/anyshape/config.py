"""Process-wide settings: `config.update("default_float", "float32")`."""

from typing import Any

import numpy as np

default_float: np.dtype[Any] = np.dtype(np.float64)
"""The dtype of Python floats, and of `zeros`, `linspace` and the like."""

check_ir: bool = False
"""Whether the compiler runs the checker of each IR after every pass."""


def update(name: str, value: Any) -> None:
    """Change the setting `default_float` ("float32" or "float64") or `check_ir` (a bool)."""
    global default_float, check_ir
    if name == "default_float":
        if np.dtype(value) not in (np.float32, np.float64):
            raise ValueError(f"default_float must be float32 or float64, not {value!r}.")
        default_float = np.dtype(value)
    elif name == "check_ir":
        check_ir = bool(value)
    elif name == "jax_enable_x64":
        raise ValueError("64-bit types are always on. Remove this call, or set 'default_float' to 'float32'.")
    else:
        raise ValueError(f"There is no setting {name!r}. The settings are 'default_float' and 'check_ir'.")
