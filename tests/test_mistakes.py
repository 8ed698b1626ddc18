"""Each common mistake gets one short message, with the user's line and the remedy."""

import math
import traceback

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.errors import ConcretizationTypeError, UnexpectedTracerError

X = xp.arange(3.0)
TRACERS = {"jit": ax.jit, "vmap": ax.vmap, "scan": lambda f: lambda xs: lax.map(f, xs)}
TRANSFORMS = TRACERS | {"grad": lambda f: ax.grad(lambda x: f(x).sum())}


def check(mistake, error, *words):
    """`mistake` is a lambda on one line, which the message must name."""
    with pytest.raises(error) as caught:
        mistake()
    message, code = str(caught.value), mistake.__code__
    assert message.endswith(f"(at {code.co_filename}:{code.co_firstlineno})"), message
    assert all(word in message for word in words), message
    assert len(message.partition("(at ")[0]) < 260 and "\n" not in message
    assert caught.value.__context__ is None or caught.value.__suppress_context__


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_a_leaked_tracer(transform):
    stored = []
    transform(lambda x: stored.append(x) or x)(X)
    (leak,) = stored
    for use in [
        lambda: leak + 1,
        lambda: float(leak),
        lambda: np.asarray(leak),
        lambda: ax.jit(xp.sin)(leak),
        lambda: ax.jit(lambda y: y + leak)(1.0),
        lambda: ax.grad(lambda y: (y * leak).sum())(1.0),
        lambda: lax.cond(True, lambda: leak, lambda: leak),
    ]:
        check(use, UnexpectedTracerError, "outside the transform", "Return it")


@pytest.mark.parametrize("transform", TRACERS.values(), ids=TRACERS)
def test_python_that_needs_a_traced_value(transform):
    error = ConcretizationTypeError
    check(lambda: transform(lambda x: 1 if x.sum() > 0 else 2)(X), error, "Python branch", "lax.cond")
    check(lambda: transform(lambda x: range(x.argmax()))(X), error, "static")
    check(lambda: transform(lambda x: math.sin(x.sum()))(X), error, "anyshape.numpy")
    check(lambda: transform(lambda x: np.sin(x))(X), error, "anyshape.numpy")


def test_item_assignment():
    check(lambda: X.__setitem__(0, 1), TypeError, "immutable", "x.at[index].set(value)")
    check(lambda: X.at.__setitem__(0, 1), TypeError, "x.at[index].set(value)")
    check(lambda: X.__delitem__(0), TypeError, "delete(x, index)")
    check(lambda: ax.jit(lambda x: x.__setitem__(0, 1))(X), TypeError, "x.at[index].set(value)")
    check(lambda: ax.ragged([X]).__setitem__(0, X), TypeError, "list(batch)")
    with pytest.raises(ValueError, match=r"NumPy array cannot hold a traced value.*at\[i\]\.set"):
        ax.jit(lambda x: np.zeros(3).__setitem__(0, x))(1.0)


def test_static_arguments():
    head = ax.jit(lambda x, n: x, static_argnums=1)
    head(X, (1,))
    check(lambda: head(X, [1]), TypeError, "argument 1 must be hashable", "Pass a tuple")
    check(lambda: head(X, ([1],)), TypeError, "hashable")
    check(lambda: head(X, n=X), TypeError, "argument 'n' must be hashable", "leave arrays out")
    check(lambda: ax.jit(head)(X, 1), TypeError, "traced array", "enclosing transform")
    check(lambda: ax.jit(lambda x, n: x, static_argnames="m"), ValueError, "'m' cannot be static", "(x, n)")
    check(lambda: ax.jit(lambda x, n: x, static_argnums=2), ValueError, "2 cannot be static")
    check(lambda: ax.jit(lambda x, mode: x)(X, "fast"), TypeError, "not this str", "static argument")


def test_mismatched_pytrees():
    deep, other = {"a": [1, {"w": 2}]}, {"a": [1, {"b": 2}]}
    check(lambda: ax.tree.map(max, deep, other), ValueError, "at ['a'][1]: {'w': *} against {'b': *}", "Give")
    check(lambda: ax.tree.map(max, [1], (1,)), ValueError, "at the root: [*] against (*,)")
    check(lambda: ax.jvp(abs, ([1.0],), (1.0,)), TypeError, "(*,). Give them the structure ([*],)")
    check(lambda: ax.vjp(lambda x: (x, x), 1.0)[1](1.0), TypeError, "Give them the structure (*, *)")
    check(lambda: ax.vmap(xp.add, (0,))(X, X), ValueError, "in_axes", "(*, *)", "one entry for each")
    check(lambda: lax.cond(True, lambda: 1, lambda: [1]), TypeError, "[*] and *", "Fill")
    check(lambda: lax.scan(lambda c, x: ([c], x), 0.0, X), TypeError, "structure *, but returned [*]")


def test_a_carry_that_changes_type():
    grow, carry = lambda i, c: {"n": c["n"] * 1.5}, {"n": xp.int32(1)}
    check(lambda: lax.fori_loop(0, 3, grow, carry), TypeError, "carry['n'] of fori_loop", "int32", "astype")
    check(lambda: lax.scan(lambda c, x: (c + x, x), xp.int32(0), X), TypeError, "carry of scan", "astype")
    check(lambda: lax.while_loop(xp.any, lambda c: c[1:], X), ax.ShapeError, "(3,) became (2,)", "zeros")


