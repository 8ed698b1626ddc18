"""What `jit` traces a call at: the types of its arrays, with symbols for the sizes that may change."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from anyshape import dims
from anyshape.core import Array, ArrayType, Ragged, pytrees, symbols_in
from anyshape.core.structure import numbered, value_key
from anyshape.dims import Dim, Shape, Symbol
from anyshape.ops.indexmap import strided_slice

from .specs import new_symbols, solve


class Signature(NamedTuple):
    types: list[ArrayType]
    sizes: dict[Symbol, Dim]
    """The call's own symbols, and their values."""
    sources: list[int]
    """For each array, the first position of the same vector of ragged sizes, or else its own."""

    @property
    def outer_symbols(self) -> list[Symbol]:
        return [symbol for symbol in symbols_in(tuple(self.types)) if symbol not in self.sizes]

    def key(self) -> Hashable:
        names = numbered([*self.sizes, *self.outer_symbols])
        return value_key(tuple(self.types), names), len(self.sizes), tuple(self.sources)

    def fit(self, arrays: Sequence[Array]) -> list[Array]:
        """The arrays at exactly the sizes that solving the specs has proved or guarded them to have."""
        shapes = (dims.eval_poly_shape(type_.shape, self.sizes) for type_ in self.types)
        return [strided_slice(x, [0] * x.ndim, shape) for x, shape in zip(arrays, shapes)]


def signature_of(tree: Any, arrays: Sequence[Array], specs: Sequence[Any]) -> Signature:
    """`arrays` are those of `tree`, and `specs` are for its first leaves."""
    shapes: list[Shape] = []
    sources = list(range(len(arrays)))
    first_seen: dict[int, int] = {}
    names: dict[Hashable, Dim] = {}

    def named(kind: str, identity: Hashable) -> Dim:
        # No spec can spell these names.
        return names.setdefault((kind, identity), dims.Poly({dims.Mon({f"{kind}#{len(names)}": 1}): 1}))

    for number, leaf in enumerate(pytrees.flatten(tree)[0]):
        spec, start = specs[number] if number < len(specs) else None, len(shapes)
        if not isinstance(leaf, Ragged):
            for x in arrays[start : start + len(pytrees.flatten_through_ragged(leaf)[0])]:
                shapes.append(x.shape if spec is None else dims.finalize_spec(spec, x.shape))
            continue
        if spec is not None:
            raise TypeError("A Ragged has run-time sizes already. Give None as its entry in shapes.")
        for position, vector in enumerate(leaf.sizes, start + 1):
            sources[position] = first_seen.setdefault(id(vector), position)
        layout = *sources[start + 1 : start + 1 + len(leaf.sizes)], leaf.item_shape
        shapes += [(named("total", layout),), *[(named("items", leaf.shape[0]),)] * len(leaf.sizes)]

    values = solve(shapes, [x.shape for x in arrays])
    symbols, substitution = new_symbols(list(values))
    for symbol in symbols:
        symbol.name = symbol.name.partition("#")[0]
    types = [x.type.with_shape(dims.eval_poly_shape(shape, substitution)) for x, shape in zip(arrays, shapes)]
    return Signature(types, dict(zip(symbols, values.values())), sources)
