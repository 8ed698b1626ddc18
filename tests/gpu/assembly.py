"""Takes a kernel through each vendor's tools, and holds what comes out to the limits of the devices."""

import functools
import importlib.metadata
import re
import subprocess
import tempfile
from pathlib import Path

from anyshape.codegen.gpu import vendors

NVIDIA, AMD = ("sm_80", "sm_90"), ("gfx90a", "gfx942")
MOST_SHARED_BYTES, MOST_STACK_BYTES = 49_152, 32_768
# Calls of anything, and instructions that would change results.
FORBIDDEN_PTX = re.compile(r"\.extern|\bcall\b|\.ftz|\.approx|div\.full")


@functools.cache
def ptxas():
    (program,) = [file for file in importlib.metadata.files("nvidia-cuda-nvcc-cu12") if file.stem == "ptxas"]
    return str(program.locate())


def number_after(key, code):
    """An unsigned integer in the MessagePack note of a code object."""
    first, *rest = code[code.index(key.encode()) + len(key) :][:5]
    return first if first < 0x80 else int.from_bytes(bytes(rest[: 1 << first - 0xCC]))


def check_nvidia(text, architecture):
    ptx = vendors.loadable(text, architecture).decode()
    assert not FORBIDDEN_PTX.findall(ptx), FORBIDDEN_PTX.search(ptx)
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "kernel.ptx")).write_text(ptx)
        command = [
            ptxas(),
            "-v",
            "--warning-as-error",
            f"-arch={architecture}",
            source,
            "-o",
            f"{source}.cubin",
        ]
        outcome = subprocess.run(command, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
    used = lambda what: max(map(int, re.findall(rf"(\d+) bytes {what}", outcome.stderr)), default=0)
    assert used("smem") <= MOST_SHARED_BYTES and used("stack frame") <= MOST_STACK_BYTES, outcome.stderr


def check_amd(text, architecture):
    """Linking fails if the kernel calls anything."""
    code = vendors.loadable(text, architecture)
    assert code.startswith(b"\x7fELF") and b"kernel.kd" in code and architecture.encode() in code
    assert number_after(".group_segment_fixed_size", code) <= MOST_SHARED_BYTES
    assert number_after(".private_segment_fixed_size", code) <= MOST_STACK_BYTES
    assert number_after(".kernarg_segment_size", code) <= 4096


@functools.cache
def _check(text, architecture):
    (check_nvidia if architecture.startswith("sm_") else check_amd)(text, architecture)


def assemble(kernel, architectures):
    for architecture in architectures:
        _check(vendors.kernel_text(kernel, architecture), architecture)
