"""A failed check raises what it raises on the CPU, word for word."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax

from .support import STRATEGIES, batch, normal, preferring, put


def assert_raises_alike(f, *args, strategies=(None,), **options):
    compiled = ax.jit(f, **options)
    with pytest.raises((IndexError, ax.ShapeError)) as on_cpu:
        compiled(*args)
    for strategy in strategies:
        with preferring(strategy), pytest.raises(on_cpu.type) as on_device:
            compiled(*put(args))
        assert str(on_device.value) == str(on_cpu.value)
    return str(on_cpu.value)


def test_the_first_bad_index_is_reported_and_nothing_reads_it():
    index = np.zeros(1000, int)
    index[[700, 701, 990, 131, 130]] = 10**12 + np.arange(5)
    message = assert_raises_alike(
        lambda x, i: x[i].cumsum(), normal(5), index, strategies=STRATEGIES, shapes=["n", "m"]
    )
    assert str(10**12 + 4) in message
    np.testing.assert_array_equal(put(np.arange(3))[np.array([2])], [2])


def test_the_lowest_item_is_reported_although_longer_ones_run_first():
    indices = [np.zeros(size, int) for size in (3, 150, 200, 2)]
    indices[1][[140, 77]], indices[2][0], indices[3][1] = (-99, 55), 66, 77
    f = ax.vmap(lambda x, i: xp.sum(xp.cumsum(x)[i]))
    message = assert_raises_alike(f, batch([4, 5, 6, 7]), ax.ragged(indices), strategies=STRATEGIES)
    assert "Index 55" in message and "item 1" in message


def test_a_check_in_a_scan_stops_it():
    f = lambda x: lax.scan(lambda i, _: (i + 2, x[i] * x), 0, None, length=9)[1]
    assert "Index 6" in assert_raises_alike(f, normal(5), strategies=["block", "host"], shapes=["n"])


def test_a_guard_on_sizes_waits_for_an_earlier_kernel():
    f = lambda x, y, i: (xp.sin(x[i]), x + y)
    assert "Index 9" in assert_raises_alike(f, normal(3), normal(4), np.array([9]), shapes=["n", "m", "k"])
    assert_raises_alike(f, normal(3), normal(4), np.array([1]), shapes=["n", "m", "k"])


def test_a_size_beyond_its_capacity_is_refused_before_memory_is_sought():
    masked = ax.mask(lambda x: xp.sort(xp.outer(x, x).ravel()).sum(), ["n"], "")
    assert_raises_alike(lambda x, n: masked([x], {"n": n}), normal(4), 10**9)
    f = ax.vmap(lambda x, n: masked([x], {"n": n}))
    assert_raises_alike(f, normal(3, 4), np.array([2, 10**9, -1]), strategies=["thread", "block"])
