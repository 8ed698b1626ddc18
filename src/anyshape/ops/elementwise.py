"""The kind of primitive that works element by element, and its linear members.

Operands have one dtype and one shape, except that a scalar stands for any shape.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape import ops
from anyshape.core import Array, ArrayType, Data, DType, Operand, Primitive, Tangent, dtypes
from anyshape.dims import Shape
from anyshape.errors import ShapeError

from . import indexmap

# The dtypes that a primitive takes, as NumPy's kinds.
FLOAT, INEXACT, INTEGER, BITS, REAL, NUMBER, ORDERED, ANY = (
    "f",
    "fc",
    "iu",
    "biu",
    "iuf",
    "iufc",
    "biuf",
    "biufcV",
)

Slope = Callable[..., Array] | None
"""A partial derivative as a function of the operands and then the result, or `None` if it is zero."""


class Elementwise(Primitive):
    def __init__(
        self,
        name: str,
        kinds: str,
        eager: Callable[..., Any],
        slopes: Sequence[Slope] = (),
        result: Callable[[DType], DType] | None = None,
        is_cheap: bool = False,
    ) -> None:
        """`result` gives the dtype if it is not the operands'. What `is_cheap` is recomputed, not stored."""
        super().__init__(name)
        self.kinds, self.eager, self.slopes, self.result, self.is_cheap = (
            kinds,
            eager,
            slopes,
            result,
            is_cheap,
        )

    def __call__(self, *args: Array, **params: Any) -> Array:
        result: Array = self.bind(*args, **params)
        return result

    def infer(self, *types: ArrayType, **params: Any) -> ArrayType:
        dtype, weak = self.infer_dtype(*types, **params)
        return ArrayType(self.common_shape(types), dtype, weak and dtype.kind != "b")

    def infer_dtype(self, *types: ArrayType, **params: Any) -> tuple[DType, bool]:
        dtype, weak = types[0].dtype, True
        for type_ in types:
            if type_.dtype != dtype or dtype.kind not in self.kinds:
                names = " and ".join(dtypes.describe(type_.dtype) for type_ in types)
                raise TypeError(f"{self.name} does not take {names}.")
            weak = weak and type_.weak
        return self.result(dtype) if self.result else dtype, weak

    def common_shape(self, types: Sequence[ArrayType]) -> Shape:
        shape: Shape = ()
        for type_ in types:
            if type_.shape and shape and type_.shape != shape:
                raise ShapeError(f"{self.name} needs operands of one shape, not {shape} and {type_.shape}.")
            shape = shape or type_.shape
        return shape

    def compute(self, *values: Data, **params: Any) -> Any:
        return self.eager(*values, **params)

    def jvp(
        self, primals: Sequence[Array], tangents: Sequence[Tangent], **params: Any
    ) -> tuple[Array, Tangent]:
        result = self(*primals, **params)
        if not dtypes.is_inexact(result.dtype):
            return result, None
        tangent = self.tangent(primals, result, tangents, **params)
        return result, None if tangent is None else indexmap.broadcast(tangent, result.shape)

    def tangent(self, primals: Any, result: Array, tangents: Any, **params: Any) -> Tangent:
        return add_tangents(
            *(
                scale(tangent, slope(*primals, result, **params))
                for tangent, slope in zip(tangents, self.slopes)
                if tangent is not None and slope
            )
        )

    def transpose(self, cotangent: Array, *operands: Operand, **params: Any) -> list[Tangent]:
        def of_operand(position: int, operand: Operand) -> Tangent:
            if not isinstance(operand, ArrayType):
                return None
            pulled = self.pull_back(cotangent, position, *operands, **params)
            return pulled if operand.shape else ops.reduction.reduce(pulled, "sum", range(pulled.ndim))

        return [of_operand(position, operand) for position, operand in enumerate(operands)]

    def pull_back(self, cotangent: Array, position: int, *operands: Any, **params: Any) -> Array:
        """The cotangent of the linear operand at `position`."""
        raise TypeError(f"{self.name} is not linear, so it cannot be transposed.")

    def batch(self, args: Sequence[Array], batched: Sequence[bool], **params: Any) -> Array:
        count = args[list(batched).index(True)].shape[0]
        shape = (count, *max((x.shape[has_axis:] for x, has_axis in zip(args, batched)), key=len))

        def expand(x: Array, has_axis: bool) -> Array:
            return indexmap.broadcast(x, shape, range(x.ndim) if has_axis else None) if x.shape else x

        return self(*map(expand, args, batched), **params)


