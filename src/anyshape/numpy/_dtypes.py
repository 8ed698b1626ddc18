"""Scalar types, and questions about dtypes."""

import builtins
from typing import Any

import numpy as np

from anyshape.core import Array, DType, dtypes
from anyshape.core.values import SCALAR_KINDS
from anyshape.dims import Poly

from ._creation import asarray
from ._promotion import DTypeLike, operand


class _ScalarType(type):
    """A name for a dtype. Calling it makes an `Array`, from a traced value too."""

    dtype: DType

    def __call__(cls, value: Any = 0) -> Array:
        return asarray(value, cls.dtype)

    def __eq__(cls, other: object) -> builtins.bool:
        return other is cls or other is cls.dtype.type or (isinstance(other, np.dtype) and other == cls.dtype)

    def __hash__(cls) -> int:
        return hash(cls.dtype.type)

    def __instancecheck__(cls, value: Any) -> builtins.bool:
        return isinstance(value, cls.dtype.type)


def _scalar_type(name: str) -> Any:
    about = f"The dtype {name}. Calling it converts a value."
    return _ScalarType(name, (), {"dtype": np.dtype(name), "__module__": "anyshape.numpy", "__doc__": about})


int8, int16, int32, int64 = map(_scalar_type, ["int8", "int16", "int32", "int64"])
uint8, uint16, uint32, uint64 = map(_scalar_type, ["uint8", "uint16", "uint32", "uint64"])
float32, float64, complex64, complex128 = map(_scalar_type, ["float32", "float64", "complex64", "complex128"])
bool = bool_ = _scalar_type("bool")
int_, uint, float_, complex_ = int64, uint64, float64, complex128
single, double, csingle, cdouble = float32, float64, complex64, complex128


class prng_key:
    """The kind of dtype that random keys have: `issubdtype(x.dtype, prng_key)`."""


def _type_of(value: Any) -> tuple[DType, builtins.bool]:
    """The dtype of a value, or the one that it names, and whether it is weak."""
    if isinstance(value, Poly):
        return dtypes.INT64, True
    if kind := SCALAR_KINDS.get(value if isinstance(value, type) else type(value)):
        return dtypes.default(kind), kind != "b"
    if isinstance(value, type | str | np.dtype):
        return dtypes.canonical(value), False
    typed = value if hasattr(value, "dtype") else operand(value)
    return dtypes.canonical(typed.dtype), getattr(typed, "weak_type", False)


def result_type(*args: Any) -> DType:
    """The dtype of arithmetic on these arrays, scalars or dtypes."""
    if not args:
        raise ValueError("result_type needs at least one array or dtype.")
    return dtypes.promote(map(_type_of, args))[0]


def promote_types(a: DTypeLike, b: DTypeLike) -> DType:
    """The dtype of arithmetic on arrays of these two."""
    return result_type(a, b)


def can_cast(from_: Any, to: DTypeLike, casting: Any = "safe") -> builtins.bool:
    """Whether NumPy's rule `casting` allows this conversion."""
    return np.can_cast(_type_of(from_)[0], dtypes.canonical(to), casting)


def issubdtype(arg1: DTypeLike, arg2: DTypeLike) -> builtins.bool:
    """Whether the first dtype is the second, or is of that kind, such as `floating`."""
    if arg1 is prng_key or arg2 is prng_key:
        return all(
            arg is prng_key or (isinstance(arg, np.dtype) and arg == dtypes.KEY) for arg in (arg1, arg2)
        )
    return np.issubdtype(arg1, arg2)


def isdtype(dtype: DTypeLike, kind: Any) -> builtins.bool:
    """Whether `dtype` is of `kind`: a dtype, a name such as "real floating", or a tuple of those."""
    kinds = kind if isinstance(kind, tuple) else (kind,)
    return np.isdtype(np.dtype(dtype), tuple(k if isinstance(k, str) else np.dtype(k) for k in kinds))


def finfo(dtype: Any) -> "np.finfo[Any]":
    """The limits of a floating dtype, or of an array's."""
    return np.finfo(_type_of(dtype)[0])


def iinfo(dtype: Any) -> "np.iinfo[Any]":
    """The limits of an integer dtype, or of an array's."""
    return np.iinfo(_type_of(dtype)[0])


def iscomplexobj(x: Any) -> builtins.bool:
    """Whether `x` has a complex dtype."""
    return _type_of(x)[0].kind == "c"


def isrealobj(x: Any) -> builtins.bool:
    """Whether `x` does not have a complex dtype."""
    return not iscomplexobj(x)


def isscalar(element: Any) -> builtins.bool:
    """Whether `element` is a number, a size, or (as in JAX) an array with no axes."""
    if isinstance(element, Array | np.ndarray):
        return element.ndim == 0
    return isinstance(element, Poly) or np.isscalar(element)
