"""The text form of the loop IR."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from . import ir
from .ir import Buffer, Function, Statement, Value


def show(function: Function) -> str:
    names: dict[Any, str] = {}

    def name(x: Value | Buffer | ir.Address) -> str:
        if isinstance(x, ir.Address):
            return f"&{name(x.buffer)}[{listed(x.index)}]"
        if isinstance(x, Value) and x.op == "const":
            return str(x.attr)
        return names.setdefault(
            x, f"{'b' if isinstance(x, Buffer) else 'i' if x.op == 'index' else 'v'}{len(names)}"
        )

    def listed(values: Iterable[Any]) -> str:
        return ", ".join(map(name, values))

    def place(access: ir.Load | ir.Store) -> str:
        offsets = "" if access.offsets is None else f" + {name(access.offsets)}"
        mask = "" if access.mask is None else f" if {name(access.mask)}"
        return f"{name(access.buffer)}[{listed(access.index)}{offsets}{mask}]"

    def line(x: Statement) -> str:
        match x:
            case Value():
                op = x.op if x.attr is None else f"{x.op} {x.attr}"
                right = place(x) if isinstance(x, ir.Load) else f"{op}({listed(x.args)})"
                return f"{name(x)}: {x.dtype}{f' x{x.lanes}' * (x.lanes > 1)} = {right}"
            case ir.Prefetch():
                return f"prefetch {place(x)}"
            case ir.Store():
                return f"{place(x)} {x.combine or ''}= {name(x.value)}"
            case ir.Alloc():
                return f"{name(x.buffer)} = {x.buffer.space.value} {x.buffer.dtype}[{listed(x.buffer.shape)}]"
            case ir.Loop():
                options = f", reduces {listed(x.reduces)}" * bool(x.reduces) + f", {x.lanes} lanes" * (
                    x.lanes > 1
                )
                return f"for {name(x.index)} in {x.order.value}({name(x.extent)}{options}):"
            case ir.While():
                return f"while {name(x.flag)}:"
            case ir.Call():
                return f"call {getattr(x.target, 'name', 'python')}({listed(x.args)})"
        return f"{x.kind}({listed(x.operands)}){':' * bool(x.body)}"

    def lines(block: Sequence[Statement], indent: str) -> Iterator[str]:
        for statement in block:
            yield indent + line(statement)
            yield from lines(statement.body, indent + "  ")

    return "\n".join([f"function({listed(function.sizes)}):", *lines(function.body, "  ")])
