"""The random programs that try the CPU's compiler, on the device."""

from unittest import mock

import pytest
from fuzz.trial import seeded_trial

from anyshape.runtime.gpu import host

from ..everywhere import compiled_code_runs_on_the_device  # noqa: F401
from ..support import preferring

PREFERENCES = [None, "thread", "block", "large block", "thread"]


@pytest.mark.parametrize("seed", range(50))
def test_the_device_agrees_with_the_evaluator(seed):
    with mock.patch.object(host, "run", wraps=host.run) as on_device:
        seeded_trial(seed).check(preferring(PREFERENCES[seed % len(PREFERENCES)]))
    assert on_device.called
