"""Convolutions, against a sum over the kernel's taps."""

import numpy as np

from anyshape import lax

from .row import Row, complexes, integers, reals

EXEMPT = {"lax.conv_dimension_numbers": "It takes no arrays. Every row here goes through it."}


def spread_out(x, steps):
    result = np.zeros((*x.shape[:2], *(max((n - 1) * s + 1, 0) for n, s in zip(x.shape[2:], steps))), x.dtype)
    result[:, :, *(slice(None, None, step) for step in steps)] = x
    return result


def slid(x, w, strides, padding, spreads=None, gaps=None, groups=1, batch_groups=1):
    """The convolution of `[batch, in, *space]` with `[out, in, *space]`."""
    if groups * batch_groups > 1:
        parts = zip(np.split(x, groups * batch_groups, int(groups > 1)), np.split(w, groups * batch_groups))
        return np.concatenate([slid(*part, strides, padding, spreads, gaps) for part in parts], 1)
    x, w = spread_out(x, spreads or [1] * len(strides)), spread_out(w, gaps or [1] * len(strides))
    x = np.pad(x, [(0, 0), (0, 0), *np.maximum(padding, 0)])
    x = x[:, :, *(slice(max(-low, 0), high if high < 0 else None) for low, high in padding)]
    sizes = [max((n - k) // s + 1, 0) for n, k, s in zip(x.shape[2:], w.shape[2:], strides)]
    result = np.zeros((len(x), len(w), *sizes), x.dtype)
    for tap in np.ndindex(w.shape[2:]):
        window = [slice(k, k + size * s, s) for k, size, s in zip(tap, sizes, strides)]
        result += np.einsum("nc...,oc->no...", x[:, :, *window], w[:, :, *tap])
    return result


def same(size, span, stride):
    total = max((-(-size // stride) - 1) * stride + span - size, 0)
    return total // 2, total - total // 2


def spilled(x, w):
    """Each element of `[batch, space, out]` adds the kernel `[3, in, out]`, two places further on."""
    result = np.zeros((len(x), 2 * x.shape[1] + 1, w.shape[1]))
    for tap in range(3):
        result[:, tap::2][:, : x.shape[1]] += x @ w[tap].T
    return result


ROWS = [
    Row(
        "lax.conv",
        lambda x, w: lax.conv(x, w, (2, 1), "SAME"),
        lambda x, w: slid(x, w, (2, 1), [same(x.shape[2], 3, 2), same(x.shape[3], 2, 1)]),
        [reals("2, k, n, m"), reals("5, k, 3, 2")],
    ),
    Row(
        "lax.conv_with_general_padding",
        lambda x, w: lax.conv_with_general_padding(x, w, [3], [(2, -1)], [2], [2]),
        lambda x, w: slid(x, w, [3], [(2, -1)], [2], [2]),
        [complexes("m, 2, n + 3"), complexes("m, 2, k + 1")],
    ),
    Row(
        "lax.conv_general_dilated: depthwise, with features last",
        lambda x, w: lax.conv_general_dilated(
            x, w, (1, 1), "VALID", None, (1, 2), ("NHWC", "HWIO", "NCHW"), feature_group_count=3
        ),
        lambda x, w: slid(
            x.transpose(0, 3, 1, 2), w.transpose(3, 2, 0, 1), (1, 1), [(0, 0)] * 2, None, (1, 2), 3
        ),
        [reals("k, n, m, 3"), reals("2, 2, 1, 6")],
    ),
    Row(
        "lax.conv_general_dilated: groups of the batch, in three dimensions",
        lambda x, w: lax.conv_general_dilated(x, w, (1, 2, 1), [(1, 0)] * 3, batch_group_count=2),
        lambda x, w: slid(x, w, (1, 2, 1), [(1, 0)] * 3, batch_groups=2),
        [integers("2 * k, 2, n, 3, 2"), integers("2 * m, 2, 2, 2, 2")],
    ),
    Row(
        "lax.conv_transpose",
        lambda x, w: lax.conv_transpose(x, w, [2], "VALID", transpose_kernel=True),
        spilled,
        [reals("2, n + 1, k"), reals("3, m, k")],
    ),
]
