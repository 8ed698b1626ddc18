"""Sums of exponentials. Each form takes one `exp` for an element, in its derivatives too."""

from collections.abc import Sequence
from typing import Literal, overload

import numpy as np

from anyshape import numpy as xp
from anyshape.control.custom import custom_call
from anyshape.core import Array, as_axes
from anyshape.numpy._promotion import ArrayLike, Axes, promote_inexact
from anyshape.numpy._reductions import kept, selection
from anyshape.numpy._replay import replayed
from anyshape.ops import choice
from anyshape.ops.conform import broadcast_together
from anyshape.ops.elementwise import scale, stop_gradient
from anyshape.ops.reduction import reduce, unreduce
from anyshape.ops.transcendental import exp, log


def _only(name: str, x: Array, where: ArrayLike | None, otherwise: float = -np.inf) -> Array:
    return x if where is None else choice.where(selection(name, x, where), x, otherwise)


def _peak(x: Array, axes: Sequence[int]) -> Array:
    """The shift that keeps the exponentials in range. No result depends on it, so it has no derivative."""
    largest = reduce(xp.real(stop_gradient(x)), "max", axes)
    return choice.convert(choice.where(abs(largest) < np.inf, largest, 0), x.dtype, x.weak_type)


@overload
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: Literal[False] = False,
    where: ArrayLike | None = None,
) -> Array: ...
@overload
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    *,
    return_sign: Literal[True],
    where: ArrayLike | None = None,
) -> tuple[Array, Array]: ...
@replayed
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
    where: ArrayLike | None = None,
) -> Array | tuple[Array, Array]:
    """`log(sum(b * exp(a), axis, where=where))`, without overflow. A term of weight zero has no effect.

    With `return_sign` the result is the logarithm of the sum's magnitude, and the sum's sign.
    """
    x, *weights = promote_inexact(a) if b is None else broadcast_together("logsumexp", promote_inexact(a, b))
    x, axes = _only("logsumexp", x, where), as_axes(axis, x.ndim)
    peak = _peak(choice.where(weights[0] == 0, -np.inf, x) if weights else x, axes)
    terms = exp(x - unreduce(peak, x.shape, axes))
    total = reduce(scale(weights[0], terms) if weights else terms, "sum", axes)
    if not return_sign:
        return kept(log(total) + peak, x, axes, keepdims)
    return kept(log(abs(total)) + xp.real(peak), x, axes, keepdims), kept(xp.sign(total), x, axes, keepdims)


def _shifted(x: Array, axes: Sequence[int]) -> Array:
    return x - unreduce(_peak(x, axes), x.shape, axes)


def _normalized(x: Array, axes: Sequence[int]) -> Array:
    terms = exp(_shifted(x, axes))
    return terms * unreduce(1 / reduce(terms, "sum", axes), x.shape, axes)


def _with_short_derivative(x: Array, axes: Sequence[int]) -> Array:
    """`_normalized`, whose derivative needs nothing but its result."""

    def rule(x: Array, tangent: Array) -> list[Array]:
        result = _with_short_derivative(x, axes)
        moved = scale(tangent, result)
        return [result, moved - scale(unreduce(reduce(moved, "sum", axes), x.shape, axes), result)]

    return custom_call(lambda x: [_normalized(x, axes)], rule, [x])[0]


@replayed
def softmax(x: ArrayLike, axis: Axes = None, *, where: ArrayLike | None = None) -> Array:
    """`exp(x)`, scaled to sum to 1 along `axis`. It is 0 outside `where`."""
    x = _only("softmax", promote_inexact(x)[0], where)
    return _only("softmax", _with_short_derivative(x, as_axes(axis, x.ndim)), where, 0)


@replayed
def log_softmax(x: ArrayLike, axis: Axes = None, *, where: ArrayLike | None = None) -> Array:
    """`log(softmax(x, axis))`, accurate where `softmax` underflows. It is `-inf` outside `where`."""
    x = _only("log_softmax", promote_inexact(x)[0], where)
    axes = as_axes(axis, x.ndim)
    shifted = _shifted(x, axes)
    normalizer = log(reduce(exp(shifted), "sum", axes))
    return _only("log_softmax", shifted - unreduce(normalizer, shifted.shape, axes), where)
