"""The Threefry-2x32 block cipher with 20 rounds, the source of all random bits.

Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", SC 2011.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from anyshape.core import Data, DType
from anyshape.core.dtypes import UINT64

from .elementwise import Elementwise

_UINT32 = np.dtype(np.uint32)
_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)
_PARITY = 0x1BD11BDA
_BLOCK = 1 << 14


def encrypt(key: Any, counter: Any, convert: Callable[[Any, DType], Any]) -> Any:
    """The cipher on uint64 words, in any type that has the bit operators and a `convert` to a dtype."""

    def halves(word: Any) -> tuple[Any, Any]:
        return convert(word >> 32, _UINT32), convert(word, _UINT32)

    (high, low), (x, y) = halves(key), halves(counter)
    schedule = high, low, high ^ low ^ _PARITY
    x, y = x + high, y + low
    for group in range(1, 6):
        for rotation in _ROTATIONS[(group - 1) % 2]:
            x = x + y
            y = (y << rotation | y >> (32 - rotation)) ^ x
        x, y = x + schedule[group % 3], y + (schedule[(group + 1) % 3] + group)
    return convert(x, UINT64) << 32 | convert(y, UINT64)


def _threefry(key: Data, counter: Data) -> Data:
    """A block at a time, so that the 130 passes over it stay in the cache."""
    result = np.empty(np.broadcast_shapes(key.shape, counter.shape), UINT64)
    operands = [x.reshape(-1) if x.ndim else x for x in (key, counter)]
    for start in range(0, result.size, _BLOCK):
        block = slice(start, start + _BLOCK)
        keys, counters = (x[block] if x.ndim else x[()] for x in operands)
        result.reshape(-1)[block] = encrypt(keys, counters, lambda x, dtype: x.astype(dtype))
    return result


threefry_p = Elementwise("threefry", "u", _threefry)
"""`threefry_p(key, counter)`, all uint64."""
