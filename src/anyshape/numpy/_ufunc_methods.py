"""`add.reduce`, `maximum.accumulate`, `subtract.outer` and the like."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from anyshape.core import Array, as_axis
from anyshape.ops import reduction

from ._promotion import ArrayLike, operand, truths
from ._shape import expand_dims
from ._taking import reject_inplace
from ._updating import write

# For each function that can be folded: its reduction, and how the primitives name it.
_FOLDED = {
    "add": ("sum", "sum"), "multiply": ("prod", "prod"), "maximum": ("max", "max"), "minimum": ("min", "min"),
    "logical_or": ("any", "max"), "logical_and": ("all", "min"),
}  # fmt: skip
_ONLY_OUTER = "subtract divide equal not_equal less less_equal greater greater_equal logical_xor"


def _outer(function: Callable[..., Array], a: ArrayLike, b: ArrayLike, /) -> Array:
    x, y = operand(a), operand(b)
    return function(expand_dims(x, range(-y.ndim, 0)), y)


def _folds(name: str, reduce: Callable[..., Array], combine: str) -> dict[str, Callable[..., Array]]:
    def prepared(a: ArrayLike) -> Array:
        return truths(a)[0] if name.startswith("logical") else operand(a)

    def accumulate(a: ArrayLike, axis: int = 0) -> Array:
        x = reduce(prepared(a), axis=())  # It has the dtype of the reduction.
        return reduction.prefix(x, combine, as_axis(axis, x.ndim))

    def at(a: ArrayLike, indices: Any, b: ArrayLike, /, *, inplace: bool = True) -> Array:
        reject_inplace(f"{name}.at", inplace)
        return write(prepared(a), indices, prepared(b), combine)

    return {
        "reduce": lambda a, axis=0, **options: reduce(a, axis, **options),
        "accumulate": accumulate,
        "at": at,
    }


def attach(functions: Mapping[str, Any]) -> None:
    """Give their methods to those of the `functions` of `anyshape.numpy` that have some."""
    for name in (*_FOLDED, *_ONLY_OUTER.split()):
        functions[name].outer = functools.partial(_outer, functions[name])
    for name, (reduce, combine) in _FOLDED.items():
        vars(functions[name]).update(_folds(name, functions[reduce], combine))
