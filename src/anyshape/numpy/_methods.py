"""The operators and methods of `Array`, which `core` cannot define because they promote and broadcast."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from anyshape.api.boundary import without_library_frames
from anyshape.core import Array
from anyshape.core.values import SCALAR_KINDS
from anyshape.dims import Poly

from ._arithmetic import round
from ._at import At
from ._bits import view
from ._creation import astype
from ._indexing import getitem
from ._nonzero import compress
from ._shape import reshape, transpose
from ._standard import MEMBERS

_OPERANDS = (Array, *SCALAR_KINDS, np.ndarray, np.number, np.bool_, Poly, list, tuple, range)

# Each member of `Array`, and the name of the function that it is.
ARITHMETIC = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide",
    "mod": "remainder", "divmod": "divmod", "pow": "power", "matmul": "matmul", "and": "bitwise_and",
    "or": "bitwise_or", "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift",
}  # fmt: skip
COMPARISONS = {
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater",
    "ge": "greater_equal",
}  # fmt: skip
_RENAMED = {
    "__neg__": "negative", "__pos__": "positive", "__abs__": "absolute", "__invert__": "invert",
    "flatten": "ravel",
}  # fmt: skip
_PROPERTIES = {"T": "transpose", "mT": "matrix_transpose", "real": "real", "imag": "imag"}
_FUNCTIONS = """
    all any argmax argmin argpartition argsort choose clip conj conjugate copy cumprod cumsum diagonal
    dot max mean min nonzero prod ptp ravel repeat round searchsorted sort squeeze std sum swapaxes take trace
    var
"""


def _operator(function: Callable[[Any, Any], Any], is_reflected: bool = False) -> Callable[[Array, Any], Any]:
    def method(x: Array, other: Any) -> Any:
        try:
            if not isinstance(other, _OPERANDS):
                return NotImplemented
            return function(other, x) if is_reflected else function(x, other)
        except Exception as error:
            without_library_frames(error)
            raise

    return method


def _packed(args: tuple[Any, ...]) -> Any:
    """The methods take `(2, 3)` or `2, 3`."""
    return args[0] if len(args) == 1 else args


def _reshape(x: Array, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
    """The same elements in a new shape, given as one tuple or as several sizes."""
    return reshape(x, _packed(shape), order)


def _transpose(x: Array, *axes: Any) -> Array:
    """The array with its axes in a new order, by default reversed."""
    return transpose(x, _packed(axes) if axes else None)


def _round(x: Array, ndigits: int | None = None) -> Array:
    return astype(round(x), int) if ndigits is None else round(x, ndigits)


def attach(functions: Mapping[str, Any]) -> None:
    """Give `Array` its members, from the `functions` of `anyshape.numpy`."""
    members = {name: functions[name] for name in _FUNCTIONS.split()}
    members |= {member: functions[name] for member, name in _RENAMED.items()}
    members |= {member: property(functions[name]) for member, name in _PROPERTIES.items()}
    members |= {f"__{op}__": _operator(functions[name]) for op, name in (ARITHMETIC | COMPARISONS).items()}
    members |= {f"__r{op}__": _operator(functions[name], True) for op, name in ARITHMETIC.items()}
    members |= MEMBERS | {
        "__round__": _round,
        "__getitem__": getitem,
        "compress": lambda x, condition, *args, **options: compress(condition, x, *args, **options),
        "__contains__": lambda x, value: bool((x == value).any()),
        "astype": lambda x, dtype, copy=False, device=None: astype(x, dtype, device=device),
        "view": view,
        "reshape": _reshape,
        "transpose": _transpose,
        "at": property(At),
        "itemsize": property(lambda x: x.dtype.itemsize),
        "nbytes": property(lambda x: x.size * x.dtype.itemsize),
    }
    for name, member in members.items():
        setattr(Array, name, member)
