"""Transforms lines that fit the cache, a block of them at a time, by Stockham's passes."""

from collections.abc import Callable, Iterator

from anyshape.core import DType, dtypes
from anyshape.loops import (
    Complex,
    Dense,
    Scalar,
    Value,
    View,
    array,
    briefly,
    ceil_divide,
    conj,
    const,
    convert,
    eq,
    fill,
    loop,
    maximum,
    minimum,
    number,
    parallel,
    select,
    variable,
    when,
)

from ..tiles import add_product
from .butterflies import butterfly, root, times
from .lengths import UNROLLED_RADICES, Factors

_VECTORS_IN_A_BLOCK, _VECTORS_IN_A_TASK = 128, 2048
_FINE_ROOTS = 16


class _Vectors:
    """Complex numbers that are stored as a register of real parts and then one of imaginary parts."""

    def __init__(self, memory: View, lane: Value) -> None:
        self.memory, self.lane = memory, lane

    def __getitem__(self, place: Value) -> Complex:
        return Complex(self.memory[place, 0, self.lane], self.memory[place, 1, self.lane])

    def __setitem__(self, place: Value, z: Complex) -> None:
        self.memory[place, 0, self.lane], self.memory[place, 1, self.lane] = z.real, z.imag


def _unrolled_pass(radix: int, old: _Vectors, new: _Vectors, parts: Value, run: Value, turn: Scalar) -> None:
    for part in loop(parts):
        for place in loop(run):
            values = butterfly([old[(part + j * parts) * run + place] for j in range(radix)])
            for k, z in enumerate(values):
                new[(part * radix + k) * run + place] = times(z, turn(part * k)) if k else z


