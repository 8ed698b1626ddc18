"""NVIDIA's and AMD's dialects of LLVM, and the way from a kernel to what each one's driver loads."""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, ClassVar

import llvmlite.binding as llvm

from anyshape import config
from anyshape.loops.gpu.kernel import Kernel

from .emit import ENTRY, KernelEmitter


class _Vendor(KernelEmitter):
    triple: ClassVar[str]
    registers: ClassVar[tuple[str, str]]

    def place_in_grid(self) -> tuple[str, str]:
        thread, team = (self.emit(f"call i32 @llvm.{name}.x()") for name in self.registers)
        return self.emit(f"zext i32 {thread} to i64"), self.emit(f"zext i32 {team} to i64")

    def _function(self, convention: str, attributes: str, body: str) -> str:
        header = f"define {convention} void @{ENTRY}({self.parameters} %parameters) convergent nounwind"
        return f"{header} {attributes} {{\nentry:\n{body}\nret void\n}}"


class _Nvidia(_Vendor):
    triple, whole_device = "nvptx64-nvidia-cuda", 'syncscope("device")'
    registers = "nvvm.read.ptx.sreg.tid", "nvvm.read.ptx.sreg.ctaid"

    def barrier(self) -> None:
        self.lines.append("call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)")

    def definition(self, body: str) -> list[str]:
        # The bound tells ptxas how many registers a thread may take.
        return [self._function("ptx_kernel", f'"nvvm.maxntid"="{self.kernel.threads}"', body)]


class _Amd(_Vendor):
    triple, whole_device, table_space = "amdgcn-amd-amdhsa", 'syncscope("agent")', 4
    registers = "amdgcn.workitem.id", "amdgcn.workgroup.id"

    def barrier(self) -> None:
        """AMD's barrier waits for threads, but not for their stores."""
        fence = 'fence syncscope("workgroup")'
        self.lines += f"{fence} release", "call void @llvm.amdgcn.s.barrier()", f"{fence} acquire"

    def stack(self, type_: str, alignment: int = 8) -> str:
        name = self.fresh()
        self.prologue.append(f"{name} = alloca {type_}, align {alignment}, addrspace(5)")
        return self.generic(name, 5)

    def definition(self, body: str) -> list[str]:
        threads = self.kernel.threads
        attributes = f'"amdgpu-flat-work-group-size"="{threads},{threads}" "uniform-work-group-size"="true"'
        # LLVM's own default, version 6, loads only from ROCm 6.3.
        flags = ["!llvm.module.flags = !{!0}", '!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}']
        return [self._function("amdgpu_kernel", attributes, body), *flags]


def _vendor(architecture: str) -> type[_Vendor]:
    return _Nvidia if architecture.startswith("sm_") else _Amd


@functools.cache
def _machine(architecture: str) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(_vendor(architecture).triple)
    return target.create_target_machine(architecture, opt=2, reloc="pic", codemodel="small")


def kernel_text(kernel: Kernel, architecture: str) -> str:
    """The LLVM module for an architecture such as sm_90 or gfx942."""
    return _vendor(architecture)(kernel).text()


def _optimized(text: str, architecture: str) -> Any:
    """Unlike the CPU's schedule, this one leaves unrolling and the promotion of small arrays to LLVM."""
    module, machine = llvm.parse_assembly(text, llvm.create_context()), _machine(architecture)
    module.triple, module.data_layout = _vendor(architecture).triple, str(machine.target_data)
    if config.check_ir:
        module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = options.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return module


def assembly(text: str, architecture: str) -> str:
    code: str = _machine(architecture).emit_assembly(_optimized(text, architecture))
    return code


def _linker() -> str:
    rocm = Path(os.environ.get("ROCM_PATH") or os.environ.get("ROCM_HOME") or "/opt/rocm")
    found = shutil.which("ld.lld", path=rocm / "llvm" / "bin") or shutil.which("ld.lld")
    if not found:
        raise RuntimeError(
            f"AMD's code objects need ld.lld, which is neither in {rocm}/llvm/bin nor on PATH."
        )
    return found


def loadable(text: str, architecture: str) -> bytes:
    """PTX, which NVIDIA's driver assembles, or a linked code object for AMD's."""
    if _vendor(architecture) is _Nvidia:
        return assembly(text, architecture).encode()
    with tempfile.TemporaryDirectory() as folder:
        unlinked, linked = Path(folder, "kernel.o"), Path(folder, "kernel.hsaco")
        unlinked.write_bytes(_machine(architecture).emit_object(_optimized(text, architecture)))
        command = [_linker(), "-shared", "--no-undefined", str(unlinked), "-o", str(linked)]
        outcome = subprocess.run(command, capture_output=True, text=True)
        if outcome.returncode:
            raise RuntimeError(f"{command[0]} could not link a kernel for {architecture}: {outcome.stderr}")
        return linked.read_bytes()
