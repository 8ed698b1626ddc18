"""`dot` as a batch of matrix products."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from anyshape.core import ArrayType, Equation, Primitive, Var
from anyshape.kernels.matmul import any_products, matmul
from anyshape.kernels.tiles import size_bound
from anyshape.loops import Dense, Index, Scalar, Value, View, const, nest
from anyshape.ops.contraction import Labels, any_product_p, dot_p, roles

from .scope import Scope, lowers
from .tensors import Tensor, combining, contiguous, copy_of, rereadable, temporary

_LARGEST_REREAD, _SHORTEST_ITEM = 1024, 16


class _RowMajor(Primitive):
    """The identity, stored in row-major order. It lets a change of layout leave a loop."""

    def infer(self, x: ArrayType) -> ArrayType:
        return x

    def compute(self, x: Any) -> Any:
        return x


row_major_p = _RowMajor("row_major")


@lowers(row_major_p)
def _row_major(scope: Scope, equation: Equation, x: Tensor) -> Tensor:
    return contiguous(x)


def _grouped(x: Any, labels: Labels, groups: Sequence[Labels]) -> Any:
    """`x` with one axis for each group of labels."""
    axes = [[labels.index(label) for label in group] for group in groups]
    shape = [math.prod((x.shape[axis] for axis in group), start=const(1)) for group in axes]
    fastest = lambda number: max(map(x.memory_order.index, axes[number]), default=-1)
    order = sorted(range(len(axes)), key=fastest)
    if all(len(group) == 1 for group in axes):
        return x.transposed([axis for (axis,) in axes])
    if all(len(group) <= 1 for group in axes):
        places = [
            next(number for number, group in enumerate(axes) if axis in group) for axis in range(len(labels))
        ]
        return x.mapped(shape, lambda index: [index[place] for place in places], order)
    wanted = tuple(axis for number in order for axis in axes[number])
    stored = x if isinstance(x, Dense) and x.memory_order == wanted else copy_of(x, wanted)
    merged = stored.transposed(wanted).reshaped([shape[number] for number in order])
    return merged.transposed([order.index(number) for number in range(len(axes))])


def _suits_items(
    stack: Tensor, shared: Tensor, stack_labels: Labels, shared_labels: Labels, out: Labels
) -> bool:
    """Whether a stack of matrices meets one small matrix.

    Item by item, the product fuses with its neighbours.
    """
    if (len(stack_labels), len(shared_labels), len(out)) != (3, 2, 3) or out[0] in shared_labels:
        return False
    own = [size for size, label in zip(stack.shape[1:], stack_labels[1:]) if label not in shared_labels]
    is_stack = stack_labels[0] == out[0] and stack.memory_order[0] == 0 and len(own) == 1
    return is_stack and size_bound(*shared.shape) <= _LARGEST_REREAD and size_bound(*own) >= _SHORTEST_ITEM


def _for_each_item(x: Tensor, count: Value) -> Tensor:
    return x.mapped((count, *x.shape), lambda index: index[1:], (0, *(axis + 1 for axis in x.memory_order)))


def _is_summed_along_rows(scope: Scope, var: Var) -> bool:
    """Whether only products read a matrix, as a second factor that they would rather find transposed."""
    readers = scope.readers[var]
    return len(readers) == scope.uses[var] and all(
        e.primitive is dot_p and e.inputs[0] is not var and e.params["right"][-1] not in e.params["out"]
        for e in readers
    )


def _along_rows(x: Tensor) -> Tensor:
    return x if x.memory_order[-1] == len(x.shape) - 1 else contiguous(x)


@lowers(dot_p, any_product_p)
def _dot(
    scope: Scope, equation: Equation, x: Tensor, y: Tensor, *, left: Labels, right: Labels, out: Labels
) -> Any:
    (var,), (batch, rows, inner, columns) = equation.outputs, roles(left, right, out)
    x, y = rereadable(x) if columns else x, rereadable(y) if rows else y
    shape = scope.shape(var.type)
    if not inner:

        def element(index: Index) -> Scalar:
            of_x, of_y = ([index[out.index(label)] for label in labels] for labels in (left, right))
            return x[of_x] * y[of_y]

        outer = combining(x.dtype, shape, element, [x, y], 1)
        return replace(outer, streams=0) if rows and columns else outer
    if not scope.context.gpu and _suits_items(x, y, left, right, out):
        y, right = _for_each_item(y, shape[0]), (out[0], *right)
    elif not scope.context.gpu and _suits_items(y, x, right, left, out):
        x, left = _for_each_item(x, shape[0]), (out[0], *left)
    batch, rows, inner, columns = roles(left, right, out)
    inner = tuple(left[axis] for axis in x.memory_order if left[axis] in inner)
    each = [(label,) for label in batch]
    x, y = _grouped(x, left, [*each, rows, inner]), _grouped(y, right, [*each, inner, columns])
    if len(rows) > 1 or len(columns) > 1:
        total = None
        result: View = temporary(x.dtype, shape, [out.index(label) for label in batch + rows + columns])
    else:
        total = scope.accumulator(var)
        own = [label for label in out if label not in batch]
        # With both factors summed down their columns, either layout is as cheap to make.
        is_turned = (
            x.memory_order[-1] == len(batch)
            and y.memory_order[-1] > len(batch)
            and _is_summed_along_rows(scope, var)
        )
        result = total or scope.allocate(
            var, [out.index(label) for label in (*batch, *own[:: -1 if is_turned else 1])]
        )
    products = _grouped(result, out, [*each, rows, columns])
    if x.dtype.kind == "b":
        any_products(
            products,
            _along_rows(x),
            _along_rows(y.transposed([*range(len(batch)), len(batch) + 1, len(batch)])),
        )
        return result
    if gpu := scope.context.gpu:
        gpu.matmul(products, x, y, total is not None)
        return None if total else result
    is_mirrored = all(i == j or ((i,), (j,)) == (rows, columns) for i, j in zip(left, right))
    is_symmetric = is_mirrored and equation.inputs[0] is equation.inputs[1]
    index: Index
    for index in nest(products.shape[:-2]):
        c, a, b = (array.item(*index) for array in (products, x, y))
        matmul(c, a, b, total is not None, scope.context.target, is_symmetric)
    return None if total else result
