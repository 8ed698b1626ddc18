"""Reductions, statistics, products and sampled functions."""

import numpy as np

from .row import (
    bools,
    complexes,
    each_like_numpy,
    integers,
    like_numpy,
    one_of,
    positive,
    reals,
    uniform,
)


def with_nans(spec):
    """Reals of which about a third are NaN, but never the first of a row."""
    return reals(spec).map(lambda x: np.where((x > 0.5) & (np.arange(x.shape[-1]) > 0), np.nan, x))


def rising(spec):
    return positive(spec).map(np.cumsum)


def over_axes(function, x):
    return function(x), function(x, axis=0), function(x, axis=-1, keepdims=True)


def along_rows(function, x):
    return function(x, axis=1)


ROWS = [
    each_like_numpy("sum prod mean", reals("n, m"), call=over_axes),
    each_like_numpy("max min ptp", reals("n, m"), call=over_axes, least=1),
    each_like_numpy(
        "argmax argmin",
        one_of("n, m", [0.0, 1.0, 2.0, -np.inf, np.nan]),
        call=over_axes,
        least=1,
        smooth=False,
    ),
    each_like_numpy("all any count_nonzero sum", bools("n, m"), call=over_axes),
    each_like_numpy("sum prod cumsum mean var", complexes("n, 3"), call=along_rows, note="complex"),
    like_numpy(
        "sum: options",
        lambda xp, x, keep: (
            xp.sum(x, (0, 1), initial=2.0, where=keep),
            xp.max(x, 0, initial=-0.5, where=keep),
            xp.mean(x, 1, where=keep),
            xp.all(x > 0, where=keep),
            xp.sum(x * 3, dtype=xp.int32),
        ),
        reals("n, m"),
        bools("m"),
    ),
    like_numpy(
        "var",
        lambda xp, x: (xp.var(x, 0), xp.std(x, ddof=1), xp.var(x, 1, mean=x[:, :1], correction=1)),
        reals("n, 3"),
        least=1,
    ),
    like_numpy(
        "average",
        lambda xp, x, w: (xp.average(x, 1, w, returned=True), xp.average(x, weights=x * x), xp.average(x, 0)),
        reals("n, m"),
        positive("m"),
        least=1,
    ),
    like_numpy(
        "cov",
        lambda xp, x, w: (
            xp.cov(x, rowvar=False),
            xp.cov(x.T, x[:, 0], aweights=w),
            xp.corrcoef(x.T),
            xp.cov(w, bias=True),
        ),
        reals("n, 2"),
        positive("n"),
        least=2,
        single=False,
        rtol=1e-10,
    ),
    like_numpy(
        "cumsum",
        lambda xp, x: (
            xp.cumsum(x),
            xp.cumprod(x, 0),
            xp.cumulative_sum(x, axis=1, include_initial=True),
            xp.cumulative_prod(x, axis=1),
        ),
        reals("n, m"),
    ),
    like_numpy(
        "add: methods",
        lambda xp, x: (
            xp.add.reduce(x),
            xp.multiply.accumulate(x, 1),
            xp.maximum.accumulate(x),
            xp.add.accumulate(x > 0),
            xp.logical_or.reduce(x > 1, 1),
            xp.subtract.outer(x, x[:, 0]),
        ),
        reals("n, 2"),
    ),
    each_like_numpy("nansum nanprod nancumsum nancumprod nanmean", with_nans("n, m"), call=along_rows),
    each_like_numpy(
        "nanmax nanmin nanargmax nanargmin nanvar nanstd", with_nans("2, n"), call=along_rows, least=1
    ),
    like_numpy(
        "median", lambda xp, x: (xp.median(x), xp.median(x, 0, keepdims=True)), reals("n, m"), least=1
    ),
    like_numpy(
        "quantile",
        lambda xp, x, q: (xp.quantile(x, q, 0), xp.percentile(x, 40, method="nearest")),
        reals("n, 2"),
        uniform("m", 0, 1),
        least=1,
    ),
    like_numpy(
        "nanquantile",
        lambda xp, x: (
            xp.nanquantile(x, 0.3, 1),
            xp.nanpercentile(x, 70, method="higher"),
            xp.nanmedian(x),
            xp.median(x, 1),
        ),
        with_nans("2, n"),
        least=1,
    ),
    like_numpy(
        "histogram",
        lambda xp, x, w: (
            xp.histogram(x, 3),
            xp.histogram(x, 4, (-1, 1), weights=w),
            xp.histogram_bin_edges(x, 2),
        ),
        reals("n"),
        positive("n"),
    ),
    like_numpy(
        "histogramdd",
        lambda xp, x: (
            xp.histogramdd(x, (2, 3), density=True),
            xp.histogram2d(x[:, 0], x[:, 1], [-1.0, 0.0, 2.0]),
        ),
        reals("n, 2"),
        least=1,
        single=False,
    ),
    like_numpy(
        "matmul",
        lambda xp, a, b, v: (xp.matmul(a, b), v @ b, a @ v, xp.matvec(a, v), xp.vecmat(v, b), xp.dot(v, v)),
        reals("2, n, m"),
        reals("1, m, k"),
        reals("m"),
    ),
    like_numpy(
        "dot",
        lambda xp, a, b: (
            xp.dot(a, b),
            xp.inner(a, a),
            xp.tensordot(a, b, ([1], [1])),
            xp.tensordot(a.T, a, 1),
            xp.dot(2, a),
        ),
        reals("n, m"),
        reals("2, m, 3"),
    ),
    each_like_numpy("vdot vecdot outer kron matmul", complexes("n"), complexes("n")),
    each_like_numpy("matmul kron", integers("n, m"), integers("m, 2"), note="integer"),
    like_numpy("matmul: bool", lambda xp, a: a @ a.T, bools("n, m")),
    like_numpy(
        "cross",
        lambda xp, a, b: (xp.cross(a, b), xp.cross(a.T, b, axisa=0, axisc=0)),
        reals("n, 3"),
        reals("3"),
    ),
    like_numpy(
        "einsum",
        lambda xp, a, b, v: (
            xp.einsum("ij,jk,i->k", a, b, v),
            xp.einsum("ij,jk", a, b),
            xp.einsum("ij,kl->jk", a, b),
            xp.einsum(a, [0, 1], v, [0], [1, 0]),
        ),
        reals("n, m"),
        reals("m, 3"),
        reals("n"),
    ),
    like_numpy(
        "einsum: diagonals and ellipses",
        lambda xp, a, b: (
            xp.einsum("...ii", a),
            xp.einsum("bii->ib", a),
            xp.einsum("...ij,...j->...i", a, b),
            xp.einsum("bij->", a),
        ),
        reals("m, n, n"),
        reals("2, 1, n"),
    ),
    like_numpy(
        "diff",
        lambda xp, x: (
            xp.diff(x, 2, 0),
            xp.diff(x, prepend=x, append=x[:, :1]),
            xp.diff(x > 0),
            xp.ediff1d(x, x.sum()),
            xp.unwrap(4 * x),
        ),
        reals("n, 3"),
    ),
    like_numpy(
        "gradient",
        lambda xp, y, x: (xp.gradient(y, 0.5), xp.gradient(y, x, axis=0, edge_order=2)),
        reals("n, 2"),
        rising("n"),
        least=3,
    ),
    like_numpy(
        "trapezoid",
        lambda xp, y, x: (xp.trapezoid(y, x, axis=0), xp.trapezoid(y, dx=0.5)),
        reals("n, 2"),
        rising("n"),
    ),
    like_numpy(
        "interp",
        lambda xp, x, knots, y: (xp.interp(x, knots, y, left=-2.0), xp.interp(x, knots, y, period=2.5)),
        uniform("m", -1, 12),
        rising("n"),
        reals("n"),
        least=1,
    ),
    each_like_numpy(
        "convolve correlate",
        reals("n"),
        reals("m"),
        least=1,
        call=lambda function, x, y: [function(x, y, mode) for mode in ("full", "same", "valid")],
    ),
    like_numpy(
        "polyval",
        lambda xp, p, q: (
            xp.polyval(p, q),
            xp.polyadd(p, q),
            xp.polysub(p, q),
            xp.polymul(p, q),
            xp.vander(q, p.size),
        ),
        reals("n"),
        reals("m"),
        least=1,
        single=False,
    ),
    like_numpy("polyder", lambda xp, p: (xp.polyder(p, 2), xp.polyint(p, 2, [1.0, 2.0])), reals("n")),
    like_numpy(
        "vectorize",
        lambda xp, a, v: (
            xp.vectorize(lambda a, v: a @ v, signature="(n,m),(m)->(n)")(a, v),
            xp.vectorize(lambda x, y: x * y + 1)(a, v),
            xp.apply_along_axis(lambda line: xp.outer(line, line), 1, a),
            xp.apply_over_axes(xp.sum, a, [0, 2]),
        ),
        reals("2, n, m"),
        reals("1, m"),
        least=1,
    ),
    like_numpy(
        "piecewise",
        lambda xp, x: (
            xp.piecewise(x, [x < 0, x < -1], [xp.negative, 5.0, xp.square]),
            xp.fromfunction(lambda i, j: i * 10 + j, (x.size, 2), dtype=int),
        ),
        reals("n"),
    ),
    like_numpy(
        "quantile: weights",
        lambda xp, x, w: [
            xp.quantile(x, xp.asarray([0, 0.3, 1]), 1, method="inverted_cdf", weights=weights)
            for weights in (w, None)
        ],
        reals("m, n"),
        positive("n"),
        least=1,
    ),
]
