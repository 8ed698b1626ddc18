"""`Array`, and its two kinds: values that exist, and tracers that stand for them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, TypeAlias

import numpy as np

from anyshape.dims import Dim, Poly, Shape
from anyshape.errors import ConcretizationTypeError, located

from .dtypes import KEY, DType, describe
from .types import ArrayType

if TYPE_CHECKING:
    from .trace import Trace

Data: TypeAlias = np.ndarray[Any, Any]
_Unary: TypeAlias = "Callable[[Array], Array]"
_Method: TypeAlias = "Callable[Concatenate[Array, ...], Array]"
_Binary: TypeAlias = "Callable[[Array, Any], Array]"


class Array:
    """An immutable array with NumPy's operators and methods. Make one with `anyshape.numpy.asarray`."""

    __slots__ = ("__weakref__",)
    __array_priority__ = 200
    __hash__: ClassVar[None] = None  # type: ignore[assignment]

    @property
    def type(self) -> ArrayType:
        raise NotImplementedError

    def concrete(self, purpose: str) -> Data:
        """The values, or an error that says they were wanted for `purpose`."""
        raise NotImplementedError

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def dtype(self) -> DType:
        return self.type.dtype

    @property
    def weak_type(self) -> bool:
        return self.type.weak

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Dim:
        return math.prod(self.shape)

    def block_until_ready(self) -> Array:
        """Return the array: every call has finished its work by the time it returns."""
        return self

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("An array with no axes has no len() and cannot be iterated over.")
        if isinstance(self.shape[0], Poly):
            raise ConcretizationTypeError(
                located(
                    f"len() and iteration need a fixed size, but {self.type} has one that is known only "
                    "at run time. Use x.shape[0] for len(x), and lax.scan or vmap for a loop."
                )
            )
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.concrete("a Python branch; use lax.cond, lax.while_loop or where"))

    def __int__(self) -> int:
        return int(self.concrete("int(); use astype"))

    def __index__(self) -> int:
        return operator.index(self.concrete("a Python integer, such as a size; make that argument static"))

    def __float__(self) -> float:
        return float(self.__array__(purpose="float() or math; use astype or anyshape.numpy"))

    def __complex__(self) -> complex:
        return complex(self.__array__(purpose="complex(); use astype"))

    def __array__(self, dtype: Any = None, copy: bool | None = None, purpose: str = "") -> Data:
        raise NotImplementedError

    def item(self, *index: Any) -> Any:
        return self.__array__(purpose="item()").item(*index)

    def tolist(self) -> Any:
        return self.__array__(purpose="tolist()").tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        return self.__array__(purpose="tobytes()").tobytes(order)

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError(located("Arrays are immutable. Write x = x.at[index].set(value) instead."))

    def __delitem__(self, index: Any) -> None:
        raise TypeError(located("Arrays are immutable. Write x = delete(x, index) for del x[index]."))

    if TYPE_CHECKING:  # Attached by anyshape.numpy.
        __add__: ClassVar[_Binary]
        __radd__: ClassVar[_Binary]
        __sub__: ClassVar[_Binary]
        __rsub__: ClassVar[_Binary]
        __mul__: ClassVar[_Binary]
        __rmul__: ClassVar[_Binary]
        __truediv__: ClassVar[_Binary]
        __rtruediv__: ClassVar[_Binary]
        __floordiv__: ClassVar[_Binary]
        __rfloordiv__: ClassVar[_Binary]
        __mod__: ClassVar[_Binary]
        __rmod__: ClassVar[_Binary]
        __pow__: ClassVar[_Binary]
        __rpow__: ClassVar[_Binary]
        __matmul__: ClassVar[_Binary]
        __rmatmul__: ClassVar[_Binary]
        __and__: ClassVar[_Binary]
        __rand__: ClassVar[_Binary]
        __or__: ClassVar[_Binary]
        __ror__: ClassVar[_Binary]
        __xor__: ClassVar[_Binary]
        __rxor__: ClassVar[_Binary]
        __lshift__: ClassVar[_Binary]
        __rlshift__: ClassVar[_Binary]
        __rshift__: ClassVar[_Binary]
        __rrshift__: ClassVar[_Binary]
        __lt__: ClassVar[_Binary]
        __le__: ClassVar[_Binary]
        __gt__: ClassVar[_Binary]
        __ge__: ClassVar[_Binary]
        __getitem__: ClassVar[_Binary]
        __neg__: ClassVar[_Unary]
        __pos__: ClassVar[_Unary]
        __abs__: ClassVar[_Unary]
        __invert__: ClassVar[_Unary]
        T: Array
        mT: Array
        real: Array
        imag: Array
        at: Any
        all: ClassVar[_Method]
        any: ClassVar[_Method]
        argmax: ClassVar[_Method]
        argmin: ClassVar[_Method]
        argsort: ClassVar[_Method]
        astype: ClassVar[_Method]
        clip: ClassVar[_Method]
        conj: ClassVar[_Method]
        copy: ClassVar[_Method]
        cumprod: ClassVar[_Method]
        cumsum: ClassVar[_Method]
        diagonal: ClassVar[_Method]
        dot: ClassVar[_Method]
        flatten: ClassVar[_Method]
        max: ClassVar[_Method]
        mean: ClassVar[_Method]
        min: ClassVar[_Method]
        prod: ClassVar[_Method]
        ravel: ClassVar[_Method]
        repeat: ClassVar[_Method]
        reshape: ClassVar[_Method]
        round: ClassVar[_Method]
        sort: ClassVar[_Method]
        squeeze: ClassVar[_Method]
        std: ClassVar[_Method]
        sum: ClassVar[_Method]
        swapaxes: ClassVar[_Method]
        take: ClassVar[_Method]
        trace: ClassVar[_Method]
        transpose: ClassVar[_Method]
        var: ClassVar[_Method]

        def __eq__(self, other: Any) -> Array: ...  # type: ignore[override]
        def __ne__(self, other: Any) -> Array: ...  # type: ignore[override]
        def __getattr__(self, name: str) -> Any: ...


