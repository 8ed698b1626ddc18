"""`Primitive`: an operation, with all of its rules in one object."""

from __future__ import annotations

import contextvars
import enum
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .array import Array, Concrete
from .trace import state
from .types import ArrayType, check_rank

if TYPE_CHECKING:
    from .program import Equation

Tangent: TypeAlias = Array | None
"""`None` is a tangent or cotangent that is known to be zero."""
Operand: TypeAlias = Array | ArrayType
"""In a transpose rule, a type stands in place of each operand in which the operation is linear."""

_QUIET = contextvars.Context()
_QUIET.run(np.seterr, all="ignore")


def quietly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call NumPy with floating-point warnings off, at a tenth of the cost of `np.errstate`."""
    return _QUIET.copy().run(function, *args, **kwargs)


class Effect(enum.IntEnum):
    """Why an equation must run even if nothing reads its results."""

    NONE = 0
    CHECK = 1
    OUTPUT = 2
    """Seen by the user, so recomputation must not repeat it."""


class Primitive:
    """An operation that traces see. Parameters are hashable; sizes in them sit in plain tuples.

    With `multiple_results`, each rule gives and takes a list where it would otherwise have one value.
    """

    multiple_results = False

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name

    def bind(self, *args: Array, **params: Any) -> Any:
        """Apply the primitive under the current trace."""
        results = state.trace.process(self, args, params)
        return results if self.multiple_results else results[0]

    def as_list(self, results: Any) -> list[Any]:
        return list(results) if self.multiple_results else [results]

    def result_types(self, args: Sequence[Array], params: dict[str, Any]) -> list[ArrayType]:
        types = self.as_list(self.infer(*[arg.type for arg in args], **params))
        for type_ in types:
            check_rank(len(type_.shape))
        return types

    def run(self, args: Sequence[Any], params: dict[str, Any]) -> list[Array]:
        """Apply the primitive eagerly, to concrete arrays."""
        types = self.result_types(args, params)
        values = self.as_list(quietly(self.compute, *[arg.data for arg in args], **params))
        return [Concrete(np.asarray(value, type_.dtype), type_.weak) for value, type_ in zip(values, types)]

    def infer(self, *types: Any, **params: Any) -> Any:
        """The type of the result, from the types of the operands."""
        raise self._missing("type")

    def compute(self, *values: Any, **params: Any) -> Any:
        """The result, from NumPy arrays. It never writes to them."""
        raise self._missing("evaluation")

    def jvp(self, *args: Any, **params: Any) -> Any:
        """`(primals, tangents)` to `(result, its tangent)`. At least one tangent is not `None`."""
        raise self._missing("derivative")

    def transpose(self, *args: Any, **params: Any) -> Any:
        """`(cotangent, *operands)` to a cotangent or `None` for each `Operand`."""
        raise self._missing("transpose")

    def batch(self, *args: Any, **params: Any) -> Any:
        """`(args, batched)` to the result with a leading batch axis, which each batched operand has too."""
        raise self._missing("batching")

    def batch_some(
        self, args: Sequence[Array], batched: Sequence[bool], params: dict[str, Any]
    ) -> tuple[list[Array], list[bool]]:
        """The results and which of them are batched. Override it in place of `batch` if not all are."""
        results = self.as_list(self.batch(args, batched, **params))
        return results, [True] * len(results)

    def stage(self, trace: Any, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        """Record the primitive in the program that `trace` is building."""
        results: list[Array] = trace.record(self, args, params)
        return results

    def partial_eval(self, trace: Any, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        """Compute the results that known operands settle, and record the rest in `trace`."""
        return self.stage(trace, args, params)

    def prune(self, equation: Equation, used: Sequence[bool], keep: Effect) -> Equation:
        """An equation for at least the `used` results and the effects up to `keep`."""
        return equation

    def effect(self, params: dict[str, Any]) -> Effect:
        return Effect.NONE

    def _missing(self, rule: str) -> NotImplementedError:
        return NotImplementedError(f"The primitive {self.name} has no {rule} rule.")
