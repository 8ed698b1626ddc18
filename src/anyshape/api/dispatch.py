"""The quick way from an eager call of `jit` to its machine code.

An entry is a Python function written for one trace. With no loop and no look-up, it tests that the arguments
are like those that were traced, reads the run-time sizes off them, runs the code and builds the result.
"""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from optree import PyTreeKind

from anyshape import config, dims, hooks
from anyshape.core import Array, Concrete, Ragged, as_array, pytrees
from anyshape.core.ragged import Sizes
from anyshape.core.resident import Resident
from anyshape.core.values import SCALAR_KINDS
from anyshape.dims import Dim, Symbol
from anyshape.dims.poly import atom_size
from anyshape.dims.source import Source, listed

from .statics import Arguments, Place, key_of, split
from .traces import MOST_TRACES, Traced, Traces

MISS: Any = object()
"""What an entry returns for a call that is not its own."""
_RECENT = 4  # Trying this many entries costs less than flattening the arguments.
Entry = Callable[[tuple[Any, ...], dict[str, Any]], Any]


class _EntryWriter(Source):
    def __init__(self, traced: Traced, call: Arguments, arrays: list[Array]) -> None:
        super().__init__()
        self.traced, self.call, self.arrays = traced, call, arrays
        self.is_on_gpu = Resident in map(type, arrays)
        self.leaves: list[str] = []
        self.inputs: list[str] = []
        self.axes: list[tuple[Dim, str]] = []
        """Each run-time size in the types, with the variable that holds it."""

    def miss_if(self, condition: str) -> None:
        self.lines.append(f"if {condition}: return {self.constant(MISS)}")

    def entry(self) -> Entry:
        self.miss_if(f"{self.constant(config)}.default_float is not {self.constant(config.default_float)}")
        for name, node, tree in zip(["args", "kwargs"], self.call[:2], self.traced.in_tree.children()):
            for place, (child_name, child, subtree) in zip(tree.entries(), self.children(name, node, tree)):
                if place in self.call.static:
                    key = self.constant(key_of(self.call.static[place]))
                    self.miss_if(f"{self.constant(key_of)}({child_name}) != {key}")
                else:
                    self.argument(child_name, child, subtree)
        sizes = self.solved_sizes()
        # The general path words the error for arguments that make a test raise.
        tests, miss = (f" {line}" for line in self.lines), self.constant(MISS)
        self.lines = ["try:", *tests, f"except (ValueError, TypeError, OverflowError): return {miss}"]

        program = self.traced.program
        if self.is_on_gpu:
            operands = f"{self.constant(program)}, ({listed(sizes)}), [{listed(self.inputs)}]"
            results = self.unpack(
                f"{self.constant(hooks.run_program_on_gpu)}({operands})", len(program.outputs)
            )
        else:
            at_sizes = hooks.compile_program(program).at_sizes
            run = f"{self.constant(at_sizes)}(({listed(sizes)}))" if sizes else self.constant(at_sizes(()))
            outputs = self.unpack(f"{run}([{listed(self.inputs)}])", len(program.outputs))
            results = [
                f"{self.constant(Concrete)}({x}, {t.weak})" for x, t in zip(outputs, program.out_types)
            ]
        self.lines.append(f"return {self.result(self.traced.out_tree, iter(results))}")
        return self.function(["args", "kwargs"])

    def children(self, name: str, node: Any, tree: pytrees.TreeDef) -> list[tuple[str, Any, Any]]:
        level = tree.one_level()
        assert level is not None
        if isinstance(node, dict):
            self.miss_if(f"(*{name},) != {self.constant(tuple(node))}" if node else name)
        if tree.kind == PyTreeKind.DICT:
            names = [self.assign(f"{name}[{self.constant(key)}]") for key in tree.entries()]
        elif tree.kind in (PyTreeKind.TUPLE, PyTreeKind.LIST, PyTreeKind.NAMEDTUPLE):
            names = self.unpack(name, tree.num_children)
        elif type(node) is Ragged:
            self.miss_if(f"{name}.item_shape != {self.constant(node.item_shape)}")
            names = [self.assign(f"{name}.elements"), *self.unpack(f"{name}.sizes", len(node.sizes))]
        else:
            names = self.unpack(f"{self.constant(level.flatten_up_to)}({name})", tree.num_children)
        return list(zip(names, level.flatten_up_to(node), tree.children()))

    def argument(self, name: str, node: Any, tree: pytrees.TreeDef) -> None:
        self.miss_if(f"type({name}) is not {self.constant(type(node))}")
        if tree.is_leaf():
            self.leaf(name, node)
        elif node is not None:
            for child in self.children(name, node, tree):
                self.argument(*child)

    def leaf(self, name: str, leaf: Any) -> None:
        type_ = self.traced.signature.types[len(self.leaves)]
        self.leaves.append(name)
        dtype = self.constant(type_.dtype)
        if type(leaf) in SCALAR_KINDS:
            make = f"{self.constant(np.array)}({name}, {dtype})"
            # Only a conversion to fewer bits can overflow, and warn.
            is_narrow = type_.dtype in (np.float32, np.complex64)
            self.inputs.append(self.assign(f"{self.constant(as_array)}({name}).data" if is_narrow else make))
            return
        if type(leaf) is np.ndarray and leaf.dtype.isnative:
            data = name
        else:
            array = name if isinstance(leaf, Concrete) else self.assign(f"{self.constant(as_array)}({name})")
            data = array if self.is_on_gpu else self.assign(f"{array}.data")
            self.miss_if(f"{array}.weak != {type_.weak}")
        self.inputs.append(data)
        self.miss_if(f"{data}.dtype != {dtype}")
        if type_.is_static:
            self.miss_if(f"{data}.shape != {self.constant(type_.shape)}")
        else:
            self.axes += zip(type_.shape, self.unpack(f"{data}.shape", type_.ndim))

    def solved_sizes(self) -> list[str]:
        """The variables with the values of the symbols, tested against every axis."""
        signature = self.traced.signature
        vectors = [k for k, x in enumerate(self.arrays) if type(x) is Sizes]
        if len(vectors) > 1:
            first = {id(self.arrays[k]): self.leaves[k] for k in reversed(vectors)}
            for k in vectors:
                self.miss_if(f"{self.leaves[k]} is not {first[id(self.arrays[k])]}")
            self.miss_if(f"len({{{listed(f'id({name})' for name in first.values())}}}) != {len(first)}")
        # Solving for axes that are symbols themselves gives a formula for each size.
        unknowns = {symbol: str(number) for number, symbol in enumerate(signature.sizes)}
        as_spec = {symbol: atom_size(name) for symbol, name in unknowns.items()}
        found = {Symbol("axis"): axis for axis in self.axes}
        self.atoms.update({symbol: name for symbol, (_, name) in found.items()})
        formulas = dims.solve_sizes(
            [(dims.substitute(spec, as_spec), x.size) for x, (spec, _) in found.items()]
        )
        sizes = [self.assign(self.size(formulas[name])) for name in unknowns.values()]
        self.atoms.update(zip(unknowns, sizes))
        for size in sizes:
            self.miss_if(f"{size} < 0")
        for spec, name in self.axes:
            self.miss_if(f"{name} != {self.size(spec)}")
        return sizes

    def result(self, tree: pytrees.TreeDef, leaves: Any) -> str:
        if tree.is_leaf():
            return str(next(leaves))
        parts, level = [self.result(child, leaves) for child in tree.children()], tree.one_level()
        assert level is not None
        if tree.kind == PyTreeKind.DICT:
            by_key: Any = level.unflatten(parts)
            return self.assign(f"{{{listed(f'{self.constant(key)}: {x}' for key, x in by_key.items())}}}")
        forms = {PyTreeKind.TUPLE: "({})", PyTreeKind.LIST: "[{}]", PyTreeKind.NONE: "None"}
        form = forms.get(tree.kind) or f"{self.constant(level.unflatten)}([{{}}])"
        return self.assign(form.format(listed(parts)))


