"""The supported dtypes, and JAX's promotion lattice."""

import functools
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from anyshape import config
from anyshape.errors import located

DType: TypeAlias = np.dtype[Any]

BOOL, INT64, UINT64 = np.dtype(np.bool_), np.dtype(np.int64), np.dtype(np.uint64)
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
KEY = np.dtype([("key", np.uint64)])
"""A random key: 64 bits that can be moved about, but take no part in arithmetic."""

_NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
SUPPORTED = frozenset([*map(np.dtype, _NAMES.split()), KEY])

# Each type points to the next wider ones. Python's names stand for the weak types.
_WIDER = {
    "bool": "int", "int": "uint8 int8", "float": "float32 complex", "complex": "complex64",
    "uint8": "uint16 int16", "uint16": "uint32 int32", "uint32": "uint64 int64", "uint64": "float",
    "int8": "int16", "int16": "int32", "int32": "int64", "int64": "float",
    "float32": "float64 complex64", "float64": "complex128", "complex64": "complex128", "complex128": "",
}  # fmt: skip
_WEAK_NAMES = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}


def canonical(dtype: Any) -> DType:
    """The supported dtype that `dtype` names. Python's `float` and `complex` mean the defaults."""
    if dtype is float or dtype is complex:
        return default("f" if dtype is float else "c")
    native: DType = np.dtype(dtype)
    if not native.isnative:
        native = native.newbyteorder("=")
    if native not in SUPPORTED:
        advice = "Convert with astype to bool, an integer type, float32, float64, complex64 or complex128."
        raise TypeError(located(f"anyshape has no dtype {native}. {advice}"))
    return native


def default(kind: str) -> DType:
    """The dtype of a Python scalar of NumPy's `kind`."""
    if kind in "fc":
        return config.default_float if kind == "f" else complex_of(config.default_float)
    return BOOL if kind == "b" else INT64


def is_inexact(dtype: DType) -> bool:
    return dtype.kind in "fc"


def real_of(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def complex_of(dtype: DType) -> DType:
    return np.dtype(f"c{2 * real_of(inexact_of(dtype)).itemsize}")


def inexact_of(dtype: DType) -> DType:
    """The dtype in which `sqrt` and the like compute. As in JAX, integers of up to 32 bits give float32."""
    if is_inexact(dtype):
        return dtype
    return config.default_float if dtype.itemsize == 8 else FLOAT32


@functools.cache
def _at_least(name: str) -> frozenset[str]:
    return frozenset([name]).union(*map(_at_least, _WIDER[name].split()))


@functools.cache
def _join(types: frozenset[tuple[DType, bool]], default_float: DType) -> tuple[DType, bool]:
    if any(dtype == KEY for dtype, _ in types):
        raise TypeError("A random key cannot be mixed with numbers. random.key_data gives its bits.")
    names = [_WEAK_NAMES[dtype.kind] if weak else dtype.name for dtype, weak in types]
    shared = frozenset.intersection(*map(_at_least, names))
    least = next(name for name in shared if _at_least(name) == shared)
    if least not in ("int", "float", "complex"):
        return np.dtype(least), False
    # A weak array keeps the dtype that it has, so that a Python scalar never changes it.
    own = {dtype for (dtype, _), name in zip(types, names) if name == least} - {default(least[0])}
    return own.pop() if len(own) == 1 else default(least[0]), True


def promote(types: Iterable[tuple[DType, bool]]) -> tuple[DType, bool]:
    """The least (dtype, weak) pair that holds all of `types`."""
    distinct = frozenset(types)
    return next(iter(distinct)) if len(distinct) == 1 else _join(distinct, config.default_float)


def identity(combine: str, dtype: DType) -> Any:
    """The result of "sum", "prod", "max" or "min" over no elements."""
    if combine in ("sum", "prod"):
        return int(combine == "prod")
    if dtype.kind in "iu":
        return np.iinfo(dtype).min if combine == "max" else np.iinfo(dtype).max
    return combine == "min" if dtype.kind == "b" else -np.inf if combine == "max" else np.inf


def describe(dtype: DType) -> str:
    return "key" if dtype == KEY else dtype.name
