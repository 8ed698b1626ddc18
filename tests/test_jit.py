"""`jit` calls take a short cut after the first. It must never serve a call that is not its own."""

import collections
import dataclasses
import functools
import inspect
import pickle

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax, random
from anyshape.api import dispatch, traces

Pair = collections.namedtuple("Pair", "first second")
X = np.arange(3.0)


@dataclasses.dataclass(frozen=True)
class Layer:
    weight: object
    name: str = dataclasses.field(default="layer", metadata={"static": True})


def summary(tree):
    leaves, structure = ax.tree.flatten(tree)
    arrays = [leaf.values if isinstance(leaf, ax.Ragged) else xp.asarray(leaf) for leaf in leaves]
    shapes = [[item.shape for item in leaf] for leaf in leaves if isinstance(leaf, ax.Ragged)]
    return structure, shapes, [(x.tolist(), x.dtype, x.weak_type) for x in arrays]


# Each differs from some other in one respect only.
ARGUMENTS = [
    1.5, 1, True, 1j, np.float64(1.5), np.float32(1.5), np.array(1.5), xp.asarray(1.5), xp.float64(1.5), None,
    X, X[:2], X[None], X[::-1], X.astype(">f8"), X.astype(int), xp.asarray(X), xp.ones(3), xp.ones(3, "f4"),
    (), [], {}, (X,), [X], (X, X), (X, None), (X, (X,)), Pair(X, X), {"a": X}, {"b": X}, {"a": X, "b": 1.0},
    collections.OrderedDict(a=X), collections.deque([X]), Layer(X), Layer(X, "other"), Layer([X]),
    ax.ragged([X, X[:1]]), ax.ragged([X]), ax.ragged([X[:, None]]), ax.ragged([X[None]], 1),
    ax.ragged([X.astype("f4")]), {"'); raise SystemExit #\n": X},
]  # fmt: skip


def test_no_entry_takes_the_arguments_of_another():
    identity = lambda x: x
    for first in ARGUMENTS:
        compiled = ax.jit(identity)
        compiled(first)
        entry = compiled._local.latest
        assert summary(entry((first,), {})) == summary(first)
        for other in ARGUMENTS:
            result = entry((other,), {})
            assert result is dispatch.MISS or summary(result) == summary(other)


def test_repeated_calls_take_no_general_path(monkeypatch):
    compiled, calls = ax.jit(lambda x: x), [(x,) for x in ARGUMENTS]
    expected = [summary(compiled(*args)) for args in calls]
    monkeypatch.setattr(traces.Traces, "find", None)
    assert [summary(compiled(*args)) for args in calls] == expected


def test_new_run_time_sizes_take_no_general_path(monkeypatch):
    function = lambda a, b, batch: (a[1:].sum(0), b[::2], ax.vmap(lambda x: x[1:])(batch))
    compiled = ax.jit(function, shapes=["(n + 1, m)", "2 * n + m", None])
    arguments = lambda n, m: (np.ones((n + 1, m)), np.arange(2.0 * n + m), ax.ragged([X[:m]] * n + [X]))
    compiled(*arguments(1, 2))
    with monkeypatch.context() as patch:
        patch.setattr(traces.Traces, "find", None)
        for n, m in [(0, 0), (3, 1), (2, 3)]:
            assert summary(compiled(*arguments(n, m))) == summary(function(*arguments(n, m)))
    for a, b in [(np.ones((2, 2)), np.ones(5)), (np.ones((0, 2)), np.ones(0)), (np.ones(2), np.ones(4))]:
        with pytest.raises(ax.ShapeError):
            compiled(a, b, ax.ragged([X]))


def test_ragged_batches_that_stop_sharing_sizes():
    both = ax.jit(ax.vmap(lambda x, y: x.sum() + 10 * y.sum()))
    a, b = ax.ragged([[1.0], [1.0, 1.0]]), ax.ragged([[1.0, 1.0], [1.0]])
    assert [both(x, y).tolist() for x, y in [(a, a), (a, b), (b, b)]] == [[11, 22], [21, 12], [22, 11]]
    with pytest.raises(ax.ShapeError):
        both(a, ax.ragged([X]))


def test_the_order_of_a_dict_is_the_callers():
    values = ax.jit(lambda d, **more: [*d.values(), *more.values()])
    assert values({"a": 1, "b": 2}, c=3, e=4) == [1, 2, 3, 4]
    assert values({"b": 2, "a": 1}, c=3, e=4) == [2, 1, 3, 4]
    assert values({"b": 2, "a": 1}, e=4, c=3) == [2, 1, 4, 3]
    assert list(ax.jit(lambda: {"b": 1, "a": 2})()) == ["b", "a"]


def test_static_arguments_that_are_equal_but_act_differently():
    @dataclasses.dataclass(unsafe_hash=True)
    class Settings:
        scale: int

    shown = ax.jit(lambda s: np.frombuffer(repr(s).encode(), np.uint8), static_argnums=0)
    settings = Settings(1)
    for value in [1, 1.0, True, 0.0, -0.0, (1,), (1.0,), settings, settings]:
        settings.scale += 1
        assert bytes(shown(value).tolist()).decode() == repr(value)


