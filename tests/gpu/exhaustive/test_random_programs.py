"""The random programs that try the CPU's compiler, on the device."""

import pytest
from fuzz.trial import seeded_trial

from ..everywhere import compiled_code_runs_on_the_device  # noqa: F401
from ..support import launched, preferring

PREFERENCES = [None, "thread", "block", "large block", "thread"]


@pytest.mark.parametrize("seed", range(96))
def test_the_device_agrees_with_the_evaluator(seed):
    with launched() as kernels:
        seeded_trial(seed).check(preferring(PREFERENCES[seed % len(PREFERENCES)]))
    assert kernels
