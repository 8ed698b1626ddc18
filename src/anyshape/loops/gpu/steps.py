"""The steps of a host program. A `Check` or a `Call` of the loop IR is a step too."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .. import ir
from ..ir import Buffer, Statement, Value
from .cost import BY_HOST, GUESSED_SIZE, LARGE_TEAM, SMALL_TEAM, Cost, Strategy
from .kernel import Work
from .outline import Outside


@dataclass(eq=False)
class Allocate:
    kind = "allocate"
    buffer: Buffer


@dataclass(eq=False)
class Release:
    kind = "release"
    buffers: list[Buffer]


@dataclass(eq=False)
class Fetch:
    """Waits for the device, and reads `value` from its memory."""

    kind = "fetch"
    value: Value
    buffer: Buffer
    position: Value


@dataclass(eq=False)
class Launch:
    """A parallel loop on a grid, or if there are no `extents`, any statements on one team."""

    kind = "launch"
    block: list[Statement]
    outside: Outside
    extents: Sequence[Value] = ()

    @functools.cached_property
    def work(self) -> Work:
        return Work(self.block, self.outside, bool(self.extents))

    @functools.cached_property
    def strategies(self) -> list[Strategy]:
        cost = Cost(self.block, {}, GUESSED_SIZE)
        time = lambda strategy: sum(cost.together(x, strategy.threads) for x in self.block)
        return sorted([SMALL_TEAM, LARGE_TEAM], key=time)


@dataclass(eq=False)
class Nested:
    """A loop, a branch or an attempt that the host runs. `steps` plans its body at the first call."""

    kind = "nested"
    statement: Any
    outside: Outside
    steps: Callable[[], list[Step]]


def _rounded(number: Any) -> Any:
    """To its first three bits, so that a choice serves many sizes."""
    dropped = max(int(number).bit_length() - 3, 0) if type(number) is int else 0
    return number >> dropped << dropped if dropped else number


@dataclass(eq=False)
class Choice:
    """A loop whose sizes decide between its kernels and, if there is `by_host`, a loop on the host."""

    kind = "choose"
    launch: Launch
    by_host: Nested | None
    inputs: Sequence[Value]
    _ranked: dict[tuple[Any, ...], list[Strategy]] = field(default_factory=dict)

    def strategies(self, numbers: Sequence[Any]) -> list[Strategy]:
        """The fastest first, when `inputs` have these values."""
        key = tuple(map(_rounded, numbers))
        if key not in self._ranked:
            (loop,) = self.launch.block
            costs = Cost([loop], dict(zip(self.inputs, key)), GUESSED_SIZE).options(loop)
            possible = [strategy for strategy in costs if strategy != BY_HOST or self.by_host]
            self._ranked[key] = sorted(possible, key=costs.__getitem__)
        return self._ranked[key]


Step: TypeAlias = Allocate | Release | Fetch | Launch | Nested | Choice | ir.Check | ir.Call
