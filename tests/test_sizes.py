"""The three forms of run-time size, nested in each other and in every transform, and their errors."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import anyshape as ax
import anyshape.numpy as xp
from anyshape import ShapeError, lax
from anyshape.errors import ConcretizationTypeError

rng = np.random.default_rng(0)
SERIES = [rng.normal(size=n) for n in (3, 0, 6, 1, 4)]
LENGTHS = np.array([len(x) for x in SERIES])
PADDED = np.stack([np.pad(x, (0, 6 - len(x)), constant_values=np.nan) for x in SERIES])
WAYS = pytest.mark.parametrize(
    "wrap", [lambda f: f, ax.jit, ax.disable_jit()], ids=["eager", "jit", "python"]
)


def energy(scale, x):
    return xp.sum(xp.sin(scale * xp.cumsum(x)))


masked_energy = ax.mask(energy, ["", "n"], "")


def plain_total(scale):
    return sum(energy(scale, x) for x in SERIES)


def line_of(function):
    return f"{__file__}:{inspect.getsourcelines(function)[1]}"


@WAYS
def test_mask_in_mask_with_one_name_for_two_sizes(wrap):
    inner = ax.mask(lambda x: x[::-1], ["n"], "n")
    outer = ax.mask(lambda x: inner([x], {"n": x.shape[0] // 2}) + x, ["n"], "n")
    assert_array_equal(wrap(outer)([np.arange(8.0)], {"n": 5}), [1, 1, 2, 3, 4, 0, 0, 0])
    with pytest.raises(ShapeError, match="n is 6, outside its capacity, 0 to 5"):
        wrap(ax.mask(lambda x: inner([x], {"n": 6}), ["n"], "n"))([np.arange(8.0)], {"n": 5})


@WAYS
def test_vmap_of_mask_in_scan(wrap):
    def total(scale):
        batch = lambda scale: ax.vmap(lambda x, n: masked_energy([scale, x], {"n": n}))(PADDED, LENGTHS).sum()
        return lax.scan(lambda s, _: (batch(s), None), scale, length=2)[0]

    want = ax.value_and_grad(lambda scale: plain_total(plain_total(scale)))(0.3)
    assert_allclose(wrap(ax.value_and_grad(total))(0.3), want)


def test_transforms_of_jit_with_shapes_trace_once():
    traces = []
    f = ax.jit(lambda scale, x: (traces.append(None), energy(scale, x))[1], shapes=[None, "n"])
    for x in SERIES:
        assert_allclose(ax.grad(f, 1)(0.3, x), ax.grad(energy, 1)(0.3, x))
        assert_allclose(ax.grad(ax.grad(f))(0.3, x), ax.grad(ax.grad(energy))(0.3, x))
        assert_allclose(ax.vmap(f, (None, 0))(0.3, np.stack([x, -x])), [energy(0.3, x), energy(0.3, -x)])
    assert_allclose(ax.vmap(f, (None, 0))(0.3, ax.ragged(SERIES)), [energy(0.3, x) for x in SERIES])
    assert len(traces) == 1


@WAYS
def test_ragged_under_jvp_and_hessian(wrap):
    total = lambda scales: ax.vmap(lambda x: energy(scales[0], x * scales[1]))(ax.ragged(SERIES)).sum()
    plain, point = lambda scales: plain_total(scales[0] * scales[1]), np.array([0.3, 1.7])
    assert_allclose(wrap(lambda p: ax.jvp(total, (p,), (p,)))(point), ax.jvp(plain, (point,), (point,)))
    assert_allclose(wrap(ax.hessian(total))(point), ax.hessian(plain)(point))


@WAYS
def test_a_dense_map_around_a_ragged_one(wrap):
    scales, f = np.array([0.3, -1.0, 2.0]), ax.vmap(ax.vmap(energy, (None, 0)), (0, None))
    assert_allclose(wrap(f)(scales, ax.ragged(SERIES)), [[energy(s, x) for x in SERIES] for s in scales])
    slopes = wrap(ax.grad(lambda scales, batch: f(scales, batch).sum()))(scales, ax.ragged(SERIES))
    assert_allclose(slopes, [ax.grad(plain_total)(scale) for scale in scales])


@WAYS
def test_a_ragged_map_around_another(wrap):
    closeness = lambda x, y: xp.sum(xp.exp(-((x[:, None] - y) ** 2)))
    f = lambda batch: ax.vmap(lambda x: ax.vmap(lambda y: closeness(x, y))(batch))(batch)
    assert_allclose(wrap(f)(ax.ragged(SERIES)), [[closeness(x, y) for y in SERIES] for x in SERIES])


def test_a_symbolic_batch_axis():
    f = ax.jit(ax.vmap(lambda x, n: masked_energy([0.3, x], {"n": n})), shapes=["(b, capacity)", "b"])
    for count in (0, 2, 5):
        assert_allclose(f(PADDED[:count], LENGTHS[:count]), [energy(0.3, x) for x in SERIES[:count]])


def test_specs_may_be_pytrees_with_leading_axes():
    f = lambda data, rest: {"y": data["x"] @ data["w"] + sum(x.sum() for x in rest)}
    data, specs = {"x": np.ones((2, 5, 4)), "w": np.ones(4)}, [{"x": "(..., n, m)", "w": "m"}, "n"]
    assert_array_equal(ax.jit(f, shapes=specs)(data, (np.ones(5), np.ones(5)))["y"], np.full((2, 5), 14))
    out = ax.mask(f, specs, {"y": "(..., n)"})([data, (np.ones(5),)], {"n": 2, "m": 3, "unused": 9})
    assert_array_equal(out["y"], [[5, 5, 0, 0, 0]] * 2)


def test_a_result_is_padded_to_a_bound_of_its_size():
    out, real = ax.mask(lambda x, y: x[y.shape[0] :], ["n", "m"])(
        [np.arange(5), np.ones(4)], {"n": 4, "m": 1}
    )
    assert_array_equal(out, [1, 2, 3, 0, 0])
    assert real.shape == (3,)


def test_a_loop_with_a_run_time_trip_count_compiles_for_every_size():
    f = ax.jit(
        ax.grad(lambda x: lax.fori_loop(1, x.shape[0], lambda i, t: t * x[i] + x[i - 1], 0.0)), shapes=["n"]
    )
    assert_array_equal(f(np.array([2.0, 3, 5])), [5, 1, 2])
    assert_array_equal(f(np.ones(0)), [])


@pytest.mark.parametrize(
    "function, error, advice",
    [
        (lambda x: len(x), ConcretizationTypeError, r"x.shape\[0\]"),
        (lambda x: list(x), ConcretizationTypeError, "lax.scan"),
        (lambda x: range(x.shape[0]), ConcretizationTypeError, "lax.fori_loop"),
        (lambda x: x if x.shape[0] > 3 else -x, ShapeError, "lax.cond"),
        (lambda x: x if x.sum() > 3 else -x, ConcretizationTypeError, "lax.cond"),
    ],
)
def test_python_cannot_use_a_size(function, error, advice):
    with pytest.raises(error, match=advice) as caught:
        ax.jit(function, shapes=["n"])(np.ones(5))
    assert line_of(function) in str(caught.value)


@pytest.mark.parametrize(
    "branch", [lambda n: n == 1, lambda n: [True, False][n != 1], lambda n: not n - 1, lambda n: n in (1, 7)]
)
def test_a_python_branch_on_a_size_is_guarded(branch):
    f = ax.jit(lambda x: -x if branch(x.shape[0]) else x, shapes=["n"])
    assert_array_equal(f(np.ones(2)), np.ones(2))
    with pytest.raises(ShapeError, match="traced on the assumption"):
        f(np.ones(1))


@WAYS
def test_a_failed_guard_names_the_operation_line_sizes_and_item(wrap):
    add = lambda x, y: x + y
    others = [np.ones(n) for n in (3, 0, 5, 1, 9)]
    with pytest.raises(ShapeError, match=r"add cannot broadcast .* 5 and 6 differ.* item 2 ") as caught:
        wrap(ax.vmap(add))(ax.ragged(SERIES), ax.ragged(others))
    assert line_of(add) in str(caught.value)


@pytest.mark.parametrize("count", [12, 30_000])
def test_the_lowest_failing_item_is_reported(count):
    """Later items fail an earlier check, and are longer, so they are taken first."""

    def f(x, early, late):
        return x[early] + lax.scan(lambda c, v: (xp.tanh(c + v), None), 0.0, x)[0] + x[late]

    early, late = np.zeros(count, int), np.zeros(count, int)
    early[[6, 7, count - 1]], late[5] = 99, -50
    batch = ax.ragged([np.ones(4 + (item > 5)) for item in range(count)])
    with pytest.raises(IndexError, match=r"Index -50 .* size 4.* item 5 "):
        ax.jit(ax.vmap(f))(batch, early, late)


@WAYS
def test_a_check_fails_only_where_it_runs(wrap):
    first = lambda x: lax.cond(xp.asarray(x.shape[0]) > 0, lambda: x[0], lambda: -1.0)
    assert_array_equal(wrap(ax.vmap(first))(ax.ragged(SERIES)), [x[0] if len(x) else -1 for x in SERIES])
    shifted = lambda x: lax.scan(lambda c, v: (c + v - x[0], None), 0.0, x)[0]
    assert_allclose(
        wrap(ax.vmap(shifted))(ax.ragged(SERIES)),
        [x.sum() - len(x) * x[:1].sum() for x in SERIES],
        atol=1e-14,
    )


@WAYS
def test_a_check_survives_when_its_result_is_unused(wrap):
    with pytest.raises(IndexError, match="item 1 "):
        wrap(ax.vmap(lambda x: (x[0], x.sum())[1]))(ax.ragged(SERIES))


def test_arguments_that_contradict_their_specs():
    with pytest.raises(ShapeError, match=r"\(4,\) does not fit the spec \(n,\): 4 should be 3, as n = 3"):
        ax.jit(xp.dot, shapes=["n", "n"])(np.ones(3), np.ones(4))
    with pytest.raises(ShapeError, match="does not fit"):
        ax.jit(xp.sum, shapes=["2 * n"])(np.ones(3))
    with pytest.raises(ShapeError, match="n = -1"):
        ax.jit(xp.sum, shapes=["n + 2"])(np.ones(1))
    with pytest.raises(ShapeError, match="has 2 axes"):
        ax.jit(xp.sum, shapes=["(n, 3)"])(np.ones(3))
    with pytest.raises(TypeError, match="a list with a spec for each argument"):
        ax.jit(xp.sum, shapes="n")(np.ones(3))
    with pytest.raises(ShapeError, match="use the size n"):
        masked_energy([1.0, np.ones(3)], {"m": 1})


def test_a_declared_result_is_guarded_at_small_sizes():
    tail = ax.mask(lambda x: x[1:], ["n"], "n - 1")
    assert_array_equal(tail([np.arange(3)], {"n": 2}), [1, 0])
    with pytest.raises(ShapeError, match="Output shapes should be"):
        tail([np.arange(3)], {"n": 0})


def test_a_negative_size_is_refused():
    with pytest.raises(ShapeError, match="cannot be negative"):
        ax.jit(lambda x: xp.zeros(x.shape[0] - 2), shapes=["n"])(np.ones(1))


def test_a_slice_of_one_row_broadcasts():
    f = lambda x, y: (x - x[:1], x[:, -1:] * x, y[:1] + x[:, 0])
    compiled = ax.jit(f, shapes=["(n, m)", "k"])
    for shape in [(0, 2), (1, 1), (4, 3)]:
        x, y = rng.normal(size=shape), rng.normal(size=2)
        ax.tree.map(assert_array_equal, compiled(x, y), f(x, y))
    with pytest.raises(ShapeError, match="an axis is empty"):
        compiled(x, y[:0])


def test_numpy_can_take_the_root_or_logarithm_of_a_size():
    f = ax.jit(lambda x: x / np.sqrt(x.shape[0]) + np.log2(x.shape[0]), shapes=["n"])
    assert_array_equal(f(np.ones(4, np.float32)), np.full(4, 2.5, np.float32), strict=True)


@pytest.mark.parametrize(
    "function",
    [
        xp.unstack,
        lambda x: xp.split(x, x.shape[0]),
        lambda x: x[:: x.shape[0]],
        lambda x: xp.arange(0.0, x.shape[0], 0.5),
        lambda x: xp.diff(x, x.shape[0]),
        lambda x: xp.linalg.matrix_power(xp.eye(2), x.shape[0]),
    ],
)
def test_what_cannot_be_a_run_time_size_says_so(function):
    with pytest.raises((ShapeError, ConcretizationTypeError), match=r"run.time"):
        ax.jit(function, shapes=["n"])(np.ones(3))
