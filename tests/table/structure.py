"""Making, rearranging, joining and padding arrays."""

import numpy as np

from .row import bools, each_like_numpy, integers, like_numpy, positive, reals

EXEMPT = {
    "numpy.can_cast numpy.finfo numpy.iinfo numpy.iscomplexobj numpy.isdtype numpy.isrealobj numpy.isscalar "
    "numpy.issubdtype numpy.promote_types numpy.result_type": "They ask about dtypes: see test_promotion.py.",
    "numpy.get_printoptions numpy.printoptions numpy.set_printoptions": "They are NumPy's own.",
    "numpy.from_dlpack": "It cannot be traced: see test_arrays.py.",
}

ROWS = [
    each_like_numpy(
        "vstack hstack dstack column_stack", reals("n, m"), note="the rows of one array", least=1
    ),
    like_numpy(
        "diagonal: at a size",
        lambda xp, x, v: (xp.diagonal(x, v.size - 2), xp.trace(x, -v.size), xp.diag(v, x.shape[0] - 3)),
        reals("n, m"),
        reals("k"),
    ),
    like_numpy(
        "asarray",
        lambda xp, x, y: (xp.asarray([x, 2 * x]), xp.array([[y, y], [y, -y]]), xp.array(x, ndmin=3)),
        reals("n"),
        reals(""),
    ),
    like_numpy(
        "zeros",
        lambda xp, x: (
            xp.zeros(x.shape, x.dtype),
            xp.ones((2, x.shape[0]), int),
            xp.full((2, *x.shape), x),
            xp.zeros_like(x),
            xp.ones_like(x, bool),
            xp.full_like(x, 3, shape=x.shape[1]),
            xp.empty((0, x.size), int),
            xp.empty_like(x[:0]),
        ),
        reals("n, m"),
    ),
    like_numpy(
        "eye",
        lambda xp, x: (xp.eye(*x.shape, k=1), xp.identity(x.shape[1], int), xp.tri(*x.shape, k=-1)),
        bools("n, m"),
    ),
    like_numpy(
        "arange",
        lambda xp, x: (
            xp.arange(x.size),
            xp.arange(2, x.size, 3),
            xp.arange(x.size, 0, -2),
            xp.arange(1.0, x.size),
            xp.arange(0.5, 2, 0.4),
            xp.linspace(0, 10, x.size, dtype=int),
        ),
        bools("n"),
    ),
    like_numpy(
        "linspace",
        lambda xp, x, a, b: (
            xp.linspace(a, b, x.size, axis=1),
            xp.linspace(a, 2, x.size, endpoint=False, retstep=True),
            xp.logspace(a, b, x.size, base=2.0),
            xp.geomspace(a, b, x.size),
        ),
        bools("n"),
        positive(""),
        positive("2"),
    ),
    each_like_numpy("bartlett hanning hamming blackman", bools("n"), call=lambda taper, x: taper(x.size)),
    like_numpy(
        "meshgrid",
        lambda xp, x, y: (
            xp.meshgrid(x, y),
            xp.meshgrid(x, y, indexing="ij", sparse=True),
            xp.indices((x.size, y.size)),
            xp.ix_(xp.arange(x.size), [0, 1]),
            xp.mgrid[: x.size, 1:3],
            xp.ogrid[:2, : y.size],
            xp.r_[x, y],
            xp.c_[x, x],
        ),
        reals("n"),
        reals("m"),
    ),
    like_numpy(
        "shape",
        lambda xp, x: (
            xp.shape(x),
            xp.ndim(x),
            xp.size(x),
            xp.size(x, 1),
            xp.broadcast_shapes(x.shape, (2, 1, 1)),
        ),
        bools("n, m"),
    ),
    like_numpy(
        "reshape",
        lambda xp, x: (
            xp.reshape(x, (-1, 2)),
            x.reshape(x.shape[::-1]),
            xp.reshape(x, (2, -1), order="F"),
            xp.ravel(x),
            x.flatten("F"),
        ),
        reals("n, m, 2"),
    ),
    like_numpy(
        "transpose",
        lambda xp, x: (
            xp.transpose(x, (1, 2, 0)),
            x.T,
            x.mT,
            xp.matrix_transpose(x),
            xp.swapaxes(x, 0, -1),
            xp.moveaxis(x, (0, 1), (-1, 0)),
        ),
        reals("n, m, 2"),
    ),
    like_numpy(
        "expand_dims",
        lambda xp, x: (
            xp.expand_dims(x, (0, -1)),
            xp.squeeze(x, 1),
            xp.atleast_1d(x.sum()),
            xp.atleast_2d(x[:, 0]),
            xp.atleast_3d(x, x[:, 0]),
        ),
        reals("n, 1"),
    ),
    like_numpy("squeeze: every axis", lambda xp, x: xp.squeeze(x), reals("n, 1"), least=2),
    like_numpy(
        "broadcast_to",
        lambda xp, x, y: (xp.broadcast_to(x, (2, x.shape[0], y.size)), xp.broadcast_arrays(x, y)),
        reals("n, 1"),
        reals("m"),
    ),
    like_numpy(
        "flip",
        lambda xp, x: (xp.flip(x), xp.fliplr(x), xp.flipud(x), xp.rot90(x), xp.rot90(x, 2), xp.rot90(x, -1)),
        reals("n, m"),
    ),
    like_numpy(
        "concatenate",
        lambda xp, x, y: (
            xp.concatenate([x, y, x]),
            xp.concatenate([x, y], axis=None),
            xp.vstack([x, y.sum(0)]),
            xp.hstack([x.T, y.T]),
            xp.append(x, y),
            xp.concatenate(xp.stack([x, x]), 1),
        ),
        reals("n, 2"),
        reals("m, 2"),
    ),
    like_numpy(
        "stack",
        lambda xp, x, y: (
            xp.stack([x, y], -1),
            xp.dstack([x, y]),
            xp.column_stack([x, y]),
            xp.block([[x, y], [y, x]]),
            xp.unstack(xp.stack([x, y])),
        ),
        reals("n"),
        reals("n"),
    ),
    like_numpy(
        "unstack: along a size",
        lambda xp, x: xp.unstack(x),
        reals("n"),
        fixed="The size is the number of results.",
    ),
    like_numpy(
        "split",
        lambda xp, x: (xp.split(x, 2), xp.split(x, [1, -2]), xp.array_split(x, 3)),
        reals("2 * n"),
    ),
    like_numpy(
        "vsplit", lambda xp, x: (xp.vsplit(x, [2]), xp.hsplit(x, 2), xp.dsplit(x, [1])), reals("n, 2, 3")
    ),
    like_numpy(
        "tile",
        lambda xp, x: (
            xp.tile(x, (2, 1, 2)),
            xp.repeat(x, 2, 0),
            xp.repeat(x, x.shape[0]),
            xp.resize(x, (4, 3)),
        ),
        reals("n, m"),
    ),
    like_numpy("repeat: counts", lambda xp, x: xp.repeat(x, np.array([2, 0, 1]), 1), reals("n, 3")),
    like_numpy(
        "roll",
        lambda xp, x, shift: (xp.roll(x, 3), xp.roll(x, (-1, 9), (0, 1)), xp.roll(x, shift, 0)),
        reals("n, m"),
        integers(""),
    ),
    like_numpy(
        "tril",
        lambda xp, x: (
            xp.tril(x),
            xp.triu(x, -1),
            xp.diagonal(x, 1, 2, 1),
            xp.trace(x, -1, 1, 2),
            xp.diag(x[0]),
        ),
        reals("2, n, m"),
    ),
    like_numpy(
        "diag",
        lambda xp, x: (
            xp.diag(x),
            xp.diagflat(x, -2),
            xp.diag_indices(x.size),
            xp.diag_indices_from(xp.diag(x, 1)),
        ),
        reals("n"),
    ),
    like_numpy(
        "tril_indices",
        lambda xp, x: (
            xp.tril_indices(x.shape[0]),
            xp.triu_indices(x.shape[1], 1),
            xp.tril_indices_from(x, -1),
            xp.triu_indices_from(x, -2),
        ),
        bools("n, m"),
    ),
    like_numpy(
        "pad",
        lambda xp, x: (xp.pad(x, 1), xp.pad(x, ((0, x.shape[1]), (2, 1)), constant_values=((1, 2), (3, 4)))),
        reals("n, m"),
    ),
    like_numpy(
        "pad: copies",
        lambda xp, x: [
            xp.pad(x, ((2, 9), (1, 0)), mode) for mode in ("edge", "wrap", "reflect", "symmetric")
        ],
        reals("n, 3"),
        least=1,
    ),
    like_numpy(
        "pad: computed",
        lambda xp, x: (
            xp.pad(x, (2, 9), "reflect", reflect_type="odd"),
            xp.pad(x, 9, "symmetric", reflect_type="odd"),
            xp.pad(x, (2, 3), "linear_ramp", end_values=(1, 2)),
            xp.pad(x, 2, "mean", stat_length=(2, 3)),
            xp.pad(x, 1, "maximum"),
        ),
        reals("n"),
        least=1,
    ),
]
