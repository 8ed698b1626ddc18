"""Integers, and selections from arrays."""

import math

import numpy as np

from anyshape import numpy as xp
from anyshape.core import Array, as_axis, as_shape, as_size, dtypes, require
from anyshape.core.dtypes import INT64, UINT64
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import promote_inexact
from anyshape.numpy._replay import replayed
from anyshape.ops.choice import convert
from anyshape.ops.conform import broadcast_to, cast_shape
from anyshape.ops.indexing import as_index
from anyshape.ops.indexmap import iota, move_axis, reshape
from anyshape.ops.sorting import argsort
from anyshape.typing import ArrayLike, DTypeLike

from ._continuous import gumbel
from ._draw import Draw
from ._keys import ShapeLike, branch, seed_of, stream

_LOW_HALF = 2**32 - 1


def _high_product(x: Array, y: Array) -> Array:
    """The upper 64 bits of the product of two uint64."""
    low = _LOW_HALF
    first = (x >> 32) * (y & low) + ((x & low) * (y & low) >> 32)
    second = (x & low) * (y >> 32) + (first & low)
    return (x >> 32) * (y >> 32) + (first >> 32) + (second >> 32)


def _below(words: Array, count: Array, is_small: bool) -> Array:
    """`count` times a random fraction, rounded down. The bias of a probability is under `2 ** -32` of it.

    The fraction has 64 bits for a count that fits in 32, as it does if it `is_small`, and otherwise 128.
    """
    if is_small:
        count &= _LOW_HALF
        return ((words >> 32) * count + ((words & _LOW_HALF) * count >> 32)) >> 32
    fraction = words * count
    carries = (count > _LOW_HALF) & (fraction + _high_product(branch(words, 0), count) < fraction)
    return _high_product(words, count) + convert(carries, UINT64)


@replayed
def randint(
    key: ArrayLike, shape: ShapeLike, minval: ArrayLike, maxval: ArrayLike, dtype: DTypeLike | None = None
) -> Array:
    """Uniform integers from `minval` up to `maxval`, within `dtype`. An empty range gives `minval`."""
    draw = Draw("randint", key, shape, dtype, minval, maxval, kinds="iu")
    limits = np.iinfo(draw.dtype)

    def widened(bound: Array) -> Array:
        if draw.dtype == UINT64:
            return convert(xp.maximum(bound, 0), UINT64)
        return as_index(bound) if bound.dtype == UINT64 else convert(bound, INT64)

    start, stop = map(widened, draw.parameters)
    first, last = (
        xp.clip(x, limits.min, limits.max) for x in (start, xp.where(start < stop, stop - 1, start))
    )
    is_small = isinstance(minval, int) and isinstance(maxval, int) and maxval - minval <= _LOW_HALF
    offset = _below(draw.words, convert(last - first + 1, UINT64), is_small)
    return convert(convert(first, UINT64) + offset, draw.dtype)


@replayed
def bernoulli(key: ArrayLike, p: ArrayLike = 0.5, shape: ShapeLike | None = None, mode: str = "low") -> Array:
    """Bools that are true with probability `p`. In every `mode` they are drawn from 52 bits."""
    draw = Draw("bernoulli", key, shape, dtypes.FLOAT64, p, mode=mode)
    return draw.unit() < draw.parameters[0]


def rademacher(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """-1 or 1, equally often."""
    draw = Draw("rademacher", key, shape, dtype, kinds="if")
    return 1 - 2 * convert(draw.words >> 63, draw.dtype)


def _largest(name: str, scores: Array, count: Dim) -> Array:
    """The positions of the `count` largest scores on the last axis, the largest first."""
    require(count, "<=", scores.shape[-1], f"{name} cannot take {{0}} of {{1}} items with replace=False.")
    return argsort([scores], descending=True, count=count)


@replayed
def categorical(
    key: ArrayLike,
    logits: ArrayLike,
    axis: int = -1,
    shape: ShapeLike | None = None,
    replace: bool = True,
    mode: str | None = None,
) -> Array:
    """Positions along `axis`, drawn with probabilities `softmax(logits, axis)`.

    `shape` must end in that of the other axes. Without `replace`, the draws along its leading axes differ.
    `mode` is that of `gumbel`.
    """
    (scores,) = promote_inexact(logits)
    axis, rank = as_axis(axis, scores.ndim), scores.ndim - 1
    shape = scores.shape[:axis] + scores.shape[axis + 1 :] if shape is None else as_shape(shape)
    problem = f"random.categorical cannot draw the shape {shape} from logits of shape {scores.shape}"
    if len(shape) < rank:
        raise ShapeError(f"{problem}.")
    repeats, batch = shape[: len(shape) - rank], shape[len(shape) - rank :]
    full = (*(repeats if replace else ()), *batch[:axis], scores.shape[axis], *batch[axis:])
    noisy = broadcast_to(scores, full, problem) + gumbel(key, full, scores.dtype, mode)
    if replace:
        return xp.argmax(noisy, len(repeats) + axis)
    chosen = _largest("random.categorical", move_axis(noisy, axis, rank), math.prod(repeats))
    return reshape(move_axis(chosen, rank, 0), shape)


def _population(items: ArrayLike, axis: int) -> tuple[Array, int]:
    """A size stands for the integers below it."""
    x = iota(as_shape(as_size(items))) if xp.ndim(items) == 0 else xp.asarray(items)
    return x, as_axis(axis, x.ndim)


def permutation(key: ArrayLike, x: ArrayLike, axis: int = 0, independent: bool = False) -> Array:
    """`x`, or `arange(x)` for a size, in random order along `axis`. If `independent`, line by line."""
    seed, (items, axis) = seed_of("random.permutation", key), _population(x, axis)
    if independent:
        return xp.take_along_axis(items, xp.argsort(stream(seed, items.shape), axis), axis)
    return xp.take(items, xp.argsort(stream(seed, (items.shape[axis],))), axis)


def choice(
    key: ArrayLike,
    a: ArrayLike,
    shape: ShapeLike = (),
    replace: bool = True,
    p: ArrayLike | None = None,
    axis: int = 0,
    mode: str | None = None,
) -> Array:
    """Items along `axis` of `a`, or integers below the size `a`, drawn evenly or in proportion to `p`."""
    (items, axis), shape = _population(a, axis), as_shape(shape)
    size, count = items.shape[axis], math.prod(shape)
    require(count, "<=", count * size, "random.choice cannot take {0} items from an empty population.")
    weights = xp.ones(size) if p is None else xp.asarray(p, dtypes.FLOAT64)
    problem = f"random.choice needs one p for each of {size} items, not the shape {weights.shape}"
    weights = cast_shape(weights, (size,), problem)
    if not replace:
        scores = xp.log(weights) + gumbel(key, (size,), dtypes.FLOAT64, mode)
        positions = reshape(_largest("random.choice", scores, count), shape)
    elif p is None:
        positions = randint(key, shape, 0, size)
    else:
        totals = xp.cumsum(weights)
        fractions = 1 - Draw("choice", key, shape, dtypes.FLOAT64).unit()
        positions = xp.searchsorted(totals, xp.max(totals, initial=0) * fractions)
    return positions if xp.ndim(a) == 0 else xp.take(items, positions, axis)
