"""`ragged`, and the members of `Ragged`, which `core` cannot define because they use `vmap`."""

from collections.abc import Callable
from typing import Any

import anyshape.numpy as xp
from anyshape.core import Ragged
from anyshape.numpy import _methods

from ..vmap import vmap
from . import formats, methods
from .construct import ragged

__all__ = ["ragged"]


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Ragged, Any], Any]:
    return lambda batch, other: function(other, batch)


def _operators() -> dict[str, Any]:
    binary = {op: getattr(xp, name) for op, name in _methods.ARITHMETIC.items()}
    binary["matmul"] = lambda x, y: vmap(
        xp.matmul, tuple(0 if isinstance(z, Ragged) else None for z in (x, y))
    )(x, y)
    members = {f"__{op}__": function for op, function in binary.items()}
    members |= {f"__r{op}__": _reflected(function) for op, function in binary.items()}
    members |= {f"__{op}__": getattr(xp, name) for op, name in _methods.COMPARISONS.items()}
    return members | {
        "__neg__": xp.negative,
        "__pos__": xp.positive,
        "__abs__": xp.absolute,
        "__invert__": xp.invert,
    }


_REDUCTIONS = "sum", "prod", "mean", "var", "std", "max", "min", "all", "any"
_MEMBERS = {
    **_operators(),
    **{name: methods.reduction(getattr(xp, name)) for name in _REDUCTIONS},
    "__getitem__": methods.getitem,
    "astype": methods.astype,
    "tolist": methods.tolist,
    "values": property(formats.values),
    "offsets": property(formats.offsets),
    "to_padded": formats.to_padded,
    "to_arrow": formats.to_arrow,
    "from_padded": staticmethod(formats.from_padded),
    "from_offsets": staticmethod(formats.from_offsets),
    "from_arrow": staticmethod(formats.from_arrow),
}
for _name, _member in _MEMBERS.items():
    setattr(Ragged, _name, _member)
