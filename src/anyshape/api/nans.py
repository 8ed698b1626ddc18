"""Finding the line that made a NaN.

A NaN has spare bits, which arithmetic and copies preserve. Each new NaN gets the number of its cause there,
so one that reaches the result names its cause, and one that `where` discards is forgotten.
"""

import linecache
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape.core import EAGER, Array, Concrete, Data, Primitive, Trace, as_array, pytrees, state
from anyshape.errors import located
from anyshape.ops.elementwise import Elementwise
from anyshape.source import origins

from .boundary import transform
from .jit import disable_jit

_MARK_BITS = 22  # Those of a float32, which are also the highest of a float64.


def _has_nan(x: Any) -> bool:
    data = x.data if isinstance(x, Concrete) else x
    is_number = isinstance(data, np.ndarray | np.generic | float | complex)
    return is_number and np.asarray(data).dtype.kind in "fc" and bool(np.isnan(data).any())


def _parts(x: Any) -> tuple[Data, Data, int]:
    """A copy of `x`, the bits of its real numbers along a new last axis, and the place of their marks."""
    data = np.array(x, order="C")
    info = np.finfo(data.dtype)
    return data, data[..., None].view(f"i{info.bits // 8}"), info.nmant - 1 - _MARK_BITS


def _marks(x: Any) -> Data:
    """For each element, the number of its cause, or 0."""
    data, bits, shift = _parts(x)
    marks = np.where(np.isnan(bits.view(data.real.dtype)), (bits >> shift) % 2**_MARK_BITS, 0)
    return np.asarray(marks.max(-1))


def _marked(x: Array, marks: Any) -> Array:
    data, bits, shift = _parts(x)
    plain = np.array(np.nan, data.real.dtype).view(bits.dtype)
    is_nan = np.isnan(bits.view(data.real.dtype))
    np.copyto(bits, plain | np.asarray(marks, bits.dtype)[..., None] << shift, where=is_nan)
    return Concrete(data, x.weak_type)


def _earliest(arrays: Sequence[Any]) -> int:
    return min((int(mark) for x in arrays if _has_nan(x) for mark in np.unique(_marks(x)) if mark), default=0)


class _Watcher(Trace):
    """Evaluates eagerly, and marks the NaNs that have no mark yet."""

    def __init__(self) -> None:
        super().__init__()
        self.causes = ["The result has a NaN that no operation made.", "The first NaN was in the arguments."]

    def process(self, primitive: Primitive, args: Sequence[Array], params: dict[str, Any]) -> list[Array]:
        results = EAGER.process(primitive, args, params)
        return [self._with_marks(primitive, args, x) if _has_nan(x) else x for x in results]

    def _with_marks(self, primitive: Primitive, args: Sequence[Array], result: Array) -> Array:
        is_elementwise = isinstance(primitive, Elementwise)
        marks = _marks(result)
        # Not every routine preserves the bits.
        for inherited in map(_marks, filter(_has_nan, args)) if is_elementwise else [_earliest(args)]:
            marks = np.where(marks, marks, inherited)
        is_new = np.isnan(result) & (marks == 0)
        if is_new.any() and len(self.causes) < 2**_MARK_BITS:
            firsts = (np.broadcast_to(np.asarray(x), is_new.shape)[is_new][0] for x in args)
            operands = ", ".join(map(str, firsts if is_elementwise else (x.type for x in args)))
            marks = np.where(is_new, len(self.causes), marks)
            self.causes.append(f"The first NaN came from {primitive}({operands}) at {_quoted_origin()}")
        return _marked(result, marks)


def _quoted_origin() -> str:
    origin = origins.current()
    file, line = re.findall(r"(.*):(\d+)", origin)[0]
    code = linecache.getline(file, int(line)).strip()
    return f"{origin}:\n    {code}" if code else origin


@transform
def check_nans(fun: Callable[..., Any]) -> Callable[..., Any]:
    """`fun`, except that a NaN in its result raises a `FloatingPointError` with the line that made it.

    `fun` runs at full speed. Only if its result has a NaN does it run again, one operation at a time. Apply
    this outside `jit`, `grad` and `vmap`.
    """

    def checked(*args: Any, **kwargs: Any) -> Any:
        if state.trace is not EAGER:
            raise TypeError(located("check_nans needs values. Apply it outside jit, grad and vmap."))
        result = fun(*args, **kwargs)
        if not any(map(_has_nan, pytrees.flatten_through_ragged(result)[0])):
            return result
        leaves, structure = pytrees.flatten_through_ragged((args, kwargs))
        marked: Any = structure.unflatten([_marked(as_array(x), 1) if _has_nan(x) else x for x in leaves])
        watcher, origins.are_kept = _Watcher(), True
        try:
            with disable_jit(), watcher:
                result = fun(*marked[0], **marked[1])
        finally:
            origins.are_kept = False
        cause = _earliest(pytrees.flatten_through_ragged(result)[0])
        raise FloatingPointError(watcher.causes[cause if cause < len(watcher.causes) else 0])

    return checked
