"""Sorting as loops. Values that need no positions beside them go to NumPy's sorting networks, if many."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from anyshape.core import DType, Equation
from anyshape.core.dtypes import INT64
from anyshape.dims import Dim
from anyshape.kernels import merge_sort, sorting
from anyshape.loops import (
    View,
    array,
    call,
    ceil_divide,
    const,
    fill,
    maximum,
    minimum,
    nest,
    parallel,
    when,
)
from anyshape.ops.sorting import argsort_p, sort_in_place, sort_p
from anyshape.runtime.loaded import array_at

from .scope import Scope, lowers
from .tensors import Tensor, contiguous

_FEWEST_FOR_NUMPY = 4096
_ELEMENTS_IN_A_CALL = 1 << 16


def _order(
    scope: Scope, keys: Sequence[Tensor], result: View, descending: bool, most: float = math.inf
) -> None:
    if scope.context.gpu:
        merge_sort.argsort(keys, result, descending, scope.context.gpu.SORT_CHUNK)
    else:
        sorting.argsort(keys, result, descending, most)


@lowers(argsort_p)
def _argsort(scope: Scope, equation: Equation, *keys: Tensor, descending: bool, count: Dim) -> Tensor:
    result = scope.allocate(equation.outputs[0])
    for row in nest(result.shape[:-1]):
        _order(scope, [key.item(*row) for key in keys], result.item(*row), descending)
    return result


class _SortRows(NamedTuple):
    dtype: DType

    def __call__(self, words: Sequence[int]) -> None:
        sort_in_place(array_at(words[0], (words[1], words[2]), self.dtype))


@lowers(sort_p)
def _sort(scope: Scope, equation: Equation, x: Tensor) -> Tensor:
    result = scope.allocate_contiguous(equation.outputs[0])
    count, length = math.prod(x.shape[:-1], start=const(1)), x.shape[-1]
    rows, sorted_rows = contiguous(x).reshaped([count, length]), result.reshaped([count, length])
    is_for_numpy = (length > sorting.SHORT) & (count * length >= _FEWEST_FOR_NUMPY) & (not scope.context.gpu)
    with when(is_for_numpy):
        step = maximum(_ELEMENTS_IN_A_CALL // length, 1)
        for chunk in parallel(ceil_divide(count, step)):
            shape = minimum(step, count - chunk * step), length
            part = sorted_rows.reshaped(shape, chunk * step * length)
            fill(part, rows.reshaped(shape, chunk * step * length).__getitem__)
            call(_SortRows(x.dtype), [part.address, *shape])
    with when(~is_for_numpy):
        for row in parallel(count):
            order = array(INT64, [length])
            _order(scope, [rows.item(row)], order, descending=False, most=_FEWEST_FOR_NUMPY)
            for i in parallel(length):
                sorted_rows[row, i] = rows[row, order[i]]
    return result
