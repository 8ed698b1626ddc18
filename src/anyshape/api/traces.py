"""The traces of one function under `jit`, one for each signature, and why there is more than one."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from anyshape import config
from anyshape.core import EAGER, Array, Concrete, Program, as_array, pytrees, stage, state
from anyshape.core.values import numpy_data
from anyshape.source import origins, user_line

from .signature import Signature, signature_of
from .specs import leaf_specs
from .statics import Arguments, Place, key_of, positional_names

MOST_TRACES = 1024


class Traced(NamedTuple):
    program: Program
    captured: list[Array]
    out_tree: pytrees.TreeDef
    signature: Signature
    """Its types and symbols are the program's. Its sizes are those of the first call."""
    in_tree: pytrees.TreeDef
    static: dict[Place, Any]
    settings: dict[str, Any]
    line: str


class Traces:
    def __init__(self, fun: Callable[..., Any], shapes: Sequence[Any] | None) -> None:
        self.fun, self.shapes = fun, shapes
        self.kept: dict[Hashable, Traced] = {}

    def find(self, call: Arguments) -> tuple[Traced, Signature, list[Array]]:
        """The trace for a call, and the call's own signature and arrays."""
        tree, orders = (call.args, call.kwargs), list[tuple[Any, ...]]()

        def note_order(node: Any) -> None:
            """Structures that differ only in the order of a dict are equal, but `fun` can tell them apart."""
            if isinstance(node, dict):
                orders.append(tuple(node))

        leaves, structure = pytrees.flatten_through_ragged(tree, note_order)
        # Compiled code only reads them, so NumPy's arrays need no copy.
        borrow = state.trace is EAGER and not state.jit_is_disabled
        arrays = [
            Concrete(numpy_data(x, None)) if borrow and type(x) is np.ndarray else as_array(x) for x in leaves
        ]
        signature = signature_of(tree, arrays, self._specs(call))
        settings = {"default_float": config.default_float, "check_nans": origins.are_kept}
        key = structure, tuple(orders), call.static_key(), signature.key(), *settings.values()
        if traced := self.kept.get(key):
            return traced, signature, arrays

        def with_static(args: Any, kwargs: Any) -> Any:
            given = {**dict(enumerate(args)), **kwargs, **call.static}
            return self.fun(*[given.pop(position) for position in range(len(args))], **given)

        flat = pytrees.Flattened(with_static, structure)
        sharing_sizes = lambda *xs: flat(*(xs[source] for source in signature.sources))
        program, captured = stage(sharing_sizes, signature.types, signature.sizes, captures_arrays=False)
        traced = Traced(
            program, captured, flat.out_tree, signature, structure, call.static, settings, user_line()
        )
        if not captured and set(signature.outer_symbols).issuperset(program.free_symbols):
            if len(self.kept) >= MOST_TRACES:
                self.kept.pop(next(iter(self.kept.copy())), None)
            self.kept[key] = traced
        return traced, signature, arrays

    def _specs(self, call: Arguments) -> list[Any]:
        if self.shapes is None:
            return []
        count = len(call.args)
        if not count < len(self.shapes) <= len(names := positional_names(self.fun)):
            return leaf_specs(self.shapes, call.args, "shapes")
        # The other parameters are passed by name, or left at their defaults.
        by_name = dict(zip(names, self.shapes))
        specs = [tuple(self.shapes[:count]), {name: by_name.get(name) for name in call.kwargs}]
        return leaf_specs(specs, call[:2], "shapes")

    def explain(self) -> str:
        names = positional_names(self.fun)
        earlier: list[dict[str, Any]] = []
        lines = []
        for number, traced in enumerate(list(self.kept.values()), 1):
            facts = _facts(traced, names)
            candidates = [_changes(old, facts) for old in reversed(earlier)] or [["first call"]]
            changes = min(candidates, key=len)
            reason = "; ".join(changes) or "the order of a dict, or which Ragged axes have equal sizes"
            lines.append(f"{number}. {traced.line}: {reason}")
            earlier.append(facts)
        return "\n".join(lines)


def _facts(traced: Traced, names: Sequence[str]) -> dict[str, Any]:
    """What a trace depends on, each as a key to compare and a text to show."""

    def name_of(at: Place) -> str:
        return at if isinstance(at, str) else names[at] if at < len(names) else f"args[{at}]"

    facts = {name: (value, str(value)) for name, value in traced.settings.items()}
    facts |= {f"static {name_of(at)}": (key_of(value), repr(value)) for at, value in traced.static.items()}
    types = iter(traced.signature.types)
    for way, group in zip(["", "keyword "], traced.in_tree.children()):
        for place, tree in zip(group.entries(), group.children()):
            if place not in traced.static:
                facts[f"the {way}argument {name_of(place)}"] = tree, pytrees.describe(tree)
            for path, type_ in zip(tree.accessors(), types):
                text = f"{'weak ' * type_.weak}{type_}"
                facts[name_of(place) + pytrees.describe_path(path)] = text, text
    return facts


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """An argument whose structure has changed is not described leaf by leaf."""
    changed = [name for name in old | new if old.get(name, [None])[0] != new.get(name, [None])[0]]
    text: Callable[..., str] = lambda facts, name: facts[name][1] if name in facts else "absent"
    return [
        f"{name} was {text(old, name)}, now {text(new, name)}"
        for name in changed
        if (name in old and name in new) or name.startswith(("the ", "static "))
    ]
