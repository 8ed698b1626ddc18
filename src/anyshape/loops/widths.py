"""How many lanes a vectorised loop gets. Several registers at a time hide latency, but repeat the code."""

import math
from collections.abc import Callable

from anyshape.core.dtypes import FLOAT32

from . import ir
from .cost import code_size
from .strides import Strides
from .target import Target

# The largest body, in statements, and the most running sums, for four registers and for two.
_FOUR, _TWO = (24, 2), (160, 6)
_FOUR_IN_ONE_STEP = 80, 2
# The largest body of a hot loop: for four registers with no inner loop or with short ones, and for two.
_HOT_FOUR_FLAT, _HOT_FOUR_NESTED, _HOT_TWO = 400, 130, 500
_SHORT_TRIPS, _MOST_GATHERED = 16, 16
_CACHE_WAYS, _ALIASING_BYTES = 8, 2048


def native_lanes(loop: ir.Loop, target: Target) -> int:
    """How many of the loop's widest floats, or else of the widest elements that it moves, fill a register."""
    moved = [x.buffer.dtype for x in ir.walk(loop.body) if isinstance(x, ir.Load | ir.Store)]
    floats = [dtype for dtype in moved if dtype.kind == "f"]
    return min(16, *map(target.lanes, floats or moved or [FLOAT32]))


def _sum_count(loop: ir.Loop) -> float:
    return sum(buffer.shape[0].known or math.inf for buffer in loop.reduces)


def sum_lanes(loop: ir.Loop, lanes: int, target: Target) -> int:
    """How many partial results each sum has. Many sums get one register each, which all the lanes share."""
    native = min(lanes, native_lanes(loop, target))
    return lanes if _sum_count(loop) * lanes <= native * target.vector_registers // 2 else native


def lane_count(loop: ir.Loop, width: int, is_hot: bool, trips: Callable[[ir.Statement], float]) -> int:
    """`width` lanes fill a register, and `trips` estimates an inner loop."""
    size, sums = code_size(loop.body), _sum_count(loop)

    def is_within(limits: tuple[int, int]) -> bool:
        return size <= limits[0] and sums <= limits[1]

    registers = 4 if is_within(_FOUR) else 2 if is_within(_TWO) else 1
    inner = [trips(x) for x in ir.walk(loop.body) if x.body]
    if is_hot:
        largest = _HOT_FOUR_FLAT if not inner else _HOT_FOUR_NESTED if max(inner) <= _SHORT_TRIPS else 0
        registers = max(registers, 4 if size <= largest else 2 if size <= _HOT_TWO else 1)
    if any(isinstance(x, ir.Value) and x.op == "typical" for x in loop.body):
        registers = min(registers, 2)  # Every lane waits for the longest item among them.
    one_step = width * (4 if is_within(_FOUR_IN_ONE_STEP) else registers)
    lanes = int(loop.extent.attr) if (loop.extent.known or math.inf) <= one_step else width * registers

    strides = Strides(loop)
    steps = [
        (strides.of(x.index[0]), x.buffer) for x in ir.walk(loop.body) if isinstance(x, ir.Load | ir.Store)
    ]
    if not inner and size <= _FOUR[0] and any(step is None for step, _ in steps):
        return min(lanes, width)  # It waits for its gathers, so more registers would only make more code.
    if any(step is None and buffer not in strides.private for step, buffer in steps):
        lanes = min(lanes, max(width, _MOST_GATHERED))  # Each lane's address takes a register.
    # Lanes that are a power of two apart fall in the same few sets of the cache.
    is_aliasing = any(step and step * buffer.dtype.itemsize % _ALIASING_BYTES == 0 for step, buffer in steps)
    return min(lanes, max(width, _CACHE_WAYS)) if is_aliasing else lanes
