"""The matrix product on register tiles.

A task owns a block of the result. For each stage of the sum it packs its columns of `b`, which then stay in
the L2 cache, and passes strips of `a` along them from L1. Only the stages decide how an element is rounded.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from anyshape.core import DType, dtypes
from anyshape.loops import (
    Complex,
    Extent,
    Readable,
    Scalar,
    Target,
    Value,
    View,
    array,
    briefly,
    ceil,
    ceil_divide,
    const,
    convert,
    eq,
    fill,
    loop,
    maximum,
    minimum,
    number,
    parallel,
    parts,
    product,
    select,
    variable,
    when,
)

_PANEL_BYTES = 16_384  # Half of a small L1 cache.
_MOST_PANELS = 16  # Together they fill half of a small L2 cache.
_MOST_BLOCK_ROWS = 384
_FEWEST_SHARED_ROWS = 96
_LEAST_SHARED_WORK = 1 << 19
_LARGEST_SPLIT_SUM = 16_384
_LARGEST_CACHED = 32_768
_MOST_PARTIAL_SUMS = 16
_PACKED_STRIPS = 8
_SHORTEST_MIRRORED = 32
_TYPICAL_SIZE = 128

_Strip = Callable[[int, Value], Scalar]


class _Block(NamedTuple):
    top: Value
    rows: Value
    left: Value
    columns: Value


def size_bound(*extents: Value) -> float:
    """The product of `extents`, in which a run-time size counts as infinite."""
    return math.prod(math.inf if extent.known is None else max(extent.known, 1) for extent in extents)


def add_product(view: View, index: object, x: Scalar, y: Scalar) -> None:
    """`view[index] += x * y`, in fused steps for complex numbers too."""
    if isinstance(x, Complex) and isinstance(y, Complex):
        view.update(index, Complex(product(x.real, y.real), product(x.real, y.imag)))
        view.update(index, Complex(product(-x.imag, y.imag), product(x.imag, y.real)))
    elif isinstance(x, Complex):
        view.update(index, Complex(product(x.real, y), product(x.imag, y)))
    else:
        view.update(index, product(x, y))


class _Panels:
    """Groups of `width` columns, each stored row by row, with real and imaginary parts apart."""

    def __init__(self, dtype: DType, count: Extent, depth: Value, width: int) -> None:
        self.width, self.planes = width, 2 if dtype.kind == "c" else 1
        # The spare row keeps panels from sharing the sets of a cache.
        self.memory = array(dtypes.real_of(dtype), [count, depth + 1, self.planes, width])

    def at(self, panel: Extent, k: Value, j: Extent) -> Scalar:
        values = [self.memory[panel, k, plane, j] for plane in range(self.planes)]
        return Complex(*values) if self.planes > 1 else values[0]

    def pack(self, b: Readable, start: Value, depth: Value, left: Value, used: Value, is_whole: bool) -> None:
        """Copy part of `b`. Past its last column a panel repeats that column, whose products are dropped."""

        def copy(panel: Value, k: Value, column: Callable[[Value], Value]) -> None:
            for j in parallel(self.width, lanes=self.width):
                for plane, part in enumerate(parts(b[start + k, left + column(panel * self.width + j)])):
                    self.memory[panel, k, plane, j] = part

        whole = ceil_divide(used - (self.width - 1), self.width)
        if b.memory_order[-1] == 0:
            for panel in loop(whole):
                for k in loop(depth):
                    copy(panel, k, lambda j: j)
        else:
            for k in loop(depth):
                for panel in loop(whole):
                    copy(panel, k, lambda j: j)
        with when(const(False, dtypes.BOOL) if is_whole else whole * self.width < used):
            for k in loop(depth):
                copy(whole, k, lambda j: minimum(j, used - 1))


def _divides(unit: int, extent: Value) -> bool:
    return extent.known is not None and extent.known % unit == 0


def _times_in(extent: Value, length: Value) -> Value:
    """`ceil_divide`, in floats: LLVM moves what depends on an integer division into the innermost loop."""
    if length.known is not None:
        return ceil_divide(extent, length)
    dividend, divisor = (convert(x, dtypes.FLOAT64) for x in (extent, maximum(length, 1)))
    times: Value = convert(ceil(dividend / divisor), dtypes.INT64)
    return times


def in_pairs(extent: Value, longest: int) -> Value:
    """The least even number of pieces that cover `extent`. Two threads, or four, then finish together."""
    return 2 * ceil_divide(extent, 2 * longest)


def _rounded_up(extent: Value, unit: int) -> Value:
    return ceil_divide(extent, unit) * unit


def _evenly(extent: Value, most: Value, unit: int = 1) -> tuple[Value, Value]:
    """The number of equal pieces that cover `extent`, at least 1, and their length in whole `unit`s."""
    length = _rounded_up(_times_in(extent, maximum(most, 1)), unit)
    return maximum(_times_in(extent, length), 1), length


def _piece(extent: Value, length: Value, start: Value) -> Value:
    """How much of `extent` the piece at `start` covers."""
    return length if length.known and _divides(length.known, extent) else minimum(extent - start, length)


def _combine(result: View, source: View, how: str | None, lanes: int) -> None:
    for i in loop(result.shape[0]):
        for j in parallel(result.shape[1], lanes=lanes):
            result.update((i, j), source[i, j], how)


def _registers_across(columns: Value, lanes: int, target: Target) -> int:
    """Three if the processor has enough, and two would leave many more lanes idle."""
    if columns.known is None or target.vector_registers <= 16:
        return 2
    in_twos, in_threes = (math.ceil(columns.known / (count * lanes)) * count for count in (2, 3))
    return 3 if in_threes < 0.88 * in_twos else 2


class _Tiling:
    """Of a symmetric product, it makes only the tiles that reach the lower triangle."""

    def __init__(self, a: Readable, b: Readable, target: Target, is_symmetric: bool) -> None:
        self.a, self.b, self.dtype, self.is_symmetric = a, b, a.dtype, is_symmetric
        (rows, _), columns, self.lanes = a.shape, b.shape[1], target.lanes(dtypes.real_of(a.dtype))
        is_one_register = size_bound(columns) <= self.lanes or a.dtype.kind == "c"
        self.width = self.lanes * (1 if is_one_register else _registers_across(columns, self.lanes, target))
        self.height = 6 if target.vector_registers <= 16 else 8
        if rows.known:
            self.height = math.ceil(rows.known / math.ceil(rows.known / self.height))
        self.deepest = min(_PANEL_BYTES // (self.width * a.dtype.itemsize), 256)
        # Strips whose columns lie far apart are worth a copy if many panels read them.
        self.packs_strips = a.memory_order[-1] == 0 and size_bound(columns) >= _MOST_PANELS * self.width

    def blocks(self, may_share: Value) -> Iterator[_Block]:
        """A parallel loop over the blocks of the result. If they are shared, they come in pairs."""
        rows, columns = self.a.shape[0], self.b.shape[1]
        widest, is_tall = _MOST_PANELS * self.width, rows >= _FEWEST_SHARED_ROWS
        down = select(may_share & is_tall, in_pairs(rows, _MOST_BLOCK_ROWS // (1 + 2 * self.is_symmetric)), 1)
        splits_columns = may_share & (~is_tall | (columns >= widest))
        across = select(splits_columns, in_pairs(columns, widest), ceil_divide(columns, widest))
        (down, height), (across, width) = (
            _evenly(rows, down, self.height),
            _evenly(columns, across, self.width),
        )
        for task in parallel(down * across, lanes=1):
            row = const(0) if down.known == 1 else _times_in(task + 1, across) - 1
            left = const(0) if across.known == 1 else (task - row * across) * width
            top = (down - 1 - row if self.is_symmetric else row) * height
            yield _Block(top, _piece(rows, height, top), left, _piece(columns, width, left))

    def multiply(self, c: View, block: _Block, first: Value, count: Value, adds: bool) -> None:
        """Write or add, to a block of `c`, `count` terms of its sums from the `first`."""
        (top, rows, left, columns), height, width = block, self.height, self.width
        if self.is_symmetric:
            columns = maximum(minimum(columns, ceil_divide(top + rows - left, width) * width), 0)
            rows = select(columns > 0, rows, 0)
        # With nothing to sum, one empty stage writes the zeros.
        stages, deepest = _evenly(count, ceil_divide(count, self.deepest))
        panel_count = ceil_divide(columns, width)
        room = deepest if deepest.known is not None else const(self.deepest)
        panels = _Panels(self.dtype, maximum(panel_count, 0), room, width)
        is_far = c.memory_order[-1] == 1 and size_bound(*c.shape) > _LARGEST_CACHED
        for stage in loop(stages):
            start, depth = first + stage * deepest, _piece(count, deepest, stage * deepest)
            with briefly():
                panels.pack(self.b, start, depth, left, columns, _divides(width, self.b.shape[1]))
                for row, of_a in self._strips(top, rows, start, depth, room):
                    reached = minimum(panel_count, ceil_divide(row + height - left, width))
                    for panel in loop(reached if self.is_symmetric else panel_count):
                        column = left + panel * width
                        for i in range(height if is_far else 0):
                            c.prefetch((row + i, column + width - 1), "sum" if adds else None)
                        tile = self._tile(of_a, panels, panel, depth)
                        self._write(
                            c,
                            tile,
                            _Block(row, top + rows - row, column, left + columns - column),
                            stage,
                            adds,
                        )

    def _write(self, c: View, tile: View, room: _Block, stage: Value, adds: bool) -> None:
        """Put as much of `tile` as there is `room` for in `c`, with what the stages before it left there."""
        continues = const(False, dtypes.BOOL) if adds else stage > 0
        is_whole = _divides(self.width, c.shape[1])
        if c.memory_order[-1] == 0 or c.dtype.kind == "c" or size_bound(c.shape[1]) < self.width:
            return self._write_by_rows(c, tile, room, continues, adds)
        is_wide = const(True, dtypes.BOOL) if is_whole else room.columns >= self.width
        with when(is_wide):
            self._write_at_once(c, tile, room, continues, adds)
        with when(~is_wide):
            spilled = array(
                self.dtype, tile.shape
            )  # Indexed by a variable, `tile` would leave the registers.
            for j in parallel(self.width, lanes=self.width):
                for i in range(self.height):
                    spilled[i, j] = tile[i, j]
            self._write_by_rows(c, spilled, room, continues, adds)

    def _write_at_once(self, c: View, tile: View, room: _Block, continues: Value, adds: bool) -> None:
        """Rows past the end repeat the last one, so they may be written over it."""
        rows = self._rows_from(room.top, c.shape[0])
        with when(continues):
            for j in parallel(self.width, lanes=self.width):
                for i, row in enumerate(rows):
                    tile.update((i, j), c[row, room.left + j])
        for j in parallel(self.width, lanes=self.width):
            for i, row in enumerate(rows):
                value = select(eq(row, room.top + i), tile[i, j], 0) if adds else tile[i, j]
                c.update((row, room.left + j), value, "sum" if adds else None)

    def _write_by_rows(self, c: View, tile: View, room: _Block, continues: Value, adds: bool) -> None:
        is_whole = _divides(self.width, c.shape[1])
        height = self.height if _divides(self.height, c.shape[0]) else minimum(room.rows, self.height)
        shape = height, self.width if is_whole else minimum(room.columns, self.width)
        place = c.mapped(shape, lambda index: (room.top + index[0], room.left + index[1]))
        lanes = self.width if is_whole else self.lanes
        with when(continues):
            _combine(tile.mapped(shape, list), place, "sum", lanes)
        _combine(place, tile, "sum" if adds else None, lanes)

    def _rows_from(self, top: Value, count: Value) -> list[Value]:
        """The rows of a strip, of `count` in all. Past the end they repeat the last."""
        rows = [top + i for i in range(1, self.height)]
        return [top, *(rows if _divides(self.height, count) else (minimum(row, count - 1) for row in rows))]

    def _strips(
        self, top: Value, rows: Value, start: Value, depth: Value, room: Value
    ) -> Iterator[tuple[Value, _Strip]]:
        """A loop over the first row and the elements of strips of `a`. Past its end they repeat its last."""
        a, height, is_whole = self.a, self.height, _divides(self.height, self.a.shape[0])
        if not self.packs_strips:
            for strip in loop(ceil_divide(rows, height)):
                kept = self._rows_from(top + strip * height, a.shape[0])
                yield kept[0], lambda i, k: a[kept[i], start + k]  # noqa: B023
            return
        packed, span = _Panels(self.dtype, _PACKED_STRIPS, room, height), _PACKED_STRIPS * height
        for group in loop(ceil_divide(rows, span)):
            row, used = (
                top + group * span,
                minimum(minimum(top + rows, a.shape[0]) - top - group * span, span),
            )
            packed.pack(a.transposed(), start, depth, row, used, is_whole)
            for strip in loop(ceil_divide(used, height)):
                yield row + strip * height, lambda i, k: packed.at(strip, k, i)  # noqa: B023

    def _tile(self, of_a: _Strip, panels: _Panels, panel: Value, depth: Value) -> View:
        tile = array(self.dtype, [self.height, self.width])
        for j in parallel(self.width, lanes=self.width):
            sums = [variable(number(0, self.dtype)) for _ in range(self.height)]
            for k in loop(depth):
                for i, total in enumerate(sums):
                    add_product(total, (), of_a(i, k), panels.at(panel, k, j))
            for i, total in enumerate(sums):
                tile[i, j] = total.value
        return tile


def _cycles(c: View, a: Readable, b: Readable, target: Target) -> float:
    """A rough cost of the tiles, of packing `b` and of writing `c`, which are slow across the grain."""
    rows, inner, columns = (size.known or _TYPICAL_SIZE for size in (*a.shape, b.shape[1]))
    lanes = target.lanes(c.dtype)
    packing, writing = (1 / lanes if x.memory_order[-1] == 1 else 1 for x in (b, c))
    tiles = rows * inner * math.ceil(columns / lanes) / 2
    return float(tiles + inner * columns * packing + 2 * rows * columns * writing)


def _mirror(c: View) -> None:
    for i in parallel(c.shape[0]):
        for j in parallel(i + 1, c.shape[0]):
            c[i, j] = c[j, i]


def _in_parts(c: View, tiling: _Tiling, adds: bool) -> None:
    """A small result has too few blocks for threads, so they share the sum."""
    (rows, inner), columns = tiling.a.shape, c.shape[1]
    count = minimum(in_pairs(inner, 2 * tiling.deepest), _MOST_PARTIAL_SUMS)
    count, length = _evenly(inner, select(inner > 2 * tiling.deepest, count, 1))
    height, width = _rounded_up(rows, tiling.height), _rounded_up(columns, tiling.width)
    partials = array(c.dtype, [count, height, width])
    for part in parallel(count, lanes=1):
        block, first, sums = _Block(const(0), height, const(0), columns), part * length, partials.item(part)
        tiling.multiply(sums, block, first, _piece(inner, length, first), adds=False)
        if tiling.is_symmetric:
            _mirror(sums.mapped(c.shape, list))
    with briefly():
        for part in loop(1, count):
            fill(partials.item(const(0)), partials.item(part).__getitem__, "sum")
        fill(c, partials.item(const(0)).__getitem__, "sum" if adds else None)


def tiled(c: View, a: Readable, b: Readable, adds: bool, target: Target, is_symmetric: bool) -> None:
    """`c = a @ b`, or with `adds`, `c += a @ b`."""
    turned = c.transposed(), b.transposed(), a.transposed()
    if _cycles(*turned, target) < _cycles(c, a, b, target):
        c, a, b = turned
    (rows, inner), columns = a.shape, b.shape[1]
    is_symmetric &= not adds and min(size_bound(rows), size_bound(inner)) >= _SHORTEST_MIRRORED
    tiling = _Tiling(a, b, target, is_symmetric)
    if size_bound(rows, columns) <= _LARGEST_SPLIT_SUM and size_bound(inner) > 8 * tiling.deepest:
        return _in_parts(c, tiling, adds)
    for block in tiling.blocks(may_share=rows * columns * minimum(inner, 1 << 20) >= _LEAST_SHARED_WORK):
        tiling.multiply(c, block, const(0), inner, adds)
    if is_symmetric:
        _mirror(c)
