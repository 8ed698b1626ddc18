"""The checker of a `Program`: scopes of variables and symbols, and types."""

from collections.abc import Collection

from anyshape.dims import Symbol

from .program import Program, Var, programs_in, symbols_in


def check_program(program: Program, outer_symbols: Collection[Symbol] = ()) -> None:
    """Raise `AssertionError` unless the program is well formed."""

    def expect(holds: bool, problem: str) -> None:
        if not holds:
            raise AssertionError(f"{problem} in\n{program}")

    symbols, defined = {*outer_symbols, *program.symbols}, set(program.inputs)
    expect(len(defined) == len(program.inputs), "An input is repeated")
    expect(symbols.issuperset(symbols_in(tuple(program.in_types))), "An input has an unbound size")
    for equation in program.equations:
        primitive = equation.primitive
        expect(defined.issuperset(equation.variables), f"{primitive} reads an undefined variable")
        expect(defined.isdisjoint(equation.outputs), f"{primitive} redefines a variable")
        expect(symbols.issuperset(equation.symbols()), f"{primitive} has an unbound size")
        types = primitive.as_list(primitive.infer(*(x.type for x in equation.inputs), **equation.params))
        agree = len(types) == len(equation.outputs) and all(
            var.type.matches(type_) for var, type_ in zip(equation.outputs, types)
        )
        expect(agree, f"{primitive} gives {types}, not the declared types")
        for inner in programs_in(equation.params):
            check_program(inner, symbols)
        defined.update(equation.outputs)
        if equation.defined_symbol:
            symbols.add(equation.defined_symbol)
    expect(all(x in defined for x in program.outputs if isinstance(x, Var)), "An output is undefined")
