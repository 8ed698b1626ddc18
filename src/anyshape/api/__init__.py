"""The transforms as users call them, on pytrees."""

from typing import Any

from anyshape import hooks
from anyshape.core.collector import without_cycle_collection


def _compile_program(program: Any) -> Any:
    # LLVM takes long to load, and eager code never needs it.
    with without_cycle_collection():
        from anyshape.compiler import compile_program

        hooks.compile_program = compile_program
        return compile_program(program)


hooks.compile_program = _compile_program
