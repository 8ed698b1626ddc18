"""LLVM's spelling of types, constants and pure operations."""

import struct
from collections.abc import Sequence
from typing import Any

from anyshape.core import DType
from anyshape.core.dtypes import BOOL
from anyshape.loops.arithmetic import KEPT_APART
from anyshape.loops.ir import Value

_INSTRUCTIONS = {
    "f": {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "neg": "fneg",
          "product": "fmul contract", "total": "fadd contract",
          "eq": "fcmp oeq", "ne": "fcmp une", "lt": "fcmp olt", "le": "fcmp ole"},
    "i": {"quotient": "sdiv", "shr": "ashr",
          "eq": "icmp eq", "ne": "icmp ne", "lt": "icmp slt", "le": "icmp sle"},
    "u": {"quotient": "udiv", "shr": "lshr",
          "eq": "icmp eq", "ne": "icmp ne", "lt": "icmp ult", "le": "icmp ule"},
}  # fmt: skip
_INSTRUCTIONS["b"] = _INSTRUCTIONS["u"]
_INTRINSICS = {
    "abs": "fabs", "sqrt": "sqrt", "floor": "floor", "ceil": "ceil", "trunc": "trunc", "rint": "roundeven",
    "fma": "fma", "copysign": "copysign", "count_ones": "ctpop",
}  # fmt: skip
_HORIZONTAL = {
    "f": {"sum": "fadd", "prod": "fmul", "max": "fmaximum", "min": "fminimum"},
    "i": {"sum": "add", "prod": "mul", "max": "smax", "min": "smin"},
    "u": {"sum": "add", "prod": "mul", "max": "umax", "min": "umin"},
    "b": {"max": "or", "min": "and"},
}


def type_name(dtype: DType, lanes: int = 1) -> str:
    if dtype.kind == "f":
        scalar = "double" if dtype.itemsize == 8 else "float"
    else:
        scalar = "i1" if dtype.kind == "b" else f"i{8 * dtype.itemsize}"
    return scalar if lanes == 1 else f"<{lanes} x {scalar}>"


def constant(number: Any, dtype: DType, lanes: int = 1) -> str:
    if isinstance(number, tuple):
        return f"<{', '.join(f'{type_name(dtype)} {constant(lane, dtype)}' for lane in number)}>"
    if lanes > 1:
        return f"splat ({type_name(dtype)} {constant(number, dtype)})"
    return f"0x{struct.pack('>d', number).hex()}" if dtype.kind == "f" else str(int(number))


def lane_list(positions: Sequence[int]) -> str:
    return f"<{len(positions)} x i32> <{', '.join(f'i32 {position}' for position in positions)}>"


