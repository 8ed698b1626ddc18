"""Keys, and the bits that they stand for.

An element's bits are the cipher of its position in C order. So they depend on the key and the shape alone,
and not on threads, on padding, or on when the shape became known.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from anyshape import numpy as xp
from anyshape.core import Array, as_shape, dtypes
from anyshape.core.dtypes import KEY, UINT64
from anyshape.dims import Dim, Shape
from anyshape.errors import ShapeError
from anyshape.numpy._replay import replayed
from anyshape.ops.choice import bitcast, convert
from anyshape.ops.conform import cast_shape
from anyshape.ops.indexmap import iota, reshape
from anyshape.ops.threefry import threefry_p
from anyshape.typing import ArrayLike, DTypeLike

ShapeLike: TypeAlias = Dim | Sequence[Dim]

_UINT32 = np.dtype(np.uint32)


def _require_threefry(*names: Any) -> None:
    for name in names:
        if name not in (None, "threefry2x32") and not (isinstance(name, np.dtype) and name == KEY):
            raise ValueError(f"The only random generator is 'threefry2x32', not {name!r}.")


def _integer_word(name: str, value: ArrayLike) -> Array:
    x = xp.asarray(np.uint64(value % 2**64) if type(value) is int else value)
    if x.dtype.kind not in "iu" or x.shape:
        raise TypeError(f"{name} needs one integer, not a {x.type}. Use vmap for several.")
    return convert(x, UINT64)


def _words(name: str, keys: ArrayLike) -> Array:
    """Typed keys, or pairs of uint32, as uint64."""
    x = xp.asarray(keys)
    if x.dtype == KEY:
        return bitcast(x, UINT64)
    if x.dtype != _UINT32 or not x.shape:
        raise TypeError(f"{name} needs a key, not a {x.type}. Make one with random.key(seed).")
    x = cast_shape(x, (*x.shape[:-1], 2), f"{name} needs a key or a pair of uint32, not a {x.type}")
    return convert(x[..., 0], UINT64) << 32 | convert(x[..., 1], UINT64)


def seed_of(name: str, key: ArrayLike) -> Array:
    """The one key that was given to the user's operation `name`, as uint64."""
    word = _words(name, key)
    if word.shape:
        raise ShapeError(f"{name} takes one key, not an array of shape {word.shape}. Use vmap for several.")
    return word


def stream(seed: Array, shape: Shape) -> Array:
    """A random uint64 for each element of `shape`. Each is also a seed for further streams."""
    return threefry_p(seed, convert(reshape(iota([math.prod(shape)]), shape), UINT64))


def branch(seeds: Array, index: Array | int) -> Array:
    """Element `index` of the stream of each of `seeds`."""
    return threefry_p(seeds, xp.asarray(index, UINT64))


def narrowed(words: Array, width: int) -> Array:
    """Random uint64 as unsigned integers of `width` bytes."""
    return words if width == 8 else convert(words >> 32 ^ words, np.dtype(f"u{width}"))


def key(seed: ArrayLike, *, impl: str | None = None, dtype: Any = None) -> Array:
    """The key for an integer `seed`. `impl` and `dtype` can name only the one generator there is."""
    _require_threefry(impl, dtype)
    return bitcast(_integer_word("random.key", seed), KEY)


def PRNGKey(seed: ArrayLike, *, impl: str | None = None) -> Array:
    """`key` in its untyped form, a pair of uint32. Keys that are made from it have that form too."""
    return key_data(key(seed, impl=impl))


def _like(model: ArrayLike, words: Array) -> Array:
    """The keys for `words`, typed if `model` is."""
    keys = bitcast(words, KEY)
    return keys if getattr(model, "dtype", None) == KEY else key_data(keys)


@replayed
def split(key: ArrayLike, num: ShapeLike = 2) -> Array:
    """`num` new keys, or an array of them of that shape, each independent of the others."""
    return _like(key, stream(seed_of("random.split", key), as_shape(num)))


def fold_in(key: ArrayLike, data: ArrayLike) -> Array:
    """A new key for the integer `data`. It is element `data` of what `split` gives."""
    return _like(key, branch(seed_of("random.fold_in", key), _integer_word("random.fold_in", data)))


def clone(key: ArrayLike) -> Array:
    """The same keys, to mark that they are used twice on purpose."""
    return _like(key, _words("random.clone", key))


def key_data(keys: ArrayLike) -> Array:
    """The bits of `keys`, as a last axis of two uint32."""
    words = _words("random.key_data", keys)
    return convert(xp.stack([words >> 32, words], -1), _UINT32)


def wrap_key_data(key_bits_array: ArrayLike, *, impl: str | None = None) -> Array:
    """The keys whose bits `key_data` gave."""
    _require_threefry(impl)
    return bitcast(_words("random.wrap_key_data", key_bits_array), KEY)


def bits(key: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike | None = None) -> Array:
    """Uniform random values of an unsigned `dtype`, by default uint64."""
    dtype = dtypes.canonical(UINT64 if dtype is None else dtype)
    if dtype.kind != "u":
        raise TypeError(f"random.bits needs an unsigned integer dtype, not {dtype}.")
    return narrowed(stream(seed_of("random.bits", key), as_shape(shape)), dtype.itemsize)
