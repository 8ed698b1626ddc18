"""Memory for large results, which is used again once its array and all views of it are gone.

The C library returns large blocks to the system, and the page faults of fresh ones take several times as long
as filling them. Results are dropped at any moment and on any thread, so each step here is atomic and takes no
lock.
"""

import math
from collections.abc import Sequence

import numpy as np

from anyshape.core import Data, DType

LEAST_BYTES = 1 << 17
_MOST_SPARE_BYTES, _MOST_SPARE_BLOCKS = 1 << 28, 64
_ALIGNMENT = 64


class _Lease:
    """The base of a result. NumPy keeps it alive for as long as anything can see the memory."""

    __slots__ = ("__array_interface__", "address", "block")
    spare: dict[int, Data] = {}  # noqa: RUF012
    """Blocks by their address, oldest first."""

    def __init__(self, address: int, block: Data) -> None:
        self.address, self.block = address, block
        data, length = (address + -address % _ALIGNMENT, False), len(block) - _ALIGNMENT
        self.__array_interface__ = {"version": 3, "data": data, "shape": (length,), "typestr": "|u1"}

    def __del__(self, most_bytes: int = _MOST_SPARE_BYTES, most_blocks: int = _MOST_SPARE_BLOCKS) -> None:
        self.spare[self.address], total = self.block, 0
        for count, (address, block) in enumerate(reversed(self.spare.copy().items())):
            total += len(block)
            if total > most_bytes or count >= most_blocks:
                self.spare.pop(address, None)


def _lease(size: int) -> _Lease:
    # There are eight sizes to an octave, so that a block serves results whose sizes vary a little.
    step = 1 << size.bit_length() - 4
    length = -(-size // step) * step + _ALIGNMENT
    for address, block in reversed(_Lease.spare.copy().items()):
        if len(block) == length and _Lease.spare.pop(address, None) is block:
            return _Lease(address, block)
    block = np.empty(length, np.uint8)
    return _Lease(block.ctypes.data, block)


def empty(shape: Sequence[int], dtype: DType) -> Data:
    size = math.prod(shape) * dtype.itemsize
    if size >= 2**63:
        raise MemoryError(f"Cannot allocate {size:,} bytes for an array of shape {tuple(shape)}.")
    if not LEAST_BYTES <= size < _MOST_SPARE_BYTES // 2:
        return np.empty(shape, dtype)
    return np.ndarray(shape, dtype, np.asarray(_lease(size)))


def well_laid_out(x: Data) -> Data:
    """`x`, or a copy of it that is row-major and aligned."""
    if x.flags.c_contiguous and x.flags.aligned:
        return x
    copy = empty(x.shape, x.dtype)
    copy[...] = x
    return copy
