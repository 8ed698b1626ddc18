"""How a length, which may be known only at run time, is taken apart."""

import numpy as np

from anyshape.core.dtypes import INT64
from anyshape.loops import (
    Value,
    array,
    ceil_divide,
    const,
    eq,
    leading_zeros,
    loop,
    maximum,
    repeat_while,
    select,
    table,
    variable,
)

UNROLLED_RADICES = 8, 4, 2, 3, 5, 7
_RADICES = np.array([*UNROLLED_RADICES, 11, 13, 17, 19, 23, 29, 31, 37])


class Factors:
    """The first `count` of `radices` divide `n`. If it `is_smooth`, nothing is left."""

    def __init__(self, n: Value) -> None:
        self.n, self.radices = n, array(INT64, [64])
        candidates, rest, count = table(_RADICES), variable(n), variable(0)
        for position in loop(len(_RADICES)):
            radix = candidates[position]
            divides = variable(eq(rest.value % radix, 0))
            with repeat_while(divides):
                self.radices[count.value] = radix
                rest.value, count.value = rest.value // radix, count.value + 1
                divides.value = eq(rest.value % radix, 0)
        self.count: Value = count.value
        self.is_smooth = eq(rest.value, 1)

    def near_square_root(self) -> Value:
        """A divisor of `n`."""
        divisor = variable(1)
        for position in loop(self.count, reverse=True):
            larger = divisor.value * self.radices[position]
            divisor.value = select(larger <= 2 * self.n // larger, larger, divisor.value)
        result: Value = divisor.value
        return result


def quick_length(least: Value) -> Value:
    """A length with small factors that is not much more than `least`."""
    unit = const(1) << maximum(60 - leading_zeros(least - 1), 0)
    units = ceil_divide(least, unit)
    result: Value = select(eq(units, 11), 12, select((units > 12) & (units < 15), 15, units)) * unit
    return result
