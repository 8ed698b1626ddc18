"""Where in the user's program something happened."""

import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

_PACKAGE = __name__.partition(".")[0]
_PLUMBING = (_PACKAGE, "optree", "opt_einsum", "contextlib", "functools", "numpy")


def is_library(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _PLUMBING


def user_line() -> str:
    """The innermost line on the stack that is not the library's, as `file:line`."""
    frame = sys._getframe(1)
    while frame.f_back and is_library(frame):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


class _Origins(threading.local):
    """While `are_kept`, each equation notes the line that it came from. Only debugging pays for that."""

    are_kept = False
    replayed: str | None = None

    def current(self) -> str:
        return self.replayed or user_line()

    def replay(self, origin: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call `function`, and put what it does down to `origin`."""
        previous, self.replayed = self.replayed, origin
        try:
            return function(*args, **kwargs)
        finally:
            self.replayed = previous


origins = _Origins()
