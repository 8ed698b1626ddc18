"""The two versions of a loop over ragged items: lanes across small items, and lanes within large ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from anyshape.dims import GUESSED_SIZE

from . import ir
from .ir import Statement, Value
from .lane_plan import LanePlan
from .target import Target

# The sizes at which the cost model is asked, each with the largest item that its answer stands for.
_TRIALS = ((6, 10), (16, 28), (GUESSED_SIZE, 96), (192, 384), (768, 2**62))


@dataclass(frozen=True)
class Versions:
    """Items up to the size `largest` can run `across`.

    An item's size is the sum of `sizes`, which `probe` finds.
    """

    across: LanePlan
    within: LanePlan
    largest: int
    sizes: Sequence[Value]
    probe: Sequence[Statement]


def _statements_for(values: Sequence[Value], loop: ir.Loop) -> list[Statement] | None:
    """The part of the body that computes `values`, or `None` if it cannot run on its own."""
    needed: set[Statement] = set(values)
    for statement in reversed(loop.body):
        needed.update(statement.operands if statement in needed else ())
    written = {b for x in ir.walk(loop.body) if not isinstance(x, ir.Load) for b in x.buffers}
    found = [statement for statement in loop.body if statement in needed]
    return found if written.isdisjoint(b for x in found for b in x.buffers) else None


def versions_of(loop: ir.Loop, target: Target) -> Versions | None:
    """`None` unless the loop runs over ragged items, of which some are better run across lanes."""
    sizes = [x for x in loop.body if isinstance(x, Value) and x.op == "typical"]
    if not sizes or (probe := _statements_for(sizes, loop)) is None:
        return None
    wins: list[tuple[LanePlan, int]] = []
    for size, largest in _TRIALS:
        if loop in (plan := LanePlan([loop], target, size)).lanes:
            wins.append((plan, largest * len(sizes)))
        elif wins or size >= GUESSED_SIZE:
            break
    if not wins:
        return None
    within = LanePlan([replace(loop, lanes=1)], target, max(GUESSED_SIZE, size))
    return Versions(wins[0][0], within, min(wins[-1][1], 2**62), sizes, probe)
