"""The first-order operations of `lax` that are not just NumPy's under another name, and its control flow."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

import anyshape.numpy as xp
from anyshape import lax

from .row import Row, bools, integers, positive, reals, used_in

MODULES = ["lax"]
EXEMPT = {
    "lax.all_gather lax.axis_index lax.axis_size lax.pmax lax.pmean lax.pmin lax.psum": (
        "They work across processes, so the integration tests run them under MPI."
    )
}


def row(name, f, reference, *args, **options):
    return Row(f"lax.{name}", f, reference, args, covers=used_in(f, lax), **options)


def window(x, start, size):
    start = np.clip(start + len(x) * (start < 0), 0, len(x) - size)
    return slice(start, start + size)


def replaced(x, index, values):
    result = x.copy()
    result[index] = values
    return result


def spread_out(x):
    return replaced(np.full(max(3 * len(x) - 2, 0), 7.0), np.s_[::3], x)


def pooled(x, size, stride, margins, fill, reduce):
    windows = sliding_window_view(np.pad(x, (margins, (0, 0)), constant_values=fill), size, 0)
    return reduce(windows[::stride], -1)


ROWS = [
    row(
        "reduce_window: whole axes",
        lambda x: [lax.reduce_window(x, 0.0, f, (x.shape[0], 9), (1, 2)) for f in (lax.add, lax.max)],
        lambda x: [np.stack([f(x[:, k : k + 9], initial=0) for k in (0, 2)])[None] for f in (np.sum, np.max)],
        reals("n, 11"),
        least=1,
    ),
    row(
        "reduce: trees",
        lambda x: lax.reduce((x, x), (0.0, 1.0), lambda a, b: (a[0] + b[0], a[1] * b[1]), [0]),
        lambda x: (x.sum(0), x.prod(0)),
        reals("n, m"),
    ),
    row(
        "mul: out_dtype",
        lambda i: lax.mul(i, i, out_dtype=int),
        lambda i: i.astype(int) ** 2,
        integers("n", 0, 99, np.int8),
    ),
    row(
        "rsqrt",
        lambda x: (
            lax.rsqrt(x),
            lax.logistic(x),
            lax.integer_pow(x, -3),
            lax.div(1.0, x),
            lax.complex(x, -x),
            lax.clamp(1.0, x, 2.0),
        ),
        lambda x: (x**-0.5, special.expit(x), x**-3, 1 / x, x - 1j * x, np.clip(x, 1, 2)),
        positive("n"),
    ),
    row(
        "round",
        lambda i: (
            lax.round(i / 2),
            lax.round(i / 2, lax.RoundingMethod.TO_NEAREST_EVEN),
            lax.div(i, -2),
            lax.rem(i, 4),
        ),
        lambda i: (
            np.trunc(i / 2 + np.sign(i) / 2),
            np.rint(i / 2),
            np.trunc(i / -2).astype(int),
            np.fmod(i, 4),
        ),
        integers("n"),
    ),
    row(
        "clz",
        lambda i: (
            lax.clz(i),
            lax.population_count(i),
            lax.shift_right_logical(i, 2),
            lax.shift_right_arithmetic(lax.bitcast_convert_type(i, xp.uint16), 2),
            lax.bitcast_convert_type(i, xp.uint8),
        ),
        lambda i: (
            np.array([16 - int(k).bit_length() for k in i.view(np.uint16)], np.int16),
            np.bitwise_count(i.view(np.uint16)).astype(np.int16),
            (i.view(np.uint16) >> 2).view(np.int16),
            (i >> 2).view(np.uint16),
            i.view(np.uint8).reshape(-1, 2),
        ),
        integers("n", -300, 300, np.int16),
    ),
    row(
        "select",
        lambda i, x: (
            lax.select(i > 0, x, -x),
            lax.select_n(i, x, 2 * x, x * x),
            lax.convert_element_type(3 * x, xp.int8),
        ),
        lambda i, x: (
            np.where(i > 0, x, -x),
            np.choose(i, [x, 2 * x, x * x], mode="clip"),
            (3 * x).astype(np.int8),
        ),
        integers("n", -1, 4),
        reals("n"),
    ),
    row("stop_gradient", lambda x: lax.stop_gradient({"x": x}), lambda x: x, reals("n"), smooth=False),
    row(
        "broadcast",
        lambda x: (
            lax.broadcast(x, [2]),
            lax.broadcast_in_dim(x, (x.shape[1], 2, x.shape[0]), (2, 0)),
            lax.broadcast_to_rank(x, 3),
            lax.iota(x.dtype, x.size),
            lax.broadcasted_iota(xp.int32, x.shape, 1),
        ),
        lambda x: (
            np.stack([x, x]),
            np.stack([x.T, x.T], 1),
            x[None],
            np.arange(x.size, dtype=x.dtype),
            np.indices(x.shape, np.int32)[1],
        ),
        reals("n, m"),
    ),
    row(
        "reshape",
        lambda x: (
            lax.reshape(x, [x.size], (1, 0)),
            lax.collapse(x, 0),
            lax.transpose(x, (1, 0)),
            lax.rev(x, [1]),
            lax.squeeze(lax.expand_dims(x, [0, 2]), [0]),
            lax.split(lax.concatenate([x, 2 * x], 0), [x.shape[0]] * 2),
        ),
        lambda x: (x.T.ravel(), x.ravel(), x.T, x[:, ::-1], x[:, None], x, 2 * x),
        reals("n, m"),
    ),
    row(
        "pad",
        lambda x: (lax.pad(x, 7.0, [(1, 2, 2)]), lax.pad(x, x.sum(), [(-1, 1, 0)])),
        lambda x: (np.pad(spread_out(x), (1, 2), constant_values=7), np.append(x, x.sum())[1:]),
        reals("n"),
    ),
    row(
        "slice",
        lambda x: (
            lax.slice(x, (1, 0), x.shape, (1, 2)),
            lax.slice_in_dim(x, -2, None, axis=1),
            lax.index_in_dim(x, -1),
        ),
        lambda x: (x[1:, ::2], x[:, -2:], x[-1:]),
        reals("n, m"),
        least=2,
    ),
    row(
        "dynamic_slice",
        lambda x, i: (
            lax.dynamic_slice(x, (i, 1), (2, 2)),
            lax.dynamic_slice_in_dim(x.T, i, 2, 1),
            lax.dynamic_index_in_dim(x, i, keepdims=False),
        ),
        lambda x, i: (x[window(x, i, 2), 1:], x[window(x, i, 2)].T, x[window(x, i, 1)][0]),
        reals("n, 3"),
        integers(""),
        least=2,
    ),
    row(
        "dynamic_update_slice",
        lambda x, i, v: (
            lax.dynamic_update_slice(x, v[:, 1:], (i, 9)),
            lax.dynamic_update_slice_in_dim(x.T, v.T, i, 1),
            lax.dynamic_update_index_in_dim(x, v[0], i, 0),
        ),
        lambda x, i, v: (
            replaced(x, np.s_[window(x, i, 2), 1:], v[:, 1:]),
            replaced(x, window(x, i, 2), v).T,
            replaced(x, window(x, i, 1), v[0]),
        ),
        reals("n, 3"),
        integers(""),
        reals("2, 3"),
        least=2,
    ),
    row(
        "dot_general",
        lambda a, b: (
            lax.dot_general(a, b, (([1], [2]), ([2], [1]))),
            lax.dot(a[0], b[0]),
            lax.batch_matmul(a, b[:2]),
        ),
        lambda a, b: (np.einsum("ikb,jbk->bij", a, b), a[0] @ b[0], a @ b[:2]),
        reals("2, n, m"),
        reals("3, m, n"),
    ),
    row(
        "reduce_sum",
        lambda x: (
            lax.reduce_sum(x, [0]),
            lax.reduce_prod(x, [1]),
            lax.reduce_max(x, [0]),
            lax.reduce_min(x, [0, 1]),
            lax.argmax(x, 1, xp.int32),
            lax.argmin(x, 1, xp.int64),
            lax.reduce(x, 1.0, lax.mul, [0]),
        ),
        lambda x: (
            x.sum(0),
            x.prod(1),
            x.max(0, initial=-np.inf),
            x.min(initial=np.inf),
            x.argmax(1).astype(np.int32),
            x.argmin(1),
            x.prod(0),
        ),
        reals("n, 3"),
    ),
    row(
        "reduce_and",
        lambda x: (lax.reduce_and(x, [0]), lax.reduce_or(x, [1])),
        lambda x: (x.all(0), x.any(1)),
        bools("n, 2"),
    ),
    row(
        "cumsum",
        lambda x: (
            lax.cumsum(x, 1, True),
            lax.cumprod(x, reverse=True),
            lax.cummax(x),
            lax.cummin(x, 1, True),
        ),
        lambda x: (
            x[:, ::-1].cumsum(1)[:, ::-1],
            x[::-1].cumprod(0)[::-1],
            np.maximum.accumulate(x),
            np.minimum.accumulate(x[:, ::-1], 1)[:, ::-1],
        ),
        reals("n, m"),
    ),
    row(
        "cumlogsumexp",
        lambda x: (lax.cumlogsumexp(x), lax.reduce(x, 0.0, lambda a, b: a + b * b, [0])),
        lambda x: (np.logaddexp.accumulate(x), (x * x).sum(0)),
        reals("n, 2"),
    ),
    row(
        "reduce_window",
        lambda x: (
            lax.reduce_window(x, -np.inf, lax.max, (2, 1), (2, 1)),
            lax.reduce_window(x, 0.0, lax.add, (3, 1), padding="SAME"),
        ),
        lambda x: (pooled(x, 2, 2, (0, 0), 0, np.max), pooled(x, 3, 1, (1, 1), 0, np.sum)),
        reals("n, 2"),
        least=2,
    ),
    row(
        "sort",
        lambda keys, x: (lax.sort(x), lax.sort((keys, x), num_keys=2), lax.sort_key_val(keys, x)),
        lambda keys, x: (
            np.sort(x),
            np.sort(keys),
            x[np.lexsort((x, keys))],
            np.sort(keys),
            x[np.argsort(keys, stable=True)],
        ),
        bools("n"),
        reals("n"),
    ),
    row(
        "top_k",
        lambda i, x: (lax.top_k(i, 2), lax.top_k(x, 2)[0]),
        lambda i, x: (
            -np.sort(-i)[:2],
            np.argsort(-i, stable=True)[:2].astype(np.int32),
            -np.sort(-x)[:, :2],
        ),
        integers("n", 0, 3),
        reals("2, n"),
        least=2,
    ),
    row(
        "scan",
        lambda x: (
            lax.scan(lambda total, v: (total + v, total * v), 0, x),
            lax.map(lambda v: v * v, x),
            lax.fori_loop(0, x.size, lambda i, total: total / 2 + x[i], x.sum()),
        ),
        lambda x: (x.sum(), (x.cumsum() - x) * x, x * x, np.polyval(np.append(x.sum(), x), 0.5)),
        reals("n"),
        least=1,
    ),
    row(
        "cond",
        lambda i, x: (
            lax.cond(i > 1, xp.square, xp.negative, x),
            lax.switch(i, [xp.negative, xp.abs, xp.square], x),
            lax.while_loop(lambda s: s[0] < i, lambda s: (s[0] + 1, s[1] * x), (0, x))[1],
        ),
        lambda i, x: (x * x if i > 1 else -x, [-x, abs(x), x * x][i], x ** (i + 1)),
        integers("", 0, 3),
        reals("n"),
    ),
]
