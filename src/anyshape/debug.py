"""Looking at values while a transformed or compiled function runs."""

import builtins
from collections.abc import Callable
from typing import Any

from anyshape.api.callbacks import call_python
from anyshape.api.nans import check_nans
from anyshape.core import Effect

__all__ = ["callback", "check_nans", "print"]


def callback(
    callback: Callable[..., Any],
    /,
    *args: Any,
    ordered: bool = False,
    partitioned: bool = False,
    **kwargs: Any,
) -> None:
    """Call `callback(*args, **kwargs)`, with NumPy arrays, each time the program gets here.

    That is once under `grad`, and once for each item under `vmap` if the arguments differ between items.
    Calls are always `ordered`, and no array is `partitioned`.
    """
    call_python(callback, args, kwargs, None, Effect.OUTPUT, "sequential")


def _print(fmt: str, /, *args: Any, **kwargs: Any) -> None:
    builtins.print(fmt.format(*args, **kwargs))


def print(fmt: str, /, *args: Any, ordered: bool = False, partitioned: bool = False, **kwargs: Any) -> None:
    """Print `fmt.format(*args, **kwargs)`, with the values of traced arrays, when `callback` would run."""
    if not isinstance(fmt, str):
        raise TypeError(f'debug.print takes a format first, as in debug.print("x = {{}}", x), not {fmt!r}.')
    callback(_print, fmt, *args, **kwargs)
