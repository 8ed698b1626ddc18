"""A stable merge sort with no branch on the data, for GPUs, where it keeps thousands of threads busy.

Short runs are sorted by counting, which fills SIMD lanes. Each merge is cut into chunks that find their own
starting points, so that even the last one can use every thread.
"""

from collections.abc import Sequence

from anyshape.core.dtypes import INT64
from anyshape.loops import (
    Readable,
    Value,
    View,
    array,
    ceil_divide,
    const,
    convert,
    fill,
    leading_zeros,
    loop,
    maximum,
    minimum,
    parallel,
    repeat_while,
    select,
    variable,
)

from .sorting import Records, ordered_integer

_RUN = 32


def _sort_runs(source: Records, target: Records, count: Value) -> None:
    """An element's place in its run is the number of those that come before it."""
    for run in parallel(ceil_divide(count, _RUN)):
        first = run * _RUN
        length = count if count.known is not None and count.known <= _RUN else minimum(count - first, _RUN)
        places = array(INT64, [_RUN])
        for i in parallel(length):
            key, place = source.keys[first + i], variable(0)
            for j in loop(length):
                other = source.keys[first + j]
                place.value += convert(select(j < i, other <= key, other < key), INT64)
            places[i] = place.value
        for i in loop(length):
            target.copy(first + places[i], source, first + i)


def _taken_from_left(keys: View, first: Value, middle: Value, end: Value, taken: Value) -> Value:
    """How many of the first `taken` elements of the merge of two neighbouring runs come from the left one."""
    low, high = variable(maximum(taken - (end - middle), 0)), variable(minimum(taken, middle - first))
    is_open = variable(low.value < high.value)
    with repeat_while(is_open):
        guess = (low.value + high.value) >> 1
        takes_more = keys[first + guess] <= keys[middle + taken - guess - 1]
        low.value = select(takes_more, guess + 1, low.value)
        high.value = select(takes_more, high.value, guess)
        is_open.value = low.value < high.value
    result: Value = low.value
    return result


def _merge(source: Records, target: Records, count: Value, width: Value, most: int) -> None:
    """Merge each pair of sorted runs of `width` elements. It may read one key past the end."""
    keys, length = source.keys, minimum(2 * width, most)
    for chunk in parallel(ceil_divide(count, length), lanes=1):
        start = chunk * length
        first = start & -(2 * width)
        middle, end = minimum(first + width, count), minimum(first + 2 * width, count)
        left = variable(first + _taken_from_left(keys, first, middle, end, start - first))
        for place in loop(start, minimum(start + length, count)):
            i = left.value
            j = middle + place - i
            is_left = (i < middle) & ((j >= end) | (keys[i] <= keys[j]))
            target.copy(place, source, select(is_left, i, j))
            left.value = i + convert(is_left, INT64)


def argsort(keys: Sequence[Readable], result: View, descending: bool, chunk: int) -> None:
    """As `sorting.argsort`. `chunk` is a power of two, so that none straddles two merges."""
    (wanted,), (count,) = result.shape, keys[0].shape
    order = result if wanted is count else array(INT64, [count])
    columns = array(INT64, [len(keys), count])
    for position in parallel(count):
        order[position] = position
        for number, key in enumerate(keys):
            columns[number, position] = ordered_integer(key[position]) ^ -descending
    both_keys, both_positions = array(INT64, [2, count + 1]), array(INT64, [2, count])
    both_keys[0, count] = both_keys[1, count] = 0

    def after(passes: Value) -> Records:
        """The two halves of the memory take turns to be read and written."""
        return Records(both_keys.item(passes & 1), both_positions.item(passes & 1))

    runs = maximum(ceil_divide(count, _RUN), 1)
    merges = 64 - leading_zeros(runs - 1) if runs.known is None else const((runs.known - 1).bit_length())
    # Stable sorts by the last key, then by the one before it, give the order of them all.
    for column in loop(len(keys), reverse=True):
        unsorted = Records(after(const(1)).keys, order)
        for position in parallel(count):
            unsorted.keys[position] = columns[column, order[position] if len(keys) > 1 else position]
        _sort_runs(unsorted, after(const(0)), count)
        for done in loop(merges):
            _merge(after(done), after(done + 1), count, const(_RUN) << done, chunk)
        for position in parallel(count):
            order[position] = after(merges).positions[position]
    if order is not result:
        fill(result, order.__getitem__)
