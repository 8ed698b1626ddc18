"""Matrix products, by size: plain loops when a side is tiny, and register tiles over packed panels otherwise."""

import math
from collections.abc import Callable

from anyshape.loops import (
    Readable,
    Scalar,
    Target,
    Value,
    View,
    array,
    ceil_divide,
    eq,
    fill,
    loop,
    minimum,
    number,
    parallel,
    product,
    reduce_over,
    select,
    variable,
    when,
)

_PANEL_BYTES = 16_384  # Half of a small L1 cache.
_BLOCK_ROWS = 192
_LONGEST_PLAIN_SUM = 256


def _size(*extents: Value) -> float:
    """A run-time size counts as large."""
    return math.prod(math.inf if extent.known is None else max(extent.known, 1) for extent in extents)


def matmul(c: View, a: Readable, b: Readable, adds: bool, target: Target) -> None:
    """`c = a @ b`, or with `adds`, `c += a @ b`."""
    (rows, inner), columns = a.shape, b.shape[1]
    combine = "sum" if adds else None
    is_narrow = _size(columns) < min(_size(rows), target.lanes(c.dtype))
    if _size(rows) == 1:
        _row_times_matrix(c, a, b, combine, target)
    elif _size(columns) == 1:
        _row_times_matrix(c.transposed(), b.transposed(), a.transposed(), combine, target)
    elif _size(inner) <= 4 or _size(inner, columns) <= 256:
        fill(c, lambda index: _inner_product(a, b, *index, 0, inner), combine)
    elif _size(rows, columns) <= 36:
        _long_and_thin(c, a, b, combine)
    elif is_narrow or (c.memory_order[-1] == 0 and _size(rows) >= target.lanes(c.dtype)):
        _tiled(c.transposed(), b.transposed(), a.transposed(), adds, target)
    else:
        _tiled(c, a, b, adds, target)


def _inner_product(
    a: Readable, b: Readable, i: Value | int, j: Value, start: Value | int, count: Value, chains: int = 1
) -> Scalar:
    """A sequential sum. Several `chains` of additions hide their latency."""
    sums = [variable(number(0, a.dtype)) for _ in range(chains)]
    for step in loop(count // chains):
        for chain, total in enumerate(sums):
            k = step * chains + chain + start
            total.update((), product(a[i, k], b[k, j]))
    for k in loop(count // chains * chains, count):
        sums[0].update((), product(a[i, k + start], b[k + start, j]))
    values = [total.value for total in sums]
    while len(values) > 1:
        values = [*values[2:], values[0] + values[1]]
    return values[0]


def _row_times_matrix(c: View, a: Readable, b: Readable, combine: str | None, target: Target) -> None:
    inner, columns = b.shape
    if _size(inner) > 4 and (_size(columns) == 1 or b.memory_order[-1] == 0):
        return fill(
            c, lambda index: reduce_over(inner, lambda k: product(a[0, k], b[k, index[1]]), c.dtype), combine
        )
    # The lanes run along a row of b. Short rows keep their sums in registers; long ones go a few rows at a time.
    registers = math.ceil(min(_size(columns) / target.lanes(c.dtype), 99))
    chains = 1 if _size(inner) < 16 or registers > 4 else 2 if registers > 2 else 4
    block = _LONGEST_PLAIN_SUM if registers <= 32 else 8
    if _size(inner) <= max(block, 32):
        return fill(c, lambda index: _inner_product(a, b, 0, index[1], 0, inner, chains), combine)
    sums = array(c.dtype, [columns])
    fill(sums, lambda _: 0)
    for step in parallel(ceil_divide(inner, block), reduces=[sums], lanes=1):
        count = minimum(inner - step * block, block)
        for j in parallel(columns):
            sums.update(j, _inner_product(a, b, 0, j, step * block, count, chains))
    fill(c, lambda index: sums[index[1]], combine)


def _long_and_thin(c: View, a: Readable, b: Readable, combine: str | None) -> None:
    """For a result small enough to stay in registers while the lanes run along the sum."""
    sums = array(c.dtype, c.shape)
    fill(sums, lambda _: 0)
    for k in parallel(a.shape[1], reduces=[sums]):
        for i in loop(c.shape[0]):
            for j in loop(c.shape[1]):
                sums.update((i, j), product(a[i, k], b[k, j]))
    fill(c, sums.__getitem__, combine)


def _tiled(c: View, a: Readable, b: Readable, adds: bool, target: Target) -> None:
    """Each task takes a block of rows and one panel of columns, which it packs so that it stays in L1."""
    (rows, inner), columns = a.shape, b.shape[1]
    lanes = target.lanes(c.dtype)
    width = lanes if _size(columns) <= lanes else 2 * lanes
    height = 6 if target.vector_registers <= 16 else 8
    if rows.known is not None:
        height = math.ceil(rows.known / math.ceil(rows.known / height)) if rows.known else 1
    depth = int(min(_PANEL_BYTES // (width * c.dtype.itemsize), _size(inner)))
    block, panels = _BLOCK_ROWS // height * height, ceil_divide(columns, width)
    for task in parallel(ceil_divide(rows, block) * panels, lanes=1):
        block_number = task // panels if _size(rows) > block else 0
        top, left = block_number * block, (task - block_number * panels) * width
        is_whole = columns.known is not None and columns.known % width == 0
        used = width if is_whole else minimum(columns - left, width)
        panel, tile = array(c.dtype, [depth, width]), array(c.dtype, [height, width])
        # With nothing to sum, one empty pass writes the zeros.
        for stage in loop(select(eq(inner, 0), 1, ceil_divide(inner, depth))):
            start = stage * depth
            count = minimum(inner - start, depth)
            _pack(panel, b, start, count, left, used)
            for step in loop(ceil_divide(minimum(rows - top, block), height)):
                first = top + step * height
                _multiply_tile(tile, a, panel, first, start, count)
                for row in loop(minimum(rows - first, height)):
                    for j in parallel(used, lanes=width if is_whole else lanes):
                        place = first + row, left + j
                        earlier = None if adds or stage.known == 0 else select(stage > 0, c[place], 0)
                        c.update(
                            place,
                            tile[row, j] if earlier is None else tile[row, j] + earlier,
                            "sum" if adds else None,
                        )


def _pack(panel: View, b: Readable, start: Value, count: Value, left: Value, used: Value | int) -> None:
    """Copy part of `b`. Past its last column the panel repeats that column, whose products are dropped."""
    width = panel.shape[1].known

    def copy(column: Callable[[Value], Value]) -> None:
        for k in loop(count):
            for j in parallel(width, lanes=width):
                panel[k, j] = b[start + k, left + column(j)]

    if isinstance(used, int):
        return copy(lambda j: j)
    with when(used >= width):
        copy(lambda j: j)
    with when(used < width):
        copy(lambda j: minimum(j, used - 1))


def _multiply_tile(tile: View, a: Readable, panel: View, first: Value, start: Value, count: Value) -> None:
    height, width = (size.known for size in tile.shape)
    is_whole = a.shape[0].known is not None and a.shape[0].known % height == 0
    rows = [first + row if is_whole else minimum(first + row, a.shape[0] - 1) for row in range(height)]
    for j in parallel(width, lanes=width):
        sums = [variable(number(0, tile.dtype)) for _ in rows]
        for k in loop(count):
            for total, row in zip(sums, rows):
                total.update((), product(a[row, start + k], panel[k, j]))
        for row, total in enumerate(sums):
            tile[row, j] = total.value
