"""What all random programs are made of: index maps and nested control flow, for any sizes n and m.

A program is a tape of bytes, so a shorter or smaller tape is a simpler program. Running it makes the same
choices whatever the sizes and whatever traces it, because it tracks shapes by name.
"""

from collections import namedtuple

import numpy as np

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax

Term = namedtuple("Term", "value axes")
ARGUMENTS = [("n",), ("n", 3), ("m", "n"), (5, 9), ()]
_TAPE_OF_A_BODY = 24


def shape_of(axes, sizes):
    return tuple(sizes.get(axis, axis) for axis in axes)


class Writer:
    """A subclass adds the arithmetic: `OWN_STEPS`, `arguments`, `tame`, `fold`, `blend` and `truth`."""

    def __init__(self, tape, terms, sizes, depth):
        self.tape, self.terms, self.sizes, self.depth = iter(tape), list(terms), sizes, depth

    @classmethod
    def program(cls, tape, steps):
        """A function of arrays shaped as `ARGUMENTS`. It returns its last few terms."""

        def run(*args):
            sizes = {"n": args[0].shape[0], "m": args[2].shape[0]}
            writer = cls(tape, map(Term, map(xp.asarray, args), ARGUMENTS), sizes, depth=0).write(steps)
            return [term.value for term in writer.terms[-min(steps, 3) :]]

        return run

    def choice(self, *options):
        return options[next(self.tape, 0) % len(options)]

    def shuffled(self, items):
        items = list(items)
        return [items.pop(self.choice(*range(len(items)))) for _ in range(len(items))]

    def pick(self, least_rank=0, most_rank=3):
        fitting = [term for term in self.terms[::-1] if least_rank <= len(term.axes) <= most_rank]
        return self.choice(*fitting[:3] * 3, *fitting)

    def axis_of(self, term):
        return self.choice(*range(len(term.axes)))

    def fitted(self, axes, term=None):
        """A value that broadcasts to `axes`. Axes that have no place there are reduced away."""
        value, own = term or self.pick()
        places = []
        for name in own:
            free = [place for place in range(len(axes)) if axes[place] == name and place not in places]
            places.append(self.choice(*free) if free else None)
        if None in places:
            value = self.fold(value, [axis for axis, place in enumerate(places) if place is None])
        places = [place for place in places if place is not None]
        value = value.transpose(np.argsort(places).tolist())
        return value[tuple(slice(None) if place in places else None for place in range(len(axes)))]

    def like(self, model, term=None):
        """A value with the axes and the dtype of the term `model`."""
        value = self.cast(self.fitted(model.axes, term), model.value.dtype)
        return xp.broadcast_to(value, shape_of(model.axes, self.sizes))

    def cast(self, x, dtype):
        return (x if np.dtype(dtype).kind == "c" or x.dtype.kind != "c" else x.real).astype(dtype)

    def write(self, steps):
        for _ in range(steps):
            names = [*self.OWN_STEPS, *_FIRST_ORDER, *_HIGHER_ORDER * (self.depth < 2)]
            self.terms.append(Term(*getattr(self, self.choice(*names))()))
        return self

    def subprogram(self):
        """A function that goes on from here with more terms, and gives values like the `wanted` terms."""
        steps, terms = self.choice(1, 2, 3), list(self.terms)
        tape = bytes(next(self.tape, 0) for _ in range(_TAPE_OF_A_BODY))

        def run(extra, *wanted):
            inner = type(self)(tape, terms + extra, self.sizes, self.depth + 1).write(steps)
            mixed = lambda k, model: self.blend(
                inner.like(model, inner.terms[-1 - k]), inner.like(model, extra[0])
            )
            return [mixed(k, model) for k, model in enumerate(wanted)]

        return run

    def choose(self):
        x = self.pick()
        return xp.where(self.truth(self.fitted(x.axes)), x.value, self.like(x)), x.axes

    def outer(self):
        x, y = self.pick(most_rank=2), self.pick(1, 1)
        return self.blend(x.value[..., None], self.cast(y.value, x.value.dtype)), x.axes + y.axes

    def transpose(self):
        x = self.pick(2)
        order = self.shuffled(range(len(x.axes)))
        return x.value.transpose(order), tuple(x.axes[axis] for axis in order)

    def reshape(self):
        x = self.pick(2)
        return x.value.reshape(-1)[::-1].reshape(x.value.shape[::-1]), x.axes[::-1]

    def rearrange(self):
        x = self.pick(1)
        axis, cut = self.axis_of(x), self.choice(1, 2, -1, -3)
        rows = xp.moveaxis(x.value, axis, 0)
        pieces = self.choice([rows[::-1]], [rows[cut:], rows[:cut]], [rows[1::2], rows[::2]])
        return xp.moveaxis(xp.concatenate(pieces), 0, axis), x.axes

    def stencil(self):
        x = self.pick(1)
        if self.choice(False, True):
            return self.blend(xp.roll(x.value, self.choice(1, -1, 3), self.axis_of(x)), x.value), x.axes
        padded = xp.pad(x.value, 1)
        window = lambda: padded[tuple(self.choice(slice(2, None), slice(1, -1), slice(-2)) for _ in x.axes)]
        return self.blend(window(), window()), x.axes

    def positions(self, name):
        size = self.sizes.get(name, name)
        return (xp.arange(size) * self.choice(1, 2, 7) + self.choice(0, 1, 2)) % xp.maximum(size, 1)

    def gather(self):
        x = self.pick(1)
        axis = self.axis_of(x)
        return xp.take(x.value, self.positions(x.axes[axis]), axis), x.axes

    def scatter(self):
        x = self.pick(1)
        method = self.choice(*self.updates_of(x.value.dtype))
        if self.choice(True, False):
            return getattr(x.value.at[self.positions(x.axes[0])], method)(self.like(x)), x.axes
        value, before, step = x.value, [slice(None)] * self.axis_of(x), self.choice(1, 2, 2, 3, -1, -2)
        for _ in range(self.choice(1, 1, 3)):  # The parts may overlap.
            part = (
                *before,
                slice(
                    *self.choice((None, None), (1, None), (2, None), (0, -2))[:: 1 if step > 0 else -1], step
                ),
            )
            value = getattr(value.at[part], method)(self.like(x)[part])
        return value, x.axes

    def stack(self):
        x, name = self.pick(most_rank=2), self.choice(3, 3, 2)
        axis = self.choice(*range(len(x.axes) + 1))
        pieces = [x.value, *(self.blend(x.value, self.like(x)) for _ in range(name - 1))]
        return xp.stack(pieces, axis), (*x.axes[:axis], name, *x.axes[axis:])

    def scan(self):
        carry, rows, out, body = (
            self.pick(most_rank=2),
            self.pick(1),
            self.pick(most_rank=2),
            self.subprogram(),
        )

        def step(state, row):
            following, y = body([Term(state, carry.axes), Term(row, rows.axes[1:])], carry, out)
            return self.tame(following), y

        last, ys = lax.scan(step, carry.value, rows.value, reverse=self.choice(False, False, True))
        return self.choice((last, carry.axes), (ys, (rows.axes[0], *out.axes)))

    def update_in_loop(self):
        (x, axes), body = self.pick(1), self.subprogram()
        extended = xp.concatenate([x, xp.ones((1, *x.shape[1:]), x.dtype)])

        def step(i, x):
            row = Term(x[i - 1], axes[1:])
            return x.at[i].set(self.tame(body([row], row)[0]))

        return lax.fori_loop(0, xp.asarray(extended.shape[0]), step, extended)[1:], axes

    def while_loop(self):
        x, body, trips = self.pick(), self.subprogram(), 1 + 2 * self.truth(self.fitted(()))
        step = lambda state: (state[0] + 1, self.tame(body([Term(state[1], x.axes)], x)[0]))
        return lax.while_loop(lambda state: state[0] < trips, step, (0, x.value))[1], x.axes

    def cond(self):
        x, branches = self.pick(), [self.subprogram(), self.subprogram()]
        run = lambda body: lambda value: body([Term(value, x.axes)], x)[0]
        return lax.cond(self.truth(self.fitted(())), *map(run, branches), x.value), x.axes

    def vmap(self):
        rows, out, body = self.pick(1), self.pick(most_rank=2), self.subprogram()
        mapped = ax.vmap(lambda row: body([Term(row, rows.axes[1:])], out)[0])
        return mapped(rows.value), (rows.axes[0], *out.axes)


_FIRST_ORDER = [
    "choose",
    "outer",
    "transpose",
    "reshape",
    "rearrange",
    "stencil",
    "gather",
    "scatter",
    "stack",
]
_HIGHER_ORDER = ["scan", "update_in_loop", "while_loop", "cond", "vmap"]
