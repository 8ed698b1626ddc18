"""The loop IR, its builder, checker and passes. It knows no primitive.

The names here are those that kernels are written with.
"""

from .arithmetic import (
    bitcast,
    ceil,
    ceil_divide,
    copysign,
    count_ones,
    floor,
    fma,
    is_nan,
    leading_zeros,
    maximum,
    minimum,
    rint,
    sqrt,
    trunc,
)
from .builder import as_value, call, check, const, when
from .complex import Complex, Scalar, conj, convert, eq, ne, number, parts, product, scale, select
from .control import briefly, fill, loop, nest, on_one_thread, parallel, reduce_over, repeat_while
from .ir import Index, Native, Value
from .routine import routine
from .target import Target
from .views import Dense, Extent, Readable, View, array, table, variable

__all__ = [
    "Complex", "Dense", "Extent", "Index", "Native", "Readable", "Scalar", "Target", "Value", "View", "array",
    "as_value", "bitcast", "briefly", "call", "ceil", "ceil_divide", "check", "conj", "const", "convert",
    "copysign", "count_ones", "eq", "fill", "floor", "fma", "is_nan", "leading_zeros", "loop", "maximum",
    "minimum", "ne", "nest", "number", "on_one_thread", "parallel", "parts", "product", "reduce_over",
    "repeat_while", "rint", "routine", "scale", "select", "sqrt", "table", "trunc", "variable", "when",
]  # fmt: skip
