"""The random programs that try the CPU's compiler, on the device. FUZZ_SEEDS sets their range here too."""

import pytest
import test_random_programs as on_cpu

from ..everywhere import compiled_code_runs_on_the_device  # noqa: F401
from ..support import launched, preferring

# Their number shares no factor with that of the ways to compile a program, so all pairs occur.
PREFERENCES = [None, "thread", "block", "large block", "thread"]


@pytest.mark.parametrize("seed", on_cpu.SEEDS)
def test_the_device_agrees_with_the_evaluator(seed):
    with preferring(PREFERENCES[seed % len(PREFERENCES)]), launched() as kernels:
        on_cpu.test_compiled_code_agrees_with_the_evaluator(seed)
    assert kernels