def _miss(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return MISS


class Dispatcher:
    """The entries of one function. Callers try the `latest` first."""

    def __init__(self, traces: Traces, places: list[Place]) -> None:
        self.traces, self.places = traces, places
        self.latest: Entry = _miss
        self._recent: tuple[Entry, ...] = ()
        self._entries: dict[Hashable, list[Entry]] = {}
        self._count = 0

    def __call__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The result, or `MISS` if the call involves a tracer."""
        for entry in self._recent:
            if entry is not self.latest and (result := entry(args, kwargs)) is not MISS:
                self.latest = entry
                return result
        call = split(self.places, args, kwargs)
        leaves, structure = pytrees.flatten_through_ragged(call[:2])
        kinds = tuple(map(type, leaves))
        is_sized = self.traces.shapes is not None or Sizes in kinds
        shapes = () if is_sized else [getattr(leaf, "shape", None) for leaf in leaves]
        key = structure, kinds, call.static_key(), *shapes
        for entry in self._entries.get(key, ()):
            if (result := entry(args, kwargs)) is not MISS:
                self._promote(entry)
                return result

        traced, _, arrays = self.traces.find(call)
        if traced.captured or not all(isinstance(x, Concrete) for x in arrays):
            return MISS
        if self._count >= MOST_TRACES:
            self._entries, self._count = {}, 0
        self._promote(entry := _EntryWriter(traced, call, arrays).entry())
        self._entries.setdefault(key, []).append(entry)
        self._count += 1
        return entry(args, kwargs)

    def _promote(self, entry: Entry) -> None:
        self.latest, self._recent = entry, (entry, *self._recent[: _RECENT - 1])
