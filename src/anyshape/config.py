"""Process-wide settings: `config.update("default_float", "float32")`."""

import os
import time
from typing import Any

import numpy as np

default_float: np.dtype[Any] = np.dtype(np.float64)
"""The dtype of Python floats, and of `zeros`, `linspace` and the like."""

check_ir: bool = False
"""Whether the compiler runs the checker of each IR after every pass, and errors keep the library's frames."""

check_memory: bool = os.environ.get("ANYSHAPE_CHECK_MEMORY") == "1"
"""Whether code compiled from now on tests each load and store against its buffer, and poisons new memory."""

cache_dir: str = os.path.abspath(
    os.environ.get("ANYSHAPE_CACHE_DIR")
    or os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "anyshape")
)
"""Where machine code is kept between processes."""


def _megabytes(value: Any) -> int:
    if not str(value).isdecimal():
        raise ValueError(f"cache_megabytes, or ANYSHAPE_CACHE_MB, must be a whole number, not {value!r}.")
    return int(value)


cache_megabytes: int = _megabytes(os.environ.get("ANYSHAPE_CACHE_MB") or 512)
"""The most that `cache_dir` holds. 0 turns the disk cache off."""

LOADED_AT = time.time_ns()

_SWITCHES = ("check_ir", "check_memory")
_IN_PLACE_OF_JAX = {
    "jax_enable_x64": "64-bit types are always on. Remove this call, or set 'default_float' to 'float32'.",
    "jax_debug_nans": "To find a NaN, wrap the outermost function in anyshape.debug.check_nans.",
    "jax_log_compiles": "To see why a function under jit was compiled again, print its explain().",
    "jax_disable_jit": "To run without compiling, use `with anyshape.disable_jit():`.",
    "jax_compilation_cache_dir": "The disk cache is on already. To move it, set 'cache_dir'.",
}


def update(name: str, value: Any) -> None:
    """Change `default_float` ("float32" or "float64"), `cache_dir`, `cache_megabytes`, or a switch."""
    if name == "default_float":
        if np.dtype(value) not in (np.float32, np.float64):
            raise ValueError(f"default_float must be float32 or float64, not {value!r}.")
        globals()[name] = np.dtype(value)
    elif name in _SWITCHES:
        globals()[name] = bool(value)
    elif name == "cache_dir":
        globals()[name] = os.path.abspath(os.path.expanduser(value))
    elif name == "cache_megabytes":
        globals()[name] = _megabytes(value)
    elif name in _IN_PLACE_OF_JAX:
        raise ValueError(_IN_PLACE_OF_JAX[name])
    else:
        names = ", ".join(["default_float", "cache_dir", "cache_megabytes", *_SWITCHES])
        raise ValueError(f"There is no setting {name!r}. The settings are {names}.")
