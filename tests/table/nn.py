"""Activation functions, and segment reductions."""

import numpy as np
from scipy import special

import anyshape as ax
from anyshape import nn

from .row import Row, bools, integers, positive, reals, uniform, used_in

MODULES = ["nn", "ops"]


def row(name, f, reference, *args, **options):
    return Row(f"nn.{name}", f, reference, args, covers=used_in(f, nn), **options)


def softplus(x):
    return np.logaddexp(x, 0)


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def segments(ufunc, x, ids, count, identity):
    groups = [ufunc.reduce(x[ids == group], initial=identity) for group in range(count)]
    return np.reshape(np.array(groups, x.dtype), (count, *x.shape[1:]))


def attention(q, k, v, bias):
    """Causal, three steps back, with two query heads for each head of keys."""
    age = np.arange(len(q))[:, None] - np.arange(len(k))
    scores = np.einsum("thf,shf->hts", q, k.repeat(2, 1)) / np.sqrt(q.shape[-1]) + bias
    terms = np.exp(scores) * ((age >= 0) & (age <= 3))
    return np.einsum("hts,shf->thf", terms / np.maximum(terms.sum(-1, keepdims=True), 1e-300), v.repeat(2, 1))


ROWS = [
    row(
        "dot_product_attention",
        lambda *args: nn.dot_product_attention(*args, is_causal=True, local_window_size=3),
        attention,
        reals("n, 4, 3"),
        *[reals("m, 2, 3")] * 2,
        reals("n, m"),
    ),
    row(
        "relu",
        lambda x: (nn.identity(x), nn.relu(x), nn.relu6(x), nn.leaky_relu(x, 0.2), nn.hard_tanh(x)),
        lambda x: (x, np.maximum(x, 0), np.clip(x, 0, 6), np.maximum(x, 0.2 * x), np.clip(x, -1, 1)),
        uniform("n", -4, 8),
    ),
    row(
        "hard_sigmoid",
        lambda x: (nn.hard_sigmoid(x), nn.hard_silu(x), nn.sparse_sigmoid(x), nn.sparse_plus(x)),
        lambda x: (
            np.clip(x / 6 + 0.5, 0, 1),
            x * np.clip(x / 6 + 0.5, 0, 1),
            np.clip(x / 2 + 0.5, 0, 1),
            np.where(abs(x) < 1, (x + 1) ** 2 / 4, np.maximum(x, 0)),
        ),
        uniform("n, 3", -4, 4),
    ),
    row(
        "elu",
        lambda x, a: (nn.elu(x, a), nn.celu(x, a), nn.selu(x), nn.squareplus(x, a), nn.soft_sign(x)),
        lambda x, a: (
            elu(x, a),
            a * elu(x / a, 1),
            1.0507009873554805 * elu(x, 1.6732632423543772),
            (x + np.sqrt(x * x + a)) / 2,
            x / (1 + abs(x)),
        ),
        reals("n"),
        positive(""),
    ),
    row(
        "sigmoid",
        lambda x: (
            nn.sigmoid(x),
            nn.softplus(x),
            nn.log_sigmoid(x),
            nn.silu(x),
            nn.mish(x),
            nn.log1mexp(x * x),
        ),
        lambda x: (
            special.expit(x),
            softplus(x),
            special.log_expit(x),
            x * special.expit(x),
            x * np.tanh(softplus(x)),
            np.log(-np.expm1(-x * x)),
        ),
        reals("n"),
    ),
    row(
        "gelu",
        lambda x: (nn.gelu(x), nn.gelu(x, approximate=False)),
        lambda x: (x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))), x * special.ndtr(x)),
        reals("n"),
    ),
    row(
        "softmax",
        lambda x, keep: (nn.softmax(x), nn.log_softmax(x, 0), nn.softmax(x, where=keep)),
        lambda x, keep: (
            softmax(x, -1),
            np.log(softmax(x, 0)),
            np.where(keep, softmax(np.where(keep, x, -np.inf), -1), 0),
        ),
        reals("n, m"),
        bools("m"),
    ),
    row(
        "standardize",
        lambda x: (nn.standardize(x, epsilon=0.1), nn.glu(x)),
        lambda x: (
            (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 0.1),
            np.split(x, 2, -1)[0] * special.expit(np.split(x, 2, -1)[1]),
        ),
        reals("n, 2 * m"),
    ),
    row(
        "one_hot",
        lambda i, j: (nn.one_hot(i, j.shape[0]), nn.one_hot(i, 3, dtype=bool, axis=0)),
        lambda i, j: (1.0 * (i[:, None] == np.arange(len(j))), np.arange(3)[:, None] == i),
        integers("n", -1, 6),
        integers("m"),
    ),
    Row(
        "ops.segment_sum",
        lambda x, ids, like: [
            reduce(x, ids, like.shape[0])
            for reduce in (ax.ops.segment_sum, ax.ops.segment_prod, ax.ops.segment_max, ax.ops.segment_min)
        ],
        lambda x, ids, like: [
            segments(ufunc, x, ids, len(like), identity)
            for ufunc, identity in [
                (np.add, 0),
                (np.multiply, 1),
                (np.maximum, -np.inf),
                (np.minimum, np.inf),
            ]
        ],
        [reals("n, 2"), integers("n", -1, 5), integers("k")],
        covers=[f"ops.segment_{name}" for name in ("sum", "prod", "max", "min")],
    ),
]
