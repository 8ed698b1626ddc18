"""Attention. Under `vmap` over ragged batches it needs no lengths, and does no work on padding."""

import functools
from typing import Any

from anyshape import numpy as xp
from anyshape.core import Array, require
from anyshape.errors import ShapeError
from anyshape.numpy._promotion import promote_inexact
from anyshape.scipy import special
from anyshape.typing import ArrayLike


def _is_before(positions: Array, lengths: ArrayLike) -> Array:
    return positions < xp.expand_dims(lengths, (-3, -2, -1))


def dot_product_attention(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    bias: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    *,
    scale: ArrayLike | None = None,
    is_causal: bool = False,
    query_seq_lengths: ArrayLike | None = None,
    key_value_seq_lengths: ArrayLike | None = None,
    local_window_size: int | tuple[int, int] | None = None,
    implementation: str | None = None,
    return_residual: bool = False,
) -> Any:
    """`softmax(scale * query @ key.T + bias) @ value` for each head, on arrays `[..., time, head, feature]`.

    Groups of query heads may share a head of `key` and `value`. `bias` and `mask` broadcast to
    `[..., head, query, key]`. `local_window_size` is how far back and ahead a query sees. One that sees
    nothing gives zeros. `return_residual` adds the `logsumexp` of the scores. `implementation` is a hint.
    """
    q, k, v = promote_inexact(query, key, value)
    if min(q.ndim, k.ndim, v.ndim) < 3:
        raise ShapeError(f"Attention needs axes of time, heads and features, not {q.shape} and {k.shape}.")
    *outer, heads, width = q.shape
    groups, keys = k.shape[-2], k.shape[-3]
    require(heads % groups, "==", 0, f"{heads} query heads cannot share {groups} heads of keys evenly.")
    grouped = xp.reshape(
        q * xp.astype(1 / xp.sqrt(width) if scale is None else scale, q.dtype),
        (*outer, groups, heads // groups, width),
    )
    scores = xp.einsum("...tgrf,...sgf->...grts", grouped, k)
    flat = xp.reshape(scores, (*scores.shape[:-4], heads, *scores.shape[-2:]))
    flat = flat if bias is None else flat + xp.astype(bias, q.dtype)

    times, sources = xp.arange(outer[-1])[:, None], xp.arange(keys)
    visible = [] if mask is None else [xp.asarray(mask)]
    if is_causal:
        visible.append(sources <= times)
    if local_window_size is not None:
        back, ahead = xp.broadcast_to(local_window_size, 2)
        visible.append((times - back <= sources) & (sources <= times + ahead))
    for positions, lengths in ((times, query_seq_lengths), (sources, key_value_seq_lengths)):
        if lengths is not None:
            visible.append(_is_before(positions, lengths))
    where = functools.reduce(xp.logical_and, visible) if visible else None

    weights = xp.reshape(special.softmax(flat, -1, where=where), scores.shape)
    result = xp.einsum("...grts,...sgf->...tgrf", weights, v)
    result = xp.reshape(result, (*result.shape[:-3], heads, v.shape[-1]))
    return (result, special.logsumexp(flat, -1, where=where).mT) if return_residual else result
