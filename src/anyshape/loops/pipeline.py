"""The passes, in order: from loops as the compiler lowers them to loops that are ready for LLVM."""

import functools
from collections.abc import Callable

from anyshape import config

from .bounds import with_bounds_checks
from .checker import check_function
from .coalesce import coalesce
from .dead_code import without_dead_code
from .flatten import flatten, merge_nests
from .fuse import fuse
from .ir import Function
from .peel import peel
from .polling import with_polls
from .schedule import schedule
from .stages import in_stages
from .target import Target
from .unroll import unroll
from .vectorize import vectorize


def _with_lanes_across_steps(function: Function, target: Target) -> Function:
    """It comes last, when the steps that are still scalar have no small loops or arrays left in them."""
    if (staged := in_stages(function, target)) is None:
        return function
    return without_dead_code(coalesce(vectorize(without_dead_code(staged), target)))


def optimize(function: Function, target: Target) -> Function:
    passes: list[Callable[[Function], Function]] = [
        without_dead_code,
        fuse,
        flatten,
        without_dead_code,
        merge_nests,
        peel,
        functools.partial(schedule, target=target),
        functools.partial(vectorize, target=target),
        without_dead_code,
        functools.partial(unroll, target=target),
        coalesce,
        without_dead_code,
        functools.partial(_with_lanes_across_steps, target=target),
    ]
    if config.check_memory:
        passes.append(with_bounds_checks)
    for run in [lambda unchanged: unchanged, *passes, with_polls]:
        function = run(function)
        if config.check_ir:
            check_function(function)
    return function
