"""Programs and single operations on a GPU. The first `device_put` imports this, which sets the hooks."""

import functools
import weakref
from collections.abc import Sequence
from typing import Any

from anyshape import dims, hooks
from anyshape.codegen.machine import host_target
from anyshape.core import EAGER, Array, ArrayType, Concrete, Primitive, Program, memoized, stage_closed, under
from anyshape.core.dtypes import INT64
from anyshape.core.ragged import Sizes
from anyshape.core.resident import Resident, common_gpu
from anyshape.core.structure import structure_of
from anyshape.dims import Dim, Symbol
from anyshape.loops.gpu.plan import plan
from anyshape.ops import contraction, indexing, indexmap, reduction, sorting, update
from anyshape.ops.elementwise import Elementwise
from anyshape.runtime.gpu import host
from anyshape.runtime.gpu.device import Gpu, Memory

from . import lower_gpu
from .lower import is_known_to_caller, lower
from .simplify import simplify

_MOST_CACHED = 1024
_ANY_SHAPE = {
    indexmap.broadcast_p, indexmap.transpose_p, indexmap.slice_p, update.update_slice_p, update.concatenate_p,
    reduction.reduce_p, reduction.prefix_p, reduction.recurrence_p, indexing.gather_p, indexing.scatter_p,
    contraction.dot_p, sorting.argsort_p,
}  # fmt: skip
"""These and the elementwise primitives assume nothing of their sizes but which of them are equal."""


class GpuExecutable:
    """One plan serves every device. Each kernel is compiled for a device when it is first launched there."""

    def __init__(self, program: Program) -> None:
        self.program = simplify(program)
        self.function, self.constants = lower(self.program, host_target(), lower_gpu)
        self.steps = plan(self.function)
        self._constants_on = functools.cache(lambda gpu: list(map(gpu.upload, self.constants)))

    def run(self, gpu: Gpu, sizes: Sequence[int], inputs: Sequence[Memory]) -> list[Array]:
        program = self.program
        bound: dict[Any, Any] = dict(zip(program.symbols, sizes, strict=True))
        shape_of: Any = lambda type_: dims.eval_poly_shape(type_.shape, bound)
        is_known = [is_known_to_caller(type_, program) for type_ in program.out_types]
        outputs = [
            gpu.allocate(shape_of(t), t.dtype) for t, known in zip(program.out_types, is_known) if known
        ]
        arguments = [*inputs, *self._constants_on(gpu), *outputs]
        allocated = [x for _, x in sorted(host.run(gpu, self.function, self.steps, sizes, arguments).items())]
        if allocated:
            bound.update(zip(program.defined_symbols, gpu.download(allocated[-1]).view(INT64).tolist()))
        sources = iter(allocated), iter(outputs)
        return [
            Resident(gpu, next(sources[known]), type_.with_shape(shape_of(type_)))
            for type_, known in zip(program.out_types, is_known)
        ]


@functools.lru_cache(_MOST_CACHED)
def _of_structure(key: Any) -> list[GpuExecutable]:
    return []


@memoized
def compile_for_gpu(program: Program) -> GpuExecutable:
    found = _of_structure(structure_of(program))
    if not found:
        found.append(GpuExecutable(program))
    return found[0]


_uploaded_sizes: dict[tuple[int, Gpu], Memory] = {}


def _memory_of(x: Any, gpu: Gpu) -> Memory:
    """An array on the CPU follows the others. The sizes of a `Ragged` stay there, and are copied once."""
    if type(x) is Resident:
        return x.memory
    if type(x) is not Sizes:
        return gpu.upload(x.data)
    if (key := (id(x), gpu)) not in _uploaded_sizes:
        _uploaded_sizes[key] = gpu.upload(x.data)
        weakref.finalize(x, _uploaded_sizes.pop, key, None)
    return _uploaded_sizes[key]


def place(x: Concrete, gpu: Gpu) -> Resident:
    if type(x) is Resident and x.gpu is gpu:
        return x
    data = x.data
    with gpu.current():
        return Resident(gpu, gpu.upload(data), x.type)


def run_program(program: Program, sizes: Sequence[int], args: Sequence[Array]) -> list[Array]:
    gpu, executable = common_gpu(args), compile_for_gpu(program)
    with gpu.current():
        return executable.run(gpu, sizes, [_memory_of(x, gpu) for x in args])


def _generalized(
    types: Sequence[ArrayType], params: dict[str, Any]
) -> tuple[list[ArrayType], dict[str, Any], dict[Symbol, int]]:
    """With a symbol for each different size, so that an eager call compiles once for all shapes."""
    sizes: dict[Symbol, int] = {}

    def fresh(size: int) -> Dim:
        sizes[symbol := Symbol("n")] = size
        return symbol.size

    shared = functools.cache(lambda size: size if size <= 1 else fresh(size))
    types = [type_.with_shape(tuple(map(shared, type_.shape))) for type_ in types]
    for name, general in (("shape", shared), ("starts", fresh)):
        if name in params:
            params = params | {name: tuple(map(general, params[name]))}
    return types, params, sizes


def run_primitive(primitive: Primitive, args: Sequence[Any], params: dict[str, Any]) -> list[Array]:
    if type(primitive).run is not Primitive.run:  # It runs programs, or Python.
        return primitive.run(args, params)
    types, sizes = [x.type for x in args], dict[Symbol, int]()
    out_types = primitive.as_list(primitive.infer(*types, **params))
    if primitive is indexmap.reshape_p:
        return [Resident(args[0].gpu, args[0].memory, *out_types)]
    if isinstance(primitive, Elementwise) or primitive in _ANY_SHAPE:
        types, params, sizes = _generalized(types, params)
    with under(EAGER):
        program = stage_closed(lambda *xs: primitive.as_list(primitive.bind(*xs, **params)), types, sizes)
    results: list[Any] = run_program(program, list(sizes.values()), args)
    return [Resident(x.gpu, x.memory, type_) for x, type_ in zip(results, out_types, strict=True)]


hooks.run_program_on_gpu, hooks.run_primitive_on_gpu = run_program, run_primitive
