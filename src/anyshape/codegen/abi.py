"""What generated code and the runtime agree on. Every argument and result is 64 bits wide.

A function is `main(arguments, workspace)`, and a task is `task(captured, workspace, number)`.
"""

from dataclasses import dataclass

from anyshape.core import DType

WORD = 8

# The words of a workspace, which belongs to one thread for one call. The first six describe a failure.
FAILED_ITEM, FAILED_SITE, FAILED_VALUES = 0, 1, 2
FAILURE_WORDS = 6
FUEL, SLOTS, SLOT_COUNT, HELD_BYTES, NEXT_FREE, INNER = range(FAILURE_WORDS, FAILURE_WORDS + 6)
# CALLER is the workspace of the thread that Python called on, and only that has a CONTEXT and is INTERRUPTED.
# THREAD_STATE is Python's, and 0 on a worker.
CALLER, CONTEXT, INTERRUPTED, THREAD_STATE, WORKSPACE_WORDS = range(INNER + 1, INNER + 6)

# Failures that belong to no site of the program.
OUT_OF_MEMORY, PYTHON_RAISED, DEFERRED_CHECK = -1, -2, -3
LOAD_DEFERRED = -1
"""The site for the entry of a deferred function: a word for its address, then the Python object that sets it.
"""

RUNTIME_FUNCTIONS = {
    "fail": "workspace, item, site, first, second, third, fourth",
    "reserve": "workspace, slot, bytes",
    "call_python": "workspace, site, words",
    "poll": "workspace",
    "run_tasks": "workspace, task, captured, count, is_queue",
    "run_deferred": "workspace, entry, arguments",
}
"""`reserve`, `call_python` and `poll` return 0 after reporting a failure."""


@dataclass(frozen=True)
class ResultRequest:
    """The site that allocates the output at `position`. Its one word is the number of elements."""

    position: int
    dtype: DType
