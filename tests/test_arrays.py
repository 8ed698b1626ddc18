"""`Array` as a Python object, and the errors of `anyshape.numpy`."""

import re

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import ShapeError, lax

X = xp.arange(6.0).reshape(2, 3)


def test_operators_leave_unknown_operands_to_their_own_methods():
    class Other:
        def __radd__(self, x):
            return "reflected"

    assert X + Other() == "reflected"
    assert (X == None) is False  # noqa: E711
    with pytest.raises(TypeError):
        X * "text"


def test_numpy_operands_and_functions_reach_our_methods_when_traced():
    f = lambda x: np.sum(np.ones(3) * x, 0) + np.float64(2) * np.mean(x) + np.reshape(x, 6)[:3] @ np.eye(3)
    np.testing.assert_allclose(ax.jit(f)(X), f(np.asarray(X)))


@pytest.mark.parametrize("transform", [ax.jit, ax.vmap, lambda f: lambda x: ax.jvp(f, (x,), (x,))[0]])
def test_a_tracer_hides_no_member_of_array(transform):
    def check_members(x):
        own = {name for kind in type(x).__mro__[:-2] for name in kind.__slots__}
        assert own and own.isdisjoint(vars(ax.Array))
        return x

    transform(check_members)(X)


def test_lists_may_mix_numbers_traced_values_and_sizes():
    f = ax.jit(lambda x: xp.array([[x[0], 2], [x.shape[0], True]]), shapes=["n"])
    np.testing.assert_array_equal(f(np.full(3, 0.5)), [[0.5, 2], [3, 1]])


def test_no_result_shares_memory_that_the_caller_can_write():
    source = np.arange(4.0)
    results = [
        f(source) for f in (xp.asarray, xp.ravel, xp.real, xp.positive, xp.from_dlpack, lax.stop_gradient)
    ]
    source[:] = -1
    for result in results:
        np.from_dlpack(result)[:] = -2
        assert result.tolist() == [0, 1, 2, 3]
        assert not np.asarray(result).flags.writeable


def test_arrays_follow_the_array_api_standard():
    assert X.__array_namespace__() is xp
    assert X.to_device(X.device) is X
    assert xp.__array_namespace_info__().default_dtypes()["real floating"] == X.dtype


def test_floating_point_errors_give_no_warning():
    zero = xp.zeros(1)
    assert xp.isnan(zero / zero) and xp.isinf(1 / zero) and xp.isnan(xp.mean(zero[:0]))


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda: X + xp.ones(2), ShapeError, "add cannot broadcast (2, 3) with (2,)"),
        (lambda: X @ X, ShapeError, "matmul cannot multiply the shapes (2, 3) and (2, 3)"),
        (lambda: X @ xp.ones((1, 3)), ShapeError, "matmul cannot multiply"),
        (lambda: X.reshape(4, -1), ShapeError, "Cannot reshape an array of shape (2, 3) to (4, -1)"),
        (
            lambda: xp.concatenate([X, X.T]),
            ShapeError,
            "concatenate cannot join the shapes (2, 3) and (3, 2)",
        ),
        (lambda: xp.einsum("ij,ij", X, X.T), ShapeError, "einsum cannot match"),
        (lambda: xp.einsum("ij->k", X), ValueError, "appear in the inputs"),
        (lambda: xp.split(X, 2, 1), ShapeError, "into 2 equal parts"),
        (lambda: xp.squeeze(X, 0), ShapeError, "Cannot squeeze axis 0"),
        (lambda: xp.zeros(-1), ShapeError, "cannot be negative"),
        (lambda: xp.max(X[:0]), ShapeError, "max needs at least one element"),
        (lambda: X.sum(2), np.exceptions.AxisError, "axis 2 is out of bounds"),
        (lambda: X & X, TypeError, "bitwise_and does not take float64"),
        (lambda: xp.add(X, X, X), TypeError, "add takes 2 arguments"),
        (lambda: xp.sum(X, out=X), TypeError, "immutable"),
        (lambda: xp.put(X, 0, 1), ValueError, "inplace=False"),
        (lambda: xp.pad(X, 1, "edge", constant_values=2), ValueError, "options of pad"),
        (lambda: xp.take(X, 0, mode="clip", fill_value=1), ValueError, "fill_value would have no effect"),
        (lambda: xp.asarray(np.ones(1), copy=False), ValueError, "needs a copy"),
        (lambda: xp.zeros(1, device="tpu"), ValueError, "no platform"),
        (lambda: xp.arange(2).at[0].add(0.5), TypeError, "would lose part of its values"),
        (lambda: xp.bincount([-1]), ValueError, "negative"),
        (lambda: xp.cumsum(ax.ragged([np.ones(1)])), TypeError, "vmap"),
    ],
)
def test_an_error_names_the_operation(call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call()


@pytest.mark.parametrize("f", [xp.add, xp.dot, lambda x, y: xp.stack([x, y]), lambda x, y: x.at[:].set(y)])
def test_sizes_that_must_agree_are_checked_when_the_program_runs(f):
    compiled = ax.jit(f, shapes=["n", "m"])
    np.testing.assert_array_equal(compiled(np.ones(2), np.ones(2)), f(xp.ones(2), xp.ones(2)))
    with pytest.raises(ShapeError, match=r"the sizes [23] and [23] differ"):
        compiled(np.ones(2), np.ones(3))


def test_einsum_multiplies_in_a_cheap_order():
    program = ax.make_ir(lambda a, b, v: xp.einsum("ij,jk,k->i", a, b, v))(*[np.ones((9, 9))] * 2, np.ones(9))
    assert [equation.outputs[0].type.shape for equation in program.equations] == [(9,), (9,)]


def test_elementwise_functions_take_the_keywords_of_jax():
    assert ax.scipy.special.xlogy(y=1.0, x=2.0) == ax.lax.log1p(0.0, accuracy=None) == xp.add(0, 0, out=None)
    with pytest.raises(TypeError, match="immutable"):
        xp.add(X, X, out=X)


def test_a_python_integer_of_any_size_can_be_compared():
    small = xp.asarray([0, 255], xp.uint8)
    for run in (lambda f: f, ax.jit):
        compared = run(lambda x: [x < 256, x > -1, x != 2**70, x.astype(int) >= -(2**70)])(small)
        assert np.all(compared)


def test_arange_takes_the_dtype_of_its_bounds():
    assert xp.arange(xp.float32(0.5), 3).dtype == np.float32
    assert xp.arange(xp.int32(3)).dtype == np.int32
    assert xp.expand_dims(xp.arange(3), np.array([0, 2])).shape == (1, 3, 1)


@pytest.mark.parametrize("dtype", ["float32", "int8", "bool"])
def test_long_arrays_of_short_rows(dtype):
    x = np.random.default_rng(0).integers(2, size=(2, 700, 3)).astype(dtype)
    for axis in (1, 2, (0, 2), (0, 1)):
        for name in ("sum", "prod", "max", "all", *["cumsum"] * (axis == 2)):
            np.testing.assert_array_equal(getattr(xp, name)(x, axis), getattr(np, name)(x, axis))
