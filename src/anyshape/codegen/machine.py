"""LLVM itself: the target, and a short pipeline from text to an object file."""

import contextlib
import ctypes
import functools
import os
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import llvmlite.binding as llvm

from anyshape import config
from anyshape.loops import Target

# Our value of each, and LLVM's own.
_OPTIONS = {
    # The schedulers would pull apart the chains that the vectoriser has interleaved to hide latency.
    "enable-misched": (0, 1),
    "disable-post-ra": (1, 0),
    # `addresses` does this work.
    "disable-lsr": (1, 0),
}
_options_lock = threading.Lock()


@functools.cache
def host_target() -> Target:
    """This processor, or the x86 level that ANYSHAPE_CPU names, such as x86-64-v3 for AVX2."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, forced = llvm.get_process_triple(), os.environ.get("ANYSHAPE_CPU")
    if not triple.startswith("x86"):
        return Target(triple, llvm.get_host_cpu_name(), "", vector_bytes=16, vector_registers=32)
    levels = {"x86-64-v2": (16, 16), "x86-64-v3": (32, 16), "x86-64-v4": (64, 32)}
    if forced:
        if forced not in levels:
            raise ValueError(f"ANYSHAPE_CPU must be one of {', '.join(levels)}, not {forced!r}.")
        return Target(triple, forced, "", *levels[forced])
    features = llvm.get_host_cpu_features()
    level = "x86-64-v4" if features.get("avx512vl") else "x86-64-v3" if features.get("avx2") else "x86-64-v2"
    return Target(triple, llvm.get_host_cpu_name(), features.flatten(), *levels[level])


def _new_machine(target: Target, level: int = 2) -> Any:
    machine = llvm.Target.from_triple(target.triple)
    return machine.create_target_machine(target.cpu, target.features, level, reloc="pic", codemodel="small")


target_machine = functools.cache(_new_machine)


class _Passes(llvm.ModulePassManager):  # type: ignore[misc]
    _dispose = llvm.NewPassManager._dispose  # llvmlite's own class inherits one that frees nothing.


def _unlocked(name: str) -> Any:
    """A function of llvmlite's library, without the lock by which it lets one thread into LLVM at a time.

    LLVM needs none where each thread has a machine and a context of its own.
    """
    return getattr(llvm.ffi.lib, f"LLVMPY_{name}")._cfn


def _optimized(text: str, machine: Any, target: Target) -> Any:
    """Loops are already vectorised and unrolled, so LLVM only puts variables in registers and tidies."""
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    if config.check_ir:
        module.verify()
    passes = _Passes()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    pass_builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options())
    _unlocked("RunNewModulePassManager")(passes, module, pass_builder)
    if config.check_ir:
        module.verify()
    return module


@contextlib.contextmanager
def _our_options() -> Iterator[None]:
    """LLVM's options belong to the whole process, so they are put back for the other users of llvmlite."""
    with _options_lock:
        for name, (ours, _) in _OPTIONS.items():
            llvm.set_option("anyshape", f"-{name}={ours}")
        try:
            yield
        finally:
            for name, (_, usual) in _OPTIONS.items():
                llvm.set_option("anyshape", f"-{name}={usual}")


def _emit_object(machine: Any, module: Any) -> bytes:
    library = llvm.ffi.lib
    with llvm.ffi.OutputString() as error:
        if not (memory := _unlocked("TargetMachineEmitToMemory")(machine, module, 1, error)):
            raise RuntimeError(str(error))
    code = ctypes.string_at(library.LLVMPY_GetBufferStart(memory), library.LLVMPY_GetBufferSize(memory))
    library.LLVMPY_DisposeMemoryBuffer(memory)
    return code


def object_files(texts: Sequence[str], target: Target, level: int = 2) -> list[bytes]:
    """Each module compiled, on a thread of its own."""
    files: dict[int, bytes] = {}

    def compile_one(number: int, machine: Any) -> None:
        files[number] = _emit_object(machine, _optimized(texts[number], machine, target))

    helpers = [
        threading.Thread(target=compile_one, args=(number, _new_machine(target, level)))
        for number in range(1, len(texts))
    ]
    with _our_options():
        for helper in helpers:
            helper.start()
        compile_one(0, target_machine(target, level))
        for helper in helpers:
            helper.join()
    return [files[number] for number in range(len(texts))]


def assembly(text: str, target: Target) -> str:
    machine = target_machine(target)
    with _our_options():
        code: str = machine.emit_assembly(_optimized(text, machine, target))
    return code
