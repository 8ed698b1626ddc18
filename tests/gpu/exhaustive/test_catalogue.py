"""The catalogue of run-time sizes on the device, in each way that sizes get there and by each strategy."""

import numpy as np
import pytest
from table.checks import poisoned, with_gradient

import anyshape as ax

from ..catalogue import CAPACITY, CASES, shape, trials
from ..support import assert_agrees

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@every_case
def test_jit_with_shapes(case, assembled):
    f = with_gradient(lambda *args: [case.f(*args)], case.smooth)
    calls = [args for _, args in trials(case)]
    assert_agrees(f, *calls, strategies=["thread", "block", "host"], rtol=1e-9, shapes=case.specs)


@every_case
def test_mask(case):
    masked = ax.mask(case.f, case.specs)
    at_capacity = lambda args: [poisoned(x, shape(spec, CAPACITY)) for x, spec in zip(args, case.specs)]
    calls = [(at_capacity(args), sizes) for sizes, args in trials(case)]
    assert_agrees(lambda args, sizes: masked(args, sizes)[0], *calls, rtol=1e-9)


@every_case
def test_vmap_over_ragged(case, assembled):
    larger = {name: size + 1 for name, size in CAPACITY.items()}
    varying = lambda spec: tuple(np.flatnonzero(np.subtract(shape(spec, CAPACITY), shape(spec, larger))))
    columns = zip(*(args for _, args in trials(case)))
    args = [ax.ragged(items, varying(spec)) for items, spec in zip(columns, case.specs)]
    f = ax.vmap(with_gradient(lambda *args: [case.f(*args)], case.smooth))
    assert_agrees(f, args, strategies=["thread", "block", "host"], rtol=1e-9)
