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


class _Rows:
    """The accesses to one buffer at one base and one vector of offsets, by the constant that is added."""

    def __init__(self, offsets: Value) -> None:
        self.loads: dict[int, _Access] = {}
        self.stores: dict[int, _Access] = {}
        # Lanes at run-time offsets are in rows of their own, which a constant does not leave.
        lanes = offsets.known if isinstance(offsets.known, tuple) else (0,)
        self.distances = {a - b for a in lanes for b in lanes}

    def meets_a_store(self, shift: int) -> bool:
        return bool(self.stores) and any(shift + distance in self.stores for distance in self.distances)


def _neighbours(block: Sequence[Statement]) -> Iterator[dict[int, _Access]]:
    """Accesses that differ only by a constant, keyed by it.

    Loads can move up to the first, and stores down.
    """
    open_groups: dict[Buffer, dict[Hashable, _Rows]] = {}

    def close(buffers: Sequence[Buffer]) -> Iterator[dict[int, _Access]]:
        for buffer in buffers:
            for rows in open_groups.pop(buffer, {}).values():
                yield from (rows.loads, rows.stores)

    for x in block:
        if not isinstance(x, _Access):
            yield from close([] if isinstance(x, Value | ir.Alloc) else list(open_groups))
            continue
        start, is_store = x.index[0], isinstance(x, ir.Store)
        base, shift = (None, start.attr) if start.op == "const" else split_constant(start)
        key, groups = (x.offsets, base, x.mask), open_groups.get(x.buffer, {})
        for other, rows in groups.items():
            if rows.meets_a_store(shift) if other == key else is_store or rows.stores:
                yield from close([x.buffer])
                break
        if x.offsets is not None and x.mask is None:
            if key not in (groups := open_groups.setdefault(x.buffer, {})):
                groups[key] = _Rows(x.offsets)
            (groups[key].stores if is_store else groups[key].loads).setdefault(shift, x)
    yield from close(list(open_groups))


def close_stride(access: _Access) -> int:
    """The distance between its lanes, if they are so close that neighbours may fill the gaps. Or else 0."""
    offsets: Any = None if access.offsets is None else access.offsets.known
    stride = offsets[1] if isinstance(offsets, tuple) else 0
    is_close = 1 < abs(stride) <= _LONGEST_INTERLEAVED or (stride == 8 and access.buffer.dtype.itemsize == 1)
    return abs(stride) if is_close and offsets == tuple(range(0, stride * len(offsets), stride)) else 0


def _runs(group: dict[int, _Access]) -> Iterator[list[_Access]]:
    for shift in sorted(group):
        if shift not in group:
            continue
        stride = close_stride(group[shift])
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

    def _span(self, run: Sequence[_Access], access: Any) -> tuple[ir.Index, list[int]]:
        """Where rows that lie end to end start, and how far from there each lane's is."""
        lowest = min(access.offsets.known)
        return (self.get(access.index[0]) - run.index(access) + lowest,), [
            at - lowest for at in access.offsets.known
        ]

    def _load(self, run: Sequence[ir.Load], first: ir.Load) -> None:
        if close_stride(first) == len(run):
            start, places = self._span(run, first)
            span = builder.load(self.buffers[first.buffer], start, len(run) * first.lanes)
            self.values.update({x: shuffle(span, span, [at + k for at in places]) for k, x in enumerate(run)})
            return
        rows = [builder.load(self.buffers[first.buffer], row, len(run)) for row in self._rows(run, first)]
        self.values.update(zip(run, _transposed([_joined(rows[k :: len(run)]) for k in range(len(run))])))

    def _store(self, run: Sequence[ir.Store], last: ir.Store) -> None:
        values, lanes = [self.get(store.value) for store in run], last.value.lanes
        if close_stride(last) == len(run):
            joined = _joined(values + values[-1:] * (len(run) == 3))
            start, places = self._span(run, last)
            ascending = sorted(range(lanes), key=places.__getitem__)
            span = shuffle(joined, joined, [k * lanes + lane for lane in ascending for k in range(len(run))])
            return builder.store(self.buffers[last.buffer], start, span)
        vectors = _transposed(values)
        for lane, row in enumerate(self._rows(run, last)):
            vector, first = vectors[lane % len(run)], lane - lane % len(run)
            builder.store(
                self.buffers[last.buffer], row, shuffle(vector, vector, range(first, first + len(run)))
            )


def coalesce(function: Function) -> Function:
    has_gathers = any(isinstance(x, _Access) and x.offsets is not None for x in ir.walk(function.body))
    return _Coalescer().run(function) if has_gathers else function
