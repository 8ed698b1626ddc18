"""Elementwise primitives as scalar code."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from anyshape import loops
from anyshape.core import Atom, DType, Equation, Failure, dtypes
from anyshape.kernels import arithmetic as kernels
from anyshape.kernels.threefry import threefry
from anyshape.loops import Complex, Index, Scalar, fill
from anyshape.ops import arithmetic, choice, elementwise
from anyshape.ops.elementwise import Elementwise
from anyshape.ops.threefry import threefry_p

from .scope import PASSES_SINK, Scope, Sink, lowers
from .tensors import EXPENSIVE, Tensor, combining


def _bitcast(x: Scalar, dtype: DType) -> Scalar:
    return loops.bitcast(x, dtypes.UINT64 if dtype == dtypes.KEY else dtype)


def _convert(x: Scalar, dtype: DType, weak: bool) -> Scalar:
    return x if dtype == dtypes.KEY else loops.convert(x, dtype)


SCALAR_CODE: dict[Elementwise, Callable[..., Scalar]] = {
    elementwise.neg: operator.neg,
    elementwise.add: operator.add,
    elementwise.sub: operator.sub,
    elementwise.mul: operator.mul,
    elementwise.accumulate: operator.add,
    elementwise.scale: loops.scale,
    elementwise.conj: loops.conj,
    elementwise.real: operator.attrgetter("real"),
    elementwise.imag: operator.attrgetter("imag"),
    elementwise.make_complex: Complex,
    choice.select: loops.select,
    choice.convert_p: _convert,
    choice.bitcast_p: _bitcast,
    arithmetic.eq: loops.eq,
    arithmetic.ne: loops.ne,
    arithmetic.lt: operator.lt,
    arithmetic.le: operator.le,
    arithmetic.invert: operator.invert,
    arithmetic.bitwise_and: operator.and_,
    arithmetic.bitwise_or: operator.or_,
    arithmetic.bitwise_xor: operator.xor,
    arithmetic.shift_left: operator.lshift,
    arithmetic.shift_right: operator.rshift,
    arithmetic.count_ones: loops.count_ones,
    arithmetic.floor: loops.floor,
    arithmetic.ceil: loops.ceil,
    arithmetic.trunc: loops.trunc,
    arithmetic.rint: loops.rint,
    arithmetic.sign: kernels.sign,
    arithmetic.maximum: loops.maximum,
    arithmetic.minimum: loops.minimum,
    arithmetic.div: operator.truediv,
    arithmetic.floor_divide: kernels.floor_divide,
    arithmetic.remainder: kernels.remainder,
    arithmetic.sqrt: kernels.sqrt,
    arithmetic.absolute: kernels.absolute,
    threefry_p: threefry,
    arithmetic.integer_power_p: lambda x, exponent: arithmetic.power_by_squaring(
        x if exponent > 0 else 1 / x, abs(exponent)
    ),
}


def _elements(operands: tuple[Tensor, ...], index: Index) -> list[Scalar]:
    """An operand that appears twice is computed once."""
    values = {id(x): x[index if x.shape else ()] for x in {id(x): x for x in operands}.values()}
    return [values[id(x)] for x in operands]


@lowers(*SCALAR_CODE)
def lower_scalar_code(scope: Scope, equation: Equation, *operands: Tensor, **params: Any) -> Tensor:
    primitive, type_ = equation.primitive, equation.outputs[0].type
    assert isinstance(primitive, Elementwise)
    element = lambda index: SCALAR_CODE[primitive](*_elements(operands, index), **params)
    return combining(
        type_.dtype, scope.shape(type_), element, operands, 1 if primitive.is_cheap else EXPENSIVE
    )


def _both_into_sink(scope: Scope, equation: Equation, sink: Sink) -> Iterator[tuple[Atom, Sink]]:
    shape = equation.outputs[0].type.shape
    return ((atom, sink) for atom in equation.inputs if sink.adds and atom.type.shape == shape)


PASSES_SINK[elementwise.accumulate] = _both_into_sink


@lowers(elementwise.accumulate)
def _accumulate(scope: Scope, equation: Equation, *operands: Tensor | None) -> Tensor | None:
    remaining = [x for x in operands if x is not None]
    if len(remaining) == len(operands):
        return lower_scalar_code(scope, equation, *remaining)
    type_ = equation.outputs[0].type
    element = lambda index: _elements(tuple(remaining), index)[0]
    return combining(type_.dtype, scope.shape(type_), element, remaining, 0) if remaining else None


@lowers(choice.check_p)
def _check(scope: Scope, equation: Equation, *operands: Tensor, failure: Failure) -> Tensor:
    """It runs here and now, whether or not its result is read."""

    def checked(index: Index) -> Scalar:
        x, holds, *values = _elements(operands, index)
        loops.check(holds, failure, [loops.convert(value, dtypes.INT64) for value in values])
        return x

    result = scope.allocate(equation.outputs[0])
    fill(result, checked)
    return result
