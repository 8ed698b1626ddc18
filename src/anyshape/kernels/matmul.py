"""Matrix products, by size: plain loops when a side is tiny, and register tiles otherwise."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from anyshape.core.dtypes import BOOL
from anyshape.loops import (
    Extent,
    Readable,
    Scalar,
    Target,
    Value,
    View,
    array,
    ceil_divide,
    const,
    fill,
    loop,
    minimum,
    nest,
    number,
    parallel,
    product,
    reduce_over,
    repeat_while,
    select,
    variable,
)

from .tiles import add_product, size_bound, tiled

_LONGEST_PLAIN_SUM = 256
_LARGEST_PLAIN_FACTOR, _FEWEST_REREADS = 256, 8
_SHORTEST_BESIDE_FEW, _WIDEST_SUMS, _LONGEST_REREAD = 64, 4096, 8192
_BOOLS_AT_ONCE = 64
_WIDEST_APART = 512  # A wider product and its readers are together worth threads.
MOST_RUNNING_SUMS = 12
"""A matrix with so few rows is multiplied by a vector in one pass, with a register for each row."""


def matmul(c: View, a: Readable, b: Readable, adds: bool, target: Target, is_symmetric: bool = False) -> None:
    """`c = a @ b`, or with `adds`, `c += a @ b`."""
    (rows, inner), columns = a.shape, b.shape[1]
    combine = "sum" if adds else None
    if size_bound(rows) == 1:
        _row_times_matrix(c, a, b, combine, target)
    elif size_bound(columns) == 1:
        _row_times_matrix(c.transposed(), b.transposed(), a.transposed(), combine, target)
    elif size_bound(inner) <= 4 or size_bound(inner, columns) <= _LARGEST_PLAIN_FACTOR:
        is_reread = min(size_bound(rows), size_bound(columns)) >= _FEWEST_REREADS
        if is_reread and size_bound(*b.shape) <= _LARGEST_PLAIN_FACTOR:
            b = _by_rows(b)  # Otherwise each row of the result would transpose it again.
        chains = (
            4 if 16 <= size_bound(inner) < math.inf and size_bound(columns) <= target.lanes(c.dtype) else 1
        )
        fill(c, lambda index: _inner_product(a, b, index[0], index[1], 0, inner, chains), combine)
    elif size_bound(rows, columns) <= 36:
        _long_and_thin(c, a, b, combine)
    elif _has_few_rows(a, b, target):
        _few_rows_times_matrix(c, a, b, combine)
    elif _has_few_rows(b.transposed(), a.transposed(), target):
        _few_rows_times_matrix(c.transposed(), b.transposed(), a.transposed(), combine)
    else:
        tiled(c, a, b, adds, target, is_symmetric)


def _inner_product(
    a: Readable, b: Readable, i: Value | int, j: Value, start: Value | int, count: Value, chains: int = 1
) -> Scalar:
    return _inner_products(a, b, [i], j, start, count, chains)[0]


def _inner_products(
    a: Readable, b: Readable, rows: Sequence[Extent], j: Value, start: Extent, count: Value, chains: int
) -> list[Scalar]:
    """A sequential sum for each of the `rows`. Several `chains` of additions hide their latency."""
    sums = [[variable(number(0, a.dtype)) for _ in rows] for _ in range(chains)]

    def add_terms(totals: Sequence[View], k: Value) -> None:
        for i, total in zip(rows, totals):
            add_product(total, (), a[i, k], b[k, j])

    for step in loop(count // chains):
        for chain, totals in enumerate(sums):
            add_terms(totals, step * chains + chain + start)
    for k in loop(count // chains * chains, count):
        add_terms(sums[0], k + start)
    values = [[total.value for total in totals] for totals in sums]
    while len(values) > 1:
        values = [*values[2:], [x + y for x, y in zip(values[0], values[1])]]
    return values[0]


def _row_times_matrix(c: View, a: Readable, b: Readable, combine: str | None, target: Target) -> None:
    inner, columns = b.shape
    if b.memory_order[-1] == 0 and 1 < size_bound(columns) <= MOST_RUNNING_SUMS < size_bound(inner) / 4:
        # Its sums take the registers that a fused producer would need to hide its own latency.
        return _long_and_thin(c, a, b, combine, lanes=target.lanes(c.dtype))
    if size_bound(inner) > 4 and (size_bound(columns) == 1 or b.memory_order[-1] == 0):
        return fill(
            c, lambda index: reduce_over(inner, lambda k: product(a[0, k], b[k, index[1]]), c.dtype), combine
        )
    # The lanes run along a row of b. Short rows keep their sums in registers; long ones go in blocks.
    registers = math.ceil(min(size_bound(columns) / target.lanes(c.dtype), 99))
    chains = 1 if size_bound(inner) < 16 or registers > 4 else 2 if registers > 2 else 4
    block = _LONGEST_PLAIN_SUM if registers <= 32 else 8
    is_deep = size_bound(inner) >= 16 and registers > 4
    if (
        8 <= size_bound(inner) <= max(block, 32)
        and (is_deep or registers >= 16)
        and size_bound(columns) <= _WIDEST_APART
    ):
        # Fused with what reads them, these sums would get too few registers to hide their latency.
        at_once = 4 if not is_deep else 16 if registers <= MOST_RUNNING_SUMS else 8
        chains = 2 if is_deep and 2 * registers <= MOST_RUNNING_SUMS else 1
        for j in parallel(columns, lanes=at_once * target.lanes(c.dtype)):
            c.update((0, j), _inner_product(a, b, 0, j, 0, inner, chains), combine)
        return None
    if size_bound(inner) <= max(block, 32):
        return fill(c, lambda index: _inner_product(a, b, 0, index[1], 0, inner, chains), combine)
    _along_rows_in_blocks(c, a, b, combine, block, chains)


def _along_rows_in_blocks(
    c: View, a: Readable, b: Readable, combine: str | None, block: int, chains: int
) -> None:
    """For a few rows of `a`. The lanes run along a `block` of rows of `b` at a time."""
    (inner, columns), rows, sums = b.shape, range(c.shape[0].attr), array(c.dtype, c.shape)
    fill(sums, lambda _: 0)
    for step in parallel(ceil_divide(inner, block), reduces=[sums], lanes=1):
        count = minimum(inner - step * block, block)
        for j in parallel(columns):
            for i, total in enumerate(_inner_products(a, b, rows, j, step * block, count, chains)):
                sums.update((i, j), total)
    fill(c, sums.__getitem__, combine)


def _has_few_rows(a: Readable, b: Readable, target: Target) -> bool:
    """Whether tiles would spend their time on idle lanes, or on packing a `b` that they read only once."""
    rows, (inner, columns) = size_bound(a.shape[0]), b.shape
    if min(size_bound(inner), size_bound(columns)) < _SHORTEST_BESIDE_FEW:
        return False
    if b.memory_order[-1] == 0:
        # Each column reads all of `a`. The side of a square `b` cannot be very long.
        stays_in_cache = size_bound(inner) <= _LONGEST_REREAD or inner is columns
        return rows <= min(target.lanes(a.dtype) // 2, 4) and stays_in_cache
    stays_in_cache = size_bound(columns) <= _WIDEST_SUMS or (inner.known is None and columns.known is None)
    return rows <= (4 if target.vector_registers <= 16 else 6) and stays_in_cache


def _few_rows_times_matrix(c: View, a: Readable, b: Readable, combine: str | None) -> None:
    if b.memory_order[-1] == 1:
        return _along_rows_in_blocks(c, a, b, combine, block=8, chains=1)
    a = _by_rows(a)
    for j in parallel(c.shape[1], lanes=1):
        _long_and_thin(_column(c, j), a, _column(b, j), combine)


def _column(x: Any, j: Value) -> Any:
    return x.mapped([x.shape[0], const(1)], lambda index: (index[0], j), (1, 0))


def _by_rows(x: Readable) -> Readable:
    if x.memory_order[-1] == 1:
        return x
    fill(copy := array(x.dtype, x.shape), x.__getitem__)
    return copy


def _long_and_thin(c: View, a: Readable, b: Readable, combine: str | None, lanes: int = 0) -> None:
    """For a result small enough to stay in registers while the lanes run along the sum."""
    sums = array(c.dtype, c.shape)
    fill(sums, lambda _: 0)
    for k in parallel(a.shape[1], reduces=[sums], lanes=lanes):
        for i in loop(c.shape[0]):
            for j in loop(c.shape[1]):
                add_product(sums, (i, j), a[i, k], b[k, j])
    fill(c, sums.__getitem__, combine)


def any_products(c: View, rows: Readable, columns: Readable) -> None:
    """Stacks of products of bools, in which `columns` is transposed. A sum stops soon after a true term."""
    inner = rows.shape[-1]
    for *batch, i, j in nest(c.shape):
        found, done = variable(const(False, BOOL)), variable(0)
        term: Callable[[Value], Value] = lambda k: rows[*batch, i, k] & columns[*batch, j, k]  # noqa: B023
        for k in loop(select(inner < _BOOLS_AT_ONCE, inner, 0)):
            found.update((), term(k), "max")
        goes_on = variable(inner >= _BOOLS_AT_ONCE)
        with repeat_while(goes_on):
            # The last block overlaps the one before it.
            start = minimum(done.value, inner - _BOOLS_AT_ONCE)
            for k in parallel(_BOOLS_AT_ONCE, reduces=[found], combine="max", lanes=_BOOLS_AT_ONCE):
                found.update((), term(start + k), "max")
            done.value = start + _BOOLS_AT_ONCE
            goes_on.value = ~found.value & (done.value < inner)
        c[*batch, i, j] = found.value
