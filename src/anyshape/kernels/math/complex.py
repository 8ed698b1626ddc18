"""The elementary functions of a complex number.

The inverse functions use Kahan's formulas, which put a point on a branch cut on the side of its signed zero.
"""

import math
from collections.abc import Callable

from anyshape import loops
from anyshape.loops import Complex, Value, as_value, copysign, fma
from anyshape.loops.arithmetic import eq, is_nan, select

from . import exponential, hyperbolic, logarithm, trigonometric
from .floats import at_least, at_most, format_of, power_of_two
from .inverse_trigonometric import arctan2
from .power import balancing, hypot
from .wide import Wide, exact_product, exact_sum, widened

Function = Callable[[Complex], Complex]


def _either(condition: Value, if_true: Complex | float, if_false: Complex) -> Complex:
    result: Complex = loops.select(condition, if_true, if_false)
    return result


def _times(x: Value, y: Value) -> Value:
    """`x * y`, except that a zero stays zero beside an infinity or NaN."""
    product = x * y
    return select(is_nan(product) & (eq(x, 0) | eq(y, 0)), copysign(0, x) * copysign(1, y), product)


def _rotated(function: Function) -> Function:
    """`-1j * function(1j * z)`."""

    def rotated(z: Complex) -> Complex:
        w = function(Complex(-z.imag, z.real))
        return Complex(w.imag, -w.real)

    return rotated


def sqrt(z: Complex) -> Complex:
    doublings = balancing(z.real, z.imag)
    x, y = (abs(part) * power_of_two(doublings) for part in (z.real, z.imag))
    large = loops.sqrt(0.5 * (x + hypot(x, y))) * power_of_two(-0.5 * doublings)
    small = select(eq(large, 0), 0, abs(z.imag) / (2 * large))
    large, small = (select(eq(y, math.inf), math.inf, part) for part in (large, small))
    return Complex(select(z.real < 0, small, large), copysign(select(z.real < 0, large, small), z.imag))


def _grown(function: Callable[[Value], Value], x: Value, factor: Value) -> Value:
    """`function(x) * factor` for a function that grows as `exp`, also where only the product is finite."""
    limit = math.floor(format_of(x).bias * math.log(2))
    return _times(_times(function(at_most(x, limit)), factor), exponential.exp(at_least(x - limit, 0)))


def exp(z: Complex) -> Complex:
    cosine, sine = trigonometric.cos(z.imag), trigonometric.sin(z.imag)
    return Complex(_grown(exponential.exp, z.real, cosine), _grown(exponential.exp, z.real, sine))


def exp2(z: Complex) -> Complex:
    magnitude, angle = exponential.exp2(z.real), z.imag * math.log(2)
    return Complex(_times(magnitude, trigonometric.cos(angle)), _times(magnitude, trigonometric.sin(angle)))


def expm1(z: Complex) -> Complex:
    whole, half_sine = exp(z), trigonometric.sin(0.5 * z.imag)
    near = fma(exponential.expm1(z.real), trigonometric.cos(z.imag), -2 * half_sine * half_sine)
    return Complex(select(abs(z.real) < 1, near, whole.real - 1), whole.imag)


def _log(x: Wide, y: Value) -> Complex:
    """The square of the modulus is wide, so the real part is accurate near the unit circle too."""
    doublings = balancing(x.high, y)
    a, b = x.scaled(power_of_two(doublings)), y * power_of_two(doublings)
    real = 0.5 * logarithm.log_of_wide(a * a + exact_product(b, b), -2 * doublings)
    is_infinite = eq(abs(x.high), math.inf) | eq(abs(y), math.inf)
    return Complex(select(is_infinite, math.inf, real), arctan2(y, x.high))


def log(z: Complex) -> Complex:
    return _log(widened(z.real), z.imag)


def log1p(z: Complex) -> Complex:
    return _log(exact_sum(z.real, 1), z.imag)


def log2(z: Complex) -> Complex:
    return log(z) / math.log(2)


def log10(z: Complex) -> Complex:
    return log(z) / math.log(10)


