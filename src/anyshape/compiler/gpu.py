"""Programs and single operations on a GPU. The first `device_put` imports this, which sets the hooks."""

import functools
import weakref
from collections.abc import Sequence
from itertools import compress
from typing import Any

from anyshape import hooks
from anyshape.codegen.machine import host_target
from anyshape.core import Array, ArrayType, Concrete, Primitive, Program, memoized, stage_closed
from anyshape.core.dtypes import INT64
from anyshape.core.ragged import Sizes
from anyshape.core.resident import Resident, common_gpu
from anyshape.core.structure import structure_of
from anyshape.dims import Dim, Symbol
from anyshape.dims.source import shapes_function
from anyshape.loops.gpu.plan import plan
from anyshape.ops import contraction, indexing, indexmap, reduction, sorting, update
from anyshape.ops.elementwise import Elementwise
from anyshape.runtime.gpu import host
from anyshape.runtime.gpu.device import Gpu, Memory
from anyshape.transforms.flags import spread

from . import lower_gpu
from .lower import array_constants, is_known_to_caller, lower
from .simplify import simplify

_MOST_CACHED, _MOST_BYTES_SHARED = 1024, 1 << 16
_ANY_SHAPE = {
    indexmap.broadcast_p, indexmap.transpose_p, indexmap.slice_p, update.update_slice_p, update.concatenate_p,
    reduction.reduce_p, reduction.prefix_p, reduction.recurrence_p, indexing.gather_p, indexing.scatter_p,
    contraction.dot_p, contraction.any_product_p, sorting.argsort_p, sorting.sort_p,
}  # fmt: skip
"""These and the elementwise primitives assume nothing of their sizes but which of them are equal."""


class GpuExecutable:
    """One plan serves every device. Each kernel is compiled for a device when it is first launched there."""

    def __init__(self, program: Program) -> None:
        self.program = program = simplify(program)
        self.function, constants = lower(program, host_target(), lower_gpu)
        self.steps = plan(self.function)
        self._constants_on = functools.cache(lambda gpu: list(map(gpu.upload, constants)))
        self._is_known = [is_known_to_caller(type_, program) for type_ in program.out_types]
        self._known_types = list(compress(program.out_types, self._is_known))
        self._known_shapes = shapes_function(program.symbols, [type_.shape for type_ in self._known_types])
        symbols = [*program.symbols, *program.defined_symbols]
        self._shapes = shapes_function(symbols, [type_.shape for type_ in program.out_types])

    def run(self, gpu: Gpu, sizes: Sequence[int], inputs: Sequence[Memory]) -> list[Array]:
        outputs = [
            gpu.allocate(shape, t.dtype) for shape, t in zip(self._known_shapes(*sizes), self._known_types)
        ]
        arguments = [*inputs, *self._constants_on(gpu), *outputs]
        own = [x for _, x in sorted(host.run(gpu, self.function, self.steps, sizes, arguments).items())]
        defined = gpu.download(own.pop()).view(INT64).tolist() if own else []
        types = map(ArrayType.with_shape, self.program.out_types, self._shapes(*sizes, *defined))
        return [Resident(gpu, memory, t) for memory, t in zip(spread(outputs, self._is_known, own), types)]


@functools.lru_cache(_MOST_CACHED)
def _of_structure(key: Any) -> list[GpuExecutable]:
    return []


@memoized
def compile_for_gpu(program: Program) -> GpuExecutable:
    """Programs of one structure share a plan, unless the cache would then hold large arrays."""
    if sum(x.nbytes for x in array_constants(program)) > _MOST_BYTES_SHARED:
        return GpuExecutable(program)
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
        return gpu.upload(x.data if isinstance(x, Concrete) else x)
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


def run_program(program: Program, sizes: Sequence[int], args: Sequence[Any]) -> list[Array]:
    """The arguments are our arrays or NumPy's, and at least one is on a GPU."""
    gpu, executable = common_gpu(args), compile_for_gpu(program)
    with gpu.current():
        return executable.run(gpu, sizes, [_memory_of(x, gpu) for x in args])


def _generalized(
    types: Sequence[ArrayType], params: dict[str, Any]
) -> tuple[tuple[ArrayType, ...], dict[str, Any], dict[Symbol, int]]:
    """With a symbol for each different size, so that an eager call compiles once for all shapes."""
    sizes: dict[Symbol, int] = {}

    def fresh(size: int) -> Dim:
        sizes[symbol := Symbol("n")] = size
        return symbol.size

    shared = functools.cache(lambda size: size if size <= 1 else fresh(size))
    general_types = tuple(type_.with_shape(tuple(map(shared, type_.shape))) for type_ in types)
    for name, general in (("shape", shared), ("starts", fresh)):
        if name in params:
            params = params | {name: tuple(map(general, params[name]))}
    if "count" in params:
        params = params | {"count": shared(params["count"])}
    return general_types, params, sizes


@functools.lru_cache(_MOST_CACHED)
def _as_program(
    primitive: Primitive, types: tuple[ArrayType, ...], *named: tuple[str, Any]
) -> tuple[Program, list[int]]:
    params, sizes = dict(named), dict[Symbol, int]()
    if isinstance(primitive, Elementwise) or primitive in _ANY_SHAPE:
        types, params, sizes = _generalized(types, params)
    program = stage_closed(lambda *xs: primitive.as_list(primitive.bind(*xs, **params)), types, sizes)
    return program, list(sizes.values())


def run_primitive(primitive: Primitive, args: Sequence[Any], params: dict[str, Any]) -> list[Array]:
    if type(primitive).run is not Primitive.run:  # It runs programs, or Python.
        return primitive.run(args, params)
    types = tuple(x.type for x in args)
    out_types = primitive.as_list(primitive.infer(*types, **params))
    if primitive is indexmap.reshape_p:
        return [Resident(args[0].gpu, args[0].memory, *out_types)]
    results: list[Any] = run_program(*_as_program(primitive, types, *params.items()), args)
    return [Resident(x.gpu, x.memory, type_) for x, type_ in zip(results, out_types, strict=True)]


hooks.run_program_on_gpu, hooks.run_primitive_on_gpu = run_program, run_primitive
