"""Sorting as loops."""

from anyshape.core import Equation
from anyshape.kernels.sorting import CHUNK, argsort
from anyshape.loops import nest
from anyshape.ops.sorting import argsort_p

from .scope import Scope, lowers
from .tensors import Tensor


@lowers(argsort_p)
def _argsort(scope: Scope, equation: Equation, *keys: Tensor) -> Tensor:
    result = scope.allocate(equation.outputs[0])
    chunk = scope.context.gpu.SORT_CHUNK if scope.context.gpu else CHUNK
    for row in nest(result.shape[:-1]):
        argsort([key.item(*row).__getitem__ for key in keys], result.item(*row), chunk)
    return result