def power(z: Complex, w: Complex) -> Complex:
    at_zero = _either(w.real > 0, 0, Complex(*[as_value(math.nan, z.real)] * 2))
    return _either(loops.eq(w, 0), 1, _either(loops.eq(z, 0), at_zero, exp(w * log(z))))


def _hyperbolic_pair(x: Value, of_sinh: Value, of_cosh: Value) -> tuple[Value, Value]:
    """`sinh(x)` and `cosh(x)`, each times its factor."""
    return _grown(hyperbolic.sinh, abs(x), of_sinh * copysign(1, x)), _grown(hyperbolic.cosh, abs(x), of_cosh)


def sinh(z: Complex) -> Complex:
    return Complex(*_hyperbolic_pair(z.real, trigonometric.cos(z.imag), trigonometric.sin(z.imag)))


def cosh(z: Complex) -> Complex:
    imag, real = _hyperbolic_pair(z.real, trigonometric.sin(z.imag), trigonometric.cos(z.imag))
    return Complex(real, imag)


def cos(z: Complex) -> Complex:
    return cosh(Complex(-z.imag, z.real))


def tanh(z: Complex) -> Complex:
    tangent, sine = trigonometric.tan(z.imag), hyperbolic.sinh(z.real)
    secant_square = fma(tangent, tangent, 1)
    divisor = fma(secant_square * sine, sine, 1)
    near = Complex(_times(secant_square * loops.sqrt(fma(sine, sine, 1)) / divisor, sine), tangent / divisor)
    far = Complex(copysign(1, z.real), _times(4 * tangent / secant_square, exponential.exp(-2 * abs(z.real))))
    result = _either(abs(z.real) > format_of(z.real).fraction_bits * 0.4, far, near)
    return Complex(result.real, select(eq(z.imag, 0), z.imag, result.imag))


def _roots(z: Complex) -> tuple[Complex, Complex, Value]:
    """`sqrt(1 - z)`, `sqrt(1 + z)` and the imaginary part of `arcsin(z)`."""
    below, above = sqrt(1 - z), sqrt(1 + z)
    height = hyperbolic.arcsinh(below.real * above.imag - below.imag * above.real)
    # Far out that product may overflow, and the answer is log(2 * abs(z)).
    is_far = hypot(z.real, z.imag) > 1 / format_of(height).epsilon
    far = copysign(log(z).real + math.log(2), z.imag)
    return below, above, select(is_far, far, height)


def arcsin(z: Complex) -> Complex:
    below, above, height = _roots(z)
    across = select(abs(height) > format_of(height).bits, abs(z.imag), (below * above).real)
    return Complex(arctan2(z.real, across), height)


def arccos(z: Complex) -> Complex:
    below, above, height = _roots(z)
    is_far = abs(height) > format_of(height).bits
    angle = arctan2(select(is_far, abs(z.imag), below.real), select(is_far, z.real, above.real))
    return Complex(select(is_far, angle, 2 * angle), -height)


def arccosh(z: Complex) -> Complex:
    w = arccos(z)
    return Complex(abs(w.imag), copysign(w.real, z.imag))


def arctanh(z: Complex) -> Complex:
    x, y = abs(z.real), z.imag
    distance = hypot(1 - x, y)
    # Next to the pole the quotient overflows before its logarithm does.
    is_close = distance < format_of(x).epsilon
    growth = logarithm.log1p(4 * (x / distance) / distance)
    real = select(is_close, 0.5 * (math.log(2) - logarithm.log(distance)), 0.25 * growth)
    shrink = 1 / at_least(distance, 1)
    below, above, height = (1 - x) * shrink, (1 + x) * shrink, y * shrink
    imag = 0.5 * arctan2(2 * height * shrink, fma(below, above, -height * height))
    at_infinity = Complex(as_value(0, x), select(is_nan(y), y, math.pi / 2))
    w = _either(eq(distance, math.inf), at_infinity, Complex(real, imag))
    return Complex(copysign(w.real, z.real), copysign(w.imag, y))


sin, tan, arcsinh, arctan = map(_rotated, (sinh, tanh, arcsin, arctanh))
