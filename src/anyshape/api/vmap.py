"""`vmap`, over dense and ragged batches."""

from collections.abc import Callable, Sequence
from typing import Any

from anyshape import dims
from anyshape.control.parallel import parallel_map
from anyshape.control.region import Role
from anyshape.core import (
    Array,
    ArrayType,
    Ragged,
    as_array,
    as_axis,
    as_size,
    bind_size,
    pytrees,
    stage,
)
from anyshape.core.dtypes import INT64
from anyshape.core.ragged import assemble, shape_of_item
from anyshape.dims import Dim, Symbol
from anyshape.errors import ShapeError
from anyshape.ops.choice import convert
from anyshape.ops.conform import cast_shape, common_size
from anyshape.ops.indexmap import broadcast, move_axis
from anyshape.ops.reduction import reduce
from anyshape.transforms.batch import BatchTrace, repeat_for_batch
from anyshape.transforms.flags import spread

from .boundary import transform
from .specs import positive_part

_SYMBOL_NAMES = "nmklpqrs"


@transform
def vmap(
    fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0, *, axis_size: Dim | None = None
) -> Callable[..., Any]:
    """Map `fun` over an axis of its arguments, or over the items of `Ragged` ones.

    `in_axes` and `out_axes` are an axis, `None` for a value that all items share, or a pytree of those.
    Keyword arguments are mapped over their first axis. A result whose size differs between items is a
    `Ragged`.
    """

    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = pytrees.flatten((args, kwargs))
        axes = pytrees.broadcast_prefix(in_axes, args, "in_axes")
        axes += [0] * (len(leaves) - len(axes))
        is_mapped = [axis is not None for axis in axes]
        batches = [_batch_axis_first(leaf, axis) for leaf, axis in zip(leaves, axes) if axis is not None]
        count, batches = _with_one_count(batches, axis_size)

        def of_items(*items: Array) -> Any:
            shared = (leaf for leaf, axis in zip(leaves, axes) if axis is None)
            item_args, item_kwargs = structure.unflatten(spread(items, is_mapped, shared))
            return fun(*item_args, **item_kwargs)

        if any(isinstance(batch, Ragged) for batch in batches):
            return _map_ragged(of_items, batches, count, out_axes)
        return _map_dense(of_items, batches, count, out_axes)

    return mapped


def _batch_axis_first(leaf: Any, axis: Any) -> Array | Ragged:
    if isinstance(leaf, Ragged):
        if axis != 0:
            raise ShapeError(f"vmap maps a Ragged over its items, with in_axes 0, not {axis}.")
        return leaf
    x = as_array(leaf)
    if not -x.ndim <= axis < x.ndim:
        raise ShapeError(
            f"vmap cannot map axis {axis} of a {x.type}. Use None in in_axes for a shared argument."
        )
    return move_axis(x, axis % x.ndim, 0)


def _with_one_count(batches: Sequence[Any], axis_size: Dim | None) -> tuple[Dim, list[Any]]:
    counts = [batch.shape[0] for batch in batches] + ([] if axis_size is None else [as_size(axis_size)])
    if not counts:
        raise ValueError("vmap needs an argument to map, or axis_size.")
    count = common_size(counts)
    if len(set(counts)) == 1:
        return count, list(batches)
    problem = f"vmap needs batches of one length, not {' and '.join(map(str, dict.fromkeys(counts)))}"
    fitted: dict[int, Array] = {}

    def fit(x: Array) -> Array:
        return fitted.setdefault(id(x), cast_shape(x, (count, *x.shape[1:]), problem))

    return count, [
        assemble(x.elements, [*map(fit, x.sizes)], x.item_shape) if isinstance(x, Ragged) else fit(x)
        for x in batches
    ]


def _unshared(x: Array) -> ValueError:
    return ValueError(f"out_axes is None for a {x.type} that differs between the items.")


def _map_dense(function: Callable[..., Any], batches: Sequence[Any], count: Dim, out_axes: Any) -> Any:
    trace = BatchTrace()
    with trace:
        result = function(*trace.wrap(batches, [True] * len(batches)))
    leaves, structure = pytrees.flatten(result)

    def place(x: Array, has_axis: bool, axis: int | None) -> Array:
        if axis is None and has_axis:
            raise _unshared(x)
        x = x if has_axis or axis is None else repeat_for_batch(x, count)
        return x if axis is None else move_axis(x, 0, as_axis(axis, x.ndim))

    def finish(leaf: Any, axis: int | None) -> Any:
        if isinstance(leaf, Ragged) and (axis is not None or any(trace.unwrap([leaf.elements])[1])):
            raise ShapeError("vmap cannot stack Ragged results. Reduce each to an array, or use to_padded.")
        arrays, parts = pytrees.flatten_arrays(leaf)
        return parts.unflatten([place(x, has_axis, axis) for x, has_axis in zip(*trace.unwrap(arrays))])

    return structure.unflatten(map(finish, leaves, pytrees.broadcast_prefix(out_axes, result, "out_axes")))


