"""The hyperbolic functions and their inverses."""

import math

from anyshape.loops import Value, copysign, floor, fma, routine
from anyshape.loops.arithmetic import select

from . import coefficients
from .floats import at_most, bits_of, format_of, with_exponent_field
from .polynomial import polynomial


@routine
def tanh(x: Value) -> Value:
    """One polynomial gives `tanh(r)` up to 1/2, and the addition formula shifts it by `n * log(2)`."""
    form = format_of(x)
    distance = at_most(abs(x), form.bits / 2)
    n = floor(fma(distance, 1 / math.log(2), 1 - math.atanh(0.5) / math.log(2)))
    r = fma(n, -math.log(2), distance)
    near = fma(r * r * r, polynomial(r * r, coefficients.TANH, leading=0), r)
    half_power = with_exponent_field(bits_of(fma(n, 2, form.rounder + form.bias - 1)))  # 4 ** n / 2
    far = 1 - (1 - near) / fma(half_power - 0.5, near, half_power + 0.5)
    return copysign(select(n > 0, far, near), x)
