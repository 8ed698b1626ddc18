"""Calls, branches and loops."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

from anyshape import dims
from anyshape.control.calls import cond_p, sized_call_p
from anyshape.control.parallel import parallel_map_p
from anyshape.control.region import Params, Role, carried_pairs, controls_and_operands
from anyshape.control.scan import scan_p
from anyshape.control.while_loop import while_p
from anyshape.core import Effect, Equation, Program
from anyshape.dims import Dim, Symbol
from anyshape.kernels import batching
from anyshape.loops import Dense, Value, View, builder, eq, fill, maximum, parallel, repeat_while, when
from anyshape.loops.arithmetic import typical
from anyshape.loops.ir import Order
from anyshape.loops.views import is_tiny

from .scope import Scope, Sink, lowers
from .tensors import Tensor, as_lazy, contiguous, copy_of, rereadable, temporary

# A scan adds straight into an enclosing loop's sums if they are larger, since blocking would copy them.
_LARGEST_BLOCKED_SUM = 4096


def _expendable(scope: Scope, operands: Sequence[Tensor], position: int) -> bool:
    x = operands[position]
    return bool(x.shape) and scope.can_overwrite(x, [*operands[:position], *operands[position + 1 :]])


def _write_back(targets: Sequence[View], results: Sequence[Tensor]) -> None:
    """Assign all at once. Fusion removes the copies that turn out not to be needed."""
    changed = [(target, x) for target, x in zip(targets, results) if x is not target]
    buffers = {target.buffer for target, _ in changed}
    sources = [x if buffers.isdisjoint(as_lazy(x).reads) else copy_of(x) for _, x in changed]
    for (target, _), x in zip(changed, sources):
        Sink(target).write(x)


@lowers(sized_call_p)
def _sized_call(scope: Scope, equation: Equation, *args: Tensor, **params: Any) -> list[Any]:
    (sizes, operands), (body,) = controls_and_operands(args, params), params["bodies"]
    owned = [x.buffer for position, x in enumerate(operands) if _expendable(scope, operands, position)]
    inner = scope.inner({symbol: size[()] for symbol, size in zip(body.symbols, sizes)}, owned)
    results = inner.run(body, operands, [scope.sinks.get(var) for var in equation.outputs])
    scope.owned |= inner.owned
    return results


@lowers(cond_p)
def _cond(scope: Scope, equation: Equation, position: Tensor, *operands: Any, **params: Any) -> list[View]:
    """A result takes the memory of a spent operand of its type, so updates stay in place."""
    spare = {k: x for k, x in enumerate(operands) if _expendable(scope, operands, k)}
    owned, targets = [x.buffer for x in spare.values()], []
    for var in equation.outputs:
        fitting = [
            k for k in spare if equation.inputs[k + 1].type.matches(var.type) and var not in scope.sinks
        ]
        targets.append(spare.pop(fitting[0]) if fitting else scope.allocate(var))
    for number, body in enumerate(params["bodies"]):
        with when(eq(position[()], number)):
            _write_back(targets, scope.inner(owned=owned).run(body, operands, [None] * len(targets)))
    return targets


def _can_carry(sink: Sink, start: Tensor) -> bool:
    """Whether a loop should work where its result must end up. A small one is better off in registers."""
    is_own = isinstance(sink.view, Dense) and sink.view.is_whole and not sink.adds
    return is_own and sink.view.memory_order == start.memory_order and not _is_small(sink.view)


def _order_of_sum(shape: Sequence[Value]) -> list[int] | None:
    """A small matrix with tiny rows is summed by columns, along which the lanes run."""
    is_thin = len(shape) == 2 and is_tiny(shape[1]) and 8 <= (shape[0].known or 0) <= 128
    return [1, 0] if is_thin else None


class _Runs:
    """The memory of a region that runs its body many times, and the lowering of one run."""

    def __init__(self, scope: Scope, equation: Equation, operands: Sequence[Tensor], params: Params) -> None:
        self.scope, self.params, self.body = scope, params, params["bodies"][0]
        sinks = {taken: scope.sinks.get(equation.outputs[given]) for taken, given in carried_pairs(params)}
        self.operands: list[Any] = [
            self._operand(operands, k, role, sinks.get(k)) for k, role in enumerate(params["takes"])
        ]
        carried = {given: self.operands[taken] for taken, given in carried_pairs(params)}
        self.carries: list[View] = list(carried.values())
        self.memory: list[Any] = []
        self.results: list[View | None] = []
        for position, (var, role) in enumerate(zip(equation.outputs, params["gives"])):
            outer_sum = scope.accumulator(var) if role is Role.SHARED else None
            if role is Role.SHARED and not outer_sum:
                view: View = temporary(var.type.dtype, shape := scope.shape(var.type), _order_of_sum(shape))
                fill(view, lambda _: 0)
            elif role is Role.PACKED and not isinstance(getattr(scope.sinks.get(var), "view", None), Dense):
                view = temporary(var.type.dtype, scope.shape(var.type))
            else:
                view = outer_sum or carried.get(position) or scope.allocate(var)
            self.memory.append(view)
            self.results.append(None if outer_sum else view)
        self.sums = [view for view, role in zip(self.memory, params["gives"]) if role is Role.SHARED]

    def _operand(self, operands: Sequence[Tensor], position: int, role: Role, sink: Sink | None) -> Tensor:
        x = operands[position]
        if sink and _can_carry(sink, x):
            sink.write(x)
            return sink.view
        if role is Role.CARRIED:
            return x if _expendable(self.scope, operands, position) else self.scope.stored_afresh(x)
        return (
            contiguous(x) if role is Role.PACKED else rereadable(x, tolerated_cost=int(role is Role.STACKED))
        )

    def run(self, row: Value | None, sizes: dict[Symbol, Value] | None = None, starts: Any = None) -> None:
        inner = self.scope.inner(sizes, [carry.buffer for carry in self.carries])
        inner.is_for_items |= bool(sizes)

        def part(x: Any, role: Role, type_: Any) -> Any:
            if role is Role.PACKED:
                return x.reshaped(inner.shape(type_), starts(type_.size, row))
            return x.item(row) if role is Role.STACKED else x

        gives = self.params["gives"]
        parts = map(part, self.memory, gives, self.body.out_types)
        sinks = [
            None if role is Role.CARRIED else Sink(x, role is Role.SHARED) for x, role in zip(parts, gives)
        ]
        results = inner.run(
            self.body, list(map(part, self.operands, self.params["takes"], self.body.in_types)), sinks
        )
        _write_back(self.carries, [x for x, role in zip(results, gives) if role is Role.CARRIED])


def _is_small(view: View) -> bool:
    return math.prod(size.known or math.inf for size in view.shape) <= _LARGEST_BLOCKED_SUM


@lowers(scan_p)
def _scan(scope: Scope, equation: Equation, *operands: Tensor, **params: Any) -> list[View | None]:
    runs = _Runs(scope, equation, operands, params)
    sums = {view.buffer: "sum" for view in runs.sums if view in runs.results or _is_small(view)}
    for step in builder.counted(
        scope.size(params["count"]), Order.BACKWARD if params["reverse"] else Order.FORWARD, sums
    ):
        runs.run(step)
    return runs.results


@lowers(while_p)
def _while(scope: Scope, equation: Equation, *operands: Tensor, **params: Any) -> list[View | None]:
    runs = _Runs(scope, equation, operands, params)
    with repeat_while(runs.carries[0]):
        runs.run(None)
    return runs.results


class _Items:
    """The sizes of the items of a parallel map, and where each starts in packed arrays."""

    def __init__(self, scope: Scope, body: Program, vectors: Sequence[Tensor], count: Value) -> None:
        self.scope, self.count = scope, count
        self.vectors = dict(zip(body.symbols, map(rereadable, vectors)))
        self.kernels = scope.context.gpu or batching
        self.offsets: dict[Dim, tuple[Dense, Value]] = {}

    def sizes(self, item: Value) -> dict[Symbol, Value]:
        return {symbol: vector[item] for symbol, vector in self.vectors.items()}

    def extent(self, item: Value) -> Value:
        return sum(self.sizes(item).values(), builder.const(0))

    def prepare(self, size: Dim) -> Value:
        """Sum up `size` over the items, and return the total.

        Sizes that differ by a factor share the work.
        """
        factor, unit = _factored(size)
        if unit not in self.offsets:
            self.offsets[unit] = self.kernels.offsets(
                self.count, lambda item: self.scope.size(unit, self.sizes(item))
            )
        return self.offsets[unit][1] * factor

    def start(self, size: Dim, item: Value) -> Value:
        factor, unit = _factored(size)
        start: Value = self.offsets[unit][0][item] * factor
        return start


def _factored(size: Dim) -> tuple[int, Dim]:
    factor = math.gcd(*size.terms.values()) if isinstance(size, dims.Poly) else 1
    return factor, size // factor


@lowers(parallel_map_p)
def _parallel_map(scope: Scope, equation: Equation, *args: Tensor, **params: Any) -> list[View | None]:
    (vectors, operands), (body,), count = (
        controls_and_operands(args, params),
        params["bodies"],
        scope.size(params["count"]),
    )
    runs, items = _Runs(scope, equation, operands, params), _Items(scope, body, vectors, count)
    for type_, role in zip([*body.in_types, *body.out_types], params["takes"] + params["gives"]):
        if role is Role.PACKED:
            items.prepare(type_.size)
    means = {symbol: items.prepare(symbol.size) // maximum(count, 1) for symbol in body.symbols}
    order = items.kernels.longest_first(count, items.extent) if vectors else None
    reports_item = body.effect >= Effect.CHECK and not builder.in_attempt()
    # What the user sees happens in the order of the items.
    for turn in parallel(count, reduces=runs.sums):
        item = turn if order is None or body.effect is Effect.OUTPUT else order[turn]
        sizes = {symbol: typical(size, means[symbol]) for symbol, size in items.sizes(item).items()}
        with builder.attempt(item) if reports_item else contextlib.nullcontext():
            runs.run(item, sizes, items.start)
    if reports_item:
        builder.propagate()
    return runs.results
