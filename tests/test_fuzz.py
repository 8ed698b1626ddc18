"""Random programs, compiled in each way that users can ask for, against the plain Python evaluator."""

import os

import pytest
from fuzz.trial import TRIALS, seeded_trial
from hypothesis import HealthCheck, given, settings

from anyshape.loops import fuse, memory, spmd

_PARTS = 100


@pytest.mark.parametrize("seed", range(100))
def test_compiled_code_agrees_with_the_evaluator(seed):
    seeded_trial(seed, steps=1 + seed % 6).check()


@pytest.mark.fuzz
@pytest.mark.parametrize("part", range(_PARTS))
@settings(
    max_examples=int(os.environ.get("PROGRAMS", 50_000)) // _PARTS,
    deadline=None,
    database=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
@given(trial=TRIALS)
def test_fresh_programs_and_shrink_one_that_fails(part, trial):
    trial.check()


def fuse_across_dependences(monkeypatch):
    monkeypatch.setattr(
        fuse,
        "_aligned_axes",
        lambda buffer, index, _: {0} if index and len(index) == len(buffer.shape) else set(),
    )
    monkeypatch.setattr(fuse._Fuser, "_contract", lambda *_: {})


def write_idle_lanes(monkeypatch):
    monkeypatch.setattr(spmd, "select", lambda mask, new, old: new)


def share_a_slot_between_live_buffers(monkeypatch):
    def take_slot(plan, buffer, honestly=memory.MemoryPlan._take_slot):
        alike = [other for other in plan.slots if (other.shape, other.dtype) == (buffer.shape, buffer.dtype)]
        plan._free.clear()  # Only buffers of one size share, so that none is freed while it is in use.
        honestly(plan, buffer)
        plan.slots[buffer] = plan.slots[alike[-1] if alike else buffer]

    monkeypatch.setattr(memory.MemoryPlan, "_take_slot", take_slot)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "plant", [fuse_across_dependences, write_idle_lanes, share_a_slot_between_live_buffers]
)
def test_a_planted_fault_is_caught(plant, monkeypatch):
    plant(monkeypatch)
    with pytest.raises(AssertionError):
        for seed in range(100):
            seeded_trial(seed, steps=6, checks_memory=True).check()
