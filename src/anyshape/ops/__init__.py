"""The first-order primitives, and the few compositions that their rules need.

They neither promote nor broadcast, and trust their callers with bounds. `anyshape.numpy` sees to those.
Where a rule needs a module that imports its own, it reaches that module through this package.
"""

from . import (
    arithmetic,
    choice,
    conform,
    contraction,
    convolution,
    elementwise,
    gamma,
    indexing,
    indexmap,
    reduction,
    sorting,
    threefry,
    special,
    transcendental,
    update,
)
