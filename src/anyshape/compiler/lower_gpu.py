"""Where lowering for a GPU differs. The rules of the CPU find this module as `scope.context.gpu`."""

from collections.abc import Callable
from typing import Any

from anyshape.core import Equation, Primitive
from anyshape.kernels.gpu.batching import longest_first, offsets
from anyshape.kernels.gpu.matmul import dense, matmul
from anyshape.kernels.gpu.prefix import running_totals
from anyshape.kernels.gpu.solvers import libraries
from anyshape.loops.gpu.ir import call_library
from anyshape.ops.fourier import fourier_p

from .scope import RULES, Scope
from .tensors import Tensor, copy_of, temporary

__all__ = ["SORT_CHUNK", "libraries", "longest_first", "matmul", "offsets", "rule_for", "running_totals"]

SORT_CHUNK = 16
"""How many elements of a merge one thread makes."""


def _fourier(scope: Scope, equation: Equation, x: Tensor, *, kind: str, lengths: Any, norm: str) -> Tensor:
    (var,) = equation.outputs
    result = temporary(var.type.dtype, scope.shape(var.type))
    call_library("fourier", dense(x), result, kind=kind, rank=len(lengths), norm=norm)
    return result


def _on_host(scope: Scope, equation: Equation, *operands: Tensor, **params: Any) -> Any:
    """Whole buffers travel to Python and back, so each operand gets one of its own."""
    return scope.context.fallback(
        scope, equation, *(copy_of(x, range(len(x.shape))) for x in operands), **params
    )


def rule_for(primitive: Primitive) -> Callable[..., Any]:
    return _fourier if primitive is fourier_p else RULES.get(primitive, _on_host)
