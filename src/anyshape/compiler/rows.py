"""Finds the work between two parallel maps that treats each item on its own, so that it can join them.

A loss that is computed from the results of a `vmap` puts such work between the forward map and the backward
one.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from anyshape.control.region import Params, Role
from anyshape.core import Array, ArrayType, Atom, Effect, Equation, Var
from anyshape.dims import Dim
from anyshape.ops import contraction, indexmap, reduction, update
from anyshape.ops.elementwise import Elementwise

_LONGEST_CHAIN = 64


def _shifted(axes: Sequence[int]) -> tuple[int, ...]:
    return tuple(axis - 1 for axis in axes if axis)


def _for_one_row(equation: Equation) -> tuple[Params, list[bool]] | None:
    """The parameters that make one row of the result, and which operands then give only their row."""
    primitive, params = equation.primitive, equation.params
    shape, has_rows = equation.outputs[0].type.shape, [bool(x.type.shape) for x in equation.inputs]
    if isinstance(primitive, Elementwise):
        return (params, has_rows) if equation.effect is Effect.NONE else None
    if primitive is contraction.dot_p:
        sides, label = [params["left"], params["right"], params["out"]], params["out"][0]
        rest = contraction.canonical_labels(*([k for k in side if k != label] for side in sides))
        return None if any(label in side[1:] for side in sides) else (rest, [label in x for x in sides[:2]])
    if not all(x.type.shape[:1] == shape[:1] for x in equation.inputs):
        return None
    is_whole = params.get("starts", (0,))[0] == 0 and params.get("steps", (1,))[0] == 1
    if primitive in (indexmap.reshape_p, indexmap.slice_p, update.update_slice_p) and is_whole:
        return {name: x[1:] if isinstance(x, tuple) else x for name, x in params.items()}, has_rows
    if primitive is indexmap.broadcast_p and params["axes"][0] == 0:
        return {"shape": shape[1:], "axes": _shifted(params["axes"])}, has_rows
    if primitive is reduction.reduce_p and 0 not in params["axes"]:
        return params | {"axes": _shifted(params["axes"])}, has_rows
    return None


class Bridge:
    """Computes an item's part of an array from the item's results in the first map.

    `makers` has the equation for each array that follows from those results. `operands` collects the other
    arrays that this needs, each with its role and its type within an item.
    """

    def __init__(self, first: Equation, makers: Mapping[Var, Equation]) -> None:
        self.makers, self.operands = makers, list[tuple[Atom, Role, ArrayType]]()
        results = zip(first.outputs, first.params["gives"], first.params["bodies"][0].out_types)
        self.results = {var: (k, role, type_) for k, (var, role, type_) in enumerate(results)}
        self.steps: list[Callable[[Sequence[Array], Sequence[Array], list[Array]], Array]] = []
        self._planned: dict[Any, int | None] = {}

    def plan(self, atom: Atom, role: Role, size: Dim, depth: int = 0) -> int | None:
        """The step that gives an item's part of `atom`, flat and of `size` if it is packed.

        `None` if none can.
        """
        if (key := (atom if isinstance(atom, Var) else id(atom), role)) not in self._planned:
            step = self._step(atom, role, size, depth) if depth < _LONGEST_CHAIN else None
            self._planned[key] = None if step is None else len(self.steps)
            self.steps += [step] if step else []
        return self._planned[key]

    def _step(self, atom: Atom, role: Role, size: Dim, depth: int) -> Any:
        if isinstance(atom, Var) and atom in self.results:
            position, given, type_ = self.results[atom]
            if role is Role.SHARED or given is not role or (role is Role.PACKED and type_.size != size):
                return None
            shape = (size,) if role is Role.PACKED else type_.shape
            return lambda results, operands, done: indexmap.reshape(results[position], shape)
        if not (isinstance(atom, Var) and atom in self.makers):
            whole, position = atom.type, len(self.operands)
            type_ = (
                whole
                if role is Role.SHARED
                else whole.item()
                if role is Role.STACKED
                else whole.with_shape((size,))
            )
            self.operands.append((atom, role, type_))
            return lambda results, operands, done: operands[position]
        equation = self.makers[atom]
        if role is Role.SHARED or (role is Role.PACKED and not isinstance(equation.primitive, Elementwise)):
            return None
        if len(equation.outputs) > 1 or (found := _for_one_row(equation)) is None:
            return None
        params, has_rows = found
        roles = [role if has else Role.SHARED for has in has_rows]
        sources: list[Any] = [self.plan(x, own, size, depth + 1) for x, own in zip(equation.inputs, roles)]
        if None in sources:
            return None
        return lambda results, operands, done: equation.primitive.bind(*(done[k] for k in sources), **params)

    def run(self, results: Sequence[Array], operands: Sequence[Array]) -> list[Array]:
        """The value of each step, for one item."""
        done: list[Array] = []
        for step in self.steps:
            done.append(step(results, operands, done))
        return done
