"""The primitive behind `pure_callback` and `debug.print`: Python that runs when the program does."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape.core import Array, ArrayType, Concrete, Data, Effect, Primitive, Tangent
from anyshape.errors import ShapeError
from anyshape.ops.indexmap import reshape, with_batch_axis

from .region import Params


class _PythonCall(Primitive):
    """`function` takes and returns flat lists. It is called once for each index of the first `loops` axes."""

    multiple_results = True

    def infer(self, *types: ArrayType, out_types: tuple[ArrayType, ...], **_: Any) -> list[ArrayType]:
        return list(out_types)

    def effect(self, params: Params) -> Effect:
        effect: Effect = params["effect"]
        return effect

    def compute(
        self, *values: Data, function: Callable[..., Any], out_types: Any, loops: int, **_: Any
    ) -> list[Data]:
        results = [np.empty(type_.shape, type_.dtype) for type_ in out_types]
        for item in np.ndindex(values[0].shape[:loops] if loops else ()):
            returned = function(*(np.asarray(Concrete(x[*item, ...])) for x in values))
            for result, value in zip(results, returned, strict=True):
                wanted, found = result.shape[loops:], np.shape(value)
                if found != wanted:
                    raise ShapeError(f"The callback returned shape {found}, but declared {wanted}.")
                # A Python number takes any dtype that can hold it.
                dtype = value.dtype if hasattr(value, "dtype") else np.result_type(value, result)
                if dtype != result.dtype:
                    raise TypeError(f"The callback returned dtype {dtype}, but declared {result.dtype}.")
                result[item] = value
        return results

    def jvp(self, primals: Any, tangents: Any, **params: Any) -> tuple[list[Array], list[Tangent]]:
        if params["out_types"]:
            raise TypeError("A pure_callback has no derivative. Give it one with custom_jvp or custom_vjp.")
        return self.bind(*primals, **params), []

    def batch(self, args: Sequence[Array], batched: Sequence[bool], **params: Any) -> Any:
        count, method = args[list(batched).index(True)].shape[0], params["vmap_method"]
        if method == "expand_dims":
            args = [x if has_axis else reshape(x, (1, *x.shape)) for x, has_axis in zip(args, batched)]
        else:
            args = with_batch_axis(args, batched)
        out_types = tuple(type_.stacked(count) for type_ in params["out_types"])
        loops = params["loops"] + (method == "sequential")
        return self.bind(*args, **params | {"out_types": out_types, "loops": loops})


python_call_p = _PythonCall("python_call")


def python_call(
    function: Callable[..., Sequence[Any]],
    args: Sequence[Array],
    out_types: Sequence[ArrayType],
    effect: Effect,
    vmap_method: str = "sequential",
) -> list[Array]:
    results: list[Array] = python_call_p.bind(
        *args, function=function, out_types=tuple(out_types), effect=effect, vmap_method=vmap_method, loops=0
    )
    return results
