"""The thread pool, written with the loop IR's builder.

The caller of a job takes tasks too, so it never waits for a worker to wake. Workers spin briefly between jobs
and then sleep. One job has the pool at a time; a caller that finds it busy does all of its own tasks.
"""

import ctypes
import functools
import os
from collections.abc import Callable

from anyshape.codegen import abi
from anyshape.codegen.machine import host_target
from anyshape.codegen.system import (
    Global,
    address_of,
    as_long_as,
    atomically,
    call_address,
    call_c,
    compare_and_swap,
    on_stack,
    read,
    spin_hint,
    write,
)
from anyshape.core.dtypes import BOOL
from anyshape.loops import Value, const, count_ones, eq, loop, minimum, ne, select, variable, when
from anyshape.loops.ir import NO_FAILURE

from . import workspace as workspaces
from .linker import link_for_good, process_symbol

MOST_THREADS = 256
_MICROSECONDS_BETWEEN_POLLS = 1 << 16
_SPINS = 5000  # About a tenth of a millisecond.

# The words of the pool, and of each worker after them. Each group has a cache line of its own.
_WANTED, _STARTED, _BUSY, _STATE, _JOB, _WORKERS = 0, 1, 2, 8, 9, 16
_GET_BLAS_THREADS, _SET_BLAS_THREADS, _BLAS_LOCK, _BLAS_HOLDERS, _USUAL_BLAS_THREADS = range(3, 8)
_ASLEEP, _LOCK, _WORKER_WORDS = 0, 1, 8
# The state counts jobs from bit 32. Below that are a bit for an open job and the number of workers in it.
_OPEN = 1 << 31
# The words of a job, after those of its lowest failure.
_TASK, _CAPTURED, _COUNT, _TEAM, _TAKEN, _CALLER, _FAILED_TASK, _FAILURE_LOCK, _JOB_WORDS = range(
    abi.FAILURE_WORDS, abi.FAILURE_WORDS + 9
)

_pool = (ctypes.c_int64 * (_WORKERS + MOST_THREADS * _WORKER_WORDS))()
_POOL = Global("pool", ctypes.addressof(_pool))
# Workers read this memory until the process ends.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_pool))


def _copy_failure(source: Value, destination: Value) -> None:
    for word in range(abi.FAILURE_WORDS):
        write(destination, word, read(source, word))


def _is_interrupted(job: Value) -> Value:
    return ne(read(read(job, _CALLER), abi.INTERRUPTED), 0)


