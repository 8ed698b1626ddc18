"""Code for processors other than this one. It is compiled here, and not run."""

import llvmlite.binding as llvm
import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.codegen import machine
from anyshape.codegen.functions import emit_module
from anyshape.codegen.system import system_module
from anyshape.compiler.lower import lower
from anyshape.loops import Target
from anyshape.loops.pipeline import optimize
from anyshape.runtime import threads, workspace

# Each with a register name that shows vector code.
TARGETS = {
    "v0.2d": Target("aarch64-unknown-linux-gnu", "neoverse-n1", "", 16, 32),
    "zmm": Target("x86_64-unknown-linux-gnu", "x86-64-v4", "", 64, 32),
    "ymm": Target("x86_64-unknown-linux-gnu", "x86-64-v3", "", 32, 16),
}


def loss(w, batch):
    def item(x):
        states = lax.scan(lambda h, row: (xp.tanh(w @ h + row),) * 2, xp.zeros(3), x)[1]
        spread = xp.linalg.cholesky(states.T @ states + xp.eye(3))
        return ax.scipy.special.gammaln(2 + spread).sum() + xp.sin(states @ states.T).max(initial=0) + x[0, 0]

    return ax.vmap(item)(batch).sum()


@pytest.mark.parametrize("register", TARGETS)
def test_a_program_compiles_to_vector_code(register):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    program = ax.jit(ax.grad(loss)).lower(np.eye(3), ax.ragged([np.ones((2, 3))])).simplified()
    target = TARGETS[register]
    assert register in machine.assembly(
        emit_module(optimize(lower(program, target).function, target)).text, target
    )


@pytest.mark.parametrize("part", [workspace, threads])
def test_the_runtime_compiles_for_arm(part, monkeypatch):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    monkeypatch.setattr(threads, "host_target", lambda: TARGETS["v0.2d"])
    assert "stlr" in machine.assembly(system_module(part.PARTS).text, TARGETS["v0.2d"])
