"""A compiled program, and the cache of them."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from anyshape import config
from anyshape.codegen.functions import emit_module
from anyshape.codegen.machine import assembly, host_target
from anyshape.core import Data, Program, memoized
from anyshape.core.checker import check_program
from anyshape.core.collector import without_cycle_collection
from anyshape.core.dtypes import INT64
from anyshape.core.structure import structure_of
from anyshape.dims.source import shapes_function
from anyshape.loops.ir import Function
from anyshape.loops.pipeline import optimize
from anyshape.runtime import recycling
from anyshape.runtime.loaded import Context, Image, Loaded, image_of
from anyshape.transforms.flags import partition, spread

from .lower import array_constants, is_known_to_caller, lower
from .persist import persisted
from .simplify import simplify

_MOST_CACHED = 256
_LEAST_CACHED, _MOST_BYTES_HELD = 4, 2**27
_MOST_SIZES_REMEMBERED = 256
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
        self.constants = [*map(recycling.well_laid_out, constants)]
        self.loaded = Loaded(image)
        self.held_bytes = sum({id(x): x.nbytes for x in (*array_constants(program), *constants)}.values())
        self._runs: dict[Hashable, Callable[[list[Data]], list[Data]]] = {}

        program = self.program
        self._is_known = [is_known_to_caller(type_, program) for type_ in program.out_types]
        known, own = partition(program.out_types, self._is_known)
        self._dtypes = [type_.dtype for type_ in known]
        # A size that comes out negative fails a guard before anything is written.
        self._known_shapes = shapes_function(program.symbols, [type_.shape for type_ in known])
        self._own_dtypes = [type_.dtype for type_ in own]
        symbols = [*program.symbols, *program.defined_symbols]
        self._own_shapes = shapes_function(symbols, [type_.shape for type_ in own])

    def loops(self) -> Function:
        """The loop IR, made again: it is too large to keep."""
        return _optimized_loops(self.program)[0]

    def assembly(self) -> str:
        return assembly(emit_module(self.loops()).text, host_target())

    def at_sizes(self, sizes: Sequence[int]) -> Callable[[list[Data]], list[Data]]:
        """The function from inputs to outputs, for these values of the program's symbols."""
        if (run := self._runs.get(key := tuple(sizes))) is None:
            if len(self._runs) >= _MOST_SIZES_REMEMBERED:
                self._runs.clear()
            run = self._runs[key] = self._run_at(key)
        return run

    def _run_at(self, sizes: Sequence[int]) -> Callable[[list[Data]], list[Data]]:
        loaded, constants = self.loaded, self.constants
        is_known, own_dtypes, own_shapes = self._is_known, self._own_dtypes, self._own_shapes
        shapes, dtypes = self._known_shapes(*sizes), self._dtypes
        vector, enter, address = np.array(sizes, INT64), loaded.enter, loaded.address
        is_small = all(
            math.prod(shape) * t.itemsize < recycling.LEAST_BYTES for shape, t in zip(shapes, dtypes)
        )
        empty: Any = np.empty if is_small else recycling.empty

        def run(inputs: list[Data]) -> list[Data]:
            outputs = [*map(empty, shapes, dtypes)]
            context: Context = loaded, {}
            if outcome := enter(address, context, vector, *inputs, *constants, *outputs):
                loaded.settle(outcome, context, [vector, *inputs, *constants, *outputs])
            return with_own(outputs, context[1]) if own_dtypes else outputs

        def with_own(outputs: list[Data], results: dict[int, Data]) -> list[Data]:
            *allocated, defined = (results[position] for position in sorted(results))
            layouts = zip(allocated, own_dtypes, own_shapes(*sizes, *defined.tolist()))
            return spread(outputs, is_known, [x.view(dtype).reshape(shape) for x, dtype, shape in layouts])

        return run


def _is_overfull() -> bool:
    """The cache outlives the functions, and with them the arrays that they closed over."""
    held = sum(executable.held_bytes for executable in _cache.values())
    return len(_cache) > _MOST_CACHED or (len(_cache) > _LEAST_CACHED and held > _MOST_BYTES_HELD)


@memoized
def compile_program(program: Program) -> Executable:
    """Programs of one structure share their machine code."""
    key = structure_of(program), config.check_memory
    with _cache_lock:
        if key in _cache:
            _cache.move_to_end(key)
            return _cache[key]
    with without_cycle_collection():
        executable = Executable(program)
    with _cache_lock:
        _cache[key] = executable
        while _is_overfull():
            _cache.popitem(last=False)
    return executable
