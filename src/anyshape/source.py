"""Where in the user's program something happened."""

import sys
from types import FrameType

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
