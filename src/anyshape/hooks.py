"""The calls that point from a lower layer to a higher one, which sets them when it is imported.

`Array`'s operators are the fourth hook: `anyshape.numpy` attaches them to the class.
"""

from collections.abc import Callable
from typing import Any

size_as_value: Callable[[Any], Any]
"""The value of a size, as a weak integer array. Set by `core`."""

assume_different: Callable[[Any, Any], None]
"""Record a guard, because `==` has just told its caller that two sizes differ. Set by `core`."""

compile_program: Callable[[Any], Any]
"""The `Executable` of a `Program`. Set by `api`, which loads the compiler when it is first needed."""

run_program_on_gpu: Callable[[Any, Any, Any], list[Any]]
run_primitive_on_gpu: Callable[[Any, Any, Any], list[Any]]
"""For arguments that live on a GPU. Set by `compiler.gpu`, which alone makes such arrays."""
