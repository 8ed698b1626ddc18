"""Convolutions of any rank and layout. As in neural networks, the kernel is not reversed."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from anyshape import dims
from anyshape import numpy as xp
from anyshape.core import Array, as_size
from anyshape.dims import Dim
from anyshape.errors import ShapeError
from anyshape.numpy._products import factors
from anyshape.numpy._promotion import ArrayLike, DTypeLike
from anyshape.ops.conform import cast_shape
from anyshape.ops.convolution import Axis, convolve
from anyshape.ops.indexmap import move_axis, reshape, transpose

from ._windows import margins


class ConvDimensionNumbers(NamedTuple):
    """Where the axes are: batch, feature, then spatial. For the kernel: output, input, then spatial."""

    lhs_spec: Sequence[int]
    rhs_spec: Sequence[int]
    out_spec: Sequence[int]


_Layouts: TypeAlias = ConvDimensionNumbers | tuple[str, str, str] | None
_Padding: TypeAlias = str | Sequence[Sequence[Dim]]


def conv_dimension_numbers(
    lhs_shape: Sequence[Dim], rhs_shape: Sequence[Dim], dimension_numbers: _Layouts
) -> ConvDimensionNumbers:
    """The axes that strings such as `("NHWC", "HWIO", "NHWC")` name. `None` is `("NCHW", "OIHW", "NCHW")`."""
    axes = tuple(range(len(lhs_shape)))
    if len(rhs_shape) != len(axes) or len(axes) < 2:
        raise ShapeError(
            f"A convolution needs arrays of one rank, 2 or more, not {lhs_shape} and {rhs_shape}."
        )
    specs: Sequence[Any] = (axes,) * 3 if dimension_numbers is None else dimension_numbers
    if len(specs) == 3 and isinstance(specs[1], str):
        spatial = specs[1].replace("O", "").replace("I", "")
        specs = [
            [*map(layout.find, first + spatial)] if len(layout) == len(axes) else []
            for layout, first in zip(specs, ("NC", "OI", "NC"))
        ]
    if len(specs) != 3 or any(tuple(sorted(spec)) != axes for spec in specs):
        raise ShapeError(
            f"dimension_numbers must name each of {len(axes)} axes once for the input, the kernel and the "
            f'result, as in ("NHWC", "HWIO", "NHWC"). It is {dimension_numbers}.'
        )
    return ConvDimensionNumbers(*map(tuple, specs))


def _for_each_axis(name: str, values: Sequence[int] | None, rank: int) -> list[int]:
    steps = [1] * rank if values is None else list(map(operator.index, values))
    if len(steps) != rank or min(steps, default=1) < 1:
        raise ShapeError(f"{name} needs a positive integer for each of {rank} spatial axes, not {values}.")
    return steps


def _dilated(sizes: Sequence[Dim], steps: Sequence[int]) -> list[Dim]:
    return [size + dims.positive(size - 1) * (step - 1) for size, step in zip(sizes, steps)]


def _spatial_axes(
    lengths: Sequence[Dim], taps: Sequence[Dim], padding: _Padding, *steps: Sequence[int]
) -> list[Axis]:
    strides, gaps, spreads = steps
    lengths, spans = _dilated(lengths, spreads), _dilated(taps, gaps)
    if isinstance(padding, str):
        if max(spreads, default=1) > 1:
            raise ValueError("With lhs_dilation, padding must be pairs of sizes. See also conv_transpose.")
        padding = [margins(*axis, padding.upper()) for axis in zip(lengths, spans, strides)]
    if len(padding) != len(spans) or not all(hasattr(pair, "__len__") and len(pair) == 2 for pair in padding):
        raise ShapeError(f"padding needs a pair for each of {len(spans)} spatial axes, not {padding}.")
    ends = [[as_size(size) for size in pair] for pair in padding]
    return [
        Axis(dims.positive((low + length + high - span) // stride + 1), low, stride, gap, spread)
        for length, span, (low, high), stride, gap, spread in zip(lengths, spans, ends, *steps)
    ]


def _in_groups(x: Array, axis: int, groups: int, size: Dim, problem: str) -> Array:
    """`x` with a leading axis of `groups`, each of which has `size` along what was `axis`."""
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    x = cast_shape(x, (*before, groups * size, *after), problem)
    return move_axis(reshape(x, (*before, groups, size, *after)), axis, 0)


def conv_general_dilated(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: _Padding,
    lhs_dilation: Sequence[int] | None = None,
    rhs_dilation: Sequence[int] | None = None,
    dimension_numbers: _Layouts = None,
    feature_group_count: int = 1,
    batch_group_count: int = 1,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The kernel `rhs` slid over the images `lhs`.

    `padding` is "VALID", "SAME", "SAME_LOWER", or a pair of sizes for each spatial axis; a negative one cuts.
    A dilation of `d` puts `d - 1` zeros between elements. A group count splits the features, or the batch,
    and gives each part its own share of the output features.
    """
    x, w = factors(lhs, rhs, dtype=preferred_element_type)
    problem = f"conv_general_dilated cannot convolve {x.shape} with a kernel of {w.shape}"
    image, kernel, out = conv_dimension_numbers(x.shape, w.shape, dimension_numbers)
    x, w = transpose(x, [image[0], *image[2:], image[1]]), transpose(w, [*kernel[2:], kernel[1], kernel[0]])
    named = {"window_strides": window_strides, "rhs_dilation": rhs_dilation, "lhs_dilation": lhs_dilation}
    steps = [_for_each_axis(name, values, x.ndim - 2) for name, values in named.items()]
    axes = _spatial_axes(x.shape[1:-1], w.shape[:-2], padding, *steps)

    if min(feature_group_count, batch_group_count) != 1:
        raise ValueError(
            "feature_group_count and batch_group_count must be positive, and one of them 1, not "
            f"{feature_group_count} and {batch_group_count}."
        )
    groups, (channels, filters), last = feature_group_count * batch_group_count, w.shape[-2:], x.ndim - 1
    in_groups = f"{problem} in {groups} groups" if groups > 1 else problem
    features = f"{in_groups}, since their input features do not fit"
    if batch_group_count > 1:
        x = cast_shape(x, (*x.shape[:-1], channels), features)
        x = _in_groups(x, 0, groups, x.shape[0] // groups, f"{in_groups}, which must divide the batch")
    else:
        x = _in_groups(x, last, groups, channels, features)
    w = _in_groups(w, last, groups, filters // groups, f"{in_groups}, which must divide the output features")

    y = move_axis(convolve(x, w, axes), 0, last)
    y = move_axis(reshape(y, (*y.shape[:last], filters)), last, 1)
    return transpose(y, [out.index(axis) for axis in range(y.ndim)])


def conv(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: _Padding,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """`conv_general_dilated` of images `[batch, in, *space]` and a kernel `[out, in, *space]`."""
    return conv_general_dilated(
        lhs, rhs, window_strides, padding, preferred_element_type=preferred_element_type
    )


def conv_with_general_padding(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: _Padding,
    lhs_dilation: Sequence[int] | None,
    rhs_dilation: Sequence[int] | None,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """`conv`, with dilations."""
    return conv_general_dilated(
        lhs,
        rhs,
        window_strides,
        padding,
        lhs_dilation,
        rhs_dilation,
        None,
        1,
        1,
        None,
        preferred_element_type,
    )


def _transposed_margins(span: Dim, stride: int, padding: str) -> tuple[Dim, Dim]:
    if padding == "VALID":
        return span - 1, dims.maximum(span, stride) - 1
    if padding != "SAME":
        raise ValueError(f"padding must be 'VALID', 'SAME' or pairs of sizes, not {padding!r}.")
    low = dims.minimum(span - 1, (span + stride - 1) // 2)
    return low, span + stride - 2 - low


def conv_transpose(
    lhs: ArrayLike,
    rhs: ArrayLike,
    strides: Sequence[int],
    padding: _Padding,
    rhs_dilation: Sequence[int] | None = None,
    dimension_numbers: _Layouts = None,
    transpose_kernel: bool = False,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """A convolution that enlarges its images by `strides`. The default layout is `("NHWC", "HWIO", "NHWC")`.

    With `transpose_kernel` it is the transpose of the convolution that has these arguments.
    """
    w = xp.asarray(rhs)
    rank = w.ndim - 2
    image = (0, rank + 1, *range(1, rank + 1))
    default = ConvDimensionNumbers(image, (rank + 1, rank, *range(rank)), image)
    layouts = conv_dimension_numbers(xp.shape(lhs), w.shape, dimension_numbers or default)
    outputs, inputs, *spatial = layouts.rhs_spec
    strides = _for_each_axis("strides", strides, rank)
    if isinstance(padding, str):
        spans = _dilated(
            [w.shape[axis] for axis in spatial], _for_each_axis("rhs_dilation", rhs_dilation, rank)
        )
        padding = [_transposed_margins(*axis, padding.upper()) for axis in zip(spans, strides)]
    if transpose_kernel:
        w = xp.swapaxes(xp.flip(w, spatial), outputs, inputs)
    return conv_general_dilated(
        lhs, w, [1] * rank, padding, strides, rhs_dilation, layouts, 1, 1, None, preferred_element_type
    )
