"""Looking inside: programs, machine code, the reasons for traces, NaNs and derivatives."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.debug import check_nans
from anyshape.testing import check_grads

X = np.array([1.0, 0.0, -1.0])


def test_each_stage_of_a_compiled_function():
    calls = []
    function = ax.jit(lambda x: calls.append(None) or (xp.cos(x), xp.sqrt(x).sum())[1], shapes=["n"])
    lowered = function.lower(ax.ShapeDtypeStruct((10**12,), "float32"))
    assert "float32[n]" in lowered.as_text() and "cos" in str(lowered.program())
    assert "sqrt" in str(lowered.simplified()) and "cos" not in str(lowered.simplified())
    assert "sqrt" in lowered.loops() and "sqrt" in lowered.assembly() and "main" in lowered.assembly()
    assert lowered.compile()(np.float32([4, 9])) == 5 and len(calls) == 1


def test_why_a_function_was_traced_again():
    function = ax.jit(lambda params, x, n=1: x, static_argnames="n")
    function({"w": X}, 1.0, n=1)
    function({"w": X}, 2.0, n=1)
    function({"w": X[:2]}, 1.0, n=1)
    function({"w": X}, np.float32(1), n=1)
    function({"w": X}, 1.0, n=2)
    function({"w": X, "b": X}, 1.0, n=1)
    places, reasons = zip(*(line.split(": ", 1) for line in function.explain().splitlines()))
    assert reasons == (
        "first call",
        "params['w'] was float64[3], now float64[2]",
        "x was weak float64[], now float32[]",
        "static n was 1, now 2",
        "the argument params was {'w': *}, now {'b': *, 'w': *}",
    )
    assert places[1] == f"2. {__file__}:{function.__wrapped__.__code__.co_firstlineno + 3}"


def spoilt(x):
    harmless = xp.where(x > 0, xp.sqrt(x), 0.0)
    bad = xp.log(harmless - 0.5)
    return 2 * bad


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (spoilt, X),
        (ax.jit(spoilt), X),
        (ax.jit(spoilt, shapes=["n"]), X),
        (ax.vmap(spoilt), X),
        (ax.jit(ax.vmap(spoilt)), ax.ragged([X[:1], X])),
        (ax.jit(lambda xs: lax.scan(lambda c, x: (c + spoilt(x), None), 0.0, xs)[0]), X),
        (lambda xs: lax.map(xp.sin, lax.map(spoilt, xs)), X),
        (ax.jit(ax.value_and_grad(lambda x: lax.cond(True, spoilt, xp.sin, x).sum())), X),
    ],
    ids=["eager", "jit", "sizes", "vmap", "ragged", "carry", "stacked", "grad"],
)
def test_the_line_that_made_the_first_nan(function, argument):
    line = spoilt.__code__.co_firstlineno + 2
    with pytest.raises(FloatingPointError) as caught:
        check_nans(function)(argument)
    source = "bad = xp.log(harmless - 0.5)"
    assert str(caught.value) == f"The first NaN came from log(-0.5) at {__file__}:{line}:\n    {source}"


def test_a_nan_that_only_the_derivative_has():
    def function(x):
        first = x * x
        second = xp.sqrt(first @ np.eye(3))
        return second.sum()

    with pytest.raises(FloatingPointError, match=r"in its derivative:\n    second ="):
        check_nans(ax.jit(ax.grad(function)))(X)


def test_check_nans_otherwise():
    assert check_nans(lambda x: xp.where(x > 0, xp.log(x), 0.0))(X).tolist() == [0, 0, 0]
    with pytest.raises(FloatingPointError, match="in the arguments"):
        check_nans(ax.jit(lambda x: xp.log(x).astype("f4") * 1j))(np.array([np.nan, -1]))
    with pytest.raises(TypeError, match="outside jit"):
        ax.jit(check_nans(spoilt))(X)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_check_grads_accepts_right_derivatives(dtype):
    function = lambda p, k: {"y": xp.tanh(p["w"] * p["b"])[k], "k": k + 1, "size": xp.abs(p["w"] + 2)}
    check_grads(function, ({"w": X.astype(dtype), "b": 0.5}, np.array([0, 2])), order=2)


def test_check_grads_on_a_ragged_batch():
    check_grads(ax.vmap(lambda x: xp.sin(x).cumsum()), [ax.ragged([X, X[:1]])])


def test_check_grads_finds_wrong_derivatives():
    slightly_off, first_order_only = ax.custom_vjp(xp.sin), ax.custom_jvp(xp.sin)
    slightly_off.defvjp(lambda x: (xp.sin(x), x), lambda x, weight: (weight * xp.cos(x) * 1.001,))
    first_order_only.defjvps(lambda tangent, _, x: tangent * xp.cos(lax.stop_gradient(x)))
    with pytest.raises(AssertionError, match="By reverse mode"):
        check_grads(slightly_off, [X], modes=["rev"])
    check_grads(first_order_only, [X])
    with pytest.raises(AssertionError, match="By forward over forward mode"):
        check_grads(first_order_only, [X], order=2)
    with pytest.raises(AssertionError):
        check_grads(xp.sqrt, [X])
    with pytest.raises(TypeError, match="float or complex"):
        check_grads(xp.sin, [1])
