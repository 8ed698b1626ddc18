"""Finds the routines of SciPy's BLAS and LAPACK, at the first call that needs one.

Importing `scipy.linalg` takes longer than compiling most programs, and a program with run-time sizes may
never meet a large matrix. So compiled code calls through a word that at first leads back to Python.
"""

import ctypes
import functools
import threading
from typing import Any

from anyshape.loops import Native

from . import threads

_loading = threading.Lock()
# How the builds of OpenBLAS spell the functions that get and set its number of threads.
_THREAD_COUNTS = ["scipy_openblas_{}_num_threads", "openblas_{}_num_threads"]


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@functools.cache
def _capsules() -> dict[str, Any]:
    from scipy.linalg import cython_blas, cython_lapack

    # A library's handle also finds the symbols of those that it was linked with.
    library = ctypes.CDLL(cython_lapack.__file__)
    for pattern in _THREAD_COUNTS:
        if hasattr(library, pattern.format("set")):
            threads.share_with_blas(*(_address(library[pattern.format(verb)]) for verb in ("get", "set")))
            break
    return {**vars(cython_blas)["__pyx_capi__"], **vars(cython_lapack)["__pyx_capi__"]}


def _find(name: str) -> int:
    with _loading:
        capsule = ctypes.py_object(_capsules()[name])
    of_capsule = lambda function, *types: ctypes.PYFUNCTYPE(*types)((function, ctypes.pythonapi))
    signature = of_capsule("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)(capsule)
    pointer = of_capsule("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return int(pointer(capsule, signature))


@functools.cache
def _word(name: str, arity: int) -> tuple[ctypes.c_void_p, Any]:
    """The word that code calls through, and the stub that it first leads to, which must be kept alive."""
    prototype, word = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arity), ctypes.c_void_p()

    def first_call(*pointers: int) -> None:
        word.value = address = _find(name)
        prototype(address)(*pointers)

    stub = prototype(first_call)
    word.value = _address(stub)
    return word, stub


def _address_of_word(name: str, arity: int) -> int:
    return ctypes.addressof(_word(name, arity)[0])


def routine(name: str, arity: int) -> Native:
    """A routine such as "dgetrf", all of whose arguments are pointers. Its integers have 32 bits."""
    return Native(f"blas.{name}", functools.partial(_address_of_word, name, arity), is_indirect=True)
