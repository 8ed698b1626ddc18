"""Where sizes meet values: a size as a value, a value as a size, and guards on sizes."""

import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from anyshape import dims, hooks
from anyshape.dims import Dim, Poly, Symbol
from anyshape.errors import ConcretizationTypeError, ShapeError
from anyshape.source import is_library, user_line

from .array import Array, Concrete, Literal
from .dtypes import INT64
from .primitive import Effect, Primitive
from .trace import state
from .types import ArrayType


@dataclass(frozen=True)
class Failure:
    """What to raise when a run-time check fails. `{0}`, `{1}`, ... in the message take the check's values."""

    error: type[Exception]
    message: str
    line: str = field(default_factory=user_line)
    is_of_indices: bool = False
    """Whether only the readers of the checked array rely on the check. Anything may rely on one of sizes."""

    def exception(self, values: Any, item: int | None = None) -> Exception:
        message = self.message
        for position, value in enumerate(values):
            message = message.replace(f"{{{position}}}", str(value))
        where = "" if item is None else f" in item {item} of the batch"
        error = self.error(f"{message} (at {self.line}{where})")
        error.failed_check = self, values  # type: ignore[attr-defined]
        return error

    def __repr__(self) -> str:
        return self.error.__name__


RELATIONS: dict[str, Callable[[Any, Any], Any]] = {"==": operator.eq, "!=": operator.ne, "<=": operator.le}


def _is_proved(left: Dim, relation: str, right: Dim) -> bool:
    if relation == "!=":
        return dims.is_nonnegative(left - right - 1) or dims.is_nonnegative(right - left - 1)
    return bool(left == right) or (relation == "<=" and dims.is_nonnegative(right - left))


class _Guard(Primitive):
    multiple_results = True

    def infer(self, **_: Any) -> list[ArrayType]:
        return []

    def compute(self, *, left: int, relation: str, right: int, failure: Failure) -> list[Any]:
        if not RELATIONS[relation](left, right):
            raise failure.exception((left, right))
        return []

    def stage(self, trace: Any, args: Any, params: dict[str, Any]) -> list[Array]:
        if _is_proved(params["left"], params["relation"], params["right"]):
            return []
        return super().stage(trace, args, params)

    def effect(self, params: dict[str, Any]) -> Effect:
        return Effect.CHECK


guard_p = _Guard("guard")


def require(left: Dim, relation: str, right: Dim, message: str, error: type[Exception] = ShapeError) -> None:
    """Raise unless `left relation right`: now if that is settled, otherwise when the program runs.

    The relation is `==`, `!=` or `<=`. In the message, `{0}` and `{1}` stand for the two sizes.
    """
    if _is_proved(left, relation, right):
        return
    failure = Failure(error, message)
    if not isinstance(left - right, Poly):
        raise failure.exception((left, right))
    _expect_staged(left - right)
    guard_p.bind(left=left, relation=relation, right=right, failure=failure)


def _assume_different(left: Poly, right: Dim) -> None:
    caller = sys._getframe(2)
    if caller.f_code is Poly.__bool__.__code__:
        caller = sys._getframe(3)
    # The library compares sizes only to take short cuts, which are right to skip at any size.
    if is_library(caller) or not state.trace.is_staged:
        return
    if all(isinstance(name, Symbol) for name in dims.names_in([left, right])):
        message = (
            f"The function was traced on the assumption that {left} != {right}, but both are {{0}}. To "
            "branch on a size, use lax.cond or where on asarray(size)."
        )
        require(left, "!=", right, message)


def _expect_staged(size: Dim) -> None:
    if not state.trace.is_staged:
        raise ConcretizationTypeError(f"The size {size} has no value outside the function that binds it.")


class _SizeValue(Primitive):
    def infer(self, *, size: Dim) -> ArrayType:
        return ArrayType((), INT64, weak=True)

    def compute(self, *, size: int) -> int:
        return size

    def stage(self, trace: Any, args: Any, params: dict[str, Any]) -> list[Array]:
        if isinstance(params["size"], Poly):
            return super().stage(trace, args, params)
        return [Literal(np.array(params["size"], INT64), weak=True)]


size_p = _SizeValue("size")


def size_value(size: Dim) -> Array:
    """A size as a weak integer scalar."""
    if isinstance(size, Poly):
        _expect_staged(size)
    value: Array = size_p.bind(size=size)
    return value


class _DefineSize(Primitive):
    multiple_results = True

    def infer(self, value: ArrayType, *, defines: Symbol) -> list[ArrayType]:
        return []

    def effect(self, params: dict[str, Any]) -> Effect:
        return Effect.CHECK


define_p = _DefineSize("define_size")


def bind_size(value: Array, name: str) -> Dim:
    """A size equal to the int64 scalar `value`, which must not be negative, for the rest of the program."""
    if isinstance(value, Concrete):
        return int(value)
    symbol = Symbol(name)
    define_p.bind(value, defines=symbol)
    return symbol.size


hooks.size_as_value = size_value
hooks.assume_different = _assume_different
