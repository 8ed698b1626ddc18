"""Routines: pure scalar functions that stay one operation while loops are fused and scheduled."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from anyshape.core import DType

from .builder import function_body, operation
from .dead_code import without_dead_code
from .flatten import flatten
from .ir import Function, Space, Statement, Store, Value
from .views import array


class Traced(NamedTuple):
    params: list[Value]
    body: list[Statement]
    result: Value


class routine:
    """Decorates a function of values whose result has the type of its first argument.

    It may branch, loop and use variables of its own. It must be safe on any input, since it may run where its
    result is not used.
    """

    def __init__(self, function: Callable[..., Value]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self._traced: dict[tuple[DType, ...], Traced] = {}

    def __call__(self, *args: Value) -> Value:
        return operation("call", args, args[0].dtype, args[0].lanes, self)

    def traced(self, call: Value) -> Traced:
        """The statements that `call` stands for."""
        dtypes = tuple(arg.dtype for arg in call.args)
        if dtypes not in self._traced:
            params = [Value("size", (), dtype) for dtype in dtypes]
            with function_body() as statements:
                output = array(dtypes[0], (), Space.OUTPUT)
                output.value = self.function(*params)
            _, *body, last = without_dead_code(flatten(Function(params, statements))).body
            assert isinstance(last, Store)
            self._traced[dtypes] = Traced(params, body, last.value)
        return self._traced[dtypes]

    def __repr__(self) -> str:
        return self.function.__name__
