"""A compiled program, and the cache of them."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from anyshape import config, dims
from anyshape.codegen.emit import emit_module
from anyshape.codegen.machine import assembly, host_target
from anyshape.core import Data, Program, memoized
from anyshape.core.checker import check_program
from anyshape.core.structure import structure_of
from anyshape.loops.ir import Function
from anyshape.loops.pipeline import optimize
from anyshape.runtime.loaded import Image, Loaded, image_of

from .lower import is_known_to_caller, lower
from .persist import persisted
from .simplify import simplify

_MOST_CACHED = 256
_cache: OrderedDict[Hashable, "Executable"] = OrderedDict()
_cache_lock = threading.Lock()


def _optimized_loops(program: Program) -> tuple[Function, list[Data]]:
    function, constants = lower(program, host_target())
    return optimize(function, host_target()), constants


def _generate(program: Program) -> tuple[Image, list[Data]]:
    function, constants = _optimized_loops(program)
    return image_of(emit_module(function)), constants


class Executable:
    def __init__(self, program: Program) -> None:
        if config.check_ir:
            check_program(program)
        self.program = simplify(program)
        if config.check_ir:
            check_program(self.program)
        image, constants = persisted(_generate, self.program)
        self.constants = [np.require(x, requirements="CA") for x in constants]
        self.loaded = Loaded(image)

    def loops(self) -> Function:
        """The loop IR, made again: it is too large to keep."""
        return _optimized_loops(self.program)[0]

    def assembly(self) -> str:
        return assembly(emit_module(self.loops()).text, host_target())

    def at_sizes(self, sizes: Sequence[int]) -> Callable[[list[Data]], list[Data]]:
        """The function from inputs to outputs, for these values of the program's symbols."""
        program, loaded, constants = self.program, self.loaded, self.constants
        bound: dict[Any, Any] = dict(zip(program.symbols, sizes, strict=True))
        is_known = [is_known_to_caller(type_, program) for type_ in program.out_types]
        # A size that comes out negative fails a guard before anything is written.
        layouts: list[Any] = [
            (tuple(max(size, 0) for size in dims.eval_poly_shape(type_.shape, bound)), type_.dtype)
            for type_, known in zip(program.out_types, is_known)
            if known
        ]
        vector, enter, address, empty = np.array(sizes, np.int64), loaded.enter, loaded.address, np.empty

        def run(inputs: list[Data]) -> list[Data]:
            outputs = [empty(shape, dtype) for shape, dtype in layouts]
            if outcome := enter(address, None, vector, *inputs, *constants, *outputs):
                loaded.settle(outcome, None, [vector, *inputs, *constants, *outputs])
            return outputs

        def run_with_python(inputs: list[Data]) -> list[Data]:
            outputs = [empty(shape, dtype) for shape, dtype in layouts]
            allocated = [x for _, x in sorted(loaded(vector, *inputs, *constants, *outputs).items())]
            values = (
                {**bound, **dict(zip(program.defined_symbols, allocated[-1].tolist()))}
                if allocated
                else bound
            )
            shape_of: Any = lambda type_: dims.eval_poly_shape(type_.shape, values)
            sources = iter(allocated), iter(outputs)
            return [
                next(sources[known]).view(t.dtype).reshape(shape_of(t))
                for t, known in zip(program.out_types, is_known)
            ]

        return run_with_python if loaded.calls_python else run


@memoized
def compile_program(program: Program) -> Executable:
    """Programs of one structure share their machine code."""
    key = structure_of(program), config.check_memory
    with _cache_lock:
        if key in _cache:
            _cache.move_to_end(key)
            return _cache[key]
    executable = Executable(program)
    with _cache_lock:
        _cache[key] = executable
        if len(_cache) > _MOST_CACHED:
            _cache.popitem(last=False)
    return executable
