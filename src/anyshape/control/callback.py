"""Primitives that run Python. Compiled code calls back into `compute` for any primitive it cannot lower."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from anyshape.core import Array, ArrayType, Concrete, Data, Primitive, as_array, dtypes
from anyshape.ops.indexmap import or_zeros

from .parallel import map_primitive
from .region import Params

_Function = TypeVar("_Function", bound=Callable[..., Any])


class UserPrimitive(Primitive):
    """An operation of your own: `p = Primitive("name")`, then `p.def_impl(f)`, and call it with `p.bind`.

    The implementation takes and returns NumPy arrays, and compiled code calls it back. To be traced, the
    primitive also needs `def_abstract_eval`. Set `multiple_results` if it returns a list.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._rules: dict[str, Callable[..., Any]] = {}

    def def_impl(self, function: _Function) -> _Function:
        """Set `function(*arrays, **params)`, which computes the result."""
        self._rules["evaluation"] = function
        return function

    def def_abstract_eval(self, function: _Function) -> _Function:
        """Set `function(*types, **params)`, which returns something with the result's `shape` and `dtype`."""
        self._rules["abstract evaluation"] = function
        return function

    def def_jvp(self, function: _Function) -> _Function:
        """Set `function(primals, tangents, **params)`, which returns the result and its tangent."""
        self._rules["derivative"] = function
        return function

    def def_transpose(self, function: _Function) -> _Function:
        """Set `function(cotangent, *operands, **params)`, where each linear operand is only a type."""
        self._rules["transpose"] = function
        return function

    def _rule(self, name: str) -> Callable[..., Any]:
        if name not in self._rules:
            raise self._missing(name)
        return self._rules[name]

    def bind(self, *args: Any, **params: Any) -> Any:
        return super().bind(*map(as_array, args), **params)

    def run(self, args: Sequence[Any], params: Params) -> list[Array]:
        return [as_array(result) for result in self.as_list(self.compute(*(x.data for x in args), **params))]

    def compute(self, *values: Data, **params: Any) -> Any:
        return self._rule("evaluation")(*(np.asarray(Concrete(value)) for value in values), **params)

    def infer(self, *types: ArrayType, **params: Any) -> Any:
        if not all(type_.is_static for type_ in types):
            raise NotImplementedError(f"Masking rule for {self.name} not implemented yet.")
        results = self.as_list(self._rule("abstract evaluation")(*types, **params))
        out_types = [ArrayType(tuple(result.shape), dtypes.canonical(result.dtype)) for result in results]
        return out_types if self.multiple_results else out_types[0]

    def jvp(self, primals: Any, tangents: Any, **params: Any) -> Any:
        return self._rule("derivative")(primals, list(map(or_zeros, tangents, primals)), **params)

    def transpose(self, *args: Any, **params: Any) -> Any:
        return self._rule("transpose")(*args, **params)

    def batch_some(
        self, args: Any, batched: Sequence[bool], params: Params
    ) -> tuple[list[Array], list[bool]]:
        return map_primitive(self, args, batched, params)
