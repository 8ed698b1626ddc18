"""What the checks of the table share: comparing results, and deriving more functions from a row's."""

import numpy as np

import anyshape as ax
import anyshape.numpy as xp


def is_inexact(x):
    return x.dtype.kind in "fc"


def arrays_in(tree):
    return [np.asarray(leaf) for leaf in ax.tree.leaves(tree)]


def assert_same(got, want, rtol, note=""):
    """Equal shapes and dtypes, and values that are equal or, for floats, close."""
    for position, (x, y) in enumerate(zip(arrays_in(got), arrays_in(want), strict=True)):
        where = f"in result {position} {note}"
        if is_inexact(y):
            scale = np.abs(y[np.isfinite(y)]).max(initial=1e-3)
            np.testing.assert_allclose(x, y, rtol, rtol * scale, err_msg=where, strict=True)
        else:
            np.testing.assert_array_equal(x, y, where, strict=True)


def padded(x, shape, fill):
    result = np.full(shape, fill, x.dtype)
    result[tuple(map(slice, x.shape))] = x
    return result


def poisoned(x, shape):
    """`x` padded with values that would show if they were read."""
    return padded(x, shape, np.nan if is_inexact(x) else True if x.dtype == bool else np.iinfo(x.dtype).max)


def results_of(row):
    """The row's function, giving a flat list of arrays."""
    return lambda *args: [xp.asarray(y) for y in ax.tree.leaves(row.f(*map(xp.asarray, args)))]


def score(results):
    """A scalar to which each element gives its own slope, and to which zeros add nothing."""
    parts = [
        part
        for y in results
        if is_inexact(y)
        for part in ([y.real, 2 * y.imag] if y.dtype.kind == "c" else [y])
    ]
    return sum((xp.sum(part + part * part, dtype=float) for part in parts), xp.zeros(()))


def of_floats(f, args):
    """`f` as a function of those of `args` that are floats, and those."""

    def partial(*floats):
        given = iter(floats)
        return f(*(next(given) if is_inexact(x) else x for x in args))

    return partial, [x for x in args if is_inexact(x)]


def with_gradient(f, smooth, total=score):
    """A function that gives the results of `f`, then if `smooth` the gradient of their `total`."""

    def both(*args):
        partial, floats = of_floats(f, args)
        if not (smooth and floats):
            return f(*args), []
        scored = lambda floats: (total(results := partial(*floats)), results)
        gradient, results = ax.grad(scored, has_aux=True)(floats)
        return results, gradient

    return both
