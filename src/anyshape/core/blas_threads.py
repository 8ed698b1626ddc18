"""The threads of SciPy's BLAS. NumPy has another, and the threads of both spin for a while after a call."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

# How the builds of OpenBLAS spell the functions that get and set its number of threads.
_SPELLINGS = ["scipy_openblas_{}_num_threads", "openblas_{}_num_threads"]
_LARGEST_ALONE = 150_000


@functools.cache
def thread_controls() -> tuple[Any, ...]:
    """The C functions that get and set the number, or nothing for another BLAS."""
    from scipy.linalg import cython_lapack

    # A library's handle also finds the symbols of those that it was linked with.
    library = ctypes.CDLL(cython_lapack.__file__)
    found = [spelling for spelling in _SPELLINGS if hasattr(library, spelling.format("set"))]
    return tuple(library[spelling.format(verb)] for spelling in found[:1] for verb in ("get", "set"))


def without_stalls(routine: Callable[..., Any]) -> Callable[..., Any]:
    """A routine of SciPy's, on one thread unless its arrays are large.

    Otherwise the two sets of threads would each wait milliseconds for the cores on which the other spins.
    """

    def call(*args: Any, **options: Any) -> Any:
        if not thread_controls() or any(getattr(x, "size", 0) > _LARGEST_ALONE for x in args):
            return routine(*args, **options)
        get_count, set_count = thread_controls()
        # At 1 it may be held by another thread, which alone knows what to put back.
        if (usual := get_count()) == 1:
            return routine(*args, **options)
        try:
            set_count(1)
            return routine(*args, **options)
        finally:
            set_count(usual)

    return call
