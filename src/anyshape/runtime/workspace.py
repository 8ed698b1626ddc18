"""The part of the runtime that every compiled function needs: failures, scratch memory and the entry point.

It is written with the loop IR's builder, and compiled once in each process.
"""

import ctypes
import functools
from collections.abc import Callable

from anyshape.codegen import abi
from anyshape.codegen.system import Global, call_address, call_c, on_stack, read, write
from anyshape.loops import Value, eq, loop, maximum, ne, select, variable, when
from anyshape.loops.ir import NO_FAILURE

from .linker import link_for_good, process_symbol

MOST_HELD_BYTES = 1 << 28
"""A workspace that holds more scratch memory than this gives it all back when its call ends."""
_FULL_TANK = 1 << 26  # Estimated cycles between looks at signals, each of which waits for the GIL.
_ALIGNMENT = 64
_SLOT_WORDS = 2  # The memory, and its size.

# Where NumPy keeps an array's data and flags, and the flags of one that is C-contiguous and aligned.
_ARRAY_DATA = object.__basicsize__ // abi.WORD
_ARRAY_FLAGS, _WELL_LAID_OUT = _ARRAY_DATA + 6, 0x101
_METH_FASTCALL = 0x80

_free_workspaces = ctypes.c_int64()
"""The head of a list, which the GIL protects."""


def fail(workspace: Value, item: Value, site: Value, a: Value, b: Value, c: Value, d: Value) -> None:
    with when(item < read(workspace, abi.FAILED_ITEM)):
        for word, value in enumerate([item, site, a, b, c, d]):
            write(workspace, word, value)


def _fail_unless(result: Value, workspace: Value, site: int, detail: Value | int) -> None:
    with when(eq(result, 0)):
        call_c("anyshape.fail", workspace, -1, site, detail, 0, 0, 0)


def reserve(workspace: Value, slot: Value, size: Value) -> Value:
    count = read(workspace, abi.SLOT_COUNT)
    with when(slot >= count):
        grown = 2 * slot + 16
        slots = call_c("PyMem_RawRealloc", read(workspace, abi.SLOTS), grown * _SLOT_WORDS * abi.WORD)
        with when(ne(slots, 0)):
            for word in loop(count * _SLOT_WORDS, grown * _SLOT_WORDS):
                write(slots, word, 0)
            write(workspace, abi.SLOTS, slots)
            write(workspace, abi.SLOT_COUNT, grown)
    result = variable(0)
    with when(slot < read(workspace, abi.SLOT_COUNT)):
        entry, needed = (
            read(workspace, abi.SLOTS) + slot * _SLOT_WORDS * abi.WORD,
            maximum(size, 0) + _ALIGNMENT,
        )
        with when(read(entry, 1) < needed):
            call_c("PyMem_RawFree", read(entry))
            memory = call_c("PyMem_RawMalloc", needed)
            held = select(eq(memory, 0), 0, needed)
            write(workspace, abi.HELD_BYTES, read(workspace, abi.HELD_BYTES) + held - read(entry, 1))
            write(entry, 0, memory)
            write(entry, 1, held)
        result.value = (read(entry) + (_ALIGNMENT - 1)) & -_ALIGNMENT
    _fail_unless(result.value, workspace, abi.OUT_OF_MEMORY, size)
    return result.value  # type: ignore[no-any-return]


def trim(workspace: Value) -> None:
    with when(read(workspace, abi.HELD_BYTES) > MOST_HELD_BYTES):
        for slot in loop(read(workspace, abi.SLOT_COUNT)):
            entry = read(workspace, abi.SLOTS) + slot * _SLOT_WORDS * abi.WORD
            call_c("PyMem_RawFree", read(entry))
            write(entry, 0, 0)
            write(entry, 1, 0)
        write(workspace, abi.HELD_BYTES, 0)


def new_workspace() -> Value:
    workspace = call_c("PyMem_RawCalloc", abi.WORKSPACE_WORDS, abi.WORD)
    write(workspace, abi.FAILED_ITEM, NO_FAILURE)
    write(workspace, abi.CALLER, workspace)
    return workspace


