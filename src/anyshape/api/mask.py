"""`mask` and `shapecheck`: a function at run-time sizes, on padded arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import optree

from anyshape import config, dims
from anyshape.control.calls import sized_call
from anyshape.core import Array, ArrayType, Concrete, as_array, pytrees, require, size_value, stage
from anyshape.core.dtypes import INT64
from anyshape.dims import Dim, Shape, Symbol
from anyshape.errors import ShapeError
from anyshape.ops.choice import check, convert
from anyshape.ops.indexmap import strided_slice, zeros
from anyshape.ops.update import update_slice

from .boundary import entry_point, transform
from .specs import as_declared, leaf_specs, new_symbols, positive_part, solve

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class LogicalShape:
    """The real shape of a padded result. Its sizes are arrays where the sizes given to `mask` were traced."""

    shape: tuple[Any, ...]


optree.register_pytree_node(
    LogicalShape,  # type: ignore[arg-type]
    lambda logical: (logical.shape, None),  # type: ignore[attr-defined]
    lambda _, sizes: LogicalShape(tuple(sizes)),  # type: ignore[arg-type,return-value]
    namespace=pytrees.ARRAYS,
)


def _size_operand(name: str, sizes: Mapping[str, Any]) -> Array:
    if name not in sizes:
        raise ShapeError(
            f"The specs use the size {name}, but the sizes given are {', '.join(sizes) or 'none'}."
        )
    value = as_array(sizes[name])
    if value.shape or value.dtype.kind not in "iu":
        raise TypeError(
            f"The size {name} must be one integer, not {value.type}. For a batch of sizes, use vmap."
        )
    return convert(value, INT64)


def _real_part(padded: Array, shape: Shape) -> Array:
    for size, capacity in zip(shape, padded.shape):
        require(0, "<=", size, f"The size {size} is {{1}}, which is negative.")
        require(size, "<=", capacity, f"The size {size} is {{0}}, but its padded axis holds only {{1}}.")
    return strided_slice(padded, [0] * padded.ndim, shape)


def _padded(x: Array, capacities: Mapping[Symbol, Dim]) -> Array:
    shape = tuple(dims.positive(dims.upper_bound(size, capacities)) for size in x.shape)
    return update_slice(zeros(x.type.with_shape(shape)), x, [0] * x.ndim)


def _value_of(size: Dim, values: Mapping[Any, Array]) -> Any:
    if all(isinstance(values[name], Concrete) for name in dims.names_in([size]) if name in values):
        return dims.substitute(size, {name: int(x) for name, x in values.items() if isinstance(x, Concrete)})
    value_of = lambda name: values[name] if name in values else size_value(name.size)
    return dims.evaluate(size, value_of, positive_part)


@transform
def mask(
    fun: Callable[..., Any], in_shapes: Sequence[Any], out_shape: Any = None
) -> Callable[[Sequence[Any], Mapping[str, Any]], Any]:
    """Make `fun` work on padded arrays, as `masked(args, sizes)`, without ever reading the padding.

    `in_shapes` has a spec such as "(n, 3)" for each argument, and `sizes` gives each name a value, which may
    be traced. Results are padded with zeros. They are checked against `out_shape` if it is given; otherwise
    the result is `(results, their real shapes)`.
    """

    def masked(args: Sequence[Any], sizes: Mapping[str, Any]) -> Any:
        specs = leaf_specs(in_shapes, args, "in_shapes")
        leaves, structure = pytrees.flatten(tuple(args))
        padded = [as_array(leaf) for leaf in leaves]
        specs = [
            x.shape if spec is None else dims.finalize_spec(spec, x.shape) for spec, x in zip(specs, padded)
        ]
        capacities = solve(specs, [x.shape for x in padded])
        symbols, named = new_symbols(list(capacities))
        values = [_size_operand(name, sizes) for name in capacities]
        flat, real_shapes = pytrees.Flattened(fun, structure), list[Shape]()

        def body(*operands: Array) -> list[Array]:
            for value, (name, capacity) in zip(operands, capacities.items()):
                message = f"The size {name} is {{0}}, outside its capacity, 0 to {{1}}."
                check(
                    value,
                    (value >= 0) & (value <= capacity),
                    [value, size_value(capacity)],
                    ShapeError,
                    message,
                )
            shapes = [dims.eval_poly_shape(spec, named) for spec in specs]
            results = flat(*map(_real_part, operands[len(values) :], shapes))
            if out_shape is not None:
                results = as_declared(results, flat.out_tree, out_shape, named)
            real_shapes.extend(x.shape for x in results)
            return [_padded(x, dict(zip(symbols, capacities.values()))) for x in results]

        program, captured = stage(body, [x.type for x in (*values, *padded)], symbols)
        results = flat.out_tree.unflatten(sized_call(program, values, [*captured, *values, *padded]))
        if out_shape is not None:
            return results
        bound = dict(zip(symbols, values))
        logical = [LogicalShape(tuple(_value_of(size, bound) for size in shape)) for shape in real_shapes]
        return results, flat.out_tree.unflatten(logical)

    return masked


@entry_point
def shapecheck(in_shapes: Sequence[Any], out_shape: Any) -> Callable[[_Function], _Function]:
    """A decorator that checks, for all sizes at once, that arguments of `in_shapes` give `out_shape`."""

    @entry_point
    def verify(fun: _Function) -> _Function:
        texts, structure = pytrees.flatten(tuple(in_shapes))
        specs = [
            [Symbol("_").size if size == "_" else size for size in dims.parse_spec(text) if size != "..."]
            for text in texts
        ]
        names = [
            name for name in dims.names_in(size for spec in specs for size in spec) if isinstance(name, str)
        ]
        named, flat = new_symbols(names)[1], pytrees.Flattened(fun, structure)
        types = [
            ArrayType(dims.eval_poly_shape(spec, named), config.default_float, weak=True) for spec in specs
        ]
        stage(lambda *args: as_declared(flat(*args), flat.out_tree, out_shape, named), types)
        return fun

    return verify
