"""From a whole `Program` to a function of the loop IR."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anyshape import loops
from anyshape.core import (
    ArrayType,
    Concrete,
    Data,
    Effect,
    Equation,
    Program,
    programs_in,
    quietly,
    symbols_in,
)
from anyshape.core.dtypes import INT64
from anyshape.core.program import params_with_sizes
from anyshape.errors import ShapeError
from anyshape.loops import Dense, Target, Value, array, builder
from anyshape.loops.ir import Function, Space
from anyshape.runtime.loaded import array_at

# Importing these registers their rules.
from . import (  # noqa: F401
    lower_arrays,
    lower_convolution,
    lower_dot,
    lower_elementwise,
    lower_fourier,
    lower_linalg,
    lower_math,
    lower_regions,
    lower_scatter,
    lower_sorting,
    lower_updates,
)
from .scope import Context, Scope, Sink
from .tensors import Tensor, contiguous, temporary


class Lowered(NamedTuple):
    """The function's arguments are the inputs, the `constants`, and the outputs whose sizes the caller knows.

    It allocates the other outputs itself, and then the values of the program's defined symbols.
    """

    function: Function
    constants: list[Data]


def is_known_to_caller(type_: ArrayType, program: Program) -> bool:
    return set(program.defined_symbols).isdisjoint(symbols_in(type_))


def array_constants(program: Program) -> list[Data]:
    inner = [body for equation in program.walk() for body in programs_in(equation.params)]
    atoms = [
        *(x for equation in program.walk() for x in equation.inputs),
        *(x for p in (program, *inner) for x in p.outputs),
    ]
    return list({id(x.data): x.data for x in atoms if isinstance(x, Concrete) and x.shape}.values())


class _Compute:
    """Runs an equation in Python, given the addresses of its arrays and the values of its symbols."""

    def __init__(self, equation: Equation) -> None:
        self.equation, self.symbols = equation, equation.symbols()
        self.types = [atom.type for atom in (*equation.inputs, *equation.outputs)]

    def __call__(self, words: Sequence[int]) -> None:
        primitive, count, types = self.equation.primitive, len(self.equation.inputs), self.types
        sizes = {symbol: words[len(types) + k] for k, symbol in enumerate(self.symbols)}
        shapes: list[Any] = [type_.with_sizes(sizes).shape for type_ in types]
        arrays = [
            array_at(words[k], shape, type_.dtype) for k, (shape, type_) in enumerate(zip(shapes, types))
        ]
        values = quietly(
            primitive.compute,
            *(x.copy() for x in arrays[:count]),
            **params_with_sizes(self.equation.params, sizes),
        )
        for result, value in zip(arrays[count:], primitive.as_list(values), strict=True):
            if np.shape(value) != result.shape:
                raise ShapeError(
                    f"{primitive} returned shape {np.shape(value)}, but declared {result.shape}."
                )
            result[...] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return _Compute, (self.equation,)


def _call_python(scope: Scope, equation: Equation, *operands: Tensor, **params: Any) -> Any:
    """The rule for a primitive that has none: compiled code calls its `compute`."""
    compute = _Compute(equation)
    results = [temporary(var.type.dtype, scope.shape(var.type)) for var in equation.outputs]
    addresses = [x.address for x in (*map(contiguous, operands), *results)]
    sizes = [scope.sizes[symbol] for symbol in compute.symbols]
    loops.call(compute, [*addresses, *sizes], equation.effect is Effect.OUTPUT)
    return results if equation.primitive.multiple_results else results[0]


def lower(program: Program, target: Target, gpu: Any = None) -> Lowered:
    sizes, data = {symbol: Value("size", (), INT64) for symbol in program.symbols}, array_constants(program)
    positions = iter(range(2**62))
    with builder.function_body() as body:
        constants: dict[int, Tensor] = {}
        scope = Scope(Context(target, constants, _call_python, gpu), sizes)

        def argument(type_: ArrayType, space: Space) -> Dense:
            return array(type_.dtype, scope.shape(type_), space, next(positions))

        inputs = [argument(type_, Space.INPUT) for type_ in program.in_types]
        constants.update({id(x): argument(ArrayType(x.shape, x.dtype), Space.INPUT) for x in data})
        sinks = [
            Sink(argument(t, Space.OUTPUT)) if is_known_to_caller(t, program) else None
            for t in program.out_types
        ]
        results = scope.run(program, inputs, sinks)
        for type_, x, sink in zip(program.out_types, results, sinks):
            if not sink:
                Sink(argument(type_, Space.RESULT)).write(x)
        if not all(sinks):
            defined = argument(ArrayType((len(program.defined_symbols),), INT64), Space.RESULT)
            for position, symbol in enumerate(program.defined_symbols):
                defined[position] = scope.sizes[symbol]
    return Lowered(Function(list(sizes.values()), body), data)
