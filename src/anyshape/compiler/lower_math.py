"""The kernel of each elementary and special function."""

from collections.abc import Callable

from anyshape.kernels.math import exponential, hyperbolic, logarithm
from anyshape.loops import Scalar
from anyshape.ops import transcendental
from anyshape.ops.elementwise import Elementwise

from .lower_elementwise import SCALAR_CODE, lower_scalar_code
from .scope import lowers

_KERNELS: dict[Elementwise, Callable[..., Scalar]] = {
    transcendental.exp: exponential.exp,
    transcendental.expm1: exponential.expm1,
    transcendental.logistic: exponential.logistic,
    transcendental.log: logarithm.log,
    transcendental.log1p: logarithm.log1p,
    transcendental.logaddexp: logarithm.logaddexp,
    transcendental.tanh: hyperbolic.tanh,
}

SCALAR_CODE.update(_KERNELS)


@lowers(*_KERNELS)
def _math(scope, equation, *operands, **params):
    is_complex = operands[0].dtype.kind == "c"
    return (scope.context.fallback if is_complex else lower_scalar_code)(scope, equation, *operands, **params)
