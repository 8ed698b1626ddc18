"""Structured control flow on pytrees."""

from collections.abc import Callable, Sequence
from typing import Any

from anyshape import dims
from anyshape.api.boundary import entry_point
from anyshape.control import calls
from anyshape.control import scan as scans
from anyshape.control import while_loop as loops
from anyshape.control.region import Role
from anyshape.core import (
    Array,
    ArrayType,
    Program,
    as_array,
    as_shape,
    dtypes,
    evaluate,
    pytrees,
    require,
    scalar,
    stage,
    stage_closed,
)
from anyshape.core.pytrees import Flattened, TreeDef, flatten_arrays
from anyshape.dims import Dim, Poly
from anyshape.errors import ShapeError, located
from anyshape.ops import arithmetic
from anyshape.ops.choice import convert
from anyshape.ops.conform import can_be_equal, cast_shape, common_size
from anyshape.ops.indexing import as_index, clipped_index
from anyshape.ops.indexmap import iota, slice_axis

Function = Callable[..., Any]


def _promoted(*types: ArrayType) -> tuple[Any, bool]:
    return dtypes.promote((type_.dtype, type_.weak) for type_ in types)


def _stage_loop(
    name: str, step: Function, init: Any, row_types: Sequence[ArrayType]
) -> tuple[Program, list[Array], list[Array], TreeDef]:
    """Trace `step(carry, *rows)`, which returns the next carry and a list of arrays.

    A weak carry takes the dtype that the body gives it. Return the program, what it captured, the arrays of
    the first carry and their structure.
    """
    carry, structure = flatten_arrays(init)
    count = len(carry)
    while True:
        settled: list[ArrayType] = []

        def body(*xs: Array, settled: list[ArrayType] = settled) -> list[Array]:
            following, extra = step(structure.unflatten(xs[:count]), *xs[count:])
            arrays, new_structure = flatten_arrays(following)
            if new_structure != structure:
                got, gave = pytrees.describe(structure), pytrees.describe(new_structure)
                problem = f"The body of {name} got a carry of structure {got}, but returned {gave}."
                raise TypeError(located(f"{problem} Return it in the structure that it came in."))
            labels = [f"The carry{pytrees.describe_path(path)} of {name}" for path in structure.accessors()]
            settled.extend(_carry_type(*parts) for parts in zip(labels, xs, arrays))
            return [*(_as_type(*parts) for parts in zip(labels, arrays, settled)), *extra]

        program, captured = stage(body, [*(x.type for x in carry), *row_types])
        # A carry that only stops being weak is traced again too: what is computed from it may widen.
        if settled == [x.type for x in carry]:
            return program, captured, carry, structure
        carry = [convert(x, type_.dtype, type_.weak) for x, type_ in zip(carry, settled)]


def _carry_type(label: str, before: Array, after: Array) -> ArrayType:
    old, new = before.type, after.type
    dtype, weak = _promoted(old, new)
    if any(type_.dtype != dtype and not type_.weak for type_ in (old, new)):
        advice = "Convert the first carry, or the body's result, with astype."
        raise TypeError(located(f"{label} must keep its type, but {old} became {new}. {advice}"))
    return ArrayType(old.shape, dtype, weak)


def _as_type(label: str, x: Array, type_: ArrayType) -> Array:
    problem = f"{label} must keep its shape, but {type_.shape} became {x.shape}"
    if not can_be_equal(x.shape, type_.shape):
        raise ShapeError(located(f"{problem}. Start from zeros of the full shape, and use at[i].set."))
    return convert(cast_shape(x, type_.shape, problem), type_.dtype, type_.weak)


def _roles(shared: Sequence[Any], carried: Sequence[Any], stacked: Sequence[Any] = ()) -> list[Role]:
    return [Role.SHARED] * len(shared) + [Role.CARRIED] * len(carried) + [Role.STACKED] * len(stacked)


@entry_point
def scan(
    f: Function,
    init: Any,
    xs: Any = None,
    length: Dim | None = None,
    reverse: bool = False,
    unroll: int | bool = 1,
) -> tuple[Any, Any]:
    """Run `carry, y = f(carry, x)` for each row `x` of `xs`. Return the last carry and the stacked `y`.

    The length may be a run-time size. `unroll` is a hint that has no effect here.
    """
    return _scan("scan", f, init, xs, length, reverse)