class Instructions:
    """The lines of one LLVM function. Intrinsics need no declaration: LLVM's parser infers them."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[Any, str] = {}
        self.count = 0

    def fresh(self, prefix: str = "%v") -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def emit(self, instruction: str) -> str:
        name = self.fresh()
        self.lines.append(f"{name} = {instruction}")
        return name

    def name(self, value: Value) -> str:
        return constant(value.attr, value.dtype, value.lanes) if value.op == "const" else self.names[value]

    def typed(self, value: Value) -> str:
        return f"{type_name(value.dtype, value.lanes)} {self.name(value)}"

    def operation(self, op: str, dtype: DType, lanes: int, *names: str) -> str:
        """An operation whose operands all have one type."""
        type_ = type_name(dtype, lanes)
        intrinsic = _INTRINSICS.get(op) or (op in ("min", "max") and ("s" if dtype.kind == "i" else "u") + op)
        if intrinsic:
            return self.emit(
                f"call {type_} @llvm.{intrinsic}({', '.join(f'{type_} {name}' for name in names)})"
            )
        return self.emit(f"{_INSTRUCTIONS[dtype.kind].get(op, op)} {type_} {', '.join(names)}")

    def value(self, value: Value) -> None:
        special = getattr(self, f"_{value.op}", None)
        if special:
            self.names[value] = special(
                value, type_name(value.dtype, value.lanes), *map(self.typed, value.args)
            )
        else:
            self.names[value] = self.operation(
                value.op, value.args[0].dtype, value.lanes, *map(self.name, value.args)
            )

    def _one_thread(self, value: Value, type_: str) -> str:
        return "true"

    def _select(self, value: Value, type_: str, *args: str) -> str:
        chosen = self.emit(f"select {', '.join(args)}")
        return self.fenced(type_, chosen) if value.attr == KEPT_APART else chosen

    def _scale(self, value: Value, type_: str, x: str, y: str) -> str:
        dtype, lanes, names = value.dtype, value.lanes, [*map(self.name, value.args)]
        result = self.operation("mul", dtype, lanes, *names)
        for name in names:
            # One choice for both would make AVX-512 join, combine and split the masks of several registers.
            is_zero = (
                f"{type_name(BOOL, lanes)} {self.operation('eq', dtype, lanes, name, 'zeroinitializer')}"
            )
            chosen = self.emit(f"select {is_zero}, {type_} zeroinitializer, {type_} {result}")
            result = self.fenced(type_, chosen) if name is names[0] else chosen
        return result

    def fenced(self, type_: str, name: str) -> str:
        """The same floats, which LLVM does not see through."""
        return self.emit(f"call {type_} @llvm.arithmetic.fence({type_} {name})")

    def _bitcast(self, value: Value, type_: str, x: str) -> str:
        return self.emit(f"bitcast {x} to {type_}")

    def _leading_zeros(self, value: Value, type_: str, x: str) -> str:
        return self.emit(f"call {type_} @llvm.ctlz({x}, i1 0)")

    def _convert(self, value: Value, type_: str, x: str) -> str:
        old, new = value.args[0].dtype, value.dtype
        sign = "s" if "i" in (old.kind, new.kind if old.kind == "f" else old.kind) else "u"
        if old.kind == "f" and new.kind != "f":
            return self.emit(f"call {type_} @llvm.fpto{sign}i.sat({x})")
        if old.kind == "f":
            cast = "fpext" if new.itemsize > old.itemsize else "fptrunc"
        elif new.kind == "f":
            cast = f"{sign}itofp"
        elif old.kind == "b" or new.itemsize > old.itemsize:
            cast = "sext" if sign == "s" else "zext"
        else:
            cast = "trunc" if new.itemsize < old.itemsize else "bitcast"
        return self.emit(f"{cast} {x} to {type_}")

    def _splat(self, value: Value, type_: str, x: str) -> str:
        first = self.emit(f"insertelement {type_} poison, {x}, i32 0")
        return self.emit(
            f"shufflevector {type_} {first}, {type_} poison, <{value.lanes} x i32> zeroinitializer"
        )

    def _extract(self, value: Value, type_: str, x: str, lane: str) -> str:
        return self.emit(f"extractelement {x}, {lane}")

    def _shuffle(self, value: Value, type_: str, x: str, y: str) -> str:
        return self.emit(f"shufflevector {x}, {y}, {lane_list(value.attr)}")

    def _first_lane(self, value: Value, type_: str, mask: str) -> str:
        bits = f"i{value.args[0].lanes}"
        as_integer = self.emit(f"bitcast {mask} to {bits}")
        wide = self.emit(f"{'zext' if bits != 'i64' else 'bitcast'} {bits} {as_integer} to i64")
        # The last lane stands in where none is true, since this may be computed before the test for that.
        return self.emit(
            f"call i64 @llvm.cttz(i64 {self.emit(f'or i64 {wide}, {1 << value.args[0].lanes - 1}')}, i1 1)"
        )

    def _horizontal(self, value: Value, type_: str, x: str) -> str:
        name = _HORIZONTAL[value.dtype.kind][value.attr]
        if name in ("fadd", "fmul"):
            start = constant(-0.0 if name == "fadd" else 1.0, value.dtype)
            return self.emit(f"call reassoc {type_} @llvm.vector.reduce.{name}({type_} {start}, {x})")
        return self.emit(f"call {type_} @llvm.vector.reduce.{name}({x})")