def _claim(job: Value, rank: Value) -> Value:
    """The number of a task for this thread, or one past them all.

    In a team, each thread begins at a share of its own, so that it meets the data that it had in the last
    loop. Then `_TAKEN` has a bit for each task. Otherwise it counts them.
    """
    count, team, number = read(job, _COUNT), read(job, _TEAM), variable(-1)
    with when(eq(team, 0)):
        number.value = atomically("add", job, _TAKEN, 1)
    with as_long_as(lambda: number.value < 0):
        free = ~read(job, _TAKEN)
        ahead = free & ((const(1) << count) - 1) & (const(-1) << rank * count // team)
        candidates = select(ne(ahead, 0), ahead, free)
        bit = candidates & -candidates
        number.value = count_ones(bit - 1)
        with when(number.value < count), when(ne(atomically("or", job, _TAKEN, bit) & bit, 0)):
            number.value = -1
    result: Value = number.value
    return result


def take_tasks(job: Value, workspace: Value, rank: Value) -> None:
    number = variable(_claim(job, rank))
    with as_long_as(lambda: (number.value < read(job, _COUNT)) & ~_is_interrupted(job)):
        call_address(read(job, _TASK), read(job, _CAPTURED), workspace, number.value)
        item = read(workspace, abi.FAILED_ITEM)
        with when(ne(item, NO_FAILURE)):
            with as_long_as(lambda: ne(atomically("xchg", job, _FAILURE_LOCK, 1), 0)):
                call_c("sched_yield")
            lowest = read(job, abi.FAILED_ITEM)
            with when((item < lowest) | (eq(item, lowest) & (number.value < read(job, _FAILED_TASK)))):
                _copy_failure(workspace, job)
                write(job, _FAILED_TASK, number.value)
            write(job, _FAILURE_LOCK, 0)
            write(workspace, abi.FAILED_ITEM, NO_FAILURE)
        number.value = _claim(job, rank)


def work(number: Value) -> None:
    worker = _worker(number)
    workspace, last_job, spins = call_c("anyshape.new_workspace"), variable(0), variable(0)
    is_new: Callable[[Value], Value] = lambda state: ne(state & _OPEN, 0) & ne(state >> 32, last_job.value)
    with as_long_as(lambda: const(True, BOOL)):
        state = read(_POOL, _STATE)
        with when(is_new(state)), when(eq(compare_and_swap(_POOL, _STATE, state, state + 1), state)):
            job = read(_POOL, _JOB)
            write(workspace, abi.CALLER, read(job, _CALLER))
            call_c("anyshape.take_tasks", job, workspace, number + 1)
            atomically("add", _POOL, _STATE, -1)
            call_c("anyshape.trim", workspace)
            last_job.value, spins.value = state >> 32, 0
        spin_hint(host_target().triple)
        spins.value += 1
        with when(spins.value > _SPINS):
            atomically("xchg", worker, _ASLEEP, 1)
            # Whoever clears the flag owes the other a wake-up, unless it is the worker itself.
            must_wait = variable(~is_new(atomically("add", _POOL, _STATE, 0)))
            with when(~must_wait.value):
                must_wait.value = eq(atomically("xchg", worker, _ASLEEP, 0), 0)
            with when(must_wait.value):
                call_c("PyThread_acquire_lock", read(worker, _LOCK), 1)
            spins.value = 0


def hold_blas(change: Value) -> None:
    """Count one more holder, or one fewer. While there is any, BLAS keeps to the thread that calls it."""
    with as_long_as(lambda: ne(atomically("xchg", _POOL, _BLAS_LOCK, 1), 0)):
        call_c("sched_yield")
    is_held = atomically("add", _POOL, _BLAS_HOLDERS, change) + change > 0
    set_count, usual = read(_POOL, _SET_BLAS_THREADS), read(_POOL, _USUAL_BLAS_THREADS)
    with when(is_held & eq(usual, 0) & ne(set_count, 0)):
        count = call_address(read(_POOL, _GET_BLAS_THREADS)) & 0xFFFFFFFF
        with when(count > 1):  # At 1 an eager call may hold it, and will put it back.
            write(_POOL, _USUAL_BLAS_THREADS, count)
            call_address(set_count, 1)
    with when(~is_held & ne(usual, 0)):
        call_address(set_count, usual)
        write(_POOL, _USUAL_BLAS_THREADS, 0)
    write(_POOL, _BLAS_LOCK, 0)


def run_deferred(workspace: Value, entry: Value, arguments: Value) -> None:
    """A deferred function numbers its slots afresh, so it gets a workspace of its own."""
    with when(eq(read(entry), 0)):
        call_c("anyshape.call_python", workspace, abi.LOAD_DEFERRED, entry)
    with when(ne(read(entry), 0)):
        with when(eq(read(workspace, abi.INNER), 0)):
            write(workspace, abi.INNER, call_c("anyshape.new_workspace"))
        inner = read(workspace, abi.INNER)
        for word in (abi.CALLER, abi.THREAD_STATE):
            write(inner, word, read(workspace, word))
        call_c("anyshape.hold_blas", 1)
        call_address(read(entry), arguments, inner)
        call_c("anyshape.hold_blas", -1)
        call_c("anyshape.trim", inner)
        item, site, *values = (read(inner, word) for word in range(abi.FAILURE_WORDS))
        call_c("anyshape.fail", workspace, item, select(site < 0, site, abi.DEFERRED_CHECK), *values)
        write(inner, abi.FAILED_ITEM, NO_FAILURE)


def _worker(number: Value) -> Value:
    return _POOL + (_WORKERS + number * _WORKER_WORDS) * abi.WORD


def _share(job: Value, workspace: Value, helpers: Value) -> None:
    for number in loop(read(_POOL, _STARTED), helpers):
        lock = call_c("PyThread_allocate_lock")
        call_c("PyThread_acquire_lock", lock, 1)
        write(_worker(number), _LOCK, lock)
        call_c("PyThread_start_new_thread", address_of("anyshape.work"), number)
        write(_POOL, _STARTED, number + 1)
    call_c("anyshape.hold_blas", 1)
    write(_POOL, _JOB, job)
    atomically("add", _POOL, _STATE, (1 << 32) + _OPEN)
    for number in loop(helpers):
        with when(ne(atomically("xchg", _worker(number), _ASLEEP, 0), 0)):
            call_c("PyThread_release_lock", read(_worker(number), _LOCK))
    call_c("anyshape.take_tasks", job, workspace, 0)
    atomically("and", _POOL, _STATE, ~_OPEN)
    spins, period = variable(0), variable(-1)
    with as_long_as(lambda: ne(read(_POOL, _STATE) & (_OPEN - 1), 0)):
        spin_hint(host_target().triple)
        spins.value += 1
        with when(spins.value > _SPINS):
            call_c("sched_yield")
            now = call_c("clock") // _MICROSECONDS_BETWEEN_POLLS
            with when(ne(now, period.value) & (period.value >= 0)):
                call_c("anyshape.poll", workspace)
            period.value = now
    call_c("anyshape.hold_blas", -1)
    write(_POOL, _BUSY, 0)


def run_tasks(workspace: Value, task: Value, captured: Value, count: Value, is_queue: Value) -> None:
    with when(eq(count, 1)):
        call_address(task, captured, workspace, 0)
    with when(count > 1):
        job, helpers = on_stack(_JOB_WORDS), minimum(read(_POOL, _WANTED), count - 1)
        fields = {_TASK: task, _CAPTURED: captured, _COUNT: count, _CALLER: read(workspace, abi.CALLER)}
        fields[_TEAM] = select(eq(is_queue, 0) & (count <= 8 * abi.WORD), helpers + 1, 0)
        for word in range(_JOB_WORDS):
            write(job, word, NO_FAILURE if word == abi.FAILED_ITEM else fields.get(word, 0))
        with when(helpers > 0), when(eq(compare_and_swap(_POOL, _BUSY, 0, 1), 0)):
            _share(job, workspace, helpers)
        call_c("anyshape.take_tasks", job, workspace, 0)
        _copy_failure(job, workspace)
        with when(_is_interrupted(job)):
            call_c("anyshape.poll", workspace)


def default_thread_count() -> int:
    """ANYSHAPE_NUM_THREADS, or the number of processors that this process may use."""
    if setting := os.environ.get("ANYSHAPE_NUM_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"ANYSHAPE_NUM_THREADS must be a positive integer, not {setting!r}.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def set_thread_count(count: int) -> None:
    _pool[_WANTED] = min(count, MOST_THREADS) - 1


def share_with_blas(get_count: int, set_count: int) -> None:
    """Take the addresses of the C functions that get and set the number of threads of BLAS."""
    _pool[_GET_BLAS_THREADS] = get_count
    _pool[_SET_BLAS_THREADS] = set_count


def _reset() -> None:
    """A forked child has none of its parent's threads."""
    blas = _pool[_GET_BLAS_THREADS], _pool[_SET_BLAS_THREADS]
    ctypes.memset(_pool, 0, ctypes.sizeof(_pool))
    share_with_blas(*blas)
    set_thread_count(default_thread_count())


_reset()
os.register_at_fork(after_in_child=_reset)


PARTS = take_tasks, work, hold_blas, run_deferred, run_tasks


@functools.cache
def addresses() -> dict[str, int]:
    resolve = lambda name: workspaces.addresses().get(name) or process_symbol(name)
    return link_for_good(PARTS, resolve)


def address_of_hold() -> int:
    return addresses()["anyshape.hold_blas"]
