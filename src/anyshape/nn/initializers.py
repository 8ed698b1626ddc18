"""Initial values for weights. An initializer is a function `(key, shape, dtype)`."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from anyshape import numpy as xp
from anyshape import random
from anyshape.core import Array, DType, as_axes, as_shape, dtypes
from anyshape.dims import Dim, Shape
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import dtype_or
from anyshape.typing import ArrayLike, DTypeLike

__all__ = [
    "Initializer", "constant", "glorot_normal", "glorot_uniform", "he_normal", "he_uniform", "kaiming_normal",
    "kaiming_uniform", "lecun_normal", "lecun_uniform", "normal", "ones", "orthogonal", "truncated_normal",
    "uniform", "variance_scaling", "xavier_normal", "xavier_uniform", "zeros",
]  # fmt: skip

_Axes = int | Sequence[int]
_Mode = Literal["fan_in", "fan_out", "fan_avg", "fan_geo_avg"]
_Distribution = Literal["truncated_normal", "normal", "uniform"]


class Initializer(Protocol):
    """A function from a key and a shape to an array of initial values."""

    def __call__(self, key: ArrayLike, shape: Sequence[Dim], dtype: DTypeLike | None = None) -> Array: ...


def _initializer(draw: Callable[[ArrayLike, Shape, DType], Array], default: DTypeLike | None) -> Initializer:
    def initialize(key: ArrayLike, shape: Sequence[Dim], dtype: DTypeLike | None = None) -> Array:
        chosen = dtype_or(dtype, dtype_or(default))
        return xp.asarray(draw(key, as_shape(shape), chosen), chosen)

    return initialize


def zeros(key: ArrayLike, shape: Sequence[Dim], dtype: DTypeLike | None = None) -> Array:
    """The initializer of zeros."""
    return xp.zeros(shape, dtype)


def ones(key: ArrayLike, shape: Sequence[Dim], dtype: DTypeLike | None = None) -> Array:
    """The initializer of ones."""
    return xp.ones(shape, dtype)


def constant(value: ArrayLike, dtype: DTypeLike | None = None) -> Initializer:
    """An initializer that repeats `value`."""
    return _initializer(lambda _, shape, dtype: xp.full(shape, value, dtype), dtype)


def uniform(scale: ArrayLike = 0.01, dtype: DTypeLike | None = None) -> Initializer:
    """An initializer of uniform draws from 0 up to `scale`."""
    return _initializer(lambda *args: random.uniform(*args) * scale, dtype)


def normal(stddev: ArrayLike = 0.01, dtype: DTypeLike | None = None) -> Initializer:
    """An initializer of normal draws around 0."""
    return _initializer(lambda *args: random.normal(*args) * stddev, dtype)


def truncated_normal(
    stddev: ArrayLike = 0.01, dtype: DTypeLike | None = None, lower: ArrayLike = -2.0, upper: ArrayLike = 2.0
) -> Initializer:
    """An initializer of `stddev` times standard normal draws that lie between `lower` and `upper`."""
    return _initializer(lambda key, *args: random.truncated_normal(key, lower, upper, *args) * stddev, dtype)


def _in_disc(key: ArrayLike, shape: Shape, dtype: DType, square_radius: Callable[[Array], Array]) -> Array:
    """Complex draws of uniform phase. `square_radius` is the quantile function of their squared size."""
    level, turn = random.uniform(key, (2, *shape), dtypes.real_of(dtype))
    return xp.sqrt(square_radius(level)) * xp.exp(2j * math.pi * turn)


def _unit_uniform(key: ArrayLike, shape: Shape, dtype: DType) -> Array:
    if dtype.kind == "c":
        return _in_disc(key, shape, dtype, lambda level: 2 * level)
    return random.uniform(key, shape, dtype, -1, 1) * math.sqrt(3)


def _unit_truncated_normal(key: ArrayLike, shape: Shape, dtype: DType) -> Array:
    """Cut off at 2, then divided by the standard deviation that this leaves."""
    if dtype.kind == "c":
        variance = 1 - 4 / math.expm1(4)
        return _in_disc(key, shape, dtype, lambda level: -xp.log1p(level * math.expm1(-4)) / variance)
    variance = 1 - 4 * math.exp(-2) / math.sqrt(2 * math.pi) / math.erf(math.sqrt(2))
    return random.truncated_normal(key, -2, 2, shape, dtype) / math.sqrt(variance)


_OF_UNIT_VARIANCE: dict[str, Callable[[ArrayLike, Shape, DType], Array]] = {
    "truncated_normal": _unit_truncated_normal,
    "normal": random.normal,
    "uniform": _unit_uniform,
}
_FANS: dict[str, Callable[[Array, Array], Array]] = {
    "fan_in": lambda fan_in, _: fan_in,
    "fan_out": lambda _, fan_out: fan_out,
    "fan_avg": lambda fan_in, fan_out: (fan_in + fan_out) / 2,
    "fan_geo_avg": lambda fan_in, fan_out: xp.sqrt(fan_in * fan_out),
}


def _require_matrix(name: str, shape: Shape) -> None:
    if len(shape) < 2:
        raise ShapeError(f"The {name} initializer needs a shape of at least two axes, not {shape}.")


def variance_scaling(
    scale: ArrayLike,
    mode: _Mode,
    distribution: _Distribution,
    in_axis: _Axes = -2,
    out_axis: _Axes = -1,
    batch_axis: _Axes = (),
    dtype: DTypeLike | None = None,
) -> Initializer:
    """An initializer of variance `scale / fan`, where `mode` makes the fan from a unit's inputs and outputs.

    Axes that are not named are those of a convolution's window, and count towards both.
    """
    for option, choices in (mode, _FANS), (distribution, _OF_UNIT_VARIANCE):
        if option not in choices:
            raise ValueError(f"variance_scaling takes one of {', '.join(choices)}, not {option!r}.")

    def draw(key: ArrayLike, shape: Shape, dtype: DType) -> Array:
        _require_matrix("variance_scaling", shape)

        def fan(far_side: _Axes) -> Array:
            left_out = as_axes(far_side, len(shape)) + as_axes(batch_axis, len(shape))
            return xp.asarray(math.prod(n for axis, n in enumerate(shape) if axis not in left_out), float)

        deviation = xp.sqrt(xp.divide(scale, _FANS[mode](fan(out_axis), fan(in_axis))))
        return _OF_UNIT_VARIANCE[distribution](key, shape, dtype) * xp.asarray(deviation, dtype)

    return _initializer(draw, dtype)


class _Preset(Protocol):
    def __call__(
        self,
        in_axis: _Axes = -2,
        out_axis: _Axes = -1,
        batch_axis: _Axes = (),
        dtype: DTypeLike | None = None,
    ) -> Initializer: ...


def _preset(scale: float, mode: _Mode, distribution: _Distribution) -> _Preset:
    def preset(
        in_axis: _Axes = -2, out_axis: _Axes = -1, batch_axis: _Axes = (), dtype: DTypeLike | None = None
    ) -> Initializer:
        return variance_scaling(scale, mode, distribution, in_axis, out_axis, batch_axis, dtype)

    preset.__doc__ = f"`variance_scaling({scale}, {mode!r}, {distribution!r})`."
    return preset


glorot_normal = xavier_normal = _preset(1.0, "fan_avg", "truncated_normal")
glorot_uniform = xavier_uniform = _preset(1.0, "fan_avg", "uniform")
he_normal = kaiming_normal = _preset(2.0, "fan_in", "truncated_normal")
he_uniform = kaiming_uniform = _preset(2.0, "fan_in", "uniform")
lecun_normal = _preset(1.0, "fan_in", "truncated_normal")
lecun_uniform = _preset(1.0, "fan_in", "uniform")


def orthogonal(scale: ArrayLike = 1.0, column_axis: int = -1, dtype: DTypeLike | None = None) -> Initializer:
    """An initializer of `scale` times a matrix with orthonormal columns, or rows if those are fewer."""

    def draw(key: ArrayLike, shape: Shape, dtype: DType) -> Array:
        _require_matrix("orthogonal", shape)
        (axis,) = as_axes(column_axis, len(shape))
        rows = shape[:axis] + shape[axis + 1 :]
        matrix = random.orthogonal(key, math.prod(rows), (), dtype, shape[axis])
        return xp.moveaxis(matrix.reshape(*rows, shape[axis]), -1, axis) * scale

    return _initializer(draw, dtype)
