"""Every row of the table of operations, through every check.

Compiling is what costs, so by default a row gets one of the three forms of the law, and neighbouring rows get
the others. `pytest -m thorough` runs the rest.
"""

import importlib
import inspect
import pkgutil
import re
import warnings

import numpy as np
import pytest
from table import areas
from table.checks import (
    arrays_in,
    assert_same,
    is_inexact,
    of_floats,
    padded,
    poisoned,
    results_of,
    score,
    with_gradient,
)
from table.row import CAPACITY

import anyshape as ax
import anyshape.numpy as xp
from anyshape.errors import ConcretizationTypeError
from anyshape.numpy import _replay

AREAS = areas()
ROWS = [row for area in AREAS for row in area.ROWS]
MODULES = sorted({name for area in AREAS for name in getattr(area, "MODULES", ())})
SIZE_ERRORS = (ValueError, IndexError)


def rows(condition=lambda row: True):
    chosen = [row for row in ROWS if condition(row)]
    return pytest.mark.parametrize("row", chosen, ids=[row.name for row in chosen])


def rows_for_the_law(turn):
    """It is the turn of a row by its place in its area, so a new row moves no other area's."""
    chosen = [
        pytest.param(row, id=row.name, marks=() if place % 3 == turn else pytest.mark.thorough)
        for area in AREAS
        for place, row in enumerate(filter(takes_any_size, area.ROWS))
    ]
    return pytest.mark.parametrize("row", chosen)


def has_floats(row):
    return any(map(is_inexact, row.draw(CAPACITY)))


def takes_any_size(row):
    return row.size_names and not (row.fixed or row.eager)


def plain(row, args):
    """The results and the gradient, from the evaluator that shares nothing with the compiler."""
    with ax.disable_jit():
        return with_gradient(results_of(row), row.smooth)(*args)


def specs(row, symbolic=CAPACITY):
    """The row's specs, in which the names that are not `symbolic` are fixed at their capacity."""
    fix = lambda match: match[0] if match[0] in symbolic else str(CAPACITY[match[0]])
    return [f"({re.sub('[a-z]+', fix, arg.spec)})" for arg in row.args]


def resolve(name):
    module, _, function = f"anyshape.{name}".rpartition(".")
    return getattr(importlib.import_module(module), function)


def test_every_module_of_array_functions_is_in_the_table():
    def public(name):
        module = importlib.import_module(f"anyshape.{name}")
        inner = [f"{name}.{found.name}" for found in pkgutil.iter_modules(getattr(module, "__path__", []))]
        functions = [x for x in getattr(module, "__all__", []) if callable(getattr(module, x))]
        return [name] * bool(functions) + [x for each in inner if "._" not in each for x in public(each)]

    assert (
        sorted(["ops", *(x for top in ("lax", "nn", "numpy", "random", "scipy") for x in public(top))])
        == MODULES
    )


@pytest.mark.parametrize("module", MODULES)
def test_every_public_function_has_a_row(module):
    exempt = [name for area in AREAS for names in getattr(area, "EXEMPT", {}) for name in names.split()]
    known = {id(resolve(name)) for name in (*exempt, *(name for row in ROWS for name in row.functions))}
    public = {
        name: resolve(f"{module}.{name}") for name in importlib.import_module(f"anyshape.{module}").__all__
    }
    functions = {
        name: value for name, value in public.items() if callable(value) and not inspect.isclass(value)
    }
    assert [name for name, function in functions.items() if id(function) not in known] == []


@rows()
def test_eager_agrees_with_the_reference(row):
    for sizes in row.trial_sizes():
        args = row.draw(sizes)
        with warnings.catch_warnings(action="ignore"):
            want = row.reference(*(x.copy() for x in args))
        assert_same(results_of(row)(*args), want, row.rtol, f"at {sizes}")


@rows(lambda row: row.single and has_floats(row))
def test_single_precision_stays_single(row):
    def narrowed(x):
        return x.astype({"f": np.float32, "c": np.complex64}[x.dtype.kind]) if is_inexact(x) else x

    args = [narrowed(x) for x in row.draw(CAPACITY)]
    with ax.disable_jit():
        want = results_of(row)(*(x.astype(wide.dtype) for x, wide in zip(args, row.draw(CAPACITY))))
        assert_same(results_of(row)(*args), list(map(narrowed, arrays_in(want))), max(1e-4, row.rtol))


@rows(lambda row: row.smooth and has_floats(row))
def test_derivatives_agree_with_differences(row):
    rng, step = np.random.default_rng(1), 1e-6
    f, primals = of_floats(lambda *args: list(filter(is_inexact, results_of(row)(*args))), row.draw(CAPACITY))

    def direction(x):
        real, imaginary = rng.standard_normal((2, *x.shape))
        return np.asarray(real + 1j * imaginary if x.dtype.kind == "c" else real, x.dtype)

    def pairing(xs, ys):
        return sum(np.sum(x * y).real for x, y in zip(arrays_in(xs), arrays_in(ys), strict=True))

    tangents = list(map(direction, primals))
    with ax.disable_jit():
        above, below = (arrays_in(f(*(x + h * t for x, t in zip(primals, tangents)))) for h in (step, -step))
        results, forward = ax.jvp(f, primals, tangents)
        cotangents = [direction(y) * np.isfinite(y) for y in arrays_in(results)]
        reverse = ax.vjp(f, *primals)[1](cotangents)
    # A result that is infinite or NaN has no derivative to compare.
    finite = lambda ys: [np.where(np.isfinite(y), dy, 0) for y, dy in zip(arrays_in(results), arrays_in(ys))]
    with np.errstate(invalid="ignore"):
        differences = [(high - low) / (2 * step) for high, low in zip(above, below)]
    assert_same(finite(forward), finite(differences), max(1e-6, row.rtol / step))
    np.testing.assert_allclose(pairing(reverse, tangents), pairing(cotangents, finite(forward)), 1e-9, 1e-10)


