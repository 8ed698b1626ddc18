"""Programs of well-scaled floats. They agree to rounding, and have derivatives."""

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax, random
from anyshape.scipy import special

from .writer import ARGUMENTS, Term, Writer, shape_of

_BOUNDED = [
    xp.tanh, xp.negative, xp.square, xp.exp, xp.sin, xp.cos, xp.arctan, xp.expm1, xp.sinh, special.erf,
    special.expit, special.log_ndtr, lambda x: xp.abs(xp.exp(1j * x) + 2), xp.tan, xp.arcsinh, xp.exp2,
    xp.sinc, special.erfc, special.erfcx, special.ndtr, lambda x: xp.hypot(x, 1),
    lambda x: xp.arctan2(x, 2), lambda x: xp.ldexp(*xp.frexp(x)),
    lambda x: lax.complex(x, x * x).conj().imag,
]  # fmt: skip
_POSITIVE = [
    xp.log, xp.sqrt, xp.log1p, xp.cbrt, special.gammaln, special.digamma, lambda x: x**x, xp.log2, xp.log10,
    special.gamma, special.i0e, special.i1e, lambda x: xp.arccosh(1 + x), lambda x: special.zeta(2, x),
    lambda x: special.betaln(x, 2), lambda x: special.gammainc(2, x),
]  # fmt: skip
_OF_FRACTIONS = [
    xp.arcsin, xp.arccos, xp.arctanh, special.erfinv, special.logit, special.ndtri,
    lambda x: special.betainc(2, 3, x),
]  # fmt: skip
_OF_DEFINITE = [
    xp.linalg.cholesky,
    xp.linalg.inv,
    lambda a: xp.linalg.qr(a)[1] ** 2,
    lambda a: xp.linalg.qr(a)[0] ** 2,
    lambda a: lax.linalg.lu(a)[0],
    lambda a: a / xp.linalg.det(a),
    lambda a: a * xp.linalg.eigvalsh(a),
    lambda a: a * xp.linalg.svdvals(a),
]


class Smooth(Writer):
    OWN_STEPS = (
        "unary", "unary", "binary", "binary", "reduce", "reduce", "prefix", "product", "product",
        "derivative", "library",
    )  # fmt: skip

    @staticmethod
    def arguments(rng, sizes, dtypes):
        return [rng.standard_normal(shape_of(axes, sizes)) for axes in ARGUMENTS]

    def tame(self, x):
        """Keeps values near 1, and shrinks their errors, so that those of rounding stay small and visible."""
        return x / xp.sqrt(4 + x * x)

    def fold(self, x, axes):
        return self.tame(x.sum(axes))

    def blend(self, x, y):
        return x + 0.25 * y

    def truth(self, x):
        return x > 0.0123

    def updates_of(self, dtype):
        return "set", "add"

    def unary(self):
        x, axes = self.pick()
        function = self.choice(*_BOUNDED, *_POSITIVE, *_OF_FRACTIONS)
        if function in _OF_FRACTIONS:
            return function(0.5 + self.tame(x) / 3), axes
        return function(self.tame(x) + 1.5 * (function in _POSITIVE)), axes

    def binary(self):
        x, axes = self.pick()
        quotient, larger = lambda x, y: x / (2 + y * y), lambda x, y: xp.maximum(x, y + 0.0101)
        return self.choice(xp.add, xp.subtract, xp.multiply, quotient, larger, xp.logaddexp)(
            x, self.fitted(axes)
        ), axes

    def reduce(self):
        x, names = self.pick(1)
        axes = self.shuffled(range(len(names)))[: self.choice(1, 2, 3)]
        largest = lambda x, axes: xp.max(x, axes, initial=-0.77)
        product = lambda x, axes: xp.prod(1 + self.tame(x) / 99, axes)
        kept = tuple(name for axis, name in enumerate(names) if axis not in axes)
        return self.tame(self.choice(xp.sum, xp.sum, largest, product)(x, axes)), kept

    def prefix(self):
        x = self.pick(1)
        running = self.choice(lax.cumsum, lax.cumprod)
        return self.tame(running(self.tame(x.value), self.axis_of(x), self.choice(False, True))), x.axes

    def product(self):
        x, axes = self.pick(1, 2)
        other = (axes[-1], *self.choice((), (2,), (17,), ("m",), ("n",)))
        y = self.like(Term(x, other)) + xp.cos(xp.arange(shape_of(other, self.sizes)[-1], dtype=float))
        return self.tame(x @ y), axes[:-1] + other[1:]

    def derivative(self):
        x, body = self.pick(), self.subprogram()
        function = lambda value: body([Term(value, x.axes)], x)[0]
        if self.choice(True, False):
            return self.tame(ax.grad(lambda value: self.tame(function(value)).sum())(x.value)), x.axes
        return self.tame(ax.jvp(function, (x.value,), (self.like(x),))[1]), x.axes

    def library(self):
        """The primitives that have large kernels."""
        kind, (x, axes) = self.choice("noise", "convolve", "fourier", "factorise"), self.pick(1, 2)
        if kind == "noise":
            return x + random.normal(random.key(self.choice(0, 1)), x.shape), axes
        if kind == "factorise":
            b = self.tame(self.like(Term(x, (3, 3)))) / 3
            return self.tame(self.choice(*_OF_DEFINITE)(b @ b.T + xp.diag(xp.arange(1.0, 7, 2)))), (3, 3)
        line = xp.pad(self.like(Term(x, axes[:1]), Term(x, axes)), (0, 3))
        taps = xp.array([1, -0.5, 0.2])
        if kind == "convolve":
            by_lax = lambda: lax.conv(line[None, None], taps[None, None], [1], "SAME")[0, 0]
            filtered = self.choice(by_lax, lambda: xp.convolve(line, taps, "same"))()
        else:
            filtered = xp.fft.fft(line).imag
        return self.tame(filtered[:-3]), axes[:1]
