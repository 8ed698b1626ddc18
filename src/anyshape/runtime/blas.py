"""Calls of SciPy's BLAS and LAPACK from compiled code. SciPy is imported when such code is loaded.

They belong in deferred kernels, which keep BLAS on the calling thread and share their work through our pool.
"""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from anyshape.core import DType
from anyshape.core.blas_threads import thread_controls
from anyshape.kernels.linalg.padding import Matrix, whole
from anyshape.loops import (
    Extent,
    Native,
    Value,
    View,
    as_value,
    call,
    const,
    convert,
    eq,
    maximum,
    number,
    variable,
    when,
)

from . import threads

INTEGER = np.dtype(np.int32)
_CHARACTER = np.dtype(np.uint8)
_PREFIXES = {"f": "s", "d": "d", "F": "c", "D": "z"}


@functools.cache
def _capsules() -> dict[str, Any]:
    from scipy.linalg import cython_blas, cython_lapack

    if controls := thread_controls():
        threads.share_with_blas(*(ctypes.cast(f, ctypes.c_void_p).value or 0 for f in controls))
    return {**vars(cython_blas)["__pyx_capi__"], **vars(cython_lapack)["__pyx_capi__"]}


def _address_of(name: str) -> int:
    capsule = ctypes.py_object(_capsules()[name])

    def of_capsule(function: str, *types: Any) -> Any:
        return ctypes.PYFUNCTYPE(*types)((function, ctypes.pythonapi))

    signature = of_capsule("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)(capsule)
    pointer = of_capsule("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return int(pointer(capsule, signature))


class Block(NamedTuple):
    """A part of a dense matrix of either layout. BLAS sees the transpose of one whose rows are contiguous."""

    view: View
    pitch: Value

    @classmethod
    def of(cls, a: Matrix) -> "Block":
        return cls(a, maximum(whole(a).shape[a.memory_order[-1]], 1))

    @property
    def shape(self) -> tuple[Value, ...]:
        return self.view.shape

    @property
    def is_turned(self) -> bool:
        return self.view.memory_order[-1] == 1

    def transposed(self) -> "Block":
        return Block(self.view.transposed(), self.pitch)

    def part(
        self, top: Extent, left: Extent, rows: Extent | None = None, columns: Extent | None = None
    ) -> "Block":
        """By default it reaches to the end."""
        shape = (
            self.shape[0] - top if rows is None else rows,
            self.shape[1] - left if columns is None else columns,
        )
        moved = lambda index: (index[0] + top, index[1] + left)
        return Block(self.view.mapped(shape, moved, self.view.memory_order), self.pitch)


def _in_memory(argument: Any, dtype: DType) -> list[View]:
    if isinstance(argument, Block):
        return [argument.view, *_in_memory(argument.pitch, dtype)]
    if isinstance(argument, View):
        return [argument]
    if isinstance(argument, str):
        return [variable(const(ord(argument), _CHARACTER))]
    return [
        variable(
            number(argument, dtype) if isinstance(argument, float) else convert(as_value(argument), INTEGER)
        )
    ]


def invoke(name: str, dtype: DType, *arguments: Any) -> None:
    """Call a routine such as "gemm". A block is followed by its pitch, and a Python float has the `dtype`."""
    name = _PREFIXES[dtype.char] + name
    addresses = [view.address for argument in arguments for view in _in_memory(argument, dtype)]
    call(Native(f"blas.{name}", functools.partial(_address_of, name)), addresses)


def succeeds(name: str, dtype: DType, *arguments: Any) -> Value:
    """Call a routine of LAPACK whose last argument is its status."""
    status = variable(const(0, INTEGER))
    invoke(name, dtype, *arguments, status)
    return eq(status.value, 0)


@contextlib.contextmanager
def own_threads(condition: Value) -> Iterator[None]:
    """A block in which, if `condition`, BLAS may use its threads: it does when our pool has no job."""
    hold = Native("anyshape.hold_blas", threads.address_of_hold)
    with when(condition):
        call(hold, [const(-1)])
    yield
    with when(condition):
        call(hold, [const(1)])


def gemm(c: Block, a: Block, b: Block, factor: float, kept: float, conjugates: str = "") -> None:
    """`c = factor * a @ b + kept * c`. `conjugates` names an operand that lies across the grain of `c`."""
    how = [
        "N" if x.is_turned == c.is_turned else "C" if k in conjugates else "T" for k, x in zip("ab", (a, b))
    ]
    order = -1 if c.is_turned else 1
    operands = (a, b)[::order]
    invoke("gemm", c.view.dtype, *how[::order], *c.shape[::order], a.shape[1], factor, *operands, kept, c)


def trsm(a: Block, x: Block, lower: bool, unit_diagonal: bool = False, conjugates: bool = False) -> None:
    """`x = inv(a) @ x`. `a` can be conjugated only if it lies across the grain of `x`."""
    how = "N" if a.is_turned == x.is_turned else "C" if conjugates else "T"
    options = (
        "R" if x.is_turned else "L",
        "L" if lower != a.is_turned else "U",
        how,
        "U" if unit_diagonal else "N",
    )
    invoke("trsm", x.view.dtype, *options, *x.shape[:: -1 if x.is_turned else 1], 1.0, a, x)
