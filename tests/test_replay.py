"""An eager call that is replayed gives the bits and the type that the first call gave."""

import itertools

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape.numpy import _replay
from anyshape.scipy import special

VALUES = np.array([[0.3, -2.0, 7.1], [np.inf, 0.0, -0.0], [1e-30, 5.0, 0.7]])
ARRAYS = [
    *(xp.asarray(VALUES[::2, :2]).astype(dtype) for dtype in ("f8", "f4", "c16", "i1", "bool")),
    xp.asarray(VALUES), xp.asarray(VALUES).T, xp.asarray(VALUES[0]), xp.zeros((0, 0)),
    xp.asarray(2.0), xp.float64(2),
]  # fmt: skip
ALONG_AXES = [xp.sum, xp.prod, xp.max, xp.any, xp.cumsum, xp.mean, xp.std, special.logsumexp, special.softmax]


def outcome(function, *args, **kwargs):
    try:
        result = function(*args, **kwargs)
    except (TypeError, ValueError) as error:
        return type(error)
    return [(x.type, x.tobytes()) for x in ax.tree.leaves(result)]


@pytest.mark.parametrize("function", [*ALONG_AXES, xp.linalg.norm])
def test_along_axes(function, monkeypatch):
    monkeypatch.setattr(_replay, "_CALLS_BEFORE_TRACING", 0)
    for x, axis in itertools.product(ARRAYS, [None, 0, -1]):
        expected = outcome(function.__wrapped__, x, axis=axis)
        assert [outcome(function, x, axis=axis) for _ in range(2)] == [expected] * 2


@pytest.mark.parametrize("function", [xp.matmul, xp.dot, xp.outer])
def test_products(function, monkeypatch):
    monkeypatch.setattr(_replay, "_CALLS_BEFORE_TRACING", 0)
    for x, y in itertools.product(ARRAYS, ARRAYS[1::2]):
        assert [outcome(function, x, y) for _ in range(2)] == [outcome(function.__wrapped__, x, y)] * 2


def test_repeated_calls_bind_no_primitive(monkeypatch):
    x, call = xp.arange(4.0), lambda x: (x.reshape(2, 2).T @ x[:2]).mean()
    for _ in range(6):
        call(x)
    other = x + 1
    monkeypatch.setattr(ax.core.Primitive, "bind", None)
    assert call(other).item() == 8.5


KEY, SQUARE = ax.random.key(0), xp.asarray(VALUES)
CALLS = [
    (ax.random.split, ax.random.PRNGKey(1), 3),
    (ax.random.split, KEY, xp.int32(3)),
    (ax.random.normal, KEY, (2, 3), xp.float32),
    (ax.random.uniform, KEY, (3,), np.dtype("f8"), -0.5, SQUARE[0]),
    (ax.random.truncated_normal, KEY, -1.0, 2.0, (3,)),
    (ax.random.randint, KEY, (3,), 0, 9),
    (ax.random.categorical, KEY, SQUARE),
    (ax.nn.one_hot, xp.arange(3), 4),
    (ax.nn.gelu, SQUARE),
    (xp.quantile, SQUARE, 0.3, 1),
    (xp.linspace, 0.0, 1.0, 4),
    (xp.linspace, -0.0, -0.0, 4),
    (xp.sum, SQUARE, xp.int32(1)),
    *((function, SQUARE) for function in (xp.median, xp.cov, xp.diag, xp.tril, xp.trace, xp.diff)),
    *((function, SQUARE, 1) for function in (xp.isclose, xp.pad, xp.roll)),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0].__name__)
def test_other_calls(call):
    function, *args = call
    expected = outcome(function.__wrapped__, *args)
    assert isinstance(expected, list)
    assert [outcome(function, *args) for _ in range(7)] == [expected] * 7


def test_a_check_that_fails_in_a_replay_names_its_own_line():
    x, inside, outside = xp.arange(4.0), xp.asarray([1, 2]), xp.asarray([1, 9])
    for _ in range(7):
        xp.take(x, inside)
    with pytest.raises(IndexError, match="Index 9") as caught:
        xp.take(x, outside)
    assert f":{caught.tb.tb_lineno}" in str(caught.value)
