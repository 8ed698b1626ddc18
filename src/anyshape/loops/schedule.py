"""The scheduler: it gives loops SIMD lanes and threads, blocks long sums, and expands routines.

Work is cut into chunks by the sizes alone, and partial results are combined in order, so the number of
threads never changes a result.
"""

import contextlib
import functools
from collections.abc import Iterator, Sequence

from anyshape.core.dtypes import BOOL, INT64, identity

from . import builder, ir
from .arithmetic import at_most, ceil_divide, maximum, minimum, select
from .builder import const, counted
from .ir import Buffer, Function, Order, Statement, Value
from .lane_plan import LanePlan
from .lanes import exact_quotient
from .rewrite import Rewriter
from .target import Target
from .versions import Versions, versions_of
from .widths import sum_lanes
from .work import Work, as_count, as_float

CHUNK_CYCLES = 16_000
"""The least work that is worth handing to another thread. Less will do while that thread is awake."""
_STEPS_THAT_KEEP_WORKERS_AWAKE, _GAIN_OF_STAYING_AWAKE = 16, 2.5
MOST_CHUNKS = 64
SUM_BLOCK = 256
"""How many terms a lane adds up before it starts a new partial sum."""
_FEW_PARTIAL_BYTES, _MOST_PARTIAL_BYTES = 256, 1 << 26
_PRICES_OF_PARTIAL_BYTES = {2: 1.5, 16: 6, MOST_CHUNKS: 24}
"""For up to so many chunks, the cycles of work that each byte of a chunk's sums must serve.

The first gain most.
"""
_FEWEST_ITERATIONS_FOR_THREADS = 8
_LONGEST_LONE_ITEM = 512