class Linear(Elementwise):
    """A sum of maps, one for each operand. `transposes` has their transposes, and by default the maps too."""

    def __init__(
        self,
        name: str,
        kinds: str,
        eager: Callable[..., Any],
        transposes: Sequence[Callable[[Array], Array]],
        result: Callable[[DType], DType] | None = None,
    ) -> None:
        super().__init__(name, kinds, eager, result=result, is_cheap=True)
        self.transposes = transposes

    def tangent(self, primals: Any, result: Array, tangents: Any, **params: Any) -> Tangent:
        present = [position for position, tangent in enumerate(tangents) if tangent is not None]
        if len(present) < len(tangents) and not self.result:
            return self.transposes[present[0]](tangents[present[0]])
        return self(*map(indexmap.or_zeros, tangents, primals))

    def pull_back(self, cotangent: Array, position: int, *operands: Any, **params: Any) -> Array:
        return self.transposes[position](cotangent)


class Bilinear(Elementwise):
    def __init__(self, name: str, kinds: str, eager: Callable[..., Any]) -> None:
        super().__init__(name, kinds, eager, (lambda x, y, _: y, lambda x, y, _: x), is_cheap=True)

    def pull_back(self, cotangent: Array, position: int, *operands: Any, **params: Any) -> Array:
        other = operands[1 - position]
        return (
            super().pull_back(cotangent, position) if isinstance(other, ArrayType) else self(cotangent, other)
        )


def unary(
    name: str, kinds: str, eager: Callable[..., Any], slope: Slope = None, **options: Any
) -> Elementwise:
    return Elementwise(name, kinds, eager, (slope,), **options)


def _same(x: Array) -> Array:
    return x


def _scale(x: Data, y: Data) -> Data:
    return np.where((x == 0) | (y == 0), x.dtype.type(0), x * y)


def _complex(real: Data, imaginary: Data) -> Data:
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), dtypes.complex_of(real.dtype))
    result.real, result.imag = real, imaginary
    return result


neg: Linear = Linear("neg", NUMBER, np.negative, [lambda c: neg(c)])
add = Linear("add", NUMBER, np.add, [_same, _same])
sub = Linear("sub", NUMBER, np.subtract, [_same, neg])
mul = Bilinear("mul", NUMBER, np.multiply)

accumulate = Linear("accumulate", INEXACT, np.add, [_same, _same])
"""A sum of derivatives. Unlike a user's `+`, the compiler may reorder it."""

scale = Bilinear("scale", INEXACT, _scale)
"""A product that is 0 if either factor is, so a branch that `where` discards cannot make a gradient NaN."""

conj: Linear = Linear("conj", "c", np.conjugate, [lambda c: conj(c)])
real: Linear = Linear("real", "c", np.real, [lambda c: make_complex(c, indexmap.zeros(c))], dtypes.real_of)
imag: Linear = Linear(
    "imag", "c", np.imag, [lambda c: make_complex(indexmap.zeros(c), neg(c))], dtypes.real_of
)
make_complex: Linear = Linear("complex", FLOAT, _complex, [real, lambda c: neg(imag(c))], dtypes.complex_of)

stop_gradient = unary("stop_gradient", ANY, lambda x: x, is_cheap=True)


def add_tangents(*tangents: Tangent) -> Tangent:
    present = [tangent for tangent in tangents if tangent is not None]
    return functools.reduce(accumulate, present) if present else None
