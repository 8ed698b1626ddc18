"""The whole table of operations on the device, against the CPU."""

import test_table as on_cpu
from table.checks import assert_same, results_of, with_gradient
from table.row import CAPACITY

from ..support import assert_agrees, put

rows = on_cpu.rows


@rows(lambda row: row.args)
def test_eager(row):
    args = row.draw(CAPACITY)
    assert_same(results_of(row)(*put(args)), results_of(row)(*args), row.rtol)


@rows(lambda row: row.args and not row.eager)
def test_at_fixed_sizes(row, assembled):
    assert_agrees(with_gradient(results_of(row), row.smooth), row.draw(CAPACITY), rtol=row.rtol)


@rows(on_cpu.takes_any_size)
def test_over_ragged(row):
    f, batches = on_cpu.over_ragged(row, list(map(row.draw, row.trial_sizes())))
    assert_agrees(f, batches, strategies=["thread", "block"], rtol=row.rtol)
