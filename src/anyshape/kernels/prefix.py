"""Running sums, products and extremes along one line."""

from collections.abc import Callable

from anyshape.core import dtypes
from anyshape.loops import (
    Complex,
    Scalar,
    Value,
    View,
    ceil_divide,
    eq,
    loop,
    minimum,
    number,
    select,
    variable,
)
from anyshape.loops.arithmetic import combined
from anyshape.loops.schedule import SUM_BLOCK


def joined(combine: str, old: Scalar, new: Scalar) -> Scalar:
    if isinstance(old, Complex):
        return old + new if combine == "sum" else old * new
    return combined(combine, old, new)


def running_totals(result: View, term: Callable[[Value], Scalar], combine: str) -> None:
    """`result[k]` is the terms up to `k`, combined."""
    (length,), start = result.shape, number(dtypes.identity(combine, result.dtype), result.dtype)
    is_long = length.known is None or length.known > SUM_BLOCK
    is_blocked = combine == "sum" and dtypes.is_inexact(result.dtype) and is_long
    # A long running sum restarts in each block, so that its error does not grow with its length.
    before, error = variable(start), variable(start)
    for block in loop(ceil_divide(length, SUM_BLOCK) if is_blocked else 1):
        running, base = variable(error.value if is_blocked else start), before.value
        for step in loop(minimum(length - block * SUM_BLOCK, SUM_BLOCK) if is_blocked else length):
            position = step + block * SUM_BLOCK
            running.value = joined(combine, running.value, term(position))
            result[position] = base + running.value if is_blocked else running.value
        if is_blocked:
            before.value = base + running.value
            lost = running.value - (before.value - base)
            error.value = select(eq(lost - lost, 0), lost, 0)
