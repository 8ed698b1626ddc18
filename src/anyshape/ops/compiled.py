"""Functions that NumPy lacks. Eager calls run our kernels, which beat SciPy's in speed and accuracy."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from anyshape import hooks
from anyshape.core import ArrayType, Data, DType, Equation, Program, Var
from anyshape.dims import Symbol

from .elementwise import FLOAT, Elementwise, Slope


class Compiled(Elementwise):
    """A function whose eager calls run its kernel, compiled once for each dtype and for every size."""

    def __init__(self, name: str, *slopes: Slope, kinds: str = FLOAT) -> None:
        super().__init__(name, kinds, self._run_kernel, slopes)

    def _run_kernel(self, *values: Data, **params: Any) -> Data:
        whole = np.broadcast(*values)
        shape, run = whole.shape, _at_size(self, values[0].dtype, whole.size, *params.items())
        return run([(x if x.shape == shape else np.full(shape, x)).ravel() for x in values])[0].reshape(shape)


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
