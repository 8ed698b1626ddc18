"""Applying a function along axes. Each is a `vmap`, so the function must be traceable."""

import functools
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from anyshape.api.vmap import vmap
from anyshape.core import Array, as_axes, as_axis, as_shape, require
from anyshape.dims import Dim
from anyshape.errors import ShapeError

from ._creation import ShapeLike
from ._grids import indices
from ._logic import select
from ._promotion import ArrayLike, DTypeLike, as_dtype, operand
from ._shape import broadcast_shapes, broadcast_to, expand_dims, moveaxis, ndim

_Function = Callable[..., Any]
_CORE = r"\((?:\w+(?:,\w+)*)?\)"


def _core_axes(signature: str) -> list[list[list[str]]]:
    """The names of the axes of each argument, and of each result."""
    text = signature.replace(" ", "")
    if not re.fullmatch(f"{_CORE}(,{_CORE})*->{_CORE}(,{_CORE})*", text):
        raise ValueError(f"A signature looks like '(n,m),(m)->(n)', not like {signature!r}.")
    return [[re.findall(r"\w+", core) for core in re.findall(_CORE, side)] for side in text.split("->")]


def _check_cores(arrays: Sequence[Array], cores: Sequence[Sequence[str]], sizes: dict[str, Dim]) -> None:
    if len(arrays) != len(cores) or any(x.ndim < len(core) for x, core in zip(arrays, cores)):
        raise ShapeError(f"The shapes {[x.shape for x in arrays]} do not have the core axes {cores}.")
    for x, core in zip(arrays, cores):
        for name, size in zip(core, x.shape[x.ndim - len(core) :]):
            message = f"The core axis {name} has both {{0}} and {{1}} elements."
            require(sizes.setdefault(name, size), "==", size, message)


def _map_leading_axes(function: _Function, arrays: Sequence[Array], core_ranks: Sequence[int]) -> Any:
    """Map over the axes before the core ones, broadcasting without repeating any work."""
    batches = [x.shape[: x.ndim - rank] for x, rank in zip(arrays, core_ranks)]
    batch = broadcast_shapes(*batches)
    if not batch:
        return function(*arrays)
    is_outer = [len(sizes) == len(batch) for sizes in batches]
    is_shared = [outer and sizes[0] == 1 != batch[0] for outer, sizes in zip(is_outer, batches)]
    in_axes = tuple(0 if outer and not shared else None for outer, shared in zip(is_outer, is_shared))
    inner = lambda *items: _map_leading_axes(function, items, core_ranks)
    return vmap(inner, in_axes)(*(x[0] if shared else x for x, shared in zip(arrays, is_shared)))


def vectorize(
    pyfunc: _Function, *, excluded: Collection[int | str] = frozenset(), signature: str | None = None
) -> _Function:
    """`pyfunc`, broadcast over the axes before those that `signature` names, as in "(n,m),(m)->(n)".

    Arguments whose positions or names are in `excluded`, and those that are `None`, are passed as they are.
    """
    in_cores, out_cores = _core_axes(signature) if signature else (None, None)

    @functools.wraps(pyfunc)
    def vectorized(*args: Any, **kwargs: Any) -> Any:
        given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
        places = [place for place in given if place not in excluded]
        cores = [[] for _ in places] if in_cores is None else in_cores
        if len(cores) != len(places):
            raise TypeError(f"The signature {signature} is not one for {len(places)} arguments.")
        core_of = {place: core for place, core in zip(places, cores) if given[place] is not None}
        arrays, sizes = [operand(given[place]) for place in core_of], dict[str, Dim]()
        _check_cores(arrays, list(core_of.values()), sizes)

        def of_cores(*items: Array) -> Any:
            named = given | dict(zip(core_of, items))
            result = pyfunc(*[named.pop(position) for position in range(len(args))], **named)
            if out_cores is not None:
                results = result if isinstance(result, tuple) else [result]
                _check_cores(list(map(operand, results)), out_cores, sizes)
            return result

        return _map_leading_axes(of_cores, arrays, [len(core) for core in core_of.values()])

    return vectorized


def apply_along_axis(func1d: _Function, axis: int, arr: ArrayLike, *args: Any, **kwargs: Any) -> Array:
    """`func1d` of each line along `axis`. The axes of its result take the place of that axis."""
    x = operand(arr)
    axis = as_axis(axis, x.ndim)
    of_line = lambda line: operand(func1d(line, *args, **kwargs))
    result = _map_leading_axes(of_line, [moveaxis(x, axis, -1)], [1])
    added = range(x.ndim - 1, result.ndim)
    return moveaxis(result, added, range(axis, axis + len(added)))


def apply_over_axes(func: _Function, a: ArrayLike, axes: int | Sequence[int]) -> Array:
    """`func(a, axis)` for each of `axes` in turn. An axis that it removes is put back with size 1."""
    x = operand(a)
    for axis in as_axes(axes, x.ndim):
        result = operand(func(x, axis))
        if x.ndim - result.ndim not in (0, 1):
            raise ShapeError(
                f"The function of apply_over_axes turned the shape {x.shape} into {result.shape}."
            )
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x


def fromfunction(function: _Function, shape: ShapeLike, *, dtype: DTypeLike = float, **kwargs: Any) -> Any:
    """The array that has `function(i, j, ...)` at each position. As in JAX, the function gets scalars."""
    grids = indices(as_shape(shape), dtype, sparse=True)
    return _map_leading_axes(functools.partial(function, **kwargs), grids, [0] * len(grids))


def piecewise(x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """For each element, the piece of the last condition that holds. An extra piece is the default."""
    values = operand(x)
    is_several = isinstance(condlist, list | tuple) or ndim(condlist) > values.ndim
    conditions = list(condlist) if is_several else [condlist]
    if len(funclist) - len(conditions) not in (0, 1):
        raise ValueError(f"piecewise has {len(funclist)} functions for {len(conditions)} conditions.")
    pieces = [as_dtype(f(values, *args, **kw) if callable(f) else f, values.dtype) for f in (*funclist, 0)]
    count = len(conditions)
    return broadcast_to(select(conditions[::-1], pieces[:count][::-1], pieces[count]), values.shape)