def _plain_pass(radix: Value, old: _Vectors, new: _Vectors, parts: Value, run: Value, turn: Scalar) -> None:
    """For an odd radix. Opposite frequencies share their cosines and sines."""
    for part in loop(parts):
        for place in loop(run):
            for k in loop(radix // 2 + 1):
                first, power = old[part * run + place], variable(0)
                cosines, sines = variable(first), variable(number(0, first.dtype))
                for j in loop(1, radix // 2 + 1):
                    power.value += select(power.value + k < radix, k, k - radix)
                    x, y = (old[(part + step * parts) * run + place] for step in (j, radix - j))
                    w = turn(power.value * parts)
                    add_product(cosines, (), x + y, w.real)
                    add_product(sines, (), Complex(y.imag - x.imag, x.real - y.real), w.imag)
                opposite = select(eq(k, 0), 0, radix - k)
                for at, z in ((opposite, cosines.value - sines.value), (k, cosines.value + sines.value)):
                    new[(part * radix + at) * run + place] = times(z, turn(part * at))


class _Block:
    """`groups` registers of lines. Element `k` of a group is at `k * groups + group`."""

    def __init__(self, dtype: DType, length: Value, groups: Value, lanes: int) -> None:
        self.length, self.groups, self.lanes = length, groups, lanes
        self.sides, self.side = array(dtypes.real_of(dtype), [2, length * groups, 2, lanes]), variable(0)

    def each_lane(self) -> Iterator[_Vectors]:
        memory = self.sides.item(self.side.value)
        for lane in parallel(self.lanes, lanes=self.lanes):
            yield _Vectors(memory, lane)

    def change(self, function: Callable[[Complex, Value], Complex]) -> None:
        for data in self.each_lane():
            for k in loop(self.length):
                for place in loop(k * self.groups, (k + 1) * self.groups):
                    data[place] = function(data[place], k)

    def transform(self, factors: Factors, roots: View) -> None:
        done = variable(1)
        for stage in loop(factors.count):
            radix, stride, other = factors.radices[stage], done.value, self.sides.item(1 - self.side.value)
            layout = self.length // (stride * radix), stride * self.groups, lambda k: roots[k * stride]  # noqa: B023
            for known in (*UNROLLED_RADICES, None):
                with when(eq(radix, known) if known else radix > max(UNROLLED_RADICES)):
                    for old in self.each_lane():
                        one_pass: Scalar = _unrolled_pass if known else _plain_pass
                        one_pass(known or radix, old, _Vectors(other, old.lane), *layout)
            done.value, self.side.value = stride * radix, 1 - self.side.value


def scaled(z: Complex, factors: Complex) -> Complex:
    """Each part times its own factor."""
    return Complex(z.real * factors.real, z.imag * factors.imag)


def convolve(chirps: View, change: Callable[[Scalar], None], transform: Callable[[], None]) -> None:
    """Bluestein's method, up to the product of the result with `chirps[0]`.

    `change(function)` replaces each element of the padded lines by a function of it and its position.
    """
    for step in loop(2):
        change(lambda z, k: conj(times(z, chirps[step, k, 0])))  # noqa: B023
        transform()


def _twiddle(data: _Vectors, block: _Block, group: Value, row: Value, whole: Value, fine: _Vectors) -> None:
    """Multiply element `k` by the root `row * k` of `whole`, which is the product of two that are few."""
    dtype = dtypes.complex_of(block.sides.dtype)
    for k in loop(_FINE_ROOTS):
        fine[k] = root(row * k, whole, dtype)
    for step in loop(ceil_divide(block.length, _FINE_ROOTS)):
        start = step * _FINE_ROOTS
        coarse = root(row * start, whole, dtype)
        for k in loop(minimum(block.length - start, _FINE_ROOTS)):
            place = (start + k) * block.groups + group
            data[place] = times(data[place], times(coarse, fine[k]))


def transform_blocks(source: Dense, target: Dense, scales: View, chirps: View | None, lanes: int) -> None:
    """From `source[h, rows, n, w]` to `target[h, n, rows, w]`, along `n`, scaled on the way in and out.

    With several rows, it is the second step of a transform of length `rows * n`. `chirps` is for a length
    that is not smooth.
    """
    (height, rows, n, width), dtype = source.shape, source.dtype
    lines, length = height * rows * width, n if chirps is None else chirps.shape[1]
    factors, roots = Factors(length), array(dtype, [length])
    fill(roots, lambda index: root(index[0], length, dtype))
    registers = ceil_divide(lines, lanes)
    groups = maximum(minimum(_VECTORS_IN_A_BLOCK // length, registers), 1)
    blocks, at_once = ceil_divide(registers, groups), ceil_divide(_VECTORS_IN_A_TASK, length * groups)

    def lines_of(block: _Block, first: Value) -> Iterator[tuple[_Vectors, Value, tuple[Value, ...]]]:
        """Past the last line, lanes repeat it."""
        for group in loop(groups):
            for data in block.each_lane():
                line = minimum((first + group) * lanes + data.lane, lines - 1)
                outer = _quotient(line, width)
                h = _quotient(outer, rows)
                yield data, group, (h, outer - h * rows, line - outer * width)

    for task in parallel(ceil_divide(blocks, at_once), lanes=1):
        block, fine = (
            _Block(dtype, length, groups, lanes),
            array(dtypes.real_of(dtype), [_FINE_ROOTS, 2, lanes]),
        )
        with briefly():
            for number_ in loop(task * at_once, minimum((task + 1) * at_once, blocks)):
                for data, group, (h, row, w) in lines_of(block, number_ * groups):
                    for k in loop(n):
                        data[k * groups + group] = scaled(source[h, row, k, w], scales[0])
                    for k in loop(n, length):
                        data[k * groups + group] = number(0, dtype)
                    with when(rows > 1 if chirps is None else const(False, dtypes.BOOL)):
                        _twiddle(data, block, group, row, rows * n, _Vectors(fine, data.lane))
                if chirps is None:
                    block.transform(factors, roots)
                else:
                    convolve(chirps, block.change, lambda: block.transform(factors, roots))  # noqa: B023
                for data, group, (h, row, w) in lines_of(block, number_ * groups):
                    for k in loop(n):
                        z = data[k * groups + group]
                        target[h, k, row, w] = scaled(
                            z if chirps is None else times(z, chirps[0, k, 0]), scales[1]
                        )


def _quotient(x: Value, y: Value) -> Value:
    """Of counts. Floats have a vector instruction for it, which is exact below 2**52."""
    result: Value = convert(convert(x, dtypes.FLOAT64) / convert(y, dtypes.FLOAT64), dtypes.INT64)
    return result
