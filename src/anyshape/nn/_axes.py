"""Functions that work along an axis."""

from anyshape import numpy as xp
from anyshape.core import Array, as_axis, as_shape, dtypes, require
from anyshape.dims import Dim
from anyshape.numpy._promotion import Axes, dtype_or, promote_inexact
from anyshape.numpy._replay import replayed
from anyshape.ops.choice import convert
from anyshape.ops.indexmap import broadcast, iota, slice_axis
from anyshape.scipy import special
from anyshape.typing import ArrayLike, DTypeLike

from ._activations import sigmoid


@replayed
def softmax(x: ArrayLike, axis: Axes = -1, where: ArrayLike | None = None) -> Array:
    """`exp(x)`, scaled to sum to 1 along `axis`. An element that `where` leaves out gives 0."""
    return special.softmax(x, axis, where=where)


@replayed
def log_softmax(x: ArrayLike, axis: Axes = -1, where: ArrayLike | None = None) -> Array:
    """The logarithm of `softmax`, without underflow."""
    return special.log_softmax(x, axis, where=where)


@replayed
def standardize(
    x: ArrayLike,
    axis: Axes = -1,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    epsilon: ArrayLike = 1e-5,
    where: ArrayLike | None = None,
    *,
    algorithm: str = "stable",
) -> Array:
    """`(x - mean) / sqrt(variance + epsilon)`. A moment that is not given is measured along `axis`.

    `algorithm` is a hint: the variance is always the stable one, from the deviations.
    """
    (x,) = promote_inexact(x)
    deviation = x - (xp.mean(x, axis, keepdims=True, where=where) if mean is None else mean)
    if variance is None:
        variance = xp.mean(xp.square(deviation), axis, keepdims=True, where=where)
    return deviation / xp.sqrt(xp.add(variance, epsilon))


@replayed
def glu(x: ArrayLike, axis: int = -1) -> Array:
    """The first half of `x` along `axis`, gated by the sigmoid of the second."""
    x = xp.asarray(x)
    axis = as_axis(axis, x.ndim)
    half = x.shape[axis] // 2
    require(x.shape[axis], "==", 2 * half, f"glu needs an even size along axis {axis}, not {{0}}.")
    return slice_axis(x, axis, 0, half) * sigmoid(slice_axis(x, axis, half, half))


@replayed
def one_hot(x: ArrayLike, num_classes: Dim, *, dtype: DTypeLike | None = None, axis: int = -1) -> Array:
    """A new `axis` of `num_classes` zeros, with a 1 at `x`. A class out of range gives only zeros."""
    x = xp.asarray(x)
    if x.dtype.kind not in "biuf":
        raise TypeError(f"one_hot needs real classes, not {dtypes.describe(x.dtype)}.")
    x = convert(x, dtypes.FLOAT64 if x.dtype.kind == "f" else dtypes.INT64)
    axis = as_axis(axis, x.ndim + 1)
    shape = as_shape((*x.shape[:axis], num_classes, *x.shape[axis:]))
    classes = broadcast(x, shape, [k for k in range(len(shape)) if k != axis])
    return convert(classes == iota(shape, axis), dtype_or(dtype))
