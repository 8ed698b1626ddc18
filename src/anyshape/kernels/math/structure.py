"""Two ways in which kernels are put together."""

import functools
from collections.abc import Callable
from typing import Any

from anyshape.core.dtypes import FLOAT64
from anyshape.loops import Value, routine, variable, when
from anyshape.loops.arithmetic import convert


def rarely(condition: Value, exception: Callable[[], Value], usual: Value) -> Value:
    """`select(condition, exception(), usual)`, for an exception too costly to compute every time."""
    cell = variable(usual)
    with when(condition):
        cell.value = exception()
    result: Value = cell.value
    return result


def in_double(function: Callable[..., Value]) -> Callable[..., Value]:
    """A routine that works in float64 and rounds at the end. There is one for each choice of keywords."""

    @functools.cache
    def specialized(**params: Any) -> routine:
        @functools.wraps(function)
        def rounded(*args: Value) -> Value:
            return convert(function(*(convert(x, FLOAT64) for x in args), **params), args[0].dtype)

        return routine(rounded)

    return lambda *args, **params: specialized(**params)(*args)
