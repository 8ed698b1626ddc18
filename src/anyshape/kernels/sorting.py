"""A stable sort by distribution, with almost no branch on the data.

A span of keys is spread over about as many bins as it has elements, which leaves each within a few places of
its own. Counting the neighbours that are out of order then finds that place, in SIMD lanes. A crowded bin is
a span for a later round. A long vector is first cut into spans that fit the cache, and threads share those.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from anyshape.core.dtypes import BOOL, FLOAT64, INT64, UINT64
from anyshape.loops import (
    Readable,
    Value,
    View,
    array,
    bitcast,
    ceil_divide,
    const,
    convert,
    copysign,
    fill,
    is_nan,
    leading_zeros,
    loop,
    maximum,
    minimum,
    on_one_thread,
    parallel,
    repeat_while,
    select,
    variable,
    when,
)

_Key = Callable[[Value], Value]

_INT32 = np.dtype(np.int32)
_HIGHEST = 2**63 - 1
_ROUNDER = 2.0**52
_CROWD = 24
"""The most elements in a bin that is put in order by counting."""
_MOST_BINS = 1 << 14
_SPAN, _MOST_SPANS, _CHUNK = 4096, 512, 1 << 14
_BLOCK = 32
SHORT = 16
"""The longest vector that is sorted by comparing every pair."""


def ordered_integer(x: Value) -> Value:
    """An int64 that sorts as `x` does. NaN comes last, and the two zeros tie."""
    if x.dtype.kind != "f":
        key: Value = convert(x ^ (_HIGHEST + 1) if x.dtype == UINT64 else x, INT64)
    else:
        x = convert(x, FLOAT64)
        magnitude = bitcast(abs(x), INT64)
        key = select(is_nan(x), _HIGHEST, select(x < 0, -magnitude, magnitude))
    return key


def _as_float(key: Value) -> Value:
    return copysign(bitcast(abs(key), FLOAT64), bitcast(key, FLOAT64))


class Records(NamedTuple):
    """Keys, and beside each the position that it came from."""

    keys: View
    positions: View

    @staticmethod
    def allocate(count: Value) -> "Records":
        return Records(array(INT64, [count]), array(INT64, [count]))

    def copy(self, place: Value, source: "Records", source_place: Value) -> None:
        self.keys[place], self.positions[place] = source.keys[source_place], source.positions[source_place]


def _bins_of(keys: View, start: Value, count: Value, bins: Value, by_value: Value) -> tuple[View, Value]:
    """The bin of each key, and whether keys that share one can differ. `bins` is a power of two, 2 or more.

    Bins of equal width suit most floats. Bins by the leading bits suit any keys, and bound the rounds.
    """
    lowest, highest = variable(_HIGHEST), variable(_HIGHEST)
    for i in parallel(count, reduces=[lowest, highest], combine="min"):
        lowest.update((), keys[start + i], "min")
        highest.update((), ~keys[start + i], "min")
    low, high = lowest.value, ~highest.value
    shift = maximum(leading_zeros(bins - 1) - leading_zeros(high - low), 0)
    density = convert(bins - 1, FLOAT64) / (_as_float(high) - _as_float(low))
    by_value &= (density > 0) & (density < math.inf) & (low > ~_HIGHEST)
    result = array(_INT32, [count])
    with when(by_value):
        for i in parallel(count):
            rounded = (_as_float(keys[start + i]) - _as_float(low)) * density + _ROUNDER
            result[i] = convert(bitcast(rounded, INT64), _INT32)
    with when(~by_value):
        for i in parallel(count):
            result[i] = convert(bitcast(keys[start + i] - low, UINT64) >> convert(shift, UINT64), _INT32)
    return result, by_value | (shift > 0)


def _power_of_two_above(count: Value, limit: int) -> Value:
    return const(1) << (64 - leading_zeros(minimum(maximum(count, 2), limit) - 1))


def _take_place(places: View, bin_: Value) -> Value:
    place: Value = places[convert(bin_, INT64)]
    places[convert(bin_, INT64)] = place + 1
    return place


def _sort_span(records: Records, first: Value, end: Value, is_float: Value) -> None:
    """Put the positions from `first` up to `end` in the order of their keys, which are used up."""
    waiting, depth = array(INT64, [(end - first) // _CROWD + 1, 2]), variable(0)
    spread, places = (
        Records.allocate(end - first + 2 * _CROWD),
        array(INT64, [minimum(2 * (end - first) + 2, _MOST_BINS)]),
    )
    waiting[0, 0], waiting[0, 1] = first, end - first
    goes_on, by_value = variable(end - first > 1), variable(is_float)
    with repeat_while(goes_on):
        top = depth.value
        start, count = waiting[top, 0], waiting[top, 1]
        bins = _power_of_two_above(count, _MOST_BINS)
        bin_of, can_differ = _bins_of(records.keys, start, count, bins, by_value.value)
        for k in parallel(bins):
            places[k] = 0
        for i in loop(count):
            _take_place(places, bin_of[i])
        total, fullest = variable(_CROWD), variable(1)
        for k in loop(bins):
            size, place = places[k], total.value
            places[k], total.value = place, place + size
            fullest.value = maximum(fullest.value, select(size > _CROWD, 0, size))
            with when(can_differ & (size > _CROWD)):
                waiting[depth.value, 0], waiting[depth.value, 1] = start + place - _CROWD, size
                depth.value += 1
        for i in loop(count):
            spread.copy(_take_place(places, bin_of[i]), records, start + i)
        for i in parallel(_CROWD):
            spread.keys[i], spread.keys[_CROWD + count + i] = ~_HIGHEST, _HIGHEST
        # An element of a crowded bin gets a wrong place, but one within its bin.
        for i in parallel(count, lanes=16):
            key, place = spread.keys[_CROWD + i], variable(0)
            for step in loop(1, select(can_differ, fullest.value, 1)):
                place.value -= convert(key < spread.keys[_CROWD + i - step], INT64)
                place.value += convert(spread.keys[_CROWD + i + step] < key, INT64)
            bin_of[i] = convert(place.value, _INT32)
        for i in loop(count):
            records.positions[start + i + convert(bin_of[i], INT64)] = spread.positions[_CROWD + i]
        for entry in loop(top, depth.value):
            for i in parallel(waiting[entry, 0], waiting[entry, 0] + waiting[entry, 1]):
                records.copy(i, spread, i - start + _CROWD)
        goes_on.value, by_value.value = depth.value > 0, False
        depth.value -= 1


def _part(number: Value, length: int, count: Value) -> tuple[Value, Value]:
    """The start and the end of one of the parts of `length` into which `count` elements fall."""
    return number * length, number * length + minimum(count - number * length, length)


def _cut(source: Records, target: Records, count: Value, ends: View, is_float: Value) -> None:
    """Spread the records over as many spans as there are `ends`, which it fills."""
    (spans,), chunks = ends.shape, ceil_divide(count, _CHUNK)
    span_of, _ = _bins_of(source.keys, const(0), count, spans, is_float)
    places, total = array(INT64, [chunks, spans]), variable(0)
    for chunk in parallel(chunks, lanes=1):
        for span in parallel(spans):
            places[chunk, span] = 0
        for i in loop(*_part(chunk, _CHUNK, count)):
            _take_place(places.item(chunk), span_of[i])
    for span in loop(spans):
        for chunk in loop(chunks):
            places[chunk, span], total.value = total.value, total.value + places[chunk, span]
        ends[span] = total.value
    for chunk in parallel(chunks, lanes=1):
        for i in loop(*_part(chunk, _CHUNK, count)):
            target.copy(_take_place(places.item(chunk), span_of[i]), source, i)


def _sort_short(source: Records, result: View, count: int) -> None:
    """An element's place is the number of those that come before it."""
    places = array(INT64, [count])
    for i in parallel(count):
        key, place = source.keys[i], variable(0)
        for j in loop(count):
            place.value += convert(select(j < i, source.keys[j] <= key, source.keys[j] < key), INT64)
        places[i] = place.value
    for i in loop(count):
        result[places[i]] = source.positions[i]


