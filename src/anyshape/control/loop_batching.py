"""How a batch of loops runs: as one loop over whole batches, or as a parallel map of loops.

The map keeps an item's state in registers and its residuals in cache, and starts threads once rather than at
every step. The single loop does only once what the items share, and multiplies by a shared matrix at full
speed.
"""

from collections.abc import Sequence
from itertools import compress

from anyshape import dims
from anyshape.core import ArrayType, Effect, Equation, Program, programs_in
from anyshape.ops.contraction import dot_p
from anyshape.ops.convolution import convolution_p
from anyshape.ops.indexmap import IndexMap

from .region import Params, Role

_MATRIX_BYTES_IN_CACHE = 32_768
_FEWEST_ITEMS = 4


def _elements(type_: ArrayType) -> int:
    return int(dims.evaluate(type_.size, lambda _: dims.GUESSED_SIZE, lambda size: max(size, 0)))


def _work(equation: Equation) -> int:
    if isinstance(equation.primitive, IndexMap):
        return 0
    inner = sum(_work(e) for program in programs_in(equation.params) for e in program.equations)
    return inner + max((_elements(x.type) for x in (*equation.inputs, *equation.outputs)), default=0)


def multiplies_by_large_matrix(body: Program, batched: Sequence[bool]) -> bool:
    """Whether the items share matrices that would leave the cache between one item and the next."""
    matrices = [type_ for type_, has_axis in zip(body.in_types, batched) if type_.ndim > 1 and not has_axis]
    has_products = any(equation.primitive in (dot_p, convolution_p) for equation in body.walk())
    return has_products and sum(_elements(t) * t.dtype.itemsize for t in matrices) > _MATRIX_BYTES_IN_CACHE


def suits_items(params: Params, batched: Sequence[bool], count: dims.Dim) -> bool:
    """Whether the map is the better way, for a scan whose body has these inputs `batched`."""
    (body,) = params["bodies"]
    if body.effect is Effect.OUTPUT or (isinstance(count, int) and count < _FEWEST_ITEMS):
        return False
    if multiplies_by_large_matrix(body, batched):
        return False
    own = set(compress(body.inputs, batched))
    changing = {var for var, role in zip(body.inputs, params["takes"]) if role is not Role.SHARED}
    own_work = shared_work = 0
    for equation in body.equations:
        if not own.isdisjoint(equation.variables):
            own.update(equation.outputs)
            own_work += _work(equation)
        elif not changing.isdisjoint(equation.variables):
            changing.update(equation.outputs)
            shared_work += _work(equation)
    return shared_work <= own_work
