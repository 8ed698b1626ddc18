"""Tracing a function without running it, and looking at what the compiler makes of it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape import hooks
from anyshape.core import ArrayType, Concrete, Program, as_array, as_shape, dtypes, pytrees, stage
from anyshape.dims import Dim

from .boundary import entry_point, of_some_arguments, positions, transform


class ShapeDtypeStruct:
    """The shape and dtype of an array, without its values."""

    def __init__(self, shape: Sequence[Dim], dtype: Any, *, weak_type: bool = False) -> None:
        self.shape, self.dtype, self.weak_type = as_shape(shape), dtypes.canonical(dtype), weak_type

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Dim:
        return math.prod(self.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ShapeDtypeStruct) and type_of(self) == type_of(other)

    def __hash__(self) -> int:
        return hash(type_of(self))

    def __repr__(self) -> str:
        return f"ShapeDtypeStruct(shape={self.shape}, dtype={dtypes.describe(self.dtype)})"


def type_of(value: Any) -> ArrayType:
    """The type of an array, or of anything with a shape and a dtype."""
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return ArrayType(
            tuple(value.shape), dtypes.canonical(value.dtype), getattr(value, "weak_type", False)
        )
    return as_array(value).type


def with_stand_ins(tree: Any) -> Any:
    """The tree with an array that takes no memory in place of each `ShapeDtypeStruct`."""

    def stand_in(leaf: Any) -> Any:
        if not isinstance(leaf, ShapeDtypeStruct):
            return leaf
        shape: Any = leaf.shape
        return Concrete(np.broadcast_to(np.zeros((), leaf.dtype), shape), leaf.weak_type)

    leaves, structure = pytrees.flatten(tree)
    return structure.unflatten(map(stand_in, leaves))


class Lowered:
    """One trace of a compiled function, at each stage on its way to machine code. Each can be printed."""

    def __init__(self, program: Program, function: Callable[..., Any]) -> None:
        self._program, self._function = program, function

    def program(self) -> Program:
        """The program as it was traced."""
        return self._program

    def simplified(self) -> Program:
        """The program after inlining, algebra and the removal of dead code."""
        program: Program = hooks.compile_program(self._program).program
        return program

    def loops(self) -> str:
        """The loop IR, fused, scheduled and vectorised."""
        return str(hooks.compile_program(self._program).loops())

    def assembly(self) -> str:
        """The machine code for this processor."""
        return str(hooks.compile_program(self._program).assembly())

    def as_text(self) -> str:
        """The text of `program`."""
        return str(self._program)

    def compile(self) -> Callable[..., Any]:
        """Make the machine code now, and return the function."""
        hooks.compile_program(self._program)
        return self._function


def _trace(function: Callable[..., Any], args: Sequence[Any]) -> tuple[Program, pytrees.TreeDef]:
    leaves, structure = pytrees.flatten_through_ragged(tuple(args))
    flat = pytrees.Flattened(function, structure)
    return stage(flat, map(type_of, leaves), captures_arrays=False)[0], flat.out_tree


@transform
def make_ir(fun: Callable[..., Any], static_argnums: int | Sequence[int] = ()) -> Callable[..., Program]:
    """A function that returns the `Program` of `fun` for its arguments. Print it to read it."""

    def program_of(*args: Any, **kwargs: Any) -> Program:
        static = positions(static_argnums, len(args), "static_argnums")
        traced = [position for position in range(len(args)) if position not in static]
        call = lambda values, keywords: of_some_arguments(fun, args, keywords, traced)(*values)
        return _trace(call, ([args[position] for position in traced], kwargs))[0]

    return program_of


@entry_point
def eval_shape(fun: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The result of `fun` with a `ShapeDtypeStruct` for each array. Arguments may be such too."""
    program, structure = _trace(lambda args, kwargs: fun(*args, **kwargs), (args, kwargs))
    return structure.unflatten(
        [ShapeDtypeStruct(t.shape, t.dtype, weak_type=t.weak) for t in program.out_types]
    )
