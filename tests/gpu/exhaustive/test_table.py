"""The whole table of operations on the device, against the CPU."""

import test_table as on_cpu
from table.checks import assert_same, results_of, score, with_gradient
from table.row import CAPACITY

import anyshape as ax
import anyshape.numpy as xp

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
    def batch(arg, items):
        larger = arg.shape({name: size + 1 for name, size in CAPACITY.items()})
        axes = [axis for axis, size in enumerate(arg.shape(CAPACITY)) if size != larger[axis]]
        return ax.ragged(items, axes) if axes else xp.stack(items)

    def with_score(*args):
        results = results_of(row)(*args)
        return results, score(results)

    f = with_gradient(ax.vmap(with_score), row.smooth, lambda out: xp.sum(out[1]))
    args = list(map(batch, row.args, zip(*map(row.draw, row.trial_sizes()))))
    assert_agrees(f, args, strategies=["thread", "block"], rtol=row.rtol)
