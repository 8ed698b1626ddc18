"""Operations on values of the loop IR. Floats follow IEEE 754 exactly, integers wrap, and nothing traps."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from anyshape.core import DType
from anyshape.core.dtypes import BOOL

from .builder import as_value, const, operation
from .ir import Value

Number: TypeAlias = Value | float

_FOLDS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "and": operator.and_, "or": operator.or_,
    "xor": operator.xor, "min": min, "max": max, "shl": operator.lshift, "shr": operator.rshift,
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le,
}  # fmt: skip
COMPARISONS = frozenset(["eq", "ne", "lt", "le"])
KEPT_APART = "apart"
"""Marks a choice that must not merge with the next, since on scalars the pair would become a branch."""
_COMMUTING = frozenset(["add", "mul", "and", "or", "xor", "min", "max", "eq", "ne"])


def apply(op: str, args: tuple[Value, ...], dtype: DType, lanes: int, attr: Any = None) -> Value:
    """An operation, or something simpler with the same result."""
    simpler = None
    if op == "select":
        simpler = _simplify_select(*args)
    elif op in _FOLDS and (args[0].dtype.kind != "f" or op in COMPARISONS):
        x, y = args
        if x.op == "const":
            if y.op == "const":
                return const(_fold(_FOLDS[op], x, y), dtype, lanes)
            if op in _COMMUTING:
                args = y, x
        if x.dtype.kind != "f":
            simpler = _simplify_integer(op, *args)
    elif op == "convert" and args[0].op == "const" and args[0].dtype.kind != "f" and lanes == 1:
        simpler = const(args[0].attr, dtype) if abs(args[0].attr) < 2**53 else None
    elif op == "splat" and args[0].op == "const":
        simpler = const(args[0].attr, dtype, lanes)
    elif op == "typical" and args[0].op == "const":
        simpler = args[0]
    return operation(op, args, dtype, lanes, attr) if simpler is None else simpler


def _simplify_select(condition: Value, if_true: Value, if_false: Value) -> Value | None:
    if isinstance(condition.known, bool) or if_true is if_false:
        return if_false if condition.known is False else if_true
    if all(x.op == "const" for x in (condition, if_true, if_false)) and if_true.dtype.kind != "f":
        pick = lambda holds, x, y: x if holds else y
        return const(_fold(pick, condition, if_true, if_false), if_true.dtype, if_true.lanes)
    return None


def _fold(function: Callable[..., Any], *constants: Value) -> Any:
    if not any(isinstance(x.attr, tuple) for x in constants):
        return function(*(x.attr for x in constants))
    return tuple(
        map(function, *(x.attr if isinstance(x.attr, tuple) else [x.attr] * x.lanes for x in constants))
    )


def split_constant(x: Value) -> tuple[Value, int]:
    has_constant = x.op == "add" and isinstance(x.args[1].known, int)
    return (x.args[0], x.args[1].attr) if has_constant else (x, 0)


def _simplify_integer(op: str, x: Value, y: Value) -> Value | None:
    """Constants move outwards, where they become the displacement of an address."""
    number = y.known
    if x is y and op in ("sub", "xor", "ne", "lt", "eq", "le", "min", "max", "and", "or"):
        if op in COMPARISONS:
            return const(op in ("eq", "le"), BOOL, x.lanes)
        return as_value(0, x) if op in ("sub", "xor") else x
    if isinstance(number, int):
        if number == 0 and op in ("add", "sub", "or", "xor", "shl", "shr", "mul", "and"):
            return y if op in ("mul", "and") else x
        if number == 1 and (op == "mul" or (number is True and op in ("and", "or"))):
            return y if op == "or" else x
        if op == "sub":
            return x + -number
        if op in ("add", "mul") and (split := split_constant(x))[1]:
            return split[0] + (split[1] + number) if op == "add" else split[0] * y + split[1] * number
    elif op in ("add", "sub"):
        (left, first), (right, second) = split_constant(x), split_constant(y)
        if first or second:
            return left + right + (first + second) if op == "add" else left - right + (first - second)
        if op == "sub" and x.op == "add" and y in x.args:
            return x.args[x.args[0] is y]
    return None


def _pair(x: Number, y: Number) -> tuple[Value, Value]:
    first = x if isinstance(x, Value) else as_value(x, y if isinstance(y, Value) else None)
    return first, as_value(y, first)


def _binary(op: str) -> Callable[[Number, Number], Value]:
    def build(x: Number, y: Number) -> Value:
        x, y = _pair(x, y)
        return apply(op, (x, y), BOOL if op in COMPARISONS else x.dtype, x.lanes)

    return build


def _unary(op: str) -> Callable[[Value], Value]:
    return lambda x: apply(op, (x,), x.dtype, x.lanes)


eq, ne, lt, le = map(_binary, ["eq", "ne", "lt", "le"])
copysign = _binary("copysign")
product = _binary("product")
"""A float product that may be fused, unrounded, into a sum that an update or `total` makes of it."""
total = _binary("total")
scale = _binary("scale")
"""A float product that is 0 if either factor is, whatever the other."""
sqrt, floor, ceil, trunc, rint = map(_unary, ["sqrt", "floor", "ceil", "trunc", "rint"])
count_ones, leading_zeros = map(_unary, ["count_ones", "leading_zeros"])


def fma(x: Number, y: Number, z: Number) -> Value:
    """`x * y + z`, rounded once."""
    like = next(value for value in (x, y, z) if isinstance(value, Value))
    return apply("fma", tuple(as_value(value, like) for value in (x, y, z)), like.dtype, like.lanes)


def select(condition: Value, if_true: Number, if_false: Number) -> Value:
    if_true, if_false = _pair(if_true, if_false)
    return apply("select", (condition, if_true, if_false), if_true.dtype, if_true.lanes)


def convert(x: Value, dtype: DType) -> Value:
    """A float that is out of an integer's range saturates, and NaN gives 0."""
    if x.dtype == dtype:
        return x
    return ne(x, 0) if dtype == BOOL else apply("convert", (x,), dtype, x.lanes)