_Handler = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.py_object, ctypes.c_int64, ctypes.POINTER(ctypes.c_int64))
_into_python = _Handler(lambda context, site, words: context[0].handle(context[1], site, words))


def call_python(workspace: Value, site: Value, words: Value) -> Value:
    handler = Global("into_python", ctypes.cast(_into_python, ctypes.c_void_p).value or 0)
    result = call_address(handler + 0, read(read(workspace, abi.CALLER), abi.CONTEXT), site, words)
    _fail_unless(result, workspace, abi.PYTHON_RAISED, 0)
    return result


def poll(workspace: Value) -> Value:
    """Refuel, and on the thread that Python called on, run its signal handlers.

    One that raises stops the call.
    """
    caller, thread = read(workspace, abi.CALLER), read(workspace, abi.THREAD_STATE)
    write(workspace, abi.FUEL, _FULL_TANK)
    with when(ne(thread, 0) & eq(read(caller, abi.INTERRUPTED), 0)):
        call_c("PyEval_RestoreThread", thread)
        write(caller, abi.INTERRUPTED, call_c("PyErr_CheckSignals") & 1)
        call_c("PyEval_SaveThread")
    may_go_on = 1 - read(caller, abi.INTERRUPTED)
    _fail_unless(may_go_on, workspace, abi.PYTHON_RAISED, 0)
    return may_go_on


def enter(_: Value, args: Value, count: Value) -> Value:
    """`enter(address, context, *arrays)`, for Python. It runs the function at `address` without the GIL.

    It returns no bytes on success, the words of a failure, or one byte if an array is not well laid out.
    It raises what a signal handler has raised.
    """
    pointers, flags, outcome = on_stack(count), variable(_WELL_LAID_OUT), variable(0)
    for position in loop(2, count):
        array = read(args, position)
        write(pointers, position - 2, read(array, _ARRAY_DATA))
        flags.value &= read(array, _ARRAY_FLAGS)
    with when(ne(flags.value, _WELL_LAID_OUT)):
        outcome.value = call_c("PyBytes_FromStringAndSize", pointers, 1)
    with when(eq(flags.value, _WELL_LAID_OUT)):
        free = Global("free_workspaces", ctypes.addressof(_free_workspaces))
        with when(eq(read(free), 0)):
            write(free, 0, call_c("anyshape.new_workspace"))
        workspace = read(free)
        write(free, 0, read(workspace, abi.NEXT_FREE))
        write(workspace, abi.CONTEXT, read(args, 1))
        main, thread = call_c("PyLong_AsVoidPtr", read(args)), call_c("PyEval_SaveThread")
        write(workspace, abi.THREAD_STATE, thread)
        call_address(main, pointers, workspace)
        call_c("anyshape.trim", workspace)
        call_c("PyEval_RestoreThread", thread)
        length = select(eq(read(workspace, abi.FAILED_ITEM), NO_FAILURE), 0, abi.FAILURE_WORDS * abi.WORD)
        with when(eq(read(workspace, abi.INTERRUPTED), 0)):
            outcome.value = call_c("PyBytes_FromStringAndSize", workspace, length)
        write(workspace, abi.INTERRUPTED, 0)
        write(workspace, abi.FAILED_ITEM, NO_FAILURE)
        write(workspace, abi.NEXT_FREE, read(free))
        write(free, 0, workspace)
    return outcome.value  # type: ignore[no-any-return]


PARTS = fail, reserve, trim, new_workspace, call_python, poll, enter


@functools.cache
def addresses() -> dict[str, int]:
    return link_for_good(PARTS, process_symbol)


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_definition = _MethodDefinition(b"enter", None, _METH_FASTCALL, None)


@functools.cache
def entry_point() -> Callable[..., bytes]:
    """`enter` as a built-in function, which costs a tenth of a call through ctypes."""
    _definition.code = addresses()["anyshape.enter"]
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    function: Callable[..., bytes] = signature(process_symbol("PyCFunction_NewEx"))(
        ctypes.addressof(_definition), None, None
    )
    return function