def test_static_arguments_by_position_or_name():
    head = ax.jit(lambda x, n, *, step=1: x[:n:step], static_argnums=1, static_argnames="step")
    last = ax.jit(lambda x, n: x[:n], static_argnums=np.int64(-1))
    assert last(X, 1).size == last(X, n=1).size == 1
    assert [head(X, 2).size, head(X, n=1).size, head(n=3, x=X, step=2).size] == [2, 1, 2]


def test_specs_follow_parameters_that_are_passed_by_name():
    traced = []
    scaled = ax.jit(lambda x, y=2.0: traced.append(None) or x * y, shapes=["n", "n"])
    assert [scaled(X[:n], y=X[:n]).sum() for n in (2, 3)] == [1, 5] and len(traced) == 1
    assert scaled(X).sum() == 6


def test_a_change_of_the_default_float_is_seen(monkeypatch):
    zero = ax.jit(lambda: xp.zeros(()))
    assert zero().dtype == np.float64
    monkeypatch.setattr(ax.config, "default_float", np.dtype("float32"))
    assert zero().dtype == np.float32


def test_clearing_the_cache():
    scale = [1]
    scaled = ax.jit(lambda x: x * scale[0])
    scaled(1)
    scale[0] = 2
    assert scaled(1) == 1
    scaled.clear_cache()
    assert scaled(1) == 2


def test_dataclasses_and_named_tuples_are_pytrees():
    @dataclasses.dataclass
    class Model:
        layer: Layer
        pair: Pair

        def __post_init__(self):
            self.pair = Pair(2 * self.pair.first, self.pair.second)

    model = Model(Layer(X, "hidden"), Pair(1.0, 3.0))
    slope = ax.jit(ax.grad(lambda m: m.layer.weight.sum() * m.pair.first * m.pair.second))(model)
    assert (slope.layer.name, slope.layer.weight.tolist(), slope.pair) == ("hidden", [6, 6, 6], (9, 6))
    assert ax.vmap(lambda layer: layer.weight + 1, [Layer(0)])(Layer(X)).tolist() == [1, 2, 3]
    paths = [ax.tree_util.keystr(path) for path, _ in ax.tree.leaves_with_path(model)]
    assert paths == [".layer.weight", ".pair.first", ".pair.second"]
    assert ax.tree.leaves(model, is_leaf=lambda x: isinstance(x, Layer))[0] is model.layer
    ax.tree_util.register_dataclass(Model, ["layer"], ["pair"])
    assert len(ax.tree.leaves(model)) == 1


def test_a_dataclass_keeps_what_post_init_added():
    @dataclasses.dataclass
    class Scaled:
        x: object

        def __post_init__(self):
            self.twice = 2 * self.x

        @functools.cached_property
        def label(self):
            return "not a child"

    scaled = Scaled(2.0)
    assert scaled.label and ax.jit(lambda s: s.x + s.twice)(scaled) == 6


def test_habits_from_jax():
    assert ax.jit(lambda x: isinstance(x, ax.Array))(1.0)
    assert lax.while_loop(lambda c: c < 3, lambda c: c + 1, 0) == 3
    assert lax.while_loop(lambda c: False, lambda c: c + 1, 0) == 0
    assert lax.cond(True, lambda: 1, lambda: 2.0) == 1
    step = lambda key, _: (random.split(key)[0], random.normal(key))
    assert len(set(lax.scan(step, random.PRNGKey(0), length=3)[1].tolist())) == 3
    assert ax.jit(functools.partial(xp.sum, axis=0))(np.eye(2)).tolist() == [1, 1]
    assert functools.partial(ax.jit, static_argnums=1)(lambda x, n: x[:n])(X, 2).size == 2


def test_decorators_with_arguments():
    @ax.jit(static_argnames="n")
    @ax.custom_jvp(nondiff_argnums=[1])
    def power(x, n):
        """Documented."""
        return x**n

    @ax.vmap(in_axes=(0, None))
    @ax.grad(argnums=0)
    @ax.checkpoint(static_argnums=1)
    def slopes(x, n):
        return x**n

    assert power(2.0, n=3) == 8 and slopes(X, 2).tolist() == [0, 2, 4]
    assert power.__doc__ == "Documented." and list(inspect.signature(slopes).parameters) == ["x", "n"]


def test_methods():
    @dataclasses.dataclass
    class Scale:
        factor: float

        @ax.jit
        def apply(self, x):
            return self.factor * x

        @ax.grad
        def slope(self, x):
            return self.apply(x)

    assert Scale(2.0).apply(3.0) == 6 and Scale(2.0).slope(3.0) == Scale(3.0)


@ax.jit
@ax.grad
def decorated(x):
    return x**2


def test_transformed_functions_can_be_pickled():
    copy = lambda function: pickle.loads(pickle.dumps(function))
    assert copy(decorated)(3.0) == 6 and copy(decorated)._local is decorated._local
    assert copy(ax.jit(ax.vmap(ax.grad(xp.square)), shapes=["n"]))(X).tolist() == [0, 2, 4]
    assert copy(ax.hessian(xp.square))(1.0) == 2
    assert copy(ax.mask(xp.sum, ["n"], ""))([X], {"n": 2}) == 1
