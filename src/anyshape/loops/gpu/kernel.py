"""The passes, in order: from statements of the host program to a kernel."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from anyshape import config

from .. import ir
from ..checker import check_function
from ..dead_code import without_dead_code
from ..ir import Buffer, Function, Statement, Value
from .arguments import Arguments, Source
from .cost import BY_THREAD, Strategy
from .failures import ranks_by_item
from .grid import as_one_iteration, share
from .ir import LAUNCH, TEAM, TEAMS, THREAD
from .mapping import map_to_threads
from .nests import is_parallel
from .outline import Outside, outline
from .placement import place_buffers
from .probe import with_capacities
from .sums import with_blocked_sums
from .team import for_one_thread


@dataclass(frozen=True, eq=False)
class Kernel:
    """Its arguments are 64-bit words: the addresses of `memory`, then `words`."""

    function: Function
    threads: int
    memory: dict[Buffer, Source]
    words: list[Value]
    failures: list[Any]


def _checked(function: Function, arguments: Arguments) -> Function:
    function.sizes = [THREAD, TEAM, TEAMS, LAUNCH, *arguments.values, *arguments.capacities]
    if config.check_ir:
        check_function(function)
    return function


def _kernel(function: Function, arguments: Arguments, strategy: Strategy, is_grid: bool) -> Kernel:
    arguments, top = arguments.copy(), function.body[-1]
    by_item = is_grid and isinstance(top, ir.Loop) and ranks_by_item(top)
    if is_grid:
        function = share(function, strategy, arguments)
    function = without_dead_code(map_to_threads(function, strategy.threads))
    function, failures = for_one_thread(function, strategy.threads, arguments, by_item)
    function = with_blocked_sums(without_dead_code(function))
    function = _checked(without_dead_code(place_buffers(function, strategy.threads, arguments)), arguments)
    inside = list(ir.walk(function.body))
    buffers = [x.buffer for x in inside if isinstance(x, ir.Alloc) and x.buffer.position >= 0]
    used = {value for x in inside for value in x.operands}
    words = [word for word in function.sizes[2:] if word in used]
    return Kernel(
        function, strategy.threads, {b: arguments.memory[b.position] for b in buffers}, words, failures
    )


class Work:
    """Statements for the device. Each kernel that can run them is made when it is first wanted."""

    def __init__(self, block: Sequence[Statement], outside: Outside, is_grid: bool) -> None:
        """With `is_grid` the block is one parallel loop, and otherwise it is for a single team."""
        function, self.arguments = outline(block, outside)
        self.is_empty, self.is_grid = not function.body, is_grid
        self._function, self._probe = with_capacities(_checked(function, self.arguments), self.arguments)
        self.kernel = functools.cache(self._kernel)

    def _kernel(self, strategy: Strategy) -> Kernel:
        return _kernel(self._function, self.arguments, strategy, self.is_grid)

    @functools.cached_property
    def probe(self) -> Kernel | None:
        if self._probe is None:
            return None
        # A size that is the same in all iterations is reported before the loop, which may then be gone.
        *before, last = self._probe.body
        is_grid = is_parallel(last) and self.is_grid and not any(isinstance(x, ir.Call) for x in before)
        return _kernel(
            self._probe if is_grid else as_one_iteration(self._probe), self.arguments, BY_THREAD, True
        )

    @functools.cached_property
    def probe_repeats(self) -> bool:
        """Whether the probe itself needs some of the capacities."""
        assert self._probe is not None
        sizes = (x.buffer.shape[0] for x in ir.walk(self._probe.body) if isinstance(x, ir.Alloc))
        return not set(self.arguments.capacities).isdisjoint(sizes)
