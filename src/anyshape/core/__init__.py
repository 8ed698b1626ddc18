"""Types, arrays, primitives, tracing and programs."""

from . import dtypes, pytrees
from .array import Array, Concrete, Data, Literal, Tracer
from .dtypes import DType
from .primitive import Effect, Operand, Primitive, Tangent, quietly
from .program import Atom, Equation, Program, Var, memoized, programs_in, symbols_in
from .prune import prune, without_dead_code
from .ragged import Ragged
from .sizes import Failure, bind_size, require, size_value
from .staging import evaluate, stage, stage_closed
from .trace import EAGER, Trace, state, under
from .types import ArrayType
from .values import as_array, as_axes, as_axis, as_shape, as_size, scalar

__all__ = [
    "EAGER", "Array", "ArrayType", "Atom", "Concrete", "DType", "Data", "Effect", "Equation", "Failure",
    "Literal", "Operand", "Primitive", "Program", "Ragged", "Tangent", "Trace", "Tracer", "Var", "as_array",
    "as_axes", "as_axis", "as_shape", "as_size", "bind_size", "dtypes", "evaluate", "memoized", "programs_in",
    "prune", "pytrees", "quietly", "require", "scalar", "size_value", "stage", "stage_closed", "state",
    "symbols_in", "under", "without_dead_code",
]  # fmt: skip