def _scan(name: str, f: Function, init: Any, xs: Any, length: Dim | None, reverse: bool) -> tuple[Any, Any]:
    leaves, row_structure = pytrees.flatten(xs)
    stacks = [as_array(leaf) for leaf in leaves]
    if any(not x.shape for x in stacks):
        raise ShapeError("scan runs along the first axis of xs, but an array in xs has no axes.")
    counts = [x.shape[0] for x in stacks] + ([] if length is None else list(as_shape(length)))
    if not counts:
        raise ValueError("scan needs xs or length.")
    count, problem = (
        common_size(counts),
        f"scan needs one length, not {' and '.join(str(count) for count in counts)}",
    )
    for other in counts:
        require(other, "==", count, f"{problem}: the sizes {{0}} and {{1}} differ.")
    stacks = [slice_axis(x, 0, 0, count) for x in stacks]
    out_structures = []

    def step(carry: Any, *rows: Array) -> tuple[Any, list[Array]]:
        result = f(carry, row_structure.unflatten(rows))
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise TypeError(
                "The body of scan must return a pair: (carry, y). Use None for y if there is none."
            )
        ys, structure = pytrees.flatten(result[1])
        out_structures.append(structure)
        return result[0], [as_array(y) for y in ys]

    body, captured, carry, structure = _stage_loop(name, step, init, [x.type.item() for x in stacks])
    takes, gives = _roles(captured, carry, stacks), _roles([], carry, body.outputs[len(carry) :])
    results = scans.scan(body, count, [*captured, *carry, *stacks], takes, gives, bool(reverse))
    return structure.unflatten(results[: len(carry)]), out_structures[-1].unflatten(results[len(carry) :])


@entry_point
def map(f: Function, xs: Any, *, batch_size: int | None = None) -> Any:
    """Apply `f` to each row of `xs` in turn, and stack the results. `batch_size` is only a hint."""
    return scan(lambda carry, x: (carry, f(x)), None, xs)[1]


def _as_predicate(name: str, value: Any) -> Array:
    predicate = as_array(value)
    if predicate.shape:
        raise TypeError(
            f"The condition of {name} must be one value, not {predicate.type}. Use where for arrays."
        )
    return convert(predicate, dtypes.BOOL)


@entry_point
def while_loop(cond_fun: Function, body_fun: Function, init_val: Any) -> Any:
    """Run `val = body_fun(val)` while `cond_fun(val)`. Both modes can differentiate it."""
    body, captured, carry, structure = _stage_loop(
        "while_loop", lambda val: (body_fun(val), []), init_val, []
    )
    types = [x.type for x in carry]
    test, test_captured = stage(
        lambda *xs: [_as_predicate("while_loop", cond_fun(structure.unflatten(xs)))], types
    )
    shared = [*captured, *test_captured]

    def step(*xs: Array) -> list[Array]:
        following = evaluate(body, [*xs[: len(captured)], *xs[len(shared) + 1 :]])
        return [*evaluate(test, [*xs[len(captured) : len(shared)], *following]), *following]

    carry = [*evaluate(test, [*test_captured, *carry]), *carry]
    operands = [*shared, *carry]
    results = loops.while_loop(
        stage_closed(step, [x.type for x in operands]), operands, _roles(shared, carry)
    )
    return structure.unflatten(results[1:])


