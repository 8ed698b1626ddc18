"""The arithmetic that the host does for itself: that of sizes, positions and conditions."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from anyshape.core.dtypes import BOOL, FLOAT64, INT64

from ..ir import Value

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "min": min, "max": max,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le,
    "shl": lambda x, count: x << (count & 63),
    "shr": lambda x, count: x >> (count & 63),
    "quotient": lambda x, y: abs(x) // abs(y or 1) * (1 if (x < 0) == (y < 0) else -1),
    "leading_zeros": lambda x: 64 - (x % 2**64).bit_length(),
    "select": lambda holds, x, y: x if holds else y,
    "convert": lambda x: x,
    "typical": lambda x, _: x,
    "level": lambda holds: holds,
    "one_thread": lambda: True,
}  # fmt: skip
DTYPES = (INT64, BOOL, FLOAT64)


def is_computable(value: Value) -> bool:
    """Whether the host can work out `value` from its operands."""
    if value.op not in _OPERATIONS or not all(x.dtype in DTYPES for x in (value, *value.args)):
        return False
    return value.op != "convert" or value.args[0].dtype != FLOAT64


def computed(value: Value, operands: Sequence[Any]) -> Any:
    result = _OPERATIONS[value.op](*operands)
    kind = value.dtype.kind
    if kind == "i":
        return (result + 2**63) % 2**64 - 2**63
    return float(result) if kind == "f" else bool(result & 1)


class Known:
    """The values that the host has with no word from the device: some `given`, and what follows from them."""

    def __init__(self, given: Iterable[Value]) -> None:
        self.given = frozenset(given)
        self._answers = dict.fromkeys(self.given, True)

    def __contains__(self, value: Value) -> bool:
        if value not in self._answers:
            self._answers[value] = value.op == "const" or (
                is_computable(value) and all(arg in self for arg in value.args)
            )
        return self._answers[value]

    def including(self, value: Value) -> "Known":
        return Known([*self.given, value])
