"""The first-order primitives, and the few compositions that their rules need.

They neither promote nor broadcast, and trust their callers with bounds. `anyshape.numpy` sees to those.
Where a rule needs a module that imports its own, it reaches that module through this package.
Only the segment reductions are public: JAX keeps them under this name.
"""

from . import (
    arithmetic,
    choice,
    conform,
    contraction,
    convolution,
    elementwise,
    fourier,
    gamma,
    indexing,
    indexmap,
    reduction,
    sorting,
    special,
    threefry,
    transcendental,
    update,
)
from .segments import segment_max, segment_min, segment_prod, segment_sum

__all__ = ["segment_max", "segment_min", "segment_prod", "segment_sum"]
