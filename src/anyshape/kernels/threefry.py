"""The Threefry-2x32 block cipher with 20 rounds, the source of all random bits.

Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", SC 2011.
"""

import numpy as np

from anyshape.core.dtypes import UINT64
from anyshape.loops import Value, convert, routine

_UINT32 = np.dtype(np.uint32)
_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)
_PARITY = 0x1BD11BDA


def _halves(word: Value) -> tuple[Value, Value]:
    return convert(word >> 32, _UINT32), convert(word, _UINT32)


@routine
def threefry(key: Value, counter: Value) -> Value:
    (high, low), (x, y) = _halves(key), _halves(counter)
    schedule = high, low, high ^ low ^ _PARITY
    x, y = x + high, y + low
    for group in range(1, 6):
        for rotation in _ROTATIONS[(group - 1) % 2]:
            x = x + y
            y = (y << rotation | y >> (32 - rotation)) ^ x
        x, y = x + schedule[group % 3], y + (schedule[(group + 1) % 3] + group)
    bits: Value = convert(x, UINT64) << 32 | convert(y, UINT64)
    return bits
