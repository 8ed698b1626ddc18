"""Runs the steps of a host program."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from anyshape.core.dtypes import INT64
from anyshape.loops import ir
from anyshape.loops.gpu import steps
from anyshape.loops.gpu.arguments import Channel, Partials, Scratch, Source
from anyshape.loops.gpu.combine import combining
from anyshape.loops.gpu.cost import BY_HOST, BY_THREAD, Strategy
from anyshape.loops.gpu.ir import LAUNCH, MOST_TEAMS, TEAMS, Level, Library, level_test
from anyshape.loops.gpu.kernel import Kernel, Work
from anyshape.loops.gpu.numbers import computed
from anyshape.loops.ir import Buffer, Function, Order, Space, Value

from . import library
from .device import Gpu, Memory
from .status import Failed, Status

SCRATCH_BYTES = 1 << 30
"""Fewer teams are launched if theirs would need more than this together."""
_FEWEST_TEAMS = 16
_MOST_TEAMS_WITH_MEMORY = 1024
_MOST_UNSETTLED = 4096


class _Host:
    def __init__(self, status: Status, function: Function, sizes: Sequence[int], arguments: Sequence[Memory]):
        self.gpu, self.status, self.arguments = status.gpu, status, arguments
        self.values: dict[Value, Any] = dict(zip(function.sizes, sizes, strict=True))
        self.memory: dict[Buffer, Memory] = {}
        self.results: dict[int, Memory] = {}
        self.failed: Failed | None = None
        """The lowest item that has failed, in a batch that the host goes through itself."""

    def get(self, value: Value) -> Any:
        if value.op == "const":
            return value.attr
        if value not in self.values:
            self.values[value] = computed(value, [self.get(arg) for arg in value.args])
        return self.values[value]

    def run(self, program: Sequence[steps.Step]) -> None:
        for step in program:
            getattr(self, step.kind)(step)

    def allocate(self, step: steps.Allocate) -> None:
        buffer = step.buffer
        if buffer.data is not None:
            memory = self.gpu.upload(buffer.data)
        elif buffer.space in (Space.INPUT, Space.OUTPUT):
            memory = self.arguments[buffer.position]
        else:
            memory = self.gpu.allocate([self.get(buffer.shape[0])], buffer.dtype)
        if buffer.space is Space.RESULT:
            self.results[buffer.position] = memory
        self.memory[buffer] = memory

    def release(self, step: steps.Release) -> None:
        for buffer in step.buffers:
            del self.memory[buffer]

    def _read(self, buffer: Buffer, position: int) -> Any:
        self.status.settle()
        size = buffer.dtype.itemsize
        return self.gpu.download(self.memory[buffer][position * size :][:size]).view(buffer.dtype).item()

    def fetch(self, step: steps.Fetch) -> None:
        self.values[step.value] = self._read(step.buffer, self.get(step.position))

    def check(self, check: ir.Check) -> None:
        if check.failure is None:
            failed, self.failed = self.failed, None
            if failed:
                raise failed
        elif not self.get(check.holds):
            self.status.settle()
            raise Failed(check.failure, list(map(self.get, check.values)), self.get(check.item))

    def _rounds(self, statement: Any) -> Iterator[dict[Value, int]]:
        if isinstance(statement, ir.Loop):
            indices = range(self.get(statement.extent))[:: -1 if statement.order is Order.BACKWARD else 1]
            yield from ({statement.index: index} for index in indices)
        elif isinstance(statement, ir.While):
            while self._read(statement.flag, 0):
                yield {}
        elif isinstance(statement, ir.Attempt):
            if not self.failed or self.get(statement.item) < self.failed.item:
                self.status.settle()
                yield {}
        elif test := level_test(statement):
            yield from [{}] * ((test[0] is Level.HOST and self.get(test[2])) == test[1])
        elif self.get(statement.condition):
            yield {}

    def nested(self, step: steps.Nested) -> None:
        outer = self.values
        for given in self._rounds(step.statement):
            self.values = outer | given
            with self._attempting() if isinstance(step.statement, ir.Attempt) else contextlib.nullcontext():
                self.run(step.steps())
            self.values = outer

    @contextlib.contextmanager
    def _attempting(self) -> Iterator[None]:
        try:
            yield
            self.status.settle()
        except Failed as failed:
            self.failed = failed

    def choose(self, choice: steps.Choice) -> None:
        strategies = choice.strategies(list(map(self.get, choice.inputs)))
        if strategies[0] == BY_HOST and choice.by_host:
            return self.nested(choice.by_host)
        self.launch(choice.launch, [strategy for strategy in strategies if strategy != BY_HOST])

    def launch(self, step: steps.Launch, strategies: Sequence[Strategy] = ()) -> None:
        count = math.prod(max(self.get(extent), 0) for extent in step.extents)
        if not count or step.work.is_empty:
            return
        words = {inner: self.get(outer) for inner, outer in step.work.arguments.values.items()}
        self._measure(step.work, words, count)
        # A thread for each item needs memory for many at once, which one large item can make too much.
        for strategy in strategies or step.strategies:
            kernel = step.work.kernel(strategy)
            if strategy != BY_THREAD or self._team_bytes(kernel, words) * _FEWEST_TEAMS <= SCRATCH_BYTES:
                break
        self._start(kernel, words, -(-count // kernel.threads) if strategy == BY_THREAD else count, {})

    def _measure(self, work: Work, words: dict[Value, Any], count: int) -> None:
        if (probe := work.probe) is None:
            return
        capacities = work.arguments.capacities
        needs, found = self.gpu.upload(np.zeros(len(capacities), INT64)), [0] * len(capacities)
        while True:
            words.update(zip(capacities, found))
            written = [
                x for b, x in probe.memory.items() if isinstance(x, Buffer) and b.space is Space.OUTPUT
            ]
            given: dict[Source, Memory] = {
                Channel.NEEDS: needs,
                **{x: self.memory[x].copy() for x in written},
            }
            self._start(probe, words, -(-count // probe.threads), given)
            self.status.settle()
            before, found = found, self.gpu.download(needs).view(INT64).tolist()
            if found == before or not work.probe_repeats:
                return words.update(zip(capacities, found))

    def _elements(self, source: Source, words: dict[Value, Any]) -> int:
        """How many elements of memory that lasts for one launch each team has."""
        if isinstance(source, Scratch):
            return max(int(words.get(source.size, source.size.attr)), 0) * source.copies
        return max(int(self.get(source.total.shape[0])), 0) if isinstance(source, Partials) else 0

    def _team_bytes(self, kernel: Kernel, words: dict[Value, Any]) -> int:
        own = {b: x for b, x in kernel.memory.items() if not (isinstance(x, Partials) and x.is_common)}
        return sum(self._elements(source, words) * buffer.dtype.itemsize for buffer, source in own.items())

    def _start(
        self, kernel: Kernel, words: dict[Value, Any], teams: int, given: dict[Source, Memory]
    ) -> None:
        if size := self._team_bytes(kernel, words):
            teams = min(teams, _MOST_TEAMS_WITH_MEMORY, max(SCRATCH_BYTES // size, 1))
        teams, memory, partials = min(teams, MOST_TEAMS), [], []
        for source in kernel.memory.values():
            if isinstance(source, Buffer | Channel):
                owner: Any = given if source in given else self.memory
                memory.append(self.status.memory if source is Channel.STATUS else owner[source])
                continue
            copies = 1 if isinstance(source, Partials) and source.is_common else teams
            memory.append(self.gpu.allocate([copies, self._elements(source, words)], source.dtype))
            if isinstance(source, Partials) and not given:
                partials.append((source, copies, memory[-1]))
                if source.is_common:
                    memory[-1].fill(0)
        words |= {TEAMS: teams, LAUNCH: self.status.next_launch(kernel.failures)}
        self.gpu.launch(kernel, teams, memory, [words[word] for word in kernel.words])
        for source, copies, results in partials:
            function, program = combining(source.combine, source.dtype, source.total.dtype)
            sizes = copies, self._elements(source, words)
            _Host(self.status, function, sizes, [results, self.memory[source.total]]).run(program)
        if len(self.status.unsettled) > _MOST_UNSETTLED:
            self.status.settle()

    def _offset(self, address: ir.Address) -> int:
        return int(self.get(address.index[0])) * address.buffer.dtype.itemsize

    def call(self, call: ir.Call) -> None:
        self.status.settle()
        if isinstance(call.target, Library):
            return self._call_library(call.target, iter(call.args))
        assert callable(call.target)
        copies = {buffer: self.gpu.download(self.memory[buffer]) for buffer in call.buffers}
        call.target(
            [
                copies[x.buffer].ctypes.data + self._offset(x) if isinstance(x, ir.Address) else self.get(x)
                for x in call.args
            ]
        )
        for buffer, content in copies.items():
            self.gpu.write(self.memory[buffer], content)

    def _call_library(self, routine: Library, args: Iterator[Any]) -> None:
        arrays = []
        for dtype, order in routine.layouts:
            address, shape = next(args), list(map(self.get, itertools.islice(args, len(order))))
            start = self._offset(address)
            elements = self.memory[address.buffer][start:][: math.prod(shape) * dtype.itemsize].view(dtype)
            stored = elements.reshape([shape[axis] for axis in order])
            arrays.append(stored.transpose([order.index(axis) for axis in range(len(order))]))
        getattr(library, routine.name)(self.gpu, *arrays, **dict(routine.options))


def run(
    gpu: Gpu,
    function: Function,
    program: Sequence[steps.Step],
    sizes: Sequence[int],
    arguments: Sequence[Memory],
) -> dict[int, Memory]:
    """Run to the end, and return the outputs that the function allocated."""
    status = Status(gpu)
    host = _Host(status, function, sizes, arguments)
    try:
        try:
            host.run(program)
        except MemoryError:
            # A size that a queued check refuses may be what asked for too much.
            status.settle()
            raise
        status.close()
    except Failed as failed:
        raise failed.for_user() from None
    return host.results