def _sort(source: Records, result: View, count: Value, is_float: Value, most: float) -> None:
    """Write the positions of `source` to `result` in the order of its keys. `most` is a bound on `count`."""
    if count.known is not None and count.known <= SHORT:
        return _sort_short(source, result, count.known)
    records = Records(array(INT64, [count]), result)
    is_long = count > _CHUNK if most > _CHUNK else const(False, BOOL)
    ends = array(INT64, [select(is_long, _power_of_two_above(count // _SPAN, _MOST_SPANS), 1)])
    with when(is_long):
        _cut(source, records, count, ends, is_float)
    with when(~is_long):
        ends[0] = count
        with on_one_thread():
            for i in parallel(count):
                records.copy(i, source, i)
    for span in parallel(ends.shape[0] if most > _CHUNK else 1, lanes=1):
        with on_one_thread():
            _sort_span(records, select(span > 0, ends[maximum(span - 1, 0)], 0), ends[span], is_float)


def _candidates(key: _Key, count: Value, wanted: Value, source: Records) -> Value:
    """Fill `source` with a few records among which are the `wanted` lowest. Return how many there are.

    Deal blocks of keys to `wanted` groups. Each group has a key that is no higher than the highest of their
    minima, so no higher key is wanted.
    """
    blocks = ceil_divide(count, _BLOCK)
    minima, limit, found = array(INT64, [blocks]), variable(~_HIGHEST), variable(0)
    for block in parallel(blocks, lanes=1):
        lowest = variable(_HIGHEST)
        for i in parallel(*_part(block, _BLOCK, count), reduces=[lowest], combine="min", lanes=8):
            lowest.update((), key(i), "min")
        minima[block] = lowest.value
    for group in loop(wanted):
        lowest = variable(_HIGHEST)
        for turn in loop(ceil_divide(blocks - group, wanted)):
            lowest.update((), minima[turn * wanted + group], "min")
        limit.update((), lowest.value, "max")
    for block in loop(blocks):
        with when(minima[block] <= limit.value):
            (start, end), keys = _part(block, _BLOCK, count), array(INT64, [_BLOCK])
            for i in parallel(end - start, lanes=4):
                keys[i] = key(start + i)
            for i in loop(end - start):
                source.keys[found.value], source.positions[found.value] = keys[i], start + i
                found.value += convert(keys[i] <= limit.value, INT64)
    result: Value = found.value
    return result


def argsort(keys: Sequence[Readable], result: View, descending: bool, most: float = math.inf) -> None:
    """Fill `result` with the first of the positions that sort by the first key, then by the next.

    A bound `most` on their run-time length spares the code for longer ones.
    """

    def ordered(key: Readable) -> _Key:
        return lambda i: ~ordered_integer(key[i]) if descending else ordered_integer(key[i])

    (wanted,), (count,) = result.shape, keys[0].shape
    source, most = Records.allocate(count), most if count.known is None else count.known
    is_float = const(any(key.dtype.kind == "f" for key in keys), BOOL)
    order = result if wanted is count else array(INT64, [count])
    if len(keys) > 1:
        columns = array(INT64, [len(keys), count])
        for i in parallel(count):
            order[i] = i
            for number, key in enumerate(keys):
                columns[number, i] = ordered(key)(i)
        # Stable sorts by the last key, then by the one before it, give the order of them all.
        for column in loop(len(keys), reverse=True):
            for i in parallel(count):
                source.keys[i], source.positions[i] = columns[column, order[i]], order[i]
            _sort(source, order, count, is_float, most)
    elif wanted is count or most <= _BLOCK:
        for i in parallel(count):
            source.keys[i], source.positions[i] = ordered(keys[0])(i), i
        _sort(source, order, count, is_float, most)
    else:
        _sort(source, order, _candidates(ordered(keys[0]), count, wanted, source), is_float, most)
    if order is not result:
        fill(result, order.__getitem__)
