"""Each transform against derivatives and results that are known in closed form, eagerly and compiled."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.scipy.sparse.linalg import cg

X = np.array([0.3, -1.2, 2.0])
A = np.array([[2.0, 0.5, 0.0], [0.5, 3.0, 1.0], [0.0, 1.0, 4.0]])


@pytest.fixture(params=["eager", "compiled"])
def run(request):
    return ax.jit if request.param == "compiled" else lambda f: f


def assert_close(got, want, rtol=1e-12):
    assert ax.tree.structure(got) == ax.tree.structure(want)
    for x, y in zip(ax.tree.leaves(got), ax.tree.leaves(want)):
        assert np.shape(x) == np.shape(y)
        np.testing.assert_allclose(x, y, rtol, rtol)


@pytest.mark.parametrize("jacobian", [ax.jacfwd, ax.jacrev])
def test_a_jacobian_is_a_tree_of_results_with_a_tree_of_arguments_at_each_leaf(run, jacobian):
    f = lambda p, s: ({"y": s * A[:2] @ xp.sin(p["x"])}, 2 * s)
    got, aux = run(jacobian(f, (0, 1), has_aux=True))({"x": X}, 3.0)
    assert_close(got, {"y": ({"x": 3 * A[:2] * np.cos(X)}, A[:2] @ np.sin(X))})
    assert aux == 6
    assert_close(run(jacobian(xp.exp, holomorphic=True))(1j * X), np.diag(np.exp(1j * X)))
    with pytest.raises(TypeError, match="needs float"):
        jacobian(xp.sin)(np.arange(3))


def test_hessian(run):
    f = lambda x: x @ A @ x / 2 + xp.sum(x**4)
    assert_close(run(ax.hessian(f))(X), A + np.diag(12 * X**2))
    at_any_size = ax.jit(ax.hessian(lambda x: xp.sum(x) ** 2), shapes=["n"])
    for size in (0, 1, 5):
        assert_close(at_any_size(np.ones(size)), np.full((size, size), 2.0))


def test_linearize_does_not_run_the_function_again():
    calls = []
    y, slope = ax.linearize(lambda x: calls.append(x) or xp.exp(x), X)
    assert_close([y, slope(X), ax.jit(slope)(2 * X)], [np.exp(X), np.exp(X) * X, 2 * np.exp(X) * X])
    assert len(calls) == 1
    assert_close(ax.linear_transpose(lambda x: A[:2] @ x, X)(X[:2]), (X[:2] @ A[:2],))


@ax.custom_jvp
def steep_sine(x):
    return xp.sin(x)


steep_sine.defjvp(lambda primals, tangents: (steep_sine(*primals), 3 * steep_sine(*primals) * tangents[0]))


def test_custom_jvp_holds_at_every_order_and_inside_other_transforms(run):
    assert_close(run(ax.vmap(ax.grad(steep_sine)))(X), 3 * np.sin(X))
    assert_close(run(ax.hessian(lambda x: ax.vmap(steep_sine)(x).sum()))(X), np.diag(9 * np.sin(X)))
    in_a_loop = lambda xs: lax.scan(lambda total, x: (total + steep_sine(x), None), 0.0, xs)[0]
    assert_close(run(ax.grad(in_a_loop))(X), 3 * np.sin(X))


def test_custom_jvp_takes_a_function_as_an_argument_without_derivative(run):
    apply = ax.custom_jvp(lambda f, x, scale=2.0: scale * f(x), nondiff_argnums=(0,))
    apply.defjvp(lambda f, primals, tangents: (apply(f, *primals), f(tangents[0] * 0 + 1) * tangents[0]))
    assert_close(run(lambda x: ax.jvp(lambda x: apply(xp.exp, x), [x], [x]))(X), (2 * np.exp(X), np.e * X))


@ax.custom_vjp
def clipped_gradient(limit, x):
    return x


clipped_gradient.defvjp(lambda limit, x: (x, limit), lambda limit, g: (None, xp.clip(g, -limit, limit)))


def test_custom_vjp(run):
    f = lambda x, limit: xp.sum(clipped_gradient(limit, x) ** 2)
    assert_close(run(ax.grad(f, (0, 1)))(X, 1.0), (np.clip(2 * X, -1, 1), 0.0))
    each = ax.grad(lambda x, limits: ax.vmap(f)(x, limits).sum())
    assert_close(run(each)(X, np.array([1.0, 2, 3])), np.array([0.6, -2, 3]))
    with pytest.raises(TypeError, match="no forward-mode derivative"):
        run(lambda x: ax.jvp(f, (x, 1.0), (x, 0.0)))(X)


def test_closure_convert_lets_a_custom_rule_see_what_a_function_closes_over(run):
    apply = ax.custom_vjp(lambda f, *args: f(*args), nondiff_argnums=(0,))
    halved = lambda f, args, g: ax.vjp(f, *args)[1](g / 2)
    values = lambda args: [x.value for x in args]
    apply.defvjp(lambda f, *args: (f(*values(args)), values(args)), halved, symbolic_zeros=True)

    def loss(w, x):
        converted, closure = ax.closure_convert(lambda x: w @ x, x)
        return apply(converted, x, *closure)

    assert_close(run(ax.grad(loss, (0, 1)))(X, 4 * X), (2 * X, X / 2))


def test_checkpoint_keeps_the_gradient_and_does_not_repeat_effects(run):
    seen = []

    def layer(x, power, name):
        ax.debug.callback(lambda x: seen.append(name), x)
        return xp.sum(xp.sin(x) ** int(power))

    saved = ax.checkpoint(layer, static_argnums=1, static_argnames="name")
    assert_close(
        run(ax.grad(lambda x: saved(x, 2, name="a") + saved(x, 1, "b")))(X), np.sin(2 * X) + np.cos(X)
    )
    assert seen == ["a", "b"]


def test_eval_shape_computes_nothing():
    huge = ax.ShapeDtypeStruct((10**9, 10**5), np.float32)
    got = ax.eval_shape(lambda x, scale: {"gram": scale * x.T @ x, "best": x.argmax(1)}, huge, scale=2.0)
    assert got == {
        "gram": ax.ShapeDtypeStruct((10**5, 10**5), np.float32),
        "best": ax.ShapeDtypeStruct((10**9,), np.int64),
    }


def test_switch_clamps_its_index_and_differentiates_only_its_branch(run):
    f = lambda k, x: lax.switch(k, [xp.sin, xp.sqrt, xp.square], operand=x)
    got = run(ax.vmap(ax.grad(f, 1)))(np.array([-4, 1, 9]), np.array([-1.0, 4, -3]))
    assert_close(got, np.array([np.cos(1), 0.25, -6]))


def test_cond_takes_an_operand_for_each_branch(run):
    f = lambda x: lax.cond(x > 0, x, xp.log, (x, 2.0), lambda pair: pair[0] * pair[1])
    assert_close(run(ax.vmap(ax.grad(f)))(np.array([4.0, -1.0])), np.array([0.25, 2]))


def test_associative_scan_keeps_the_order_of_its_operands(run):
    matrices = np.random.default_rng(0).standard_normal((5, 2, 2))
    running = run(lambda xs: lax.associative_scan(xp.matmul, xs))(matrices)
    assert_close(running[3], np.linalg.multi_dot(matrices[:4]))
    total = lambda x: lax.associative_scan(xp.add, x, reverse=True).sum()
    assert_close(run(ax.grad(total))(X), np.array([1.0, 2, 3]))


@pytest.mark.parametrize("method, shapes", [("sequential", [()] * 3), ("broadcast_all", [(3,)])])
def test_pure_callback_under_vmap(run, method, shapes):
    seen = []

    def on_host(x, scale):
        seen.append(scale.shape)
        return scale * np.sinh(x)

    f = lambda x: ax.pure_callback(on_host, x, x, scale=2.0, vmap_method=method)
    assert_close(run(ax.vmap(f))(X), 2 * np.sinh(X))
    assert seen == shapes


def test_pure_callback_reports_what_goes_wrong(run):
    with pytest.raises(ZeroDivisionError):
        run(lambda x: ax.pure_callback(lambda x: 1 // 0, x, x))(X)
    with pytest.raises(ax.ShapeError, match="declared"):
        run(lambda x: ax.pure_callback(lambda x: x[1:], x, x))(X)
    with pytest.raises(TypeError, match="custom_jvp"):
        run(ax.grad(lambda x: ax.pure_callback(np.sin, x, x)))(1.0)


def test_debug_print_runs_once_for_each_step_and_only_in_the_branch_taken(run, capsys):
    def step(total, x):
        lax.cond(x > 0, lambda: ax.debug.print("{:.1f} after {total}", x, total=total), lambda: None)
        return total + x * x, None

    assert_close(
        run(ax.grad(lambda xs: lax.scan(step, 0.0, xs)[0]))(np.array([1.0, -1, 2])), np.array([2.0, -2, 4])
    )
    assert capsys.readouterr().out == "1.0 after 0.0\n2.0 after 2.0\n"


def test_a_static_argument_is_traced_once_for_each_value():
    traces = []
    f = ax.jit(lambda x, k: traces.append(k) or x[:k].sum(), static_argnums=1)
    assert_close([f(X, 1), f(X, 2), f(2 * X, k=1)], [0.3, -0.9, 0.6])
    assert traces[:2] == [1, 2]
    assert f(2 * X, 2) == 2 * f(X, 2)
    assert traces.count(2) == 1


def test_has_aux_passes_anything_through():
    f = lambda x: (xp.sum(x * x), {"name": "loss", "twice": 2 * x})
    (value, aux), gradient = ax.value_and_grad(f, has_aux=True)(X)
    assert aux["name"] == "loss"
    assert_close([value, aux["twice"], gradient], [X @ X, 2 * X, 2 * X])
    assert_close(ax.vjp(f, X, has_aux=True)[2]["twice"], 2 * X)


def test_reverse_mode_through_while_loop(run):
    power_above_ten = lambda x: lax.while_loop(lambda y: y < 10, lambda y: y * x, 1.0)
    xs, trips = np.array([1.5, 2.0, 11.0]), np.array([6, 4, 1])
    assert_close(run(ax.vmap(ax.grad(power_above_ten)))(xs), trips * xs ** (trips - 1))
    assert_close(run(ax.grad(lambda xs: ax.vmap(power_above_ten)(xs).sum()))(xs), trips * xs ** (trips - 1))
    assert_close(run(ax.grad(ax.grad(power_above_ten)))(2.0), 48.0)


def test_reverse_mode_through_fori_loop_with_traced_bounds(run):
    f = lambda x, low, high: lax.fori_loop(low, high, lambda i, y: y * (x + i), 1.0)
    lows, highs = np.array([1, 0, 5]), np.array([3, 1, 2])
    assert_close(run(ax.vmap(ax.grad(f), (None, 0, 0)))(2.0, lows, highs), np.array([7.0, 1, 0]))


def test_conjugate_gradients_has_derivatives_of_every_order(run):
    def loss(solve, shift):
        return xp.sum(solve(A + xp.diag(shift), xp.cos(shift)) ** 2)

    on_trees = lambda a, b: cg(lambda v: {"x": a @ v["x"]}, {"x": b}, {"x": X}, tol=1e-14)[0]["x"]
    got, want = (ax.hessian(lambda shift, s=solve: loss(s, shift)) for solve in (on_trees, xp.linalg.solve))
    assert_close(run(got)(X), want(X), 1e-10)


def test_custom_linear_solve_transposes_a_matrix_that_is_not_symmetric(run):
    a = np.triu(A)
    by_matrix = lambda product, y: xp.linalg.solve(ax.jacfwd(product)(y), y)
    f = lambda a, b, *back: lax.custom_linear_solve(lambda x: a @ x, b, by_matrix, *back)
    got = run(ax.jacrev(lambda a, b: f(a, b, by_matrix), (0, 1)))(a, X)
    assert_close(got, ax.jacrev(xp.linalg.solve, (0, 1))(a, X))
    with pytest.raises(TypeError, match="transpose_solve"):
        ax.jacrev(f, 1)(a, X)


def test_ensure_compile_time_eval_lets_python_use_a_value():
    def f(x):
        with ax.ensure_compile_time_eval():
            count = int(xp.sum(xp.arange(3)))
        with ax.named_scope("tiling"):
            return xp.tile(x, count)

    assert ax.jit(ax.named_call(f))(X).shape == (9,)