@entry_point
def fori_loop(
    lower: Any, upper: Any, body_fun: Function, init_val: Any, *, unroll: int | bool | None = None
) -> Any:
    """Run `val = body_fun(i, val)` for `i` in `range(lower, upper)`. The bounds may be traced, or sizes.

    `unroll` is a hint that has no effect here.
    """
    first, last = as_array(lower), as_array(upper)
    if first.shape or last.shape or first.dtype.kind not in "iu" or last.dtype.kind not in "iu":
        raise TypeError(f"The bounds of fori_loop must be integers, not {first.type} and {last.type}.")
    dtype, weak = _promoted(first.type, last.type)

    def step(row: Array, val: Any) -> Any:
        return body_fun(convert(row, dtype, weak), val)

    if all(isinstance(bound, int | Poly) for bound in (lower, upper)):
        rows = iota([dims.positive(upper - lower)]) + lower
        return _scan("fori_loop", lambda val, row: (step(row, val), None), init_val, rows, None, False)[0]
    advance: Function = lambda state: ((state[0] + 1, step(*state)), [])
    body, captured, carry, structure = _stage_loop("fori_loop", advance, (as_index(first), init_val), [])
    trips = arithmetic.maximum(as_index(last) - as_index(first), scalar(0, dtypes.INT64))
    return structure.unflatten(scans.repeat(body, trips, [*captured, *carry], _roles(captured, carry)))[1]


@entry_point
def switch(index: Any, branches: Sequence[Function], *operands: Any, **keywords: Any) -> Any:
    """`branches[index](*operands)`, with the index clamped to the branches there are. Only it runs."""
    position = as_array(index)
    if position.shape or position.dtype.kind not in "iu" or not branches:
        raise TypeError(f"switch needs some branches and one integer index, not {position.type}.")
    return _branch(
        "switch", clipped_index(as_index(position), len(branches), 0), branches, operands, keywords
    )


@entry_point
def cond(pred: Any, true_fun: Function, false_fun: Function, *operands: Any, **keywords: Any) -> Any:
    """`true_fun(*operands)` if `pred`, else `false_fun(*operands)`. Only that one runs, also under `vmap`.

    JAX's older form, `cond(pred, true_operand, true_fun, false_operand, false_fun)`, works too.
    """
    if not callable(true_fun) and len(operands) == 2:
        return cond(pred, lambda: false_fun(true_fun), lambda: operands[1](operands[0]), **keywords)
    position = convert(_as_predicate("cond", pred), dtypes.INT64)
    return _branch("cond", position, [false_fun, true_fun], operands, keywords)


def _branch(
    name: str,
    position: Array,
    branches: Sequence[Function],
    operands: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    if keywords.keys() - {"operand"}:
        raise TypeError(f"{name} takes no keyword but operand, not {', '.join(keywords)}.")
    arrays, structure = flatten_arrays((*operands, *keywords.values()))
    functions = [Flattened(branch, structure) for branch in branches]
    staged = [stage(function, [x.type for x in arrays]) for function in functions]
    if len({function.out_tree for function in functions}) > 1:
        found = " and ".join(pytrees.describe(function.out_tree) for function in functions)
        problem = f"The branches of {name} must return the same structure, not {found}."
        raise TypeError(located(f"{problem} Fill what a branch lacks with zeros."))
    out_types = [_branch_type(name, types) for types in zip(*(program.out_types for program, _ in staged))]
    closure = list({id(x): x for _, captured in staged for x in captured}.values())

    def body_of(program: Program, captured: list[Array]) -> Program:
        def run(*xs: Array) -> list[Array]:
            inner = {id(outer): x for outer, x in zip(closure, xs)}
            results = evaluate(program, [*(inner[id(x)] for x in captured), *xs[len(closure) :]])
            problem = f"The branches of {name} must return the same shapes"
            return [
                convert(cast_shape(x, t.shape, problem), t.dtype, t.weak) for x, t in zip(results, out_types)
            ]

        return stage_closed(run, [x.type for x in (*closure, *arrays)])

    results = calls.cond(position, [body_of(*branch) for branch in staged], [*closure, *arrays])
    return functions[0].out_tree.unflatten(results)


def _branch_type(name: str, types: Sequence[ArrayType]) -> ArrayType:
    dtype, weak = _promoted(*types)
    if any((t.dtype != dtype and not t.weak) or not can_be_equal(t.shape, types[0].shape) for t in types):
        found = " and ".join(str(type_) for type_ in types)
        problem = f"The branches of {name} must return the same types, not {found}."
        raise TypeError(located(f"{problem} Convert them with astype or broadcast_to."))
    return ArrayType(tuple(common_size(sizes) for sizes in zip(*(t.shape for t in types))), dtype, weak)
