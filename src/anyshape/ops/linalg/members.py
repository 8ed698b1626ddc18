"""Eager evaluation of a batch, one matrix at a time."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape.core import ArrayType, Data
from anyshape.core.blas_threads import without_stalls

_LARGEST_IN_A_CROWD = 20


def scipy_routine(name: str, like: Data) -> Any:
    """A routine of BLAS or LAPACK for the dtype of `like`."""
    from scipy.linalg import blas, lapack

    full_name = {"f": "s", "d": "d", "F": "c", "D": "z"}[like.dtype.char] + name
    return without_stalls(getattr(lapack, full_name, None) or getattr(blas, full_name))


def type_of(x: Data) -> ArrayType:
    return ArrayType(x.shape, x.dtype)


def is_crowd(a: Data) -> bool:
    """Whether the matrices are so small and many that NumPy's loops across them beat a call for each."""
    size: int = max(a.shape[-2:])
    return size <= _LARGEST_IN_A_CROWD and math.prod(a.shape[:-2]) > 4 * size


def members_last(a: Data) -> Data:
    """A copy whose last and fastest axis is the whole batch."""
    return a.reshape(math.prod(a.shape[:-2]), *a.shape[-2:]).transpose(1, 2, 0).copy()


def members_first(x: Data, batch: Sequence[int]) -> Data:
    return np.moveaxis(x, -1, 0).reshape(*batch, *x.shape[:-1])


def each_member(function: Callable[..., Sequence[Any]], types: Sequence[Any], *operands: Data) -> list[Data]:
    """Stack the results of `function`, which have `types`. They are NaN where it raises `LinAlgError`."""
    batch = operands[0].shape[:-2]
    results = [np.zeros(type_.shape, type_.dtype) for type_ in types]
    indices = itertools.product(*map(range, batch))
    for index in indices if all(math.prod(x.shape[-2:]) for x in operands) else ():
        try:
            values = function(*[x[index] for x in operands])
        except np.linalg.LinAlgError:
            values = [np.nan] * len(results)
        for result, value in zip(results, values):
            result[index] = value
    return results


def all_or_each(function: Callable[[Data], Sequence[Any]], types: Sequence[Any], a: Data) -> list[Data]:
    """NumPy takes a batch in one call, but refuses all of it if one member has no answer."""
    try:
        return list(function(a))
    except np.linalg.LinAlgError:
        return each_member(function, types, a)
