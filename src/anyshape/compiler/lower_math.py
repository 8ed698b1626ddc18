"""The kernel of each elementary and special function."""

from collections.abc import Callable

from anyshape import ops
from anyshape.core import Equation
from anyshape.kernels.math import (
    bessel,
    error,
    exponential,
    floats,
    gamma,
    hyperbolic,
    incomplete,
    inverse_trigonometric,
    logarithm,
    power,
    trigonometric,
    zeta,
)
from anyshape.kernels.math import complex as complex_math
from anyshape.loops import Complex, Scalar, Value, View
from anyshape.ops import special, transcendental
from anyshape.ops.elementwise import Elementwise

from .lower_elementwise import SCALAR_CODE, lower_scalar_code
from .scope import Scope, lowers
from .tensors import Tensor


def _inexact(of_reals: Callable[..., Value], of_complexes: Callable[..., Complex]) -> Callable[..., Scalar]:
    return lambda *args: (of_complexes if isinstance(args[0], Complex) else of_reals)(*args)


_KERNELS: dict[Elementwise, Callable[..., Scalar]] = {
    transcendental.exp: _inexact(exponential.exp, complex_math.exp),
    transcendental.exp2: _inexact(exponential.exp2, complex_math.exp2),
    transcendental.expm1: _inexact(exponential.expm1, complex_math.expm1),
    transcendental.log: _inexact(logarithm.log, complex_math.log),
    transcendental.log2: _inexact(logarithm.log2, complex_math.log2),
    transcendental.log10: _inexact(logarithm.log10, complex_math.log10),
    transcendental.log1p: _inexact(logarithm.log1p, complex_math.log1p),
    transcendental.power: _inexact(power.power, complex_math.power),
    transcendental.sin: _inexact(trigonometric.sin, complex_math.sin),
    transcendental.cos: _inexact(trigonometric.cos, complex_math.cos),
    transcendental.tan: _inexact(trigonometric.tan, complex_math.tan),
    transcendental.arcsin: _inexact(inverse_trigonometric.arcsin, complex_math.arcsin),
    transcendental.arccos: _inexact(inverse_trigonometric.arccos, complex_math.arccos),
    transcendental.arctan: _inexact(inverse_trigonometric.arctan, complex_math.arctan),
    transcendental.sinh: _inexact(hyperbolic.sinh, complex_math.sinh),
    transcendental.cosh: _inexact(hyperbolic.cosh, complex_math.cosh),
    transcendental.tanh: _inexact(hyperbolic.tanh, complex_math.tanh),
    transcendental.arcsinh: _inexact(hyperbolic.arcsinh, complex_math.arcsinh),
    transcendental.arccosh: _inexact(hyperbolic.arccosh, complex_math.arccosh),
    transcendental.arctanh: _inexact(hyperbolic.arctanh, complex_math.arctanh),
    transcendental.tanh_slope: hyperbolic.tanh_slope,
    transcendental.logistic: exponential.logistic,
    transcendental.logaddexp: logarithm.logaddexp,
    transcendental.cbrt: power.cbrt,
    transcendental.hypot: power.hypot,
    transcendental.sinc: trigonometric.sinc,
    transcendental.arctan2: inverse_trigonometric.arctan2,
    transcendental.ldexp: floats.ldexp,
    transcendental.exponent: floats.exponent,
    transcendental.nextafter: floats.nextafter,
    special.logit: logarithm.logit,
    special.erf: error.erf,
    special.erfc: error.erfc,
    special.erfcx: error.erfcx,
    special.erfinv: error.erfinv,
    special.ndtr: error.ndtr,
    special.ndtri: error.ndtri,
    special.log_ndtr: error.log_ndtr,
    special.mills_excess: error.mills_excess,
    special.normal_hazard: error.normal_hazard,
    special.i0e: bessel.i0e,
    special.i1e: bessel.i1e,
    ops.gamma.gammaln: gamma.gammaln,
    ops.gamma.gamma: gamma.gamma,
    ops.gamma.gammasgn: gamma.gammasgn,
    ops.gamma.digamma: gamma.digamma,
    ops.gamma.trigamma: gamma.trigamma,
    ops.gamma.betaln: gamma.betaln,
    ops.gamma.zeta: zeta.zeta,
    ops.gamma.gammainc: incomplete.gammainc,
    ops.gamma.gamma_density: incomplete.gamma_density,
    ops.gamma.gamma_ratio: incomplete.gamma_ratio,
    ops.gamma.betainc: incomplete.betainc,
    ops.gamma.beta_density: incomplete.beta_density,
    ops.gamma.beta_ratio: incomplete.beta_ratio,
}

SCALAR_CODE.update(_KERNELS)
lowers(*_KERNELS)(lower_scalar_code)


@lowers(transcendental.tanh_slope)
def _tanh_slope(scope: Scope, equation: Equation, x: Tensor) -> Tensor:
    """It costs next to nothing in the loop that makes `tanh`, so it is kept from there until it is read."""
    slope = lower_scalar_code(scope, equation, x)
    readers = [reader for var in equation.variables for reader in scope.readers[var]]
    is_beside_tanh = isinstance(x, View) and any(e.primitive is transcendental.tanh for e in readers)
    return scope.stored(equation.outputs[0], slope) if is_beside_tanh and not scope.context.gpu else slope
