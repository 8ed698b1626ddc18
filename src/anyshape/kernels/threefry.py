"""The random bit generator as scalar code."""

from anyshape.loops import Value, convert, routine
from anyshape.ops.threefry import encrypt


@routine
def threefry(key: Value, counter: Value) -> Value:
    bits: Value = encrypt(key, counter, convert)
    return bits
