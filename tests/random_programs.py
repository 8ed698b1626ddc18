"""A generator of random programs, for any sizes n and m.

A program is a seed. Running it makes the same choices whatever the sizes and whatever traces it, because it
tracks shapes by name.
"""

import random
from collections import namedtuple

import numpy as np

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax

Term = namedtuple("Term", "value axes")
ARGUMENTS = [("n",), ("n", 3), ("m", "n"), (5, 9), ()]
SPECS = [f"({', '.join(map(str, axes))})" for axes in ARGUMENTS]
# Sizes on both sides of each vector width, tile and unrolling limit.
SIZES = [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 70]


def shape_of(axes, sizes):
    return tuple(sizes.get(axis, axis) for axis in axes)


def random_arguments(rng, sizes, dtype):
    return [rng.standard_normal(shape_of(axes, sizes)).astype(dtype) for axes in ARGUMENTS]


def tame(x):
    """Keeps values near 1, so that errors of rounding stay small and visible."""
    return x / xp.sqrt(1 + x * x)


class Writer:
    def __init__(self, seed, terms, sizes, depth):
        self.random, self.terms, self.sizes, self.depth = random.Random(seed), list(terms), sizes, depth

    def pick(self, least_rank=0, most_rank=3):
        fitting = [term for term in self.terms if least_rank <= len(term.axes) <= most_rank]
        return self.random.choice(fitting[-3:] if self.random.random() < 0.6 else fitting)

    def axis_of(self, term):
        return self.random.randrange(len(term.axes))

    def fitted(self, axes, term=None):
        """A value that broadcasts to `axes`. Axes that have no place there are summed away."""
        value, own = term or self.pick()
        free, places = list(range(len(axes))), []
        for name in own:
            candidates = [place for place in free if axes[place] == name]
            places.append(self.random.choice(candidates) if candidates else None)
            free = [place for place in free if place != places[-1]]
        if None in places:
            value = tame(value.sum([axis for axis, place in enumerate(places) if place is None]))
        places = [place for place in places if place is not None]
        value = value.transpose(np.argsort(places).tolist())
        return value[tuple(slice(None) if place in places else None for place in range(len(axes)))]

    def like(self, axes, term=None):
        return xp.broadcast_to(self.fitted(axes, term), shape_of(axes, self.sizes))

    def write(self, steps):
        for _ in range(steps):
            kinds = FIRST_ORDER + HIGHER_ORDER * (self.depth < 2)
            self.terms.append(Term(*self.random.choice(kinds)(self)))
        return self

    def subprogram(self):
        """A function that goes on from here with more terms, and gives values of the wanted axes."""
        seed, terms = self.random.getrandbits(32), list(self.terms)

        def run(extra, *wanted):
            inner = Writer(seed, terms + extra, self.sizes, self.depth + 1).write(3)
            return [
                inner.like(axes, inner.terms[-1 - k]) + 0.25 * inner.like(axes, extra[0])
                for k, axes in enumerate(wanted)
            ]

        return run

    def unary(self):
        x, axes = self.pick()
        functions = [
            xp.tanh,
            xp.negative,
            xp.square,
            lambda x: xp.exp(tame(x)),
            lambda x: xp.log(1.5 + tame(x)),
        ]
        return tame(self.random.choice(functions)(x)), axes

    def binary(self):
        x, axes = self.pick()
        functions = [
            xp.add,
            xp.subtract,
            xp.multiply,
            lambda x, y: x / (2 + y * y),
            lambda x, y: xp.maximum(x, y + 0.01),
        ]
        return self.random.choice(functions)(x, self.fitted(axes)), axes

    def choose(self):
        x, axes = self.pick()
        return xp.where(self.fitted(axes) > 0.0123, x, self.fitted(axes)), axes

    def outer(self):
        x, y = self.pick(most_rank=2), self.pick(1, 1)
        return x.value[..., None] * y.value, x.axes + y.axes

    def reduce(self):
        x = self.pick(1)
        axes = self.random.sample(range(len(x.axes)), self.random.randint(1, len(x.axes)))
        functions = [
            xp.sum,
            xp.sum,
            lambda x, axes: xp.max(x, axes, initial=-0.77),
            lambda x, axes: xp.prod(1 + tame(x) / 9, axes),
        ]
        return tame(self.random.choice(functions)(x.value, axes)), tuple(
            n for k, n in enumerate(x.axes) if k not in axes
        )

    def prefix(self):
        x = self.pick(1)
        axis, reverse = self.axis_of(x), self.random.random() < 0.5
        return tame(self.random.choice([lax.cumsum, lax.cumprod])(tame(x.value), axis, reverse)), x.axes

    def transpose(self):
        x = self.pick(2)
        order = self.random.sample(range(len(x.axes)), len(x.axes))
        return x.value.transpose(order), tuple(x.axes[axis] for axis in order)

    def reshape(self):
        x = self.pick(2)
        return x.value.reshape(-1)[::-1].reshape(x.value.shape[::-1]), x.axes[::-1]

    def rearrange(self):
        x = self.pick(1)
        axis, cut = self.axis_of(x), self.random.choice([1, 2, -1, -3])
        rows = xp.moveaxis(x.value, axis, 0)
        pieces = self.random.choice([[rows[cut:], -rows[:cut]], [rows[1::2], rows[::2]], [rows[::-1]]])
        return xp.moveaxis(xp.concatenate(pieces), 0, axis), x.axes

    def product(self):
        x = self.pick(1, 2)
        columns = self.random.choice([(), (2,), (17,), ("m",), ("n",)])
        other = (x.axes[-1], *columns)
        y = self.like(other) + xp.cos(xp.arange(shape_of(other, self.sizes)[-1], dtype=x.value.dtype))
        return tame(x.value @ y), x.axes[:-1] + columns

    def positions(self, name):
        size = self.sizes.get(name, name)
        return (xp.arange(size) * self.random.choice([1, 2, 7]) + self.random.randrange(3)) % xp.maximum(
            size, 1
        )

    def gather(self):
        x = self.pick(1)
        axis = self.axis_of(x)
        return xp.take(x.value, self.positions(x.axes[axis]), axis), x.axes

    def scatter(self):
        x, axes = self.pick(1)
        method = self.random.choice(["set", "add"])
        if self.random.random() < 0.5:
            return getattr(x.at[self.positions(axes[0])], method)(self.like(axes)), axes
        part = slice(self.random.choice([None, 1]), None, self.random.choice([1, 2]))
        return getattr(x.at[part], method)(self.like(axes)[part]), axes

    def integers(self):
        x, axes = self.pick()
        dtype = self.random.choice([np.int8, np.uint8, np.int32, np.int64])
        bits = (tame(x) * 50 + 0.123).astype(np.int32).astype(dtype)
        return x + (((bits * 37 // 3) ^ (bits >> 1)) % 5).astype(x.dtype) / 8, axes

    def scan(self):
        carry, rows, body = self.pick(most_rank=2), self.pick(1), self.subprogram()
        out, reverse = self.pick(most_rank=2).axes, self.random.random() < 0.3

        def step(state, row):
            following, y = body([Term(state, carry.axes), Term(row, rows.axes[1:])], carry.axes, out)
            return tame(following) / 2, y

        last, ys = lax.scan(step, carry.value, rows.value, reverse=reverse)
        return self.random.choice([(last, carry.axes), (ys, (rows.axes[0], *out))])

    def update_in_loop(self):
        (x, axes), body = self.pick(1), self.subprogram()
        step = lambda i, x: x.at[i].set(tame(body([Term(x[i - 1], axes[1:])], axes[1:])[0]) / 2)
        return lax.fori_loop(
            0, xp.asarray(self.sizes.get(axes[0], axes[0])) + 1, step, xp.concatenate([x, x.sum(0)[None]])
        )[1:], axes

    def while_loop(self):
        (x, axes), body, limit = self.pick(), self.subprogram(), 2.1 + 2 * tame(self.fitted(()))
        step = lambda state: (state[0] + 1, tame(body([Term(state[1], axes)], axes)[0]) / 2)
        return lax.while_loop(lambda state: state[0] < limit, step, (0, x))[1], axes

    def cond(self):
        (x, axes), branches = self.pick(), [self.subprogram(), self.subprogram()]
        run = lambda body: lambda x: body([Term(x, axes)], axes)[0]
        return lax.cond(self.fitted(()) > 0.0123, *map(run, branches), x), axes

    def vmap(self):
        rows, body, out = self.pick(1), self.subprogram(), self.pick(most_rank=2).axes
        return ax.vmap(lambda row: body([Term(row, rows.axes[1:])], out)[0])(rows.value), (rows.axes[0], *out)

    def derivative(self):
        (x, axes), body = self.pick(), self.subprogram()
        function = lambda x: body([Term(x, axes)], axes)[0]
        if self.random.random() < 0.5:
            return tame(ax.grad(lambda x: tame(function(x)).sum())(x)), axes
        return tame(ax.jvp(function, (x,), (self.like(axes),))[1]), axes


FIRST_ORDER = [
    Writer.unary, Writer.binary, Writer.binary, Writer.choose, Writer.outer, Writer.reduce, Writer.reduce,
    Writer.prefix, Writer.transpose, Writer.reshape, Writer.rearrange, Writer.product, Writer.product,
    Writer.gather, Writer.scatter, Writer.integers,
]  # fmt: skip
HIGHER_ORDER = [
    Writer.scan,
    Writer.update_in_loop,
    Writer.while_loop,
    Writer.cond,
    Writer.vmap,
    Writer.derivative,
]


def random_program(seed, steps=6):
    """A function of arrays shaped as `ARGUMENTS`. It returns its last few terms."""

    def program(*args):
        sizes = {"n": args[0].shape[0], "m": args[2].shape[0]}
        writer = Writer(seed, map(Term, map(xp.asarray, args), ARGUMENTS), sizes, depth=0).write(steps)
        return [term.value for term in writer.terms[-3:]]

    return program
