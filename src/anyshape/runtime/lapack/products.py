"""Matrix products beyond the size of the caches."""

from anyshape.kernels.linalg.common import copy_across
from anyshape.loops import Dense, Value, ceil_divide, eq, loop, minimum, parallel, when

from ..blas import Block, gemm, invoke
from ..deferred import deferred
from .tasks import cycles_of, tasks

_LONGEST_SIDE = 1024


def matmul(c: Dense, a: Dense, b: Dense, adds: bool, is_symmetric: bool) -> None:
    """The matrices may have either layout. If the product `is_symmetric`, `b` is the transpose of `a`."""
    cycles = cycles_of(*a.shape, b.shape[1])
    _gram(c, a, cycles=cycles) if is_symmetric and not adds else _multiply(c, a, b, adds, cycles=cycles)


def _halves(size: Value) -> tuple[Value, Value]:
    """The number and length of the blocks along one side."""
    length = ceil_divide(size, 32 * ceil_divide(size, 2 * _LONGEST_SIDE)) * 16
    return ceil_divide(size, length), length


@deferred
def _multiply(c: Dense, a: Dense, b: Dense, adds: bool) -> None:
    (down, height), (across, width) = map(_halves, c.shape)
    for task in tasks(down * across, cycles_of(*a.shape, b.shape[1])):
        top, left = task // across * height, task % across * width
        rows, columns = minimum(c.shape[0] - top, height), minimum(c.shape[1] - left, width)
        operands = Block.of(a).part(top, 0, rows), Block.of(b).part(0, left, None, columns)
        gemm(Block.of(c).part(top, left, rows, columns), *operands, 1.0, float(adds))


@deferred
def _gram(c: Dense, a: Dense) -> None:
    """The blocks below the diagonal and the lower halves of those on it, each with its mirror image."""
    size, (count, side) = c.shape[0], _halves(c.shape[0])
    result = Block.of(c if c.memory_order[-1] == 0 else c.transposed())
    # Those on the diagonal come last, being the shortest.
    for task in tasks(count * count, cycles_of(*a.shape, size)):
        left = task % count * side
        top = left + (count - 1 - task // count) * side
        with when(top < size):
            rows, columns = minimum(size - top, side), minimum(size - left, side)
            block, first = result.part(top, left, rows, columns), Block.of(a).part(top, 0, rows)
            with when(top > left):
                gemm(block, first, Block.of(a).part(left, 0, columns).transposed(), 1.0, 0.0)
                copy_across(result.part(left, top, columns, rows).view, block.view.transposed())
            with when(eq(top, left)):
                invoke("syrk", c.dtype, "L", "T" if first.is_turned else "N", *first.shape, 1.0, first, 0.0, block)
                for j in loop(rows):
                    for i in parallel(j):
                        block.view[i, j] = block.view[j, i]
