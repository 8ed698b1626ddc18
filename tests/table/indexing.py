"""Indexing, updates, sorting and sets."""

import numpy as np

import anyshape.numpy as xp

from .row import (
    Row,
    bools,
    complexes,
    each_like_numpy,
    indices,
    integers,
    like_numpy,
    one_of,
    positive,
    reals,
)

TIES = [0.0, -0.0, 1.0, -2.0, np.inf, np.nan]
DEPENDS = "The size of the result depends on the values."


def updated(x, index, values, ufunc=None):
    result = x.copy()
    if ufunc is None:
        result[index] = values
    else:
        ufunc.at(result, index, values)
    return result


def in_place(function, x, *args):
    function(result := x.copy(), *args)
    return result


def cut(values, size, fill):
    return np.concatenate([values, np.full(size, fill, values.dtype)])[:size]


def inside(i, size):
    return (i >= -size) & (i < size)


ROWS = [
    like_numpy(
        "lexsort: the rows of one array",
        lambda xp, keys, i: (xp.lexsort(keys), xp.choose(i, keys), xp.partition(i, i.size // 2)[i.size // 2]),
        integers("m, n", 0, 2),
        indices("n", "m").map(lambda i: np.where(i < 0, ~i, i)),
        least=1,
    ),
    like_numpy(
        "ndarray: slices",
        lambda _, x: (x[1:], x[:-1, ::2], x[::-1, None], x[-3:9, 3:0:-2], x[..., None, x.shape[1] // 2 :]),
        reals("n, m"),
    ),
    like_numpy(
        "ndarray: integers",
        lambda _, x, i: (x[0], x[-1, 1], x[i], x[1:, -2], x[x.shape[0] - 1], x[None, i, ::-1]),
        reals("n, m"),
        indices("", "n"),
        least=2,
    ),
    like_numpy(
        "ndarray: arrays",
        lambda _, x, i, j: (x[i], x[:, 1:, j], x[i, :, j[:, None]], x[i, 1], x[None, :, [0, 1, 0], None, 0]),
        reals("n, 2, m"),
        indices("k", "n"),
        indices("3", "m"),
        least=1,
    ),
    like_numpy(
        "ndarray: masks", lambda _, x: (x[x > 0], x[x[:, 0] > 0, 1:], x[True]), reals("n, 2"), eager=DEPENDS
    ),
    Row(
        "numpy.ndarray: updates of windows",
        lambda x, v: (
            x.at[1::2].set(v),
            x.at[::-1, 1].add(v[0]),
            x.at[:3].multiply(v),
            x.at[x > 0].set(v[1]),
        ),
        lambda x, v: (
            updated(x, np.s_[1::2], v),
            updated(x, np.s_[::-1, 1], v[0], np.add),
            updated(x, np.s_[:3], v, np.multiply),
            updated(x, x > 0, v[1]),
        ),
        [reals("n, 2"), reals("2")],
    ),
    Row(
        "numpy.ndarray: updates at indices",
        lambda x, i, v: [
            getattr(x.at[i], name)(v) for name in ("set", "add", "subtract", "multiply", "min", "max")
        ],
        lambda x, i, v: [
            updated(x, i, v, f) for f in (None, np.add, np.subtract, np.multiply, np.minimum, np.maximum)
        ],
        [reals("n"), indices("m", "n"), reals("m")],
        least=1,
    ),
    Row(
        "numpy.ndarray: other updates",
        lambda x, i, v: (x.at[::-1, i].divide(v), x.at[1, i].power(v)),
        lambda x, i, v: (updated(x, np.s_[::-1, i], v, np.divide), updated(x, np.s_[1, i], v, np.power)),
        [positive("2, n"), indices("3", "n"), positive("3")],
        least=1,
    ),
    Row(
        "numpy.ndarray: apply",
        lambda x, i: (x.at[i].apply(xp.square), xp.add.at(x, i, 2, inplace=False)),
        lambda x, i: (in_place(np.square.at, x, i), in_place(np.add.at, x, i, 2)),
        [reals("n"), indices("3", "n")],
        least=1,
    ),
    Row(
        "numpy.ndarray: fill and drop",
        lambda x, i, v: (
            x.at[i].get(mode="fill", fill_value=7),
            x.at[i].set(v, mode="drop"),
            x.at[i].add(v, mode="drop"),
        ),
        lambda x, i, v: (
            np.array([x[k] if inside(k, len(x)) else 7.0 for k in i]),
            *(updated(x, i[inside(i, len(x))], v[inside(i, len(x))], f) for f in (None, np.add)),
        ),
        [reals("n"), integers("m"), reals("m")],
    ),
    Row(
        "numpy.ndarray: drop one row",
        lambda x, i, v: [x.at[k, ::-1].set(v, mode="drop") for k in (i, i + 20)],
        lambda x, i, v: (updated(x, np.s_[i, ::-1], v), x),
        [reals("n, 2"), indices("", "n"), reals("2")],
        least=1,
    ),
    like_numpy(
        "take",
        lambda xp, x, i: (
            xp.take(x, i, 0),
            xp.take(x, 3 * i, mode="wrap"),
            xp.take(x, 3 * i, 0, mode="clip"),
            xp.choose(i[:, None], [x[0], x[-1]], mode="clip"),
        ),
        reals("n, 2"),
        indices("m", "n"),
        least=1,
    ),
    like_numpy(
        "take_along_axis",
        lambda xp, x, i: xp.take_along_axis(x, i, 1),
        reals("n, m"),
        indices("n, 2", "m"),
        least=1,
    ),
    Row(
        "numpy.put",
        lambda x, i, v: (
            xp.put(x, i, v, inplace=False),
            xp.put_along_axis(x, i[:, None], v, 0, inplace=False),
            xp.place(x, x > 0, v, inplace=False),
            xp.fill_diagonal(x, v, inplace=False),
        ),
        lambda x, i, v: (
            in_place(np.put, x, i, v),
            in_place(np.put_along_axis, x, i[:, None], v, 0),
            in_place(np.place, x, x > 0, v),
            in_place(np.fill_diagonal, x, v),
        ),
        [reals("n, 2"), indices("m", "n"), reals("2")],
        covers=["numpy.put", "numpy.put_along_axis", "numpy.place", "numpy.fill_diagonal"],
        least=1,
    ),
    like_numpy(
        "insert",
        lambda xp, x, i: (
            xp.insert(x, i, 5.0, 0),
            xp.insert(x, 1, x[:, 0], 1),
            xp.delete(x, i[0], 0),
            xp.delete(x, np.s_[::2], 0),
        ),
        reals("n, 2"),
        indices("3", "n"),
        least=1,
    ),
    like_numpy(
        "unravel_index",
        lambda xp, x, i: (
            xp.unravel_index(i % x.size, x.shape),
            xp.ravel_multi_index((i, -i), x.shape, "wrap", "F"),
        ),
        bools("n, m"),
        integers("3"),
        least=1,
    ),
    like_numpy(
        "sort",
        lambda xp, x: (xp.sort(x), xp.sort(x, None), xp.argsort(x, 0), xp.lexsort((x, x > 0))),
        reals("n, m"),
    ),
    like_numpy(
        "sort: ties",
        lambda xp, x: (
            xp.signbit(xp.sort(x, stable=True)),
            xp.argsort(x, stable=True),
            xp.argsort(x > 0, stable=True),
        ),
        one_of("9 * n", TIES),
        smooth=False,
    ),
    like_numpy("sort_complex", lambda xp, x: xp.sort_complex(x), complexes("n")),
    like_numpy(
        "partition", lambda xp, x: (xp.partition(x, 1)[1], xp.argpartition(x, -2)[-2]), reals("n"), least=2
    ),
    like_numpy(
        "searchsorted",
        lambda xp, a, v: (xp.searchsorted(a, v), xp.searchsorted(a, v, "right")),
        one_of("n", TIES).map(np.sort),
        one_of("m, 2", TIES),
        smooth=False,
    ),
    like_numpy(
        "digitize",
        lambda xp, x, edges: (xp.digitize(x, edges), xp.digitize(x, edges[::-1], right=True)),
        integers("m"),
        integers("n").map(np.sort),
    ),
    each_like_numpy("nonzero flatnonzero argwhere where", bools("n, m"), eager=DEPENDS),
    like_numpy(
        "compress",
        lambda xp, x, keep, i: (
            xp.compress(keep, x, 0),
            xp.extract(x > 0, x),
            xp.repeat(x, i, 0),
            xp.delete(x, keep, 0),
            xp.bincount(i, x[:, 0], 2),
        ),
        reals("n, 2"),
        bools("n"),
        integers("n", 0, 4),
        eager=DEPENDS,
        single=False,
        least=1,
    ),
    Row(
        "numpy.nonzero: size",
        lambda x, i: (
            xp.nonzero(x > 0, size=4, fill_value=-1),
            xp.extract(x > 0, x, size=x.shape[0]),
            xp.bincount(i, length=3),
            xp.repeat(xp.append(i, 9), xp.append(i, 0), total_repeat_length=6),
        ),
        lambda x, i: (
            [cut(k, 4, -1) for k in np.nonzero(x > 0)],
            cut(x[x > 0], len(x), 0),
            cut(np.bincount(i), 3, 0),
            cut(np.repeat(i, i), 6, 9),
        ),
        [reals("n, m"), integers("n", 0, 4)],
    ),
    like_numpy(
        "unique",
        lambda xp, x: (
            xp.unique(x, True, True, True),
            xp.unique(x % 2, True, True, True, axis=0),
            xp.unique_all(x),
            xp.unique_counts(x),
            xp.unique_inverse(x),
            xp.sort(xp.unique_values(x)),
        ),
        integers("n, 2", 0, 5),
        eager=DEPENDS,
    ),
    Row(
        "numpy.unique: size",
        lambda x, y: (
            xp.unique(x, return_inverse=True, return_counts=True, size=3, fill_value=-1),
            xp.setdiff1d(x, y, size=x.size, fill_value=-1),
        ),
        lambda x, y: (
            cut(np.unique(x), 3, -1),
            np.unique_inverse(x)[1],
            cut(np.unique_counts(x)[1], 3, 0),
            cut(np.setdiff1d(x, y), len(x), -1),
        ),
        [integers("n", 0, 5), integers("m", 0, 5)],
    ),
    like_numpy(
        "union1d",
        lambda xp, x, y: (
            xp.union1d(x, y),
            xp.setdiff1d(x, y),
            xp.setdiff1d(xp.unique(x)[::-1], xp.unique(y), assume_unique=True),
            xp.setxor1d(x, y),
            xp.intersect1d(x, y, return_indices=True),
        ),
        integers("n", 0, 6),
        integers("m", 0, 6),
        eager=DEPENDS,
    ),
    like_numpy(
        "isin",
        lambda xp, x, y: (xp.isin(x, y), xp.isin(y, [1, 2], invert=True)),
        integers("n"),
        integers("m, 8", 0, 30),
    ),
]