class Concrete(Array):
    """An array whose values exist. Nothing may write to `data`, which other arrays can share."""

    __slots__ = ("data", "weak")

    def __init__(self, data: Data, weak: bool = False) -> None:
        self.data, self.weak = data, weak

    @property
    def type(self) -> ArrayType:
        return ArrayType(self.data.shape, self.data.dtype, self.weak)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape  # type: ignore[no-any-return]

    @property
    def dtype(self) -> DType:
        return self.data.dtype  # type: ignore[no-any-return]

    @property
    def weak_type(self) -> bool:
        return self.weak

    def concrete(self, purpose: str) -> Data:
        return self.data

    def __array__(self, dtype: Any = None, copy: bool | None = None, purpose: str = "") -> Data:
        view = self.data.view()
        view.flags.writeable = False
        return np.array(view, dtype, copy=copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return Concrete, (self.data, self.weak)

    def __format__(self, spec: str) -> str:
        return format(self.data, spec)

    def __str__(self) -> str:
        return str(self.data)

    def __repr__(self) -> str:
        shown = self.data["key"] if self.dtype == KEY else self.data
        values = np.array2string(shown, separator=", ", prefix="Array(")
        hides_shape = "..." in values or (self.size == 0 and self.ndim > 1)
        shape = f"shape={self.shape}, " if hides_shape else ""
        return f"Array({values}, {shape}dtype={describe(self.dtype)}{', weak_type=True' * self.weak})"


Concrete.__name__ = "Array"  # For Python's own messages.


class Literal(Concrete):
    """A scalar written in a traced function. Unlike a captured array, it is part of the program."""

    __slots__ = ()


class Tracer(Array):
    """A stand-in for an array, on which the trace `owner` sees every operation."""

    # An attribute must not hide a method of `Array`, such as `trace` or `var`.
    __slots__ = ("owner",)
    owner: Trace

    def concrete(self, purpose: str) -> Data:
        raise self._refusal(
            f"The value of this {self.type} is not known while tracing, but it is needed for {purpose}."
        )

    def __array__(
        self, dtype: Any = None, copy: bool | None = None, purpose: str = "NumPy; use anyshape.numpy"
    ) -> Data:
        raise self._refusal(f"The traced value {self.type} cannot be given to {purpose}.")

    def _refusal(self, problem: str) -> Exception:
        from .trace import EAGER, leaked, state

        trace = state.trace
        while trace is not self.owner and trace is not EAGER:
            trace = trace.parent
        return leaked(self) if trace is EAGER else ConcretizationTypeError(located(problem))

    def __repr__(self) -> str:
        return f"Traced<{self.type}>"