class _ItemSizes:
    """One symbol for each distinct vector of sizes, and the vectors for sizes made from those symbols."""

    def __init__(self, batches: Sequence[Any], count: Dim) -> None:
        self.count, self.vectors = count, dict[Symbol, Array]()
        self.symbols: dict[int, Symbol] = {}
        self.derived: dict[Dim, Array] = {}
        self.totals: dict[Dim, Dim] = {}
        self.item_types = [self._item_type(x) if isinstance(x, Ragged) else x.type.item() for x in batches]

    def _item_type(self, batch: Ragged) -> ArrayType:
        for vector in batch.sizes:
            if id(vector) not in self.symbols:
                rounds, letter = divmod(len(self.symbols), len(_SYMBOL_NAMES))
                symbol = self.symbols[id(vector)] = Symbol(_SYMBOL_NAMES[letter] + "'" * rounds)
                self.vectors[symbol] = self.derived[symbol.size] = vector
        type_ = batch.elements.type.with_shape(
            shape_of_item(batch, [self.symbols[id(v)].size for v in batch.sizes])
        )
        self.totals[type_.size] = batch.elements.shape[0]
        return type_

    def varies(self, size: Dim) -> bool:
        return not self.vectors.keys().isdisjoint(dims.names_in([size]))

    def vector(self, size: Dim) -> Array:
        if size not in self.derived:
            # An item whose size would be negative fails a guard before it writes anything.
            value_of = lambda symbol: (
                self.vectors[symbol] if symbol in self.vectors else as_array(symbol.size)
            )
            vector = positive_part(dims.evaluate(size, value_of, positive_part))
            self.derived[size] = broadcast(convert(vector, INT64), (self.count,))
        return self.derived[size]

    def total(self, type_: ArrayType) -> Dim | None:
        """The number of elements in all items of `type_`, or `None` if the items have one shape."""
        if not any(map(self.varies, type_.shape)):
            return None
        if type_.size not in self.totals:
            self.totals[type_.size] = bind_size(reduce(self.vector(type_.size), "sum", [0]), "total")
        return self.totals[type_.size]

    def batch_of(self, values: Array, type_: ArrayType) -> Ragged:
        sizes = [self.vector(size) for size in type_.shape if self.varies(size)]
        return assemble(values, sizes, [None if self.varies(size) else size for size in type_.shape])


def _map_ragged(function: Callable[..., Any], batches: Sequence[Any], count: Dim, out_axes: Any) -> Any:
    sizes, traced = _ItemSizes(batches, count), []

    def body(*items: Array) -> list[Array]:
        result = function(*items)
        leaves, structure = pytrees.flatten(result)
        if any(isinstance(leaf, Ragged) for leaf in leaves):
            raise ShapeError("vmap cannot nest Ragged results. Reduce each to an array, or use to_padded.")
        traced.append((structure, pytrees.broadcast_prefix(out_axes, result, "out_axes")))
        return [as_array(leaf) for leaf in leaves]

    program, captured = stage(body, sizes.item_types, sizes.vectors)
    structure, axes = traced[0]
    if None in axes:
        raise ValueError("out_axes cannot be None over a Ragged. Compute what the items share outside vmap.")
    takes = [Role.SHARED] * len(captured) + [
        Role.PACKED if isinstance(x, Ragged) else Role.STACKED for x in batches
    ]
    operands = [*captured, *(x.elements if isinstance(x, Ragged) else x for x in batches)]
    totals = [sizes.total(type_) for type_ in program.out_types]
    results = parallel_map(program, count, list(sizes.vectors.values()), operands, takes, totals)

    def finish(x: Array, type_: ArrayType, total: Dim | None, axis: int) -> Array | Ragged:
        if total is None:
            return move_axis(x, 0, as_axis(axis, x.ndim))
        if axis != 0:
            raise ShapeError(
                f"A result of shape {type_.shape} is a Ragged, so its out_axes must be 0, not {axis}."
            )
        return sizes.batch_of(x, type_)

    return structure.unflatten(map(finish, results, program.out_types, totals, axes))
