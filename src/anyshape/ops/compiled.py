"""How special functions are evaluated eagerly: by SciPy where that is as accurate, or else by our kernel."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from anyshape import hooks
from anyshape.core import ArrayType, Data, DType, Equation, Program, Var
from anyshape.dims import Symbol

from .elementwise import FLOAT, Elementwise, Slope


def from_scipy(name: str, *slopes: Slope) -> Elementwise:
    """A real function that `scipy.special` has under the same name. SciPy is imported at the first call."""
    function = functools.cache(lambda: getattr(importlib.import_module("scipy.special"), name))
    return Elementwise(name, FLOAT, lambda *values: function()(*values), slopes)


class Compiled(Elementwise):
    """A real function whose eager calls run its kernel, compiled once for each dtype and for every size."""

    def __init__(self, name: str, *slopes: Slope) -> None:
        super().__init__(name, FLOAT, self._run_kernel, slopes)

    def _run_kernel(self, *values: Data, **params: Any) -> Data:
        operands = np.broadcast_arrays(*values) if len(values) > 1 else values
        first = operands[0]
        run = _at_size(self, first.dtype, first.size, *params.items())
        return run([np.ravel(x) for x in operands])[0].reshape(first.shape)


@functools.cache
def _executable(primitive: Compiled, dtype: DType, *params: tuple[str, Any]) -> Any:
    length = Symbol("n")
    output, *inputs = (Var(ArrayType((length.size,), dtype)) for _ in range(1 + len(primitive.slopes)))
    equation = Equation(primitive, list(inputs), [output], dict(params))
    return hooks.compile_program(Program(inputs, [equation], [output], (length,)))


@functools.lru_cache(maxsize=256)
def _at_size(
    primitive: Compiled, dtype: DType, size: int, *params: tuple[str, Any]
) -> Callable[[list[Data]], list[Data]]:
    run: Callable[[list[Data]], list[Data]] = _executable(primitive, dtype, *params).at_sizes([size])
    return run
