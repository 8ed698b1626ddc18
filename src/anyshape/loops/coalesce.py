"""Turns gathers and scatters of neighbouring elements into short vector accesses and a transposition.

When lanes run across rows, each lane reads a whole row, one element at a time. Sixteen bytes of it come in
one load instead, or all the lanes' rows if they are short and lie end to end.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from . import builder, ir
from .arithmetic import split_constant
from .builder import const
from .ir import Buffer, Function, Statement, Value
from .lanes import extract, shuffle
from .rewrite import Rewriter

BLOCK_BYTES = 16
_LONGEST_INTERLEAVED = 4
_Access = ir.Load | ir.Store


def _lanes(access: _Access) -> int:
    return access.lanes if isinstance(access, ir.Load) else access.value.lanes


def _neighbours(block: Sequence[Statement]) -> Iterator[dict[int, _Access]]:
    """Accesses that differ only by a constant, keyed by it, and that nothing between them disturbs."""
    open_groups: dict[Buffer, dict[Hashable, dict[int, _Access]]] = {}

    def close(buffers: Sequence[Buffer]) -> Iterator[dict[int, _Access]]:
        for buffer in buffers:
            yield from open_groups.pop(buffer, {}).values()

    for x in block:
        if not isinstance(x, _Access):
            yield from close([] if isinstance(x, Value | ir.Alloc) else list(open_groups))
            continue
        start = x.index[0]
        base, shift = (None, start.attr) if start.op == "const" else split_constant(start)
        key, groups = (x.kind, x.offsets, base), open_groups.get(x.buffer, {})
        has_stores = isinstance(x, ir.Store) or any(other[0] == "store" for other in groups)  # type: ignore[index]
        if has_stores and (groups.keys() != {key} or shift in groups[key]):
            yield from close([x.buffer])
        if x.offsets is not None and x.mask is None:
            open_groups.setdefault(x.buffer, {}).setdefault(key, {}).setdefault(shift, x)
    yield from close(list(open_groups))


def _stride(access: _Access) -> int:
    """The distance between its lanes, if they are so close that neighbours may fill the gaps. Or else 0."""
    offsets: Any = None if access.offsets is None else access.offsets.known
    stride = offsets[1] if isinstance(offsets, tuple) else 0
    is_close = 1 < stride <= _LONGEST_INTERLEAVED or (stride == 8 and access.buffer.dtype.itemsize == 1)
    return stride if is_close and offsets == tuple(range(0, stride * len(offsets), stride)) else 0


def _runs(group: dict[int, _Access]) -> Iterator[list[_Access]]:
    for shift in sorted(group):
        if shift not in group:
            continue
        stride = _stride(group[shift])
        if stride and all(shift + step in group for step in range(stride)):
            yield [group.pop(shift + step) for step in range(stride)]
            continue
        length = (group[shift].buffer.dtype.itemsize >= 4) * min(
            BLOCK_BYTES // group[shift].buffer.dtype.itemsize, _lanes(group[shift])
        )
        while not all(shift + step in group for step in range(length)):
            length //= 2
        if length > 1:
            yield [group.pop(shift + step) for step in range(length)]


def _transposed(vectors: list[Value]) -> list[Value]:
    """With k vectors, each k by k block of their lanes is transposed. Every shuffle is one instruction."""
    size, lanes = len(vectors), vectors[0].lanes
    for _ in range(size.bit_length() - 1):
        pairs = list(zip(vectors[: size // 2], vectors[size // 2 :]))
        vectors = [
            shuffle(x, y, [k - k % size + half + k % size // 2 + k % 2 * lanes for k in range(lanes)])
            for x, y in pairs
            for half in (0, size // 2)
        ]
    return vectors


def _joined(parts: Sequence[Value]) -> Value:
    if len(parts) == 1:
        return parts[0]
    first, second = _joined(parts[: len(parts) // 2]), _joined(parts[len(parts) // 2 :])
    return shuffle(first, second, range(2 * first.lanes))


class _Coalescer(Rewriter):
    def block(self, statements: Sequence[Statement]) -> None:
        runs = {access: run for group in _neighbours(statements) for run in _runs(group) for access in run}
        seen: set[Statement] = set()
        for statement in statements:
            seen.add(statement)
            if (run := runs.get(statement)) is None:  # type: ignore[call-overload]
                super().block([statement])
            elif isinstance(statement, ir.Load) and len(seen.intersection(run)) == 1:
                self._load(run, statement)
            elif isinstance(statement, ir.Store) and seen.issuperset(run):
                self._store(run, statement)

    def _rows(self, run: Sequence[_Access], access: _Access) -> list[ir.Index]:
        """Where the run starts in each lane, found from one of its accesses."""
        assert access.offsets is not None
        start, offsets = self.get(access.index[0]) - run.index(access), self.get(access.offsets)
        return [(start + extract(offsets, const(lane)),) for lane in range(offsets.lanes)]

    def _load(self, run: Sequence[ir.Load], first: ir.Load) -> None:
        if _stride(first) == len(run):
            span = builder.load(self.buffers[first.buffer], self._rows(run, first)[0], len(run) * first.lanes)
            self.values.update(
                {x: shuffle(span, span, range(k, span.lanes, len(run))) for k, x in enumerate(run)}
            )
            return
        rows = [builder.load(self.buffers[first.buffer], row, len(run)) for row in self._rows(run, first)]
        self.values.update(zip(run, _transposed([_joined(rows[k :: len(run)]) for k in range(len(run))])))

    def _store(self, run: Sequence[ir.Store], last: ir.Store) -> None:
        values, lanes = [self.get(store.value) for store in run], last.value.lanes
        if _stride(last) == len(run):
            joined = _joined(values + values[-1:] * (len(run) == 3))
            span = shuffle(
                joined, joined, [k * lanes + lane for lane in range(lanes) for k in range(len(run))]
            )
            return builder.store(self.buffers[last.buffer], self._rows(run, last)[0], span)
        vectors = _transposed(values)
        for lane, row in enumerate(self._rows(run, last)):
            vector, start = vectors[lane % len(run)], lane - lane % len(run)
            builder.store(
                self.buffers[last.buffer], row, shuffle(vector, vector, range(start, start + len(run)))
            )


def coalesce(function: Function) -> Function:
    has_gathers = any(isinstance(x, _Access) and x.offsets is not None for x in ir.walk(function.body))
    return _Coalescer().run(function) if has_gathers else function
