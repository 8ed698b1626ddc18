"""Elementwise primitives whose operands differ in dtype: conversions, selection and checks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape.core import (
    Array,
    ArrayType,
    Data,
    DType,
    Effect,
    Failure,
    Literal,
    Tangent,
    dtypes,
    quietly,
    scalar,
    size_value,
)
from anyshape.dims import Poly

from . import elementwise
from .elementwise import ANY, Elementwise


class _Select(Elementwise):
    def infer_dtype(self, *types: ArrayType, **params: Any) -> tuple[DType, bool]:
        if types[0].dtype != dtypes.BOOL:
            raise TypeError(f"select needs a bool condition, not {types[0].dtype}.")
        return super().infer_dtype(*types[1:])

    def tangent(self, primals: Any, result: Array, tangents: Any, **params: Any) -> Tangent:
        zero = scalar(0, result.dtype)
        return self(primals[0], *(zero if tangent is None else tangent for tangent in tangents[1:]))

    def pull_back(self, cotangent: Array, position: int, *operands: Any, **params: Any) -> Array:
        zero = scalar(0, cotangent.dtype)
        return self(operands[0], *((cotangent, zero) if position == 1 else (zero, cotangent)))


def _convert(x: Data, *, dtype: DType, weak: bool) -> Data:
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype, copy=False)
    # C leaves this undefined out of range. We saturate, and NaN gives 0.
    limits = np.iinfo(dtype)
    if x.size and limits.min <= float(x.min()) and float(x.max()) <= limits.max:
        return x.astype(dtype)
    too_high, too_low = x >= float(limits.max + 1), x <= limits.min
    inside = np.where(too_high | too_low | np.isnan(x), 0, x).astype(dtype)
    return np.where(too_high, dtype.type(limits.max), np.where(too_low, dtype.type(limits.min), inside))


class _Convert(Elementwise):
    def infer_dtype(self, *types: ArrayType, **params: Any) -> tuple[DType, bool]:
        if (types[0].dtype == dtypes.KEY) != (params["dtype"] == dtypes.KEY):
            raise TypeError("A random key is not a number. Use random.key_data and random.wrap_key_data.")
        return params["dtype"], params["weak"]

    def tangent(self, primals: Any, result: Array, tangents: Any, **params: Any) -> Tangent:
        return self(tangents[0], **params)

    def pull_back(self, cotangent: Array, position: int, *operands: Any, **params: Any) -> Array:
        return convert(cotangent, operands[0].dtype, operands[0].weak)


class _Bitcast(Elementwise):
    def infer_dtype(self, *types: ArrayType, **params: Any) -> tuple[DType, bool]:
        old, new = types[0].dtype, params["dtype"]
        if old.itemsize != new.itemsize or {old.kind, new.kind} & set("bc"):
            raise TypeError(f"Cannot read the bits of {old} as {new}: both must be real, and of one width.")
        return new, False


class _Check(Elementwise):
    """`check(x, holds, *values)` is `x`. Reading it orders the reader after the check."""

    def infer_dtype(self, *types: ArrayType, **params: Any) -> tuple[DType, bool]:
        return types[0].dtype, types[0].weak

    def tangent(self, primals: Any, result: Array, tangents: Any, **params: Any) -> Tangent:
        tangent: Tangent = tangents[0]
        return tangent

    def effect(self, params: dict[str, Any]) -> Effect:
        return Effect.CHECK


def _check(x: Data, holds: Data, *values: Data, failure: Failure) -> Data:
    if holds.all() and all(y.ndim <= x.ndim for y in (holds, *values)):
        return x
    x, holds, *shown = np.broadcast_arrays(x, holds, *values)
    if not holds.all():
        first = np.argmin(holds)
        raise failure.exception([value.flat[first] for value in shown])
    return x


select = _Select("select", ANY, np.where, is_cheap=True)
convert_p = _Convert("convert", ANY, _convert, is_cheap=True)
bitcast_p = _Bitcast("bitcast", ANY, lambda x, dtype: x.view(dtype), is_cheap=True)
check_p = _Check("check", ANY, _check)


def convert(x: Array, dtype: DType, weak: bool = False) -> Array:
    """`x.astype(dtype)`. Complex to real keeps the real part."""
    if x.dtype == dtype and x.weak_type == weak:
        return x
    if x.dtype.kind == "c" and dtype.kind not in "cb":
        return convert(elementwise.real(x), dtype, weak)
    if isinstance(x, Literal) and dtypes.KEY not in (x.dtype, dtype):
        return Literal(np.asarray(quietly(_convert, x.data, dtype=dtype, weak=weak)), weak)
    return convert_p(x, dtype=dtype, weak=weak)


def bitcast(x: Array, dtype: DType) -> Array:
    return bitcast_p(x, dtype=dtype)


def check(x: Array, holds: Array, values: Sequence[Array], error: type[Exception], message: str) -> Array:
    """`x`, once `holds` is true everywhere. `{0}`, `{1}`... in the message show up to 4 int64 `values`."""
    return check_p(x, holds, *values, failure=Failure(error, message))


def where(condition: Array, if_true: Any, if_false: Any, like: Array | None = None) -> Array:
    """`select`, for rules. A Python number takes the dtype of the other choice, or of `like`."""
    dtype = next(x.dtype for x in (if_true, if_false, like) if isinstance(x, Array))

    def as_choice(x: Any) -> Array:
        return size_value(x) if isinstance(x, Poly) else x if isinstance(x, Array) else scalar(x, dtype, True)

    return select(condition, as_choice(if_true), as_choice(if_false))
