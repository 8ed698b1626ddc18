"""The launch that ends a reduction on a grid: it combines the teams' partial results, in a fixed order."""

import functools

from anyshape.core import DType

from .. import builder
from ..arithmetic import convert
from ..control import parallel, reduce_over
from ..ir import Function, Space
from ..views import array
from .ir import parameter
from .plan import plan
from .steps import Step


@functools.cache
def combining(combine: str, of_partials: DType, of_total: DType) -> tuple[Function, list[Step]]:
    """A function of the number of copies and their size, the partial results, and the total."""
    copies, size = parameter(), parameter()
    with builder.function_body() as body:
        partials = array(of_partials, [copies, size], Space.INPUT, 0)
        total = array(of_total, [size], Space.OUTPUT, 1)
        for k in parallel(size):
            result = reduce_over(copies, lambda copy: partials[copy, k], of_partials, combine)  # noqa: B023
            total.update(k, convert(result, of_total), combine)
    function = Function([copies, size], body)
    return function, plan(function, may_nest=False)
