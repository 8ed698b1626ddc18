"""Samplers that loop. Each element tries its own stream of words, so it never depends on its neighbours."""

from collections.abc import Callable

from anyshape import lax
from anyshape import numpy as xp
from anyshape.api.jit import jit
from anyshape.api.vmap import vmap
from anyshape.core import Array
from anyshape.core.dtypes import FLOAT64

from ._keys import branch

# Each try succeeds more often than not, so only parameters that have overflowed can use all of these.
_MOST_TRIES = 128


def for_each_element(sampler: Callable[..., Array], parameters: int) -> Callable[..., Array]:
    """A sampler of one word and scalar `parameters`, on arrays of one shape. It compiles only once."""
    compiled = jit(vmap(sampler), shapes=["n"] * (1 + parameters))
    return lambda *arrays: xp.reshape(compiled(*map(xp.ravel, arrays)), arrays[0].shape)


def first_accepted(word: Array, propose: Callable[[Array, Array], tuple[Array, Array]]) -> Array:
    """`propose` takes two fresh words, and gives a float64 and whether to reject it."""

    def attempt(state: tuple[Array, ...]) -> tuple[Array, ...]:
        tries = state[0]
        return tries + 1, *propose(branch(word, 2 * tries), branch(word, 2 * tries + 1))

    start = 0, xp.zeros((), FLOAT64), True
    accepted: Array = lax.while_loop(lambda state: state[2] & (state[0] < _MOST_TRIES), attempt, start)[1]
    return accepted
