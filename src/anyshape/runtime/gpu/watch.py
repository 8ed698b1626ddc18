"""The emulator's native part: it runs the threads, and finds races, stray accesses and lone barriers.

Teams run one after another, and so do a team's threads between two barriers. Every such turn has a number.
Each element has a shadow with the turns that last wrote and read it, and another turn conflicts with those
unless a barrier of its own team lies between them.
"""

import enum
import functools

from anyshape.codegen.abi import WORD
from anyshape.codegen.gpu.emulated import ENDED, Access
from anyshape.codegen.system import call_address, call_c, on_stack, read, write
from anyshape.loops import Value, eq, loop, ne, repeat_while, select, variable, when

from ..linker import link_for_good, process_symbol

STOPPED_AT, TURN, TEAM_START, PHASE_START, FAULT, REGION, POSITION, TEAM, THREAD, SPARE = range(10)
STATE_WORDS = SPARE + 1
SHADOW_WORDS = 2


class Fault(enum.IntEnum):
    OUT_OF_BOUNDS = 1
    RACE = 2
    DIVERGENCE = 3


def _report(state: Value, happened: Value, fault: Fault, region: Value | int, position: Value | int) -> None:
    with when(happened & eq(read(state, FAULT), 0)):
        for word, value in ((FAULT, int(fault)), (REGION, region), (POSITION, position)):
            write(state, word, value)


def watch(
    state: Value, region: Value, start: Value, position: Value, itemsize: Value, access: Value
) -> Value:
    """The address to use for an access."""
    is_inside, shadows = (position >= 0) & (position < read(region, 1)), read(region, 2)
    _report(state, ~is_inside, Fault.OUT_OF_BOUNDS, region, position)
    with when(is_inside & ne(shadows, 0) & ne(access, int(Access.UNORDERED))):
        shadow, turn = shadows + position * SHADOW_WORDS * WORD, read(state, TURN)
        team_start, phase_start = read(state, TEAM_START), read(state, PHASE_START)
        after_write, after_read = (
            ((other >= phase_start) & ne(other, turn)) | ((other > 0) & (other < team_start))
            for other in (read(shadow, 0), read(shadow, 1))
        )
        is_write = eq(access, int(Access.WRITE))
        _report(state, after_write | (is_write & after_read), Fault.RACE, region, position)
        # A read that conflicts with this turn does so with all later ones that this turn's would.
        with when(is_write | ~after_read):
            write(shadow, select(is_write, 0, 1), turn)
    return select(is_inside, start + position * itemsize, state + SPARE * WORD)  # type: ignore[no-any-return]


def run_team(
    state: Value, start: Value, resume: Value, packed: Value, regions: Value, threads: Value
) -> None:
    """Odd teams take their threads backwards, so that no order is favoured."""
    frames, team, is_first, goes_on = (
        on_stack(threads),
        read(state, TEAM),
        variable(eq(0, 0)),
        variable(eq(0, 0)),
    )
    write(state, TEAM_START, read(state, TURN) + 1)
    with repeat_while(goes_on):
        write(state, PHASE_START, read(state, TURN) + 1)
        meeting = variable(0)
        for step in loop(threads):
            thread = select(eq(team & 1, 0), step, threads - 1 - step)
            write(state, TURN, read(state, TURN) + 1)
            with when(eq(read(state, FAULT), 0)):
                write(state, THREAD, thread)
            with when(is_first.value):
                write(frames, thread, call_address(start, state, packed, regions, team, thread))
            with when(~is_first.value):
                call_address(resume, read(frames, thread))
            stopped_at = read(state, STOPPED_AT)
            meeting.value = select(eq(step, 0), stopped_at, meeting.value)
            _report(state, ne(stopped_at, meeting.value), Fault.DIVERGENCE, 0, 0)
        is_first.value = False
        goes_on.value = ne(meeting.value, ENDED) & eq(read(state, FAULT), 0)
    for thread in loop(threads):
        call_c("PyMem_RawFree", read(frames, thread))


@functools.cache
def addresses() -> dict[str, int]:
    return link_for_good([watch, run_team], process_symbol)
