"""The text form of a `Program`."""

from typing import Any

from .program import Atom, Program, Var


def show(program: Program) -> str:
    names: dict[Var, str] = {}

    def define(var: Var) -> str:
        names[var] = f"v{len(names)}" if var not in names else names[var]
        return f"{names[var]}: {var.type}"

    def use(atom: Atom) -> str:
        if isinstance(atom, Var):
            return names.get(atom, "undefined")
        return f"constant {atom.type}" if atom.shape else str(atom)

    def parameter(value: Any, indent: str) -> str:
        if isinstance(value, Program):
            return block(value, indent)
        if type(value) is tuple:
            return f"({', '.join(parameter(entry, indent) for entry in value)})"
        return str(value)

    def block(program: Program, indent: str) -> str:
        symbols = f"[{', '.join(map(str, program.symbols))}]" if program.symbols else ""
        lines, inner = [f"program{symbols}({', '.join(map(define, program.inputs))}) {{"], indent + "  "
        for equation in program.equations:
            params = [f"{name}={parameter(value, inner)}" for name, value in equation.params.items()]
            call = f"{equation.primitive}({', '.join([*map(use, equation.inputs), *params])})"
            results = ", ".join(map(define, equation.outputs))
            lines.append(f"{inner}{results} = {call}" if results else inner + call)
        return "\n".join([*lines, f"{inner}return {', '.join(map(use, program.outputs))}", indent + "}"])

    return block(program, "")
