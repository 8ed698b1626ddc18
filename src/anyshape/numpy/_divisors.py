"""Common divisors and multiples."""

import numpy as np

from anyshape.core import Array, Concrete
from anyshape.ops.choice import where
from anyshape.ops.elementwise import INTEGER

from . import _reductions
from ._shape import broadcast_arrays
from ._ufunc import is_eager, ufunc


@ufunc(kinds=INTEGER)
def gcd(x: Array, y: Array, /) -> Array:
    """The greatest common divisor."""
    # Imported here because `lax` is built on this package.
    from anyshape.lax import while_loop

    if is_eager(x):
        return Concrete(np.asarray(np.gcd(x.concrete("gcd"), y.concrete("gcd"))), x.weak_type and y.weak_type)
    euclid = lambda pair: (where(pair[1] == 0, *pair), pair[0] % pair[1])
    divisor: Array = while_loop(lambda pair: _reductions.any(pair[1]), euclid, broadcast_arrays(x, y))[0]
    return abs(divisor)


@ufunc(kinds=INTEGER)
def lcm(x: Array, y: Array, /) -> Array:
    """The least common multiple."""
    return abs(x // gcd(x, y) * y)
