"""Householder reflections in blocks, which act as `identity - v @ t @ v.H` for a small triangle `t`."""

from anyshape.kernels import linalg as kernels
from anyshape.kernels.linalg.common import copy_across, matrix, set_identity
from anyshape.kernels.linalg.padding import Matrix
from anyshape.loops import (
    Dense,
    Value,
    array,
    ceil_divide,
    eq,
    loop,
    maximum,
    minimum,
    ne,
    repeat_while,
    select,
    variable,
    when,
)

from ..blas import Block, invoke, succeeds
from ..deferred import deferred
from .tasks import cycles_of, panel_and_others, spans, tasks

_WIDEST_REFLECTED = 128


def _block_width(count: Value) -> Value:
    return minimum(maximum(count // 128 * 8, 16), 64)


def _without_zero_rows(panel: Block) -> Block:
    """Reflections leave alone the rows below a band, as in a stack of two triangles."""
    rows, is_zero = variable(panel.shape[0]), variable(panel.shape[0] > panel.shape[1])
    with repeat_while(is_zero):
        for j in loop(panel.shape[1]):
            is_zero.value &= ~ne(panel.view[rows.value - 1, j], 0)
        rows.value = select(is_zero.value, rows.value - 1, rows.value)
        is_zero.value &= rows.value > panel.shape[1]
    return panel.part(0, 0, rows.value)


def _reflect(v: Block, t: Block, c: Block, adjoint: bool) -> None:
    dtype, (rows, count), columns = c.view.dtype, v.shape, c.shape[1]
    how = "N" if not adjoint else "C" if dtype.kind == "c" else "T"
    invoke(
        "larfb",
        dtype,
        "L",
        how,
        "F",
        "C",
        rows,
        columns,
        count,
        v,
        t,
        c,
        Block.of(matrix(dtype, columns, count)),
    )


def qr(a: Matrix, weights: Dense, order: Dense | None = None) -> None:
    """`a` may have either layout."""
    kernel = _qr_by_rows if Block.of(a).is_turned else _pivoted_qr if order else _qr
    kernel(a, weights, order, cycles=2 * cycles_of(a.shape, weights.shape[0]))


def _by_columns(a: Matrix) -> Dense:
    copy = matrix(a.dtype, *a.shape)
    copy_across(copy, a)
    return copy


@deferred
def _qr_by_rows(a: Matrix, weights: Dense, order: Dense | None) -> None:
    qr(copy := _by_columns(a), weights, order)
    copy_across(a, copy)


@deferred
def _pivoted_qr(a: Matrix, weights: Dense, order: Dense) -> None:
    """Each choice of a column needs a pass over all the others, so blocks would gain little."""
    kernels.qr(a, weights, order)


@deferred
def _qr(packed: Matrix, weights: Dense, _: None) -> None:
    """One task brings the next panel up to date and factorises it, while the others update the rest."""
    a, dtype, (rows, columns), steps = Block.of(packed), packed.dtype, packed.shape, weights.shape[0]
    width = _block_width(steps)
    panels = ceil_divide(steps, width)
    triangles, heights = matrix(dtype, width, steps), array(rows.dtype, [panels])
    for step in loop(panels + 1):
        first, top = minimum(step * width, steps), (step - 1) * width
        count = minimum(steps - first, width)
        others = select(step > 0, columns - first - count, 0)
        cycles = 2 * cycles_of((rows - top, width), others)
        for left, used in panel_and_others(first, count, others, 2 * _WIDEST_REFLECTED, cycles):
            with when(step > 0):
                v, t = a.part(top, top, heights[step - 1], first - top), Block.of(triangles).part(0, top)
                _reflect(v, t, a.part(top, left, None, used), adjoint=True)
            with when(eq(left, first) & (count > 0)):
                panel, t = (
                    _without_zero_rows(a.part(first, first, None, count)),
                    Block.of(triangles).part(0, first),
                )
                heights[step] = panel.shape[0]
                succeeds("geqrt3", dtype, *panel.shape, panel, t)
                for k in loop(count):
                    weights[first + k] = t.view[k, k]


def form_q(packed: Matrix, weights: Dense, q: Matrix) -> None:
    """The two matrices may both have either layout."""
    _form_q(packed, weights, q, cycles=cycles_of(q.shape, weights.shape[0]))


@deferred
def _form_q(packed: Matrix, weights: Dense, q: Matrix) -> None:
    is_turned = Block.of(q).is_turned
    result = matrix(q.dtype, *q.shape) if is_turned else q
    set_identity(result)
    apply_q(_by_columns(packed) if is_turned else packed, weights, result, is_identity=True)
    if is_turned:
        copy_across(q, result)


def apply_q(packed: Matrix, weights: Dense, c: Matrix, drop: int = 0, is_identity: bool = False) -> None:
    """`c = q @ c`, for the product `q` of reflections that start `drop` below the diagonal."""
    _apply_q(packed, weights, c, drop, is_identity, cycles=2 * cycles_of(c.shape, weights.shape[0]))


@deferred
def _apply_q(packed: Matrix, weights: Dense, c: Matrix, drop: int, is_identity: bool) -> None:
    a, steps = Block.of(packed).part(drop, 0), weights.shape[0]
    width = _block_width(steps)
    panels = ceil_divide(steps, width)
    triangles, heights = Block.of(matrix(c.dtype, width, steps)), array(steps.dtype, [panels])
    for panel in tasks(panels, 2 * cycles_of((a.shape[0], width), steps)):
        top = panel * width
        v = _without_zero_rows(a.part(top, top, None, minimum(steps - top, width)))
        heights[panel] = v.shape[0]
        invoke(
            "larft",
            c.dtype,
            "F",
            "C",
            *v.shape,
            v,
            weights.reshaped([v.shape[1]], top),
            triangles.part(0, top),
        )
    for left, count in spans(c.shape[1], _WIDEST_REFLECTED, 2 * cycles_of(c.shape, steps), reverse=True):
        for panel in loop(panels, reverse=True):
            top = panel * width
            # Of the identity, a reflection meets only zeros in the columns before its own.
            start = maximum(left, top) if is_identity else left
            with when(start < left + count):
                v = a.part(top, top, heights[panel], minimum(steps - top, width))
                reflected = Block.of(c).part(top + drop, start, None, left + count - start)
                _reflect(v, triangles.part(0, top), reflected, adjoint=False)
