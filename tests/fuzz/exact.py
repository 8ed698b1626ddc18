"""Programs of every dtype, on extreme values, made only of operations that have one right answer."""

import numpy as np

import anyshape.numpy as xp
from anyshape import lax

from .writer import ARGUMENTS, Writer, shape_of

DTYPES = [
    *map(np.dtype, ["f8", "i8", "f4"] * 3 + ["i4", "?", "i1", "u1", "i2", "u2", "u4", "u8", "c8", "c16"])
]
# For each function, the kinds of dtype that it is tried on.
_UNARY = {
    xp.negative: "iufc", xp.abs: "iuf", xp.sign: "iuf", xp.sqrt: "f", xp.floor: "f", xp.ceil: "f",
    xp.rint: "f", xp.trunc: "f", xp.isnan: "fc", xp.isfinite: "fc", xp.invert: "biu", xp.bitwise_count: "iu",
    xp.square: "iuf", xp.conj: "c", xp.imag: "c", xp.nan_to_num: "f", xp.logical_not: "biuf",
    xp.reciprocal: "f",
}  # fmt: skip
_BINARY = {
    xp.add: "biufc", xp.subtract: "iufc", xp.multiply: "biuf", xp.divide: "iuf", xp.floor_divide: "iuf",
    xp.remainder: "iuf", xp.fmod: "iuf", xp.equal: "biufc", xp.less: "biuf", xp.greater_equal: "biuf",
    xp.bitwise_and: "biu", xp.bitwise_xor: "biu", xp.left_shift: "iu", xp.right_shift: "iu",
    xp.nextafter: "f",
}  # fmt: skip


def extremes(dtype):
    if dtype.kind == "f":
        info = np.finfo(dtype)
        return [
            np.nan,
            np.inf,
            -np.inf,
            0.0,
            -0.0,
            info.max,
            info.min,
            info.tiny,
            -info.smallest_subnormal,
            0.5,
            2.0**63,
        ]
    return [False, True] if dtype.kind == "b" else [0, 1, np.iinfo(dtype).max, np.iinfo(dtype).min, 63, 64]


def values(rng, shape, dtype):
    if dtype.kind == "c":
        return values(rng, (*shape, 2), np.finfo(dtype).dtype).view(dtype)[..., 0]
    usual = rng.normal(size=shape) * 9 if dtype.kind == "f" else rng.integers(-9, 10, shape)
    rare = rng.choice(np.array(extremes(dtype), dtype), shape)
    return np.where(rng.random(shape) < rng.choice([0.02, 0.3]), rare, np.asarray(usual).astype(dtype))


def _ordered(x):
    """Real, and with one zero, since either may win a comparison of two."""
    return x.real + 0.0 if x.dtype.kind in "fc" else x


def _largest(x, axes):
    lowest = -np.inf if x.dtype.kind in "fc" else x.dtype.kind != "b" and np.iinfo(x.dtype).min
    return xp.max(_ordered(x), axes, initial=lowest)


class Exact(Writer):
    OWN_STEPS = (
        "unary",
        "binary",
        "binary",
        "binary",
        "convert",
        "convert",
        "reduce",
        "prefix",
        "order",
        "wild",
        "product",
    )

    @staticmethod
    def arguments(rng, sizes, dtypes):
        return [values(rng, shape_of(axes, sizes), dtype) for axes, dtype in zip(ARGUMENTS, dtypes)]

    def tame(self, x):
        return x

    def fold(self, x, axes):
        return x.sum(axes, x.dtype) if x.dtype.kind in "iu" else _largest(x, axes)

    def blend(self, x, y):
        return x ^ y if x.dtype.kind == "b" else x - y

    def truth(self, x):
        return x.real > 0

    def updates_of(self, dtype):
        return ("set", "add", "multiply", "min", "max") if dtype.kind in "iu" else ("set",)

    def suiting(self, functions, x):
        return self.choice(*(function for function, kinds in functions.items() if x.dtype.kind in kinds))

    def unary(self):
        x, axes = self.pick()
        return self.suiting(_UNARY, x)(x), axes

    def binary(self):
        x = self.pick()
        if self.choice(False, False, False, True):
            return self.choice(xp.maximum, xp.minimum, xp.fmax)(
                _ordered(x.value), _ordered(self.fitted(x.axes))
            ), x.axes
        y = (
            self.like(x)
            if self.choice(True, True, False)
            else xp.asarray(self.choice(0, 1, -1, 3, 8)).astype(x.value.dtype)
        )
        return self.suiting(_BINARY, x.value)(x.value, y), x.axes

    def convert(self):
        x, axes = self.pick()
        return self.cast(x, self.choice(*DTYPES)), axes

    def reduce(self):
        x, names = self.pick(1)
        axes = self.shuffled(range(len(names)))[: self.choice(1, 2, 3)]
        functions = {_largest: "biufc", xp.any: "biuf", xp.all: "biuf", xp.sum: "biu", xp.prod: "iu"}
        return self.suiting(functions, x)(x, axes), tuple(
            name for axis, name in enumerate(names) if axis not in axes
        )

    def prefix(self):
        x = self.pick(1)
        value = _ordered(x.value).astype(np.uint8) if x.value.dtype.kind == "b" else _ordered(x.value)
        running = self.suiting(
            {lax.cummax: "iuf", lax.cummin: "iuf", lax.cumsum: "iu", lax.cumprod: "iu"}, value
        )
        return running(value, self.axis_of(x), self.choice(False, True)), x.axes

    def order(self):
        x = self.pick(1)
        axis, function = self.axis_of(x), self.choice(xp.argmax, xp.argmin, xp.sort, xp.argsort)
        if function in (xp.sort, xp.argsort):
            if self.choice(True, True, False):
                return function(_ordered(x.value), axis=axis), x.axes
            ordered = function(xp.pad(_ordered(x.value), [(0, 0)] * (len(x.axes) - 1) + [(0, 33)]))
            ends = ordered[..., self.choice(slice(2), slice(-2, None), slice(None, -3, -1))]
            return ends, (*x.axes[:-1], 2)
        return function(xp.pad(_ordered(x.value), 1), axis)[(slice(1, -1),) * (len(x.axes) - 1)], x.axes[
            :axis
        ] + x.axes[axis + 1 :]

    def wild(self):
        """Indices of any value, in the modes that allow them."""
        x = self.pick(1)
        positions = self.cast(
            self.like(x._replace(axes=x.axes[:1])), self.choice(np.int64, np.int8, np.uint64)
        )
        rows = xp.concatenate([x.value, xp.ones((1, *x.value.shape[1:]), x.value.dtype)])
        if (mode := self.choice("clip", "fill", "drop")) == "drop":
            return rows.at[positions].set(self.like(x), mode=mode)[1:], x.axes
        return rows.at[positions].get(mode=mode), x.axes

    def product(self):
        x, axes = self.pick(1, 2)
        x = x if x.dtype.kind in "iu" else self.cast(x, np.int32)
        other = (axes[-1], *self.choice((), (2,), (17,), ("m",)))
        return x @ self.like(self.pick()._replace(value=x, axes=other)), axes[:-1] + other[1:]
