"""The factorisations of `kernels.linalg`, with the same arguments, as calls of the vendor's solvers."""

import math
from collections.abc import Iterator
from typing import Any

from anyshape.core.dtypes import BOOL
from anyshape.loops import (
    Dense,
    Readable,
    Value,
    View,
    array,
    convert,
    fill,
    maximum,
    minimum,
    reduce_over,
    select,
)
from anyshape.loops.gpu.ir import Level, at_level, call_library

from .. import linalg
from ..linalg.common import real
from .matmul import dense

_LARGEST_OWN = 64


class _Vendor:
    # CuPy has neither of these two on their own.
    form_q, _pivoted_qr = staticmethod(linalg.form_q), staticmethod(linalg.qr)

    def cholesky(self, a: Readable, factor: View) -> Value:
        found = array(a.dtype, a.shape)
        call_library("cholesky", dense(a), found)
        fill(factor, lambda index: select(index[0] < index[1], 0, found[index]))
        is_sound = lambda j: (real(found[j, j]) > 0) & (real(found[j, j]) < math.inf)
        return real(reduce_over(a.shape[0], is_sound, BOOL, "min"))

    def solve_triangular(self, a: Readable, b: Readable, x: Dense, **options: bool) -> None:
        fill(x, b.__getitem__)
        call_library("solve_triangular", dense(a), x, **options)

    def lu(self, a: Dense, pivots: Dense) -> None:
        call_library("lu", a, pivots)
        # The bounds hold whatever the solver makes of NaN.
        fill(pivots, lambda index: maximum(minimum(pivots[index], convert(a.shape[0] - 1, pivots.dtype)), 0))

    def qr(self, a: Dense, weights: Dense, order: View | None = None) -> None:
        if order:
            return self._pivoted_qr(a, weights, order)
        call_library("qr", a, weights)

    def eigh(self, a: Dense, values: Dense, vectors: Dense | None) -> None:
        call_library("eigh", a, values, *([vectors] if vectors else []))

    def svd(self, a: Dense, values: Dense, u: Dense | None, vh: Dense | None) -> None:
        call_library("svd", a, *([u, values, vh] if u and vh else [values]))


def libraries(size: Value) -> Iterator[Any]:
    """The vendor's solvers for a large matrix that the host has reached, and our kernels for any other."""
    for by_vendor in at_level(Level.HOST, size > _LARGEST_OWN):
        yield _Vendor() if by_vendor else linalg
