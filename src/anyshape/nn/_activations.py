"""Activation functions that work element by element."""

import math

from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.lax import logistic
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._replay import replayed
from anyshape.scipy import special
from anyshape.typing import ArrayLike

# The fixed point of Klambauer et al., "Self-normalizing neural networks", 2017.
_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _inexact(x: ArrayLike) -> Array:
    return promote_inexact(x)[0]


def identity(x: ArrayLike) -> Array:
    """`x` itself."""
    return xp.asarray(x)


@replayed
def relu(x: ArrayLike) -> Array:
    """`max(x, 0)`, with slope 0 at 0."""
    return xp.where(xp.less_equal(x, 0), 0, x)


@replayed
def relu6(x: ArrayLike) -> Array:
    """`min(max(x, 0), 6)`, with slope 0 at both corners."""
    return xp.where(xp.greater_equal(x, 6), 6, relu(x))


@replayed
def leaky_relu(x: ArrayLike, negative_slope: ArrayLike = 0.01) -> Array:
    """`x`, scaled by `negative_slope` below 0."""
    x = xp.asarray(x)
    return xp.where(x >= 0, x, x * negative_slope)


@replayed
def elu(x: ArrayLike, alpha: ArrayLike = 1.0) -> Array:
    """`x` above 0, and `alpha * (exp(x) - 1)` below."""
    x = _inexact(x)
    return xp.where(x > 0, x, xp.expm1(x) * alpha)


@replayed
def celu(x: ArrayLike, alpha: ArrayLike = 1.0) -> Array:
    """`x` above 0, and `alpha * (exp(x / alpha) - 1)` below, so that the slope is continuous."""
    x = _inexact(x)
    return xp.where(x > 0, x, xp.expm1(x / alpha) * alpha)


@replayed
def selu(x: ArrayLike) -> Array:
    """The scaled `elu` that keeps a mean of 0 and a variance of 1."""
    return _SELU_SCALE * elu(x, _SELU_ALPHA)


@replayed
def sigmoid(x: ArrayLike) -> Array:
    """`1 / (1 + exp(-x))`."""
    return logistic(_inexact(x))


@replayed
def softplus(x: ArrayLike) -> Array:
    """`log(1 + exp(x))`, without overflow."""
    return xp.logaddexp(x, 0)


@replayed
def log_sigmoid(x: ArrayLike) -> Array:
    """`log(sigmoid(x))`, accurate in both tails."""
    return -softplus(-_inexact(x))


@replayed
def log1mexp(x: ArrayLike) -> Array:
    """`log(1 - exp(-x))` for `x >= 0`, accurate at both ends."""
    x = _inexact(x)
    return xp.where(x < math.log(2), xp.log(-xp.expm1(-x)), xp.log1p(-xp.exp(-x)))


@replayed
def sparse_plus(x: ArrayLike) -> Array:
    """0 below -1, `x` above 1, and the parabola `(x + 1) ** 2 / 4` between."""
    x = _inexact(x)
    return xp.where(x <= -1, 0, xp.where(x >= 1, x, (x + 1) ** 2 / 4))


@replayed
def sparse_sigmoid(x: ArrayLike) -> Array:
    """The slope of `sparse_plus`: a ramp from 0 at -1 to 1 at 1."""
    return xp.clip(_inexact(x) + 1, 0, 2) / 2


@replayed
def squareplus(x: ArrayLike, b: ArrayLike = 4) -> Array:
    """`(x + sqrt(x ** 2 + b)) / 2`, without cancellation below 0."""
    x = _inexact(x)
    root = xp.sqrt(x**2 + b)
    return xp.where(x < 0, xp.divide(b, root - x), x + root) / 2


@replayed
def soft_sign(x: ArrayLike) -> Array:
    """`x / (1 + abs(x))`."""
    x = _inexact(x)
    return x / (1 + abs(x))


@replayed
def silu(x: ArrayLike) -> Array:
    """`x * sigmoid(x)`."""
    return sigmoid(x) * x


@replayed
def mish(x: ArrayLike) -> Array:
    """`x * tanh(softplus(x))`."""
    return xp.tanh(softplus(x)) * x


@replayed
def gelu(x: ArrayLike, approximate: bool = True) -> Array:
    """`x` times the normal distribution function of `x`, or if `approximate` its usual fit by tanh."""
    x = _inexact(x)
    # (1 + tanh(y)) / 2 is sigmoid(2 y), which does not cancel in the left tail.
    return x * (sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)) if approximate else special.ndtr(x))


@replayed
def hard_tanh(x: ArrayLike) -> Array:
    """`x` held to [-1, 1]."""
    x = xp.asarray(x)
    return xp.where(x > 1, 1, xp.where(x < -1, -1, x))


@replayed
def hard_sigmoid(x: ArrayLike) -> Array:
    """A ramp from 0 at -3 to 1 at 3."""
    return relu6(_inexact(x) + 3) / 6


@replayed
def hard_silu(x: ArrayLike) -> Array:
    """`x * hard_sigmoid(x)`."""
    return hard_sigmoid(x) * x


swish, hard_swish = silu, hard_silu
