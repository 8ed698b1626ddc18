"""What the code for each vendor must say. `exhaustive/` puts whole programs through their tools."""

import re

import pytest

import anyshape as ax
from anyshape.codegen.gpu import vendors

from .support import launched, normal


@pytest.fixture(scope="module")
def kernel():
    """One with shared memory, and with a product and a sum that must be rounded one by one."""
    with launched() as kernels:
        ax.jit(lambda x: x * x[::-1] + x.max())(ax.device_put(normal(500, dtype="float32"), "emulator"))
    (only,) = kernels
    return only


def assembly(kernel, architecture):
    return vendors.assembly(vendors.kernel_text(kernel, architecture), architecture)


def test_ptx(kernel):
    ptx = assembly(kernel, "sm_80")
    for wanted in (".entry kernel(", f".maxntid {kernel.threads}", "bar.sync", "mul.rn.f32", "add.rn.f32"):
        assert wanted in ptx
    # Every access has its address space, inputs go through the read-only cache, and nothing is on the stack.
    assert set(re.findall(r"\b(?:ld|st)\.(?:relaxed\.gpu\.)?(\w+)", ptx)) == {"param", "global", "shared"}
    assert "ld.global.nc" in ptx and "fma" not in ptx


def test_amd_code(kernel):
    code = assembly(kernel, "gfx90a")
    for wanted in (
        "amdhsa_code_object_version 5",
        "amdhsa_float_denorm_mode_32 3",
        "ds_write",
        "global_load",
    ):
        assert wanted in code
    assert "amdhsa_private_segment_fixed_size 0" in code
    assert not re.search(r"\b(flat_load|flat_store|v_fma\w*_f32|v_ma[cd]_f32)", code)


def test_a_missing_linker_is_named(kernel, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ROCM_PATH", str(tmp_path))
    with pytest.raises(RuntimeError, match=r"need ld\.lld"):
        vendors.loadable(vendors.kernel_text(kernel, "gfx942"), "gfx942")