@pytest.mark.parametrize("derivative", [ax.grad, ax.value_and_grad, ax.jacfwd, ax.jacrev, ax.hessian])
def test_a_gradient_of_integers(derivative):
    check(lambda: derivative(xp.square)(3), TypeError, "int64", "3.0 for 3")
    check(lambda: ax.jit(derivative(xp.square))(np.int32(3)), TypeError, "int32", "3.0 for 3")


def test_a_gradient_of_the_wrong_result():
    check(lambda: ax.grad(xp.sin)(X), TypeError, "one scalar", "Sum it")
    check(lambda: ax.grad(xp.argmax)(X), TypeError, "float result", "astype")


@pytest.mark.parametrize(
    ("array", "remedy"),
    [(np.array([1, None]), "Convert"), (np.array(["1"]), "Convert"), (np.ma.array([1.0], mask=1), "filled")],
    ids=["object", "string", "masked"],
)
def test_arrays_that_do_not_hold_numbers(array, remedy):
    compiled = ax.jit(xp.sum)
    compiled(np.ones(array.shape))
    for use in [
        lambda: xp.asarray(array),
        lambda: xp.array([array, array]),
        lambda: X[:1] + array,
        lambda: array * X[:1],
        lambda: compiled(array),
        lambda: ax.grad(xp.sum)(array),
        lambda: ax.vmap(xp.sin)(array),
        lambda: ax.ragged([array]),
        lambda: lax.map(xp.sin, array),
    ]:
        check(use, TypeError, remedy)


def test_other_things_that_are_not_arrays():
    check(lambda: xp.sum(None), TypeError, "return statement")
    check(lambda: xp.asarray([[1], [1, 2]]), ValueError, "use ragged")


def test_a_malformed_spec():
    check(lambda: ax.jit(xp.sum, shapes=["(n"]), ax.ShapeError, "Cannot read '(n'", "Write sizes")
    check(lambda: ax.mask(xp.sum, ["n / 2"], "")([X], {"n": 1}), ax.ShapeError, "Cannot read 'n / 2'")
    check(lambda: ax.shapecheck(["n?"], "")(xp.sum), ax.ShapeError, "Cannot read 'n?'")
    check(lambda: ax.jit(xp.sum, shapes="n"), TypeError, "a list with a spec for each")
    check(lambda: ax.jit(xp.sum, shapes=[("n", 3)]), TypeError, "a string such as '(n, 3)'")
    check(lambda: ax.jit(xp.sum, shapes=["n, m"])(X), ax.ShapeError, "2 axes", "one size for each axis")
    check(lambda: ax.jit(xp.sum, shapes=["n * n"])(X), ax.ShapeError, "Cannot work out n")


@pytest.mark.parametrize("transform", [*TRANSFORMS.values(), lambda f: f], ids=[*TRANSFORMS, "eager"])
def test_a_traceback_has_only_the_users_frames(transform, monkeypatch):
    monkeypatch.setattr(ax.config, "check_ir", False)
    with pytest.raises(ax.ShapeError) as caught:
        transform(lambda x: x[..., None] @ xp.ones((5, 5)))(X)
    assert {frame.filename for frame in traceback.extract_tb(caught.tb)} == {__file__}


@pytest.mark.parametrize("count", [1500, pytest.param(100_000, marks=pytest.mark.soak)])
def test_a_long_trace_meets_no_recursion_limit(count):
    def chain(x):
        for step in range(count // 2):
            x = x * 0.9999 + step
        return x

    value, slope = ax.jit(ax.value_and_grad(chain))(1.0)
    assert value == chain(1.0) and slope == pytest.approx(0.9999 ** (count // 2))


@pytest.mark.parametrize("derive", [ax.named_call, pytest.param(ax.grad, marks=pytest.mark.soak)])
def test_the_limit_on_nesting(derive):
    def levels(count, x):
        inner = lambda y: levels(count - 1, y)
        if count % 2:
            return lax.fori_loop(0, 1, lambda _, y: inner(y), x)
        return lax.cond(x > 0, inner, abs, x) if count else 2 * x

    assert ax.jit(derive(lambda x: levels(39, x)))(1.0) == 2
    endless = lambda x: lax.cond(x > 0, endless, abs, x - 1)
    with pytest.raises(RecursionError, match=r"at most 40 deep.*while_loop"):
        endless(3.0)
    assert levels(2, 1.0) == 2


def test_the_limits_on_rank_and_specs():
    widest = xp.ones((1,) * 32)
    assert ax.jit(xp.sum)(widest) == 1 and ax.jit(xp.sum, shapes=["n".ljust(1000)])(X) == 3
    for grow in [
        lambda x: x[None],
        lambda x: xp.stack([x, x]),
        lambda x: xp.zeros((1,) * 33),
        lambda x: x.reshape((1,) * 33),
        lambda x: x + np.ones((1,) * 33),
        lambda x: xp.tensordot(x, x, 0),
        lambda x: ax.vmap(lambda _: x)(X),
    ]:
        for function in (grow, ax.jit(grow)):
            with pytest.raises(ValueError, match="at most 32 axes"):
                function(widest)
    with pytest.raises(ax.ShapeError, match="at most 1000 characters"):
        ax.jit(xp.sum, shapes=["n".ljust(1001)])
