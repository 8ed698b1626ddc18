"""Lowers one program, equation by equation, and decides which arrays are stored and where."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from anyshape import dims
from anyshape.core import ArrayType, Atom, Concrete, Equation, Primitive, Program, Var, dtypes, symbols_in
from anyshape.dims import Dim, Shape, Symbol
from anyshape.loops import Dense, Target, Value, View, as_value, fill, maximum, number
from anyshape.loops.ir import Buffer

from .passes import pass_counts
from .tensors import Tensor, as_lazy, copy_of, scalar_tensor, stored_if, temporary

_Rule = TypeVar("_Rule", bound=Callable[..., Any])
RULES: dict[Primitive, Callable[..., Any]] = {}
"""`rule(scope, equation, *operands, **params)` gives the result, or `None` once it is added to its sink."""
PASSES_SINK: dict[Primitive, Callable[[Scope, Equation, Sink], Iterable[tuple[Atom, Sink]]]] = {}
"""For an equation whose result has a sink, the operands that can be made right there."""

# A recipe that several readers share is repeated only if it is this cheap, and none grows beyond the limit.
_CHEAP_ENOUGH_TO_REPEAT = 3
_COSTLIEST_RECIPE = 60
_DEEPEST_RECIPE = 24
# An array that is too large for the caches is computed again in each pass, for so much more work at most.
_LARGEST_STORED_BYTES, _MOST_REPEATED_COST = 1 << 24, 20


def lowers(*primitives: Primitive) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        RULES.update(dict.fromkeys(primitives, rule))
        return rule

    return register


class Sink(NamedTuple):
    """Where a result must end up. With `adds`, it is added to what is there, and nothing else may read it."""

    view: View
    adds: bool = False

    def write(self, x: Tensor) -> None:
        if x is not self.view and not (self.adds and as_lazy(x).is_zero):
            fill(self.view, x.__getitem__, "sum" if self.adds else None)


class Context(NamedTuple):
    """What all scopes of one function share. `constants` has its array constants, by the id of their data."""

    target: Target
    constants: Mapping[int, Tensor]
    fallback: Callable[..., Any]
    gpu: Any = None
    """For a GPU, the module `lower_gpu`. Its kernels replace those that are made for SIMD lanes or LAPACK."""


class Scope:
    def __init__(self, context: Context, sizes: Mapping[Symbol, Value]) -> None:
        self.context, self.sizes = context, dict(sizes)
        self.live: dict[Var, Any] = {}
        self.uses: Counter[Var] = Counter()
        self.sinks: dict[Var, Sink] = {}
        self.made_in_place: set[Var] = set()
        """The operands that are made right in the sink of their one reader."""
        self.owned: set[Buffer] = set()
        """The buffers that may be overwritten once nothing in this scope reads them."""
        self.makers: dict[Var, Equation] = {}
        self.readers: defaultdict[Var, list[Equation]] = defaultdict(list)
        self.is_for_items = False
        """Whether its run-time sizes are those of one item of a batch, which are seldom large."""
        self._depths: dict[Var, int] = {}
        self._passes: dict[Var, int] = {}

    def inner(self, sizes: Mapping[Symbol, Value] | None = None, owned: Iterable[Buffer] = ()) -> Scope:
        scope = Scope(self.context, {**self.sizes, **(sizes or {})})
        scope.owned.update(owned)
        scope.is_for_items = self.is_for_items
        return scope

    def size(self, size: Dim, sizes: Mapping[Symbol, Value] | None = None) -> Value:
        known: Any = {**self.sizes, **sizes} if sizes else self.sizes
        return as_value(dims.evaluate(size, known.__getitem__, lambda x: maximum(x, 0)))

    def shape(self, type_: ArrayType) -> tuple[Value, ...]:
        return tuple(map(self.size, type_.shape))

    def is_settled(self, shape: Shape) -> bool:
        """Whether the sizes are known, and not negative, before any equation or guard of the program."""
        return self.sizes.keys() >= set(symbols_in(shape)) and all(map(dims.is_nonnegative, shape))

    def allocate(self, var: Var, order: Sequence[int] | None = None) -> View:
        """Memory for a result: its sink, or else fresh memory with its axes in `order`."""
        if (sink := self.sinks.get(var)) and not sink.adds:
            return sink.view
        view = temporary(var.type.dtype, self.shape(var.type), order)
        self.owned.add(view.buffer)
        return view

    def allocate_contiguous(self, var: Var) -> Dense:
        """`allocate`, for a result that foreign code writes in row-major order."""
        view = self.allocate(var)
        return view if isinstance(view, Dense) and view.is_contiguous else temporary(view.dtype, view.shape)

    def accumulator(self, var: Var) -> View | None:
        sink = self.sinks.get(var)
        return sink.view if sink and sink.adds else None

    def stored(self, var: Var, x: Tensor) -> View:
        view = self.allocate(var, x.memory_order)
        Sink(view).write(x)
        return view

    def can_overwrite(self, x: Tensor, others: Iterable[Tensor | None]) -> bool:
        """Whether this is the last reader of `x`, an operand of the current equation beside `others`."""
        if not (isinstance(x, Dense) and x.buffer in self.owned):
            return False
        if any(other is not None and x.buffer in as_lazy(other).reads for other in others):
            return False
        readers = [var for var, y in self.live.items() if y is not None and x.buffer in as_lazy(y).reads]
        if any(self.live[var].shape == x.shape for var in readers):
            return False
        # Parts that were read from it, such as a row, are cheaper to copy than the whole.
        self.live.update({var: self.stored_afresh(self.live[var]) for var in readers})
        return True

    def stored_afresh(self, x: Tensor) -> Dense:
        view = copy_of(x)
        self.owned.add(view.buffer)
        return view

    def constant(self, atom: Concrete) -> Tensor:
        if atom.shape:
            return self.context.constants[id(atom.data)]
        data = atom.data.view(dtypes.UINT64) if atom.dtype == dtypes.KEY else atom.data
        return scalar_tensor(number(data.item(), data.dtype), atom.dtype, is_zero=not data.any())

    def run(self, program: Program, inputs: Sequence[Tensor], sinks: Sequence[Sink | None]) -> list[Any]:
        """Lower `program`. Return its outputs, having written each that has a sink."""
        self.uses.update(var for equation in program.equations for var in equation.variables)
        self.uses.update(atom for atom in program.outputs if isinstance(atom, Var))
        self.makers = {var: equation for equation in program.equations for var in equation.outputs}
        for equation in program.equations:
            for var in equation.variables:
                self.readers[var].append(equation)
        self._passes = {} if self.context.gpu or self.is_for_items else pass_counts(program)
        self._assign_sinks(program, sinks)
        for var, x in zip(program.inputs, inputs, strict=True):
            self._define(var, x)
        for equation in program.equations:
            self._lower(equation)
        outputs = [self._read(atom) for atom in program.outputs]
        for x, sink in zip(outputs, sinks):
            if sink and x is not None:
                sink.write(x)
        return [None if sink and sink.adds else sink.view if sink else x for x, sink in zip(outputs, sinks)]

    def _assign_sinks(self, program: Program, sinks: Sequence[Sink | None]) -> None:
        for atom, sink in zip(program.outputs, sinks, strict=True):
            if (
                sink
                and isinstance(atom, Var)
                and atom in self.makers
                and (self.uses[atom] == 1 or not sink.adds)
            ):
                self.sinks.setdefault(atom, sink)
        for equation in reversed(program.equations):
            if equation.primitive in PASSES_SINK and (sink := self.sinks.get(equation.outputs[0])):
                for atom, passed in PASSES_SINK[equation.primitive](self, equation, sink):
                    if isinstance(atom, Var) and atom in self.makers and self.uses[atom] == 1:
                        self.sinks[atom] = passed
                        self.made_in_place.add(atom)

    def _read(self, atom: Atom) -> Any:
        if not isinstance(atom, Var):
            return self.constant(atom)
        self.uses[atom] -= 1
        return self.live[atom] if self.uses[atom] else self.live.pop(atom)

    def _lower(self, equation: Equation) -> None:
        primitive, operands = equation.primitive, [self._read(atom) for atom in equation.inputs]
        gpu = self.context.gpu
        rule = gpu.rule_for(primitive) if gpu else RULES.get(primitive, self.context.fallback)
        results = rule(self, equation, *operands, **equation.params)
        depth = 1 + max((self._depths.get(var, 0) for var in equation.variables), default=0)
        for var, x in zip(equation.outputs, primitive.as_list(results), strict=True):
            if x is not None and (sink := self.sinks.get(var)):
                x = x if x.shape else scalar_tensor(x[()], x.dtype)
                sink.write(x)
                x = None if sink.adds else sink.view
            self._define(var, x, depth)

    def _shared(self, var: Var, x: Tensor) -> Tensor:
        """A costly `x` for several readers."""
        recipe, repeats = as_lazy(x), self._passes.get(var, 1) - 1
        is_small = math.prod(x.shape, start=as_value(1)) <= _LARGEST_STORED_BYTES // x.dtype.itemsize
        if is_small.known or not 0 < repeats * recipe.cost <= _MOST_REPEATED_COST or recipe.streams > 2:
            return self.stored(var, x)
        return stored_if(is_small, recipe)

    def _define(self, var: Var, x: Tensor | None, depth: int = 0) -> None:
        if not self.uses[var]:
            return
        if x is not None and not x.shape and var not in self.sinks:
            x, depth = scalar_tensor(x[()], x.dtype, as_lazy(x).is_zero), 0
        elif x is not None:
            recipe = as_lazy(x)
            is_repeatable = recipe.cost <= _CHEAP_ENOUGH_TO_REPEAT and recipe.streams <= 1
            if recipe.cost > _COSTLIEST_RECIPE or depth > _DEEPEST_RECIPE:
                x = self.stored(var, x)
            elif self.uses[var] > 1 and not is_repeatable:
                x = self._shared(var, x)
        self.live[var], self._depths[var] = x, 0 if isinstance(x, Dense) else depth