def bitcast(x: Value, dtype: DType) -> Value:
    if x.dtype.kind in "iu" and dtype.kind in "iu":
        return convert(x, dtype)
    return x if x.dtype == dtype else apply("bitcast", (x,), dtype, x.lanes)


def is_nan(x: Value) -> Value:
    return ne(x, x)


def _extreme(op: str, x: Number, y: Number) -> Value:
    x, y = _pair(x, y)
    if x.dtype.kind != "f":
        return _binary({"max": "or", "min": "and"}[op] if x.dtype == BOOL else op)(x, y)
    if y.op == "const":
        x, y = y, x
    # This form is one instruction on x86, and gives y if either is NaN.
    one_sided = apply("select", (x > y if op == "max" else x < y, x, y), x.dtype, x.lanes, KEPT_APART)
    return select(is_nan(x), x, one_sided)


maximum: Callable[[Number, Number], Value] = functools.partial(_extreme, "max")
minimum: Callable[[Number, Number], Value] = functools.partial(_extreme, "min")


def combined(combine: str, old: Value, new: Value) -> Value:
    """What an update leaves in place of `old`."""
    if combine == "sum":
        return total(old, new) if old.dtype.kind == "f" else old + new
    return old * new if combine == "prod" else _extreme(combine, new, old)


def floor_divide(x: Number, y: Number) -> Value:
    """Python's `//` on integers. Dividing by 0 gives 0, and the one overflow wraps."""
    x, y = _pair(x, y)
    if isinstance(y.known, int) and y.known > 0:
        if isinstance(x.known, int):
            return as_value(x.known // y.known, x)
        if y.known.bit_count() == 1:
            return x >> (y.known.bit_length() - 1)
    is_signed = x.dtype.kind == "i"
    is_unsafe = eq(y, 0) | eq(y, -1) if is_signed else eq(y, 0)
    quotient = _binary("quotient")(x, select(is_unsafe, 1, y))
    if is_signed:
        rest = x - quotient * y
        quotient -= convert(ne(rest, 0) & ((rest ^ y) < 0), x.dtype)
    return select(is_unsafe, x * y, quotient)


def remainder(x: Value, y: Number) -> Value:
    return select(eq(y, as_value(0, x)), 0, x - floor_divide(x, y) * y)


def ceil_divide(count: Number, divisor: Number) -> Value:
    """How many groups of a positive `divisor` hold `count` things."""
    rounded_up, divisor = _pair(as_value(count) + divisor - 1, divisor)
    if divisor.op == "const" and (rounded_up.op == "const" or divisor.attr.bit_count() == 1):
        return floor_divide(rounded_up, divisor)
    return _binary("quotient")(rounded_up, maximum(divisor, 1))


def _shift(op: str, x: Value, count: Number) -> Value:
    """A count outside the width moves every bit out."""
    count, width = as_value(count, x), 8 * x.dtype.itemsize
    fits = (count >= 0) & (count < width)
    shifted = _binary(op)(x, select(fits, count, width - 1))
    return shifted if op == "shr" and x.dtype.kind == "i" else select(fits, shifted, 0)


def at_most(count: Value) -> float:
    """A bound on a count that the way it is written shows, or infinity."""
    if count.op == "const":
        return float(count.attr)
    if count.op == "mul" and (count.args[1].known or 0) > 0:
        return at_most(count.args[0]) * at_most(count.args[1])
    return min(map(at_most, count.args)) if count.op == "min" else math.inf


def typical(x: Value, estimate: Value) -> Value:
    """`x`, for which the scheduler should assume `estimate`, a value from outside the enclosing loops."""
    return apply("typical", (x, estimate), x.dtype, x.lanes)


def _attach(name: str, function: Callable[[Any, Any], Value], reflected: str = "") -> None:
    def method(x: Value, y: Any, step: int = 1) -> Any:
        return function(*(x, y)[::step]) if isinstance(y, Value | int | float) else NotImplemented

    setattr(Value, f"__{name}__", method)
    setattr(Value, f"__{reflected or 'r' + name}__", functools.partialmethod(method, step=-1))


for _op in ("add", "sub", "mul", "and", "or", "xor"):
    _attach(_op, _binary(_op))
_attach("truediv", _binary("div"))
_attach("floordiv", floor_divide)
_attach("mod", remainder)
_attach("lshift", functools.partial(_shift, "shl"))
_attach("rshift", functools.partial(_shift, "shr"))
_attach("lt", lt, "gt")
_attach("le", le, "ge")
Value.__neg__ = lambda x: _unary("neg")(x) if x.dtype.kind == "f" else 0 - x
Value.__abs__ = lambda x: (
    _unary("abs")(x) if x.dtype.kind == "f" else maximum(x, -x) if x.dtype.kind == "i" else x
)
Value.__invert__ = lambda x: x ^ -1
