"""The ranks of the MPI job, and how they keep in step. mpi4py is imported at the first use."""

import atexit
import functools
import os
import sys
from typing import Any

from anyshape.errors import located

_ENDED = "the end of the program"


@functools.cache
def communicator() -> Any:
    """A communicator of the library's own, so that its messages cannot meet the user's."""
    try:
        from mpi4py import MPI
    except ImportError as error:
        advice = 'In the checkout, run: pip install ".[mpi]"'
        raise ImportError(f"anyshape.distributed needs mpi4py and an MPI library. {advice}") from error
    ranks = MPI.COMM_WORLD.Dup()
    if ranks.size > 1:
        _share_processors(ranks.Split_type(MPI.COMM_TYPE_SHARED))
        sys.excepthook = functools.partial(_end_job, sys.excepthook, os.getpid())
        atexit.register(_wait_for_the_others, MPI, os.getpid())
    return ranks


def _share_processors(neighbours: Any) -> None:
    """Ranks that may run on the same processors divide them, unless ANYSHAPE_NUM_THREADS decides."""
    from anyshape.runtime import threads

    own = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    rivals = neighbours.allgather(own).count(own)
    if not os.environ.get("ANYSHAPE_NUM_THREADS"):
        threads.set_thread_count(max(threads.default_thread_count() // rivals, 1))


def _end_job(report: Any, pid: int, *error: Any) -> None:
    """The other ranks would wait for this one for ever."""
    try:
        report(*error)
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        if pid == os.getpid():
            communicator().Abort(1)


def _wait_for_the_others(mpi: Any, pid: int) -> None:
    """Tell each rank that comes to another collective that this one has gone."""
    if pid != os.getpid() or mpi.Is_finalized():
        return
    while any(step != _ENDED for step, _ in communicator().allgather((_ENDED, None))):
        pass


def meet(step: str, message: Any = None, advice: str = "") -> list[Any]:
    """Every rank's `message`, once all have come to the same `step`. Otherwise they all raise.

    Left to itself, MPI would hang or mix up unrelated arrays.
    """
    steps, messages = zip(*communicator().allgather((step, message)))
    for other, theirs in enumerate(steps):
        if theirs != step:
            is_same_kind = theirs.partition(" of ")[0] == step.partition(" of ")[0]
            remedy = (is_same_kind and advice) or "All ranks must run the same collectives, in one order."
            raise RuntimeError(located(f"Rank {rank()} is at {step}, but rank {other} at {theirs}. {remedy}"))
    return list(messages)


def rank() -> int:
    """The number of this process, from 0."""
    return int(communicator().rank)


def size() -> int:
    """The number of processes. It is 1 for a program that `mpiexec` did not start."""
    return int(communicator().size)