class _Scheduler(Rewriter):
    def __init__(self, function: Function, target: Target) -> None:
        super().__init__()
        self.plan, self.target = LanePlan(function.body, target), target
        self.may_use_threads, self.is_in_lanes, self.is_repeated = True, False, False
        self.versions: dict[ir.Loop, Versions] = {}

    def value(self, value: Value) -> None:
        if value.op == "typical":
            self.values[value] = self.get(value.args[0])
        elif value.op == "one_thread" and not value.attr:
            self.values[value] = const(True, value.dtype)
        elif value.op == "call":
            inlined = value.attr.traced(value)
            self.values.update(zip(inlined.params, self.get_all(value.args)))
            self.block(inlined.body)
            self.values[value] = self.get(inlined.result)
        else:
            super().value(value)

    def when(self, branch: ir.When) -> None:
        previous = self.may_use_threads
        self.may_use_threads = previous and branch.condition.op != "one_thread"
        super().when(branch)
        self.may_use_threads = previous

    def loop(self, loop: ir.Loop) -> None:
        extent, previous, plan = self.get(loop.extent), self.may_use_threads, self.plan
        if not self.is_in_lanes and (versions := versions_of(loop, self.target)):
            self.versions[loop], self.plan = versions, versions.across
        chunks = self._chunk_count(loop) if previous and loop.order is Order.PARALLEL else None
        self.may_use_threads = previous and chunks is None and loop not in self.plan.lanes
        if chunks is None:
            with self._repeating(self.plan.trips(loop) >= _STEPS_THAT_KEEP_WORKERS_AWAKE):
                self._blocked(loop, const(0), extent)
        else:
            self._threaded(loop, extent, chunks)
        self.may_use_threads, self.plan = previous, plan

    def while_(self, loop: ir.While) -> None:
        with self._repeating(True):
            super().while_(loop)

    @contextlib.contextmanager
    def _repeating(self, is_repeated: bool) -> Iterator[None]:
        previous, self.is_repeated = self.is_repeated, self.is_repeated or is_repeated
        yield
        self.is_repeated = previous

    def _chunk_count(self, loop: ir.Loop) -> Value | None:
        """`None` if the loop is never worth threads, or if loops inside it are the better place."""
        if any(isinstance(x, ir.Call) and x.ordered for x in ir.walk(loop.body)):
            return None
        work = Work(loop, self.plan, self.get)
        cycles = work.trips(loop) * (work.of(loop.body) / self.plan.speedup_of(loop))
        if _is_short(loop) and loop not in self.plan.lanes and _has_long_parallel_loop(loop.body):
            return None
        partial_bytes = sum((self.buffers[b].shape[0] * b.dtype.itemsize for b in loop.reduces), const(0))
        prices = _PRICES_OF_PARTIAL_BYTES if at_most(partial_bytes) > _FEW_PARTIAL_BYTES else {MOST_CHUNKS: 6}
        shares = {
            most: cycles / (CHUNK_CYCLES + price * as_float(partial_bytes)) for most, price in prices.items()
        }
        chunks = functools.reduce(maximum, [minimum(as_count(share), most) for most, share in shares.items()])
        if self.is_repeated:
            chunks = maximum(chunks, minimum(as_count(_GAIN_OF_STAYING_AWAKE * shares[min(shares)]), 2))
        if loop.reduces:
            chunks = minimum(chunks, maximum(_MOST_PARTIAL_BYTES // maximum(partial_bytes, 1), 4))
        return None if chunks.op == "const" and chunks.attr < 2 else maximum(chunks, 1)

    def _threaded(self, loop: ir.Loop, extent: Value, chunks: Value) -> None:
        lanes = const(self.plan.lanes.get(loop, 1))
        if versions := self.versions.get(loop):
            mean = sum((self.get(size.args[1]) for size in versions.sizes), const(0))
            are_few = (2 * extent <= lanes) & (mean > _LONGEST_LONE_ITEM)
            lanes = select((mean <= versions.largest) & ~are_few, lanes, 1)
        length = maximum(ceil_divide(extent, chunks * lanes), 1) * lanes
        chunks = ceil_divide(extent, length)
        totals = {old: self.buffers[old] for old in loop.reduces}
        partials = {old: builder.alloc(new.dtype, [chunks * new.shape[0]]) for old, new in totals.items()}
        is_ragged = any(isinstance(x, Value) and x.op == "typical" for x in loop.body)
        for chunk in counted(chunks, Order.QUEUE if is_ragged else Order.THREADS):
            with self._private_sums(loop) as sums:
                self._blocked(loop, chunk * length, self._part(loop, extent, chunk, length))
            for old, private in sums.items():
                for k in self._elements(private):
                    builder.store(partials[old], (chunk * private.shape[0] + k,), builder.load(private, (k,)))
        for old, total in totals.items():
            for chunk in counted(chunks):
                for k in self._elements(total):
                    builder.store(
                        total,
                        (k,),
                        builder.load(partials[old], (chunk * total.shape[0] + k,)),
                        loop.reduces[old],
                    )

    def _part(self, loop: ir.Loop, count: Value, number: Value, length: Value) -> Value:
        """How many of `count` iterations fall in a part, written so that the vectoriser sees whole groups."""
        lanes = self.plan.lanes.get(loop, 1)
        groups, each = exact_quotient(count, lanes), exact_quotient(length, lanes)
        if groups is None or each is None:
            return minimum(length, count - number * length)
        return minimum(each, groups - number * each) * lanes

    def _blocked(self, loop: ir.Loop, start: Value, count: Value) -> None:
        block = SUM_BLOCK * sum_lanes(loop, self.plan.lanes.get(loop, 1), self.target)
        has_float_sum = any(b.dtype.kind == "f" and combine == "sum" for b, combine in loop.reduces.items())
        if not has_float_sum or at_most(count) <= 2 * block:
            return self._run(loop, start, count)
        # Clearing and adding a partial sum must stay cheap beside the terms that go into it.
        elements = sum((self.buffers[buffer].shape[0] for buffer in loop.reduces), const(0))
        length = const(block)
        if elements.known is None or elements.known > SUM_BLOCK // 4:
            cycles = Work(loop, self.plan, self.get).of(loop.body) / self.plan.speedup_of(loop) * block
            length *= maximum(as_count(4 * as_float(elements) / (cycles + 1)), 1)
        if at_most(count) <= (length.known or 0):
            return self._run(loop, start, count)
        order = Order.BACKWARD if loop.order is Order.BACKWARD else Order.FORWARD
        for number in counted(ceil_divide(count, length), order):
            with self._private_sums(loop) as sums:
                self._run(loop, start + number * length, self._part(loop, count, number, length))
            for old, private in sums.items():
                for k in self._elements(private):
                    builder.store(self.buffers[old], (k,), builder.load(private, (k,)), loop.reduces[old])

    def _run(self, loop: ir.Loop, start: Value, count: Value) -> None:
        if versions := self.versions.get(loop):
            done = self._run_large_items(loop, versions, start, count)
            start, count = start + done, count - done
        lanes, previous = self.plan.lanes.get(loop, 1), self.is_in_lanes
        self.is_in_lanes = previous or lanes > 1
        for step in counted(count, loop.order, self.reduced(loop), lanes):
            self.iteration(loop, step + start)
        self.is_in_lanes = previous

    def _run_large_items(self, loop: ir.Loop, versions: Versions, start: Value, count: Value) -> Value:
        """Items come longest first. Run those one by one that would leave lanes idle, and return how many."""

        def size_at(step: Value) -> Value:
            self.values[loop.index] = start + minimum(step, count - 1)
            self.block(versions.probe)
            return select(step < count, sum(self.get_all(versions.sizes), const(0)), 0)

        def go_on_from(step: Value) -> None:
            builder.store(done, (const(0),), step)
            builder.store(is_large, (const(0),), const(False, BOOL))
            with builder.when(step < count):
                size, following = size_at(step), size_at(step + 1)
                holds = (size > versions.largest) | (size > 4 * following + _LONGEST_LONE_ITEM)
                builder.store(is_large, (const(0),), holds)

        done, is_large = builder.alloc(INT64, [1]), builder.alloc(BOOL, [1])
        go_on_from(const(0))
        self.plan = versions.within
        with builder.while_flag(is_large):
            step = builder.load(done, (const(0),))
            self.iteration(loop, start + step)
            go_on_from(step + 1)
        self.plan = versions.across
        return builder.load(done, (const(0),))

    @contextlib.contextmanager
    def _private_sums(self, loop: ir.Loop) -> Iterator[dict[Buffer, Buffer]]:
        """A block in which the loop's updates go to fresh buffers."""
        totals = {old: self.buffers[old] for old in loop.reduces}
        sums = {old: builder.alloc(total.dtype, total.shape) for old, total in totals.items()}
        for old, private in sums.items():
            for k in self._elements(private):
                builder.store(private, (k,), const(identity(loop.reduces[old], old.dtype), old.dtype))
        self.buffers.update(sums)
        yield sums
        self.buffers.update(totals)

    def _elements(self, buffer: Buffer) -> Iterator[Value]:
        size, lanes = buffer.shape[0], 2 * self.target.lanes(buffer.dtype)
        return counted(size, Order.PARALLEL, lanes=min(lanes, size.attr) if size.op == "const" else lanes)


def _is_short(loop: ir.Loop) -> bool:
    return loop.extent.op == "const" and loop.extent.attr < _FEWEST_ITERATIONS_FOR_THREADS


def _has_long_parallel_loop(block: Sequence[Statement]) -> bool:
    """Whether the block starts a parallel loop, outside any sequential one, with room for many chunks."""
    loops = [x for x in block if isinstance(x, ir.Loop) and x.order is Order.PARALLEL]
    return any(not _is_short(loop) or _has_long_parallel_loop(loop.body) for loop in loops)


def schedule(function: Function, target: Target) -> Function:
    return _Scheduler(function, target).run(function)
