"""What the samplers share: their arguments made ready, and the first step from bits to floats."""

import numpy as np

from anyshape import numpy as xp
from anyshape.core import Array, DType, as_shape, dtypes, scalar
from anyshape.ops.choice import bitcast
from anyshape.ops.conform import broadcast_shapes, broadcast_to
from anyshape.typing import ArrayLike, DTypeLike

from ._keys import ShapeLike, narrowed, seed_of, stream

_KIND_NAMES = {"f": "a float", "fc": "a float or complex", "iu": "an integer", "if": "a signed real"}


def checked_dtype(name: str, dtype: DTypeLike | None, kinds: str = "f") -> DType:
    """The dtype that the user asked of `name`, or the default of the first of `kinds`."""
    chosen = dtypes.default(kinds[0]) if dtype is None else dtypes.canonical(dtype)
    if chosen.kind not in kinds:
        raise TypeError(f"{name} needs {_KIND_NAMES[kinds]} dtype, not {dtypes.describe(chosen)}.")
    return chosen


def _wants_more_bits(mode: str | None) -> bool:
    """Whether a float32 is to be drawn from 52 random bits, as a float64 is, for the sake of the tails."""
    if mode not in (None, "low", "high", "highest"):
        raise ValueError(f"mode must be 'low', 'high' or 'highest', not {mode!r}.")
    return mode in ("high", "highest")


def check_method(method: str) -> None:
    """Draws are exact, which serves a caller who would settle for less."""
    if method not in ("exact", "approximate"):
        raise ValueError(f"method must be 'exact' or 'approximate', not {method!r}.")


def unit(words: Array, dtype: DType) -> Array:
    """Uniform in [0, 1): random bits as the fraction of a float in [1, 2), less 1."""
    raw = narrowed(words, dtype.itemsize)
    one = scalar(np.ones((), dtype).view(raw.dtype), raw.dtype)
    return bitcast(raw >> (8 * dtype.itemsize - np.finfo(dtype).nmant) | one, dtype) - 1


def open_unit(words: Array, dtype: DType) -> Array:
    """Uniform in (0, 1), and symmetric: the middles of the cells that `unit` names."""
    return unit(words, dtype) + float(np.finfo(dtype).eps) / 2


class Draw:
    """One call of a sampler: a random word for each element, and the `parameters` at the same shape.

    Without a `shape`, the result has that of the parameters broadcast together.
    """

    def __init__(
        self,
        name: str,
        key: ArrayLike,
        shape: ShapeLike | None,
        dtype: DTypeLike | None,
        *parameters: ArrayLike,
        kinds: str = "f",
        mode: str | None = None,
    ) -> None:
        self.name = f"random.{name}"
        self.dtype = checked_dtype(self.name, dtype, kinds)
        given = [xp.asarray(x, self.dtype if kinds == "f" else None) for x in parameters]
        self.shape = broadcast_shapes(*(x.shape for x in given)) if shape is None else as_shape(shape)
        problem = f"{self.name} cannot broadcast a parameter of shape %s to {self.shape}"
        self.parameters = [broadcast_to(x, self.shape, problem % (x.shape,)) for x in given]
        self.seed = seed_of(self.name, key)
        self.working_dtype = dtypes.FLOAT64 if _wants_more_bits(mode) else dtypes.real_of(self.dtype)

    @property
    def words(self) -> Array:
        return stream(self.seed, self.shape)

    def unit(self) -> Array:
        return unit(self.words, self.dtype)

    def open_unit(self) -> Array:
        return open_unit(self.words, self.working_dtype)
