"""Matrix products: a sum for each element of the result, or the vendor's BLAS where the host can call it."""

import math

from anyshape.core.dtypes import FLOAT64, is_inexact
from anyshape.loops import Dense, Index, Readable, Scalar, View, array, convert, fill, product, reduce_over
from anyshape.loops.gpu.ir import Level, at_level, call_library

_SHORTEST_SIDE_FOR_BLAS, _FEWEST_PRODUCTS_FOR_BLAS = 32, 1 << 21


def dense(x: Readable) -> Dense:
    if isinstance(x, Dense):
        return x
    copy = array(x.dtype, x.shape)
    fill(copy, x.__getitem__)
    return copy


def matmul(c: View, a: Readable, b: Readable, adds: bool) -> None:
    """`c = a @ b`, or with `adds`, `c += a @ b`. All three have the same leading axes."""
    combine, inner = "sum" if adds else None, a.shape[-1]

    def element(index: Index) -> Scalar:
        *batch, i, j = index
        return reduce_over(inner, lambda k: product(a[*batch, i, k], b[*batch, k, j]), c.dtype)

    sides = [*c.shape, inner]
    count = math.prod(convert(side, FLOAT64) if side.known is None else side.known for side in sides)
    is_large = (inner >= _SHORTEST_SIDE_FOR_BLAS) & is_inexact(c.dtype) & (count >= _FEWEST_PRODUCTS_FOR_BLAS)
    for side in c.shape[-2:]:
        is_large &= side >= _SHORTEST_SIDE_FOR_BLAS
    for by_vendor in at_level(Level.HOST, is_large):
        if not by_vendor:
            fill(c, element, combine)
            continue
        result = c if isinstance(c, Dense) and not adds else array(c.dtype, c.shape)
        call_library("matmul", dense(a), dense(b), result)
        if result is not c:
            fill(c, result.__getitem__, combine)
