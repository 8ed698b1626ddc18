"""The Cholesky factorisation, a column at a time."""

import math

from anyshape.loops import Readable, Value, View, conj, eq, loop, parallel, sqrt, variable

from .common import real, subtract_product


def cholesky(a: Readable, factor: View) -> Value:
    """Write the lower triangle of `factor` from that of `a`. Return whether every pivot was positive."""
    size, is_definite = a.shape[0], variable(eq(0, 0))
    for j in loop(size):
        for i in parallel(j, size):
            rest = variable(a[i, j])
            for k in loop(j):
                subtract_product(rest, (), factor[i, k], conj(factor[j, k]))
            factor[i, j] = rest.value
        pivot = real(factor[j, j])
        is_definite.value &= (pivot > 0) & (pivot < math.inf)
        factor[j, j] = root = sqrt(pivot)
        for i in parallel(j + 1, size):
            factor[i, j] *= 1 / root
    return real(is_definite.value)