@rows(lambda row: row.args and not row.eager)
def test_vmap_agrees_with_a_loop(row):
    f, items = results_of(row), [row.draw(CAPACITY, seed) for seed in range(3)]
    everything = tuple(range(len(row.args)))
    for mapped in {everything, *((position,) for position in everything)}:
        calls = [[item[k] if k in mapped else items[0][k] for k in everything] for item in items]
        args = [np.stack(column) if k in mapped else column[0] for k, column in enumerate(zip(*calls))]
        with ax.disable_jit():
            got = ax.vmap(f, tuple(0 if k in mapped else None for k in everything))(*args)
            want = [np.stack(column) for column in zip(*(f(*call) for call in calls))]
        assert_same(got, want, row.rtol, f"with the arguments {mapped} mapped")


@rows(lambda row: not row.eager)
def test_compiled_agrees_with_eager(row):
    args = row.draw(CAPACITY)
    assert_same(ax.jit(with_gradient(results_of(row), row.smooth))(*args), plain(row, args), row.rtol)


@rows_for_the_law(0)
def test_law_under_jit_with_each_size_symbolic(row):
    for name in row.size_names:
        compiled = ax.jit(with_gradient(results_of(row), row.smooth), shapes=specs(row, [name]))
        for size in (0, 1, 3, CAPACITY[name]):
            args = row.draw(CAPACITY | {name: size})
            if size >= row.least:
                assert_same(compiled(*args), plain(row, args), row.rtol, f"at {name} = {size}")
                continue
            try:
                got = compiled(*args)
            except SIZE_ERRORS:
                continue
            assert_same(got, plain(row, args), row.rtol, f"at {name} = {size}")


@rows_for_the_law(1)
def test_law_under_mask(row):
    masked = ax.mask(results_of(row), specs(row))

    @ax.jit
    def compiled(args, sizes):
        return with_gradient(lambda *args: masked(args, sizes)[0], row.smooth)(*args)

    for sizes in row.trial_sizes():
        args = row.draw(sizes)
        got = arrays_in(compiled([poisoned(x, arg.shape(CAPACITY)) for x, arg in zip(args, row.args)], sizes))
        want = [padded(y, x.shape, 0) for x, y in zip(got, arrays_in(plain(row, args)), strict=True)]
        assert_same(got, want, row.rtol, f"at {sizes}")


def over_ragged(row, calls):
    """The row mapped over a batch of `calls`, with its gradient, and that batch."""

    def batch(arg, items):
        larger = arg.shape({name: size + 1 for name, size in CAPACITY.items()})
        axes = [axis for axis, size in enumerate(arg.shape(CAPACITY)) if size != larger[axis]]
        return ax.ragged(items, axes) if axes else np.stack(items)

    def with_score(*args):
        results = results_of(row)(*args)
        return results, score(results)

    return with_gradient(ax.vmap(with_score), row.smooth, lambda out: xp.sum(out[1])), list(
        map(batch, row.args, zip(*calls))
    )


@rows_for_the_law(2)
def test_law_under_vmap_over_ragged(row):
    calls = [row.draw(sizes) for sizes in row.trial_sizes()]
    f, batches = over_ragged(row, calls)
    (results, _), gradient = ax.jit(f)(*batches)
    for item, args in enumerate(calls):
        assert_same([y[item] for y in (*results, *gradient)], plain(row, args), row.rtol, f"in item {item}")


@rows(lambda row: row.fixed or row.eager)
def test_what_cannot_be_traced_says_so(row):
    with pytest.raises((ax.ShapeError, ConcretizationTypeError), match=r"run.time|not known while tracing"):
        ax.jit(results_of(row), shapes=specs(row) if row.fixed else None)(*row.draw(CAPACITY))


@rows()
def test_a_replay_on_other_values_gives_the_bits_of_the_general_path(row, monkeypatch):
    def outcome(seed):
        results = ax.tree.leaves(row.f(*map(xp.asarray, row.draw(CAPACITY, seed))))
        return [(x.type, x.tobytes()) if isinstance(x, ax.Array) else x for x in results]

    with monkeypatch.context() as patch:
        patch.setattr(_replay, "_LARGEST_ARRAY", -1)
        expected = outcome(1)
    monkeypatch.setattr(_replay, "_CALLS_BEFORE_TRACING", 0)
    outcome(0)
    np.testing.assert_equal(outcome(1), expected)
