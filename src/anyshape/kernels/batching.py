"""The bookkeeping of a ragged batch: where each item starts, and the order in which to take the items."""

from collections.abc import Callable

import numpy as np

from anyshape.core.dtypes import FLOAT32, INT64
from anyshape.loops import Dense, Value, array, bitcast, convert, loop, maximum, minimum, parallel, variable

# Sizes fall in classes by their exponent and first four bits, so those in one class differ by under 7%.
_CLASS_SHIFT = 19
_CLASSES = 512


def offsets(count: Value, size: Callable[[Value], Value]) -> tuple[Dense, Value]:
    """The sum of the sizes before each item, and of all. A negative one (refused later) counts as 0."""
    starts, total = array(INT64, [count]), variable(0)
    for item in loop(count):
        starts[item] = total.value
        total.value += maximum(size(item), 0)
    return starts, total.value


def longest_first(count: Value, size: Callable[[Value], Value]) -> Dense:
    """The items, roughly sorted in linear time: threads then finish together, and lanes have similar work."""

    def class_of(item: Value) -> Value:
        bits = convert(bitcast(convert(maximum(size(item), 1), FLOAT32), np.dtype(np.int32)), INT64)
        return minimum((bits - int(np.float32(1).view(np.int32))) >> _CLASS_SHIFT, _CLASSES - 1)

    order, places, highest = array(INT64, [count]), array(INT64, [_CLASSES]), variable(0)
    for number in parallel(_CLASSES):
        places[number] = 0
    for item in loop(count):
        number = class_of(item)
        places[number] += 1
        highest.value = maximum(highest.value, number)
    taken = variable(0)
    for number in loop(highest.value + 1, reverse=True):
        places[number], taken.value = taken.value, taken.value + places[number]
    for item in loop(count):
        number = class_of(item)
        order[places[number]] = item
        places[number] += 1
    return order
