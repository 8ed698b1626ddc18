"""The loops that kernels are written with. Python runs each body once, to build it."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from anyshape.core import DType
from anyshape.core.dtypes import BOOL, identity

from .builder import counted, operation, when, while_flag
from .complex import Scalar, number
from .ir import Index, Order, Value
from .views import Extent, View, loop_order, variable


def loop(start: Extent, stop: Extent | None = None, reverse: bool = False) -> Iterator[Value]:
    """`for i in loop(n):` or `loop(start, stop)` builds a sequential loop."""
    first, last = (0, start) if stop is None else (start, stop)
    for step in counted(last - first, Order.BACKWARD if reverse else Order.FORWARD):
        yield step + first


def parallel(
    start: Extent,
    stop: Extent | None = None,
    reduces: Sequence[View] = (),
    combine: str = "sum",
    lanes: int = 0,
) -> Iterator[Value]:
    """A loop whose iterations are independent, apart from updates to the whole buffers of `reduces`.

    The scheduler may give it SIMD lanes and threads. `lanes` insists on that many lanes; 1 forbids them.
    """
    first, last = (0, start) if stop is None else (start, stop)
    for step in counted(last - first, Order.PARALLEL, {view.buffer: combine for view in reduces}, lanes):
        yield step + first


def nest(shape: Sequence[Extent]) -> Iterator[Index]:
    """Parallel loops over every index of `shape`."""
    if not shape:
        yield ()
        return
    for first in parallel(shape[0]):
        for rest in nest(shape[1:]):
            yield first, *rest


def repeat_while(flag: View) -> contextlib.AbstractContextManager[None]:
    """`with repeat_while(flag):` builds a loop that runs while the bool variable `flag` is true."""
    return while_flag(flag.buffer)


def on_one_thread() -> contextlib.AbstractContextManager[None]:
    """A block whose loops are too short for threads, although their run-time extents do not show it."""
    return when(operation("one_thread", (), BOOL, 1))


def briefly() -> contextlib.AbstractContextManager[None]:
    """A block on one thread that ends within a few passes over memory, so its loops need not poll."""
    return when(operation("one_thread", (), BOOL, 1, "brief"))


def fill(view: View, element: Callable[[Index], Scalar], combine: str | None = None) -> None:
    """Write, or combine, `element(index)` into every element."""
    order = loop_order(view)
    for ordered in nest([view.shape[axis] for axis in order]):
        index = tuple(ordered[order.index(axis)] for axis in range(len(order)))
        view.update(index, element(index), combine)


def reduce_over(
    extent: Extent, term: Callable[[Value], Scalar], dtype: DType, combine: str = "sum"
) -> Scalar:
    """The terms for `range(extent)` combined, in any order."""
    result = variable(number(identity(combine, dtype), dtype))
    for position in parallel(extent, reduces=[result], combine=combine):
        result.update((), term(position), combine)
    return result.value
