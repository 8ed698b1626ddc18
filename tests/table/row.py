"""A row of the table, and the arguments that it is tried on."""

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from types import CodeType

import numpy as np

import anyshape.numpy as xp

CAPACITY = {"n": 7, "m": 5, "k": 4}
"""The names that a spec may use, and the largest size that each is tried at."""


@dataclass(frozen=True)
class Arg:
    """An argument of the shape `spec`, such as "n, 3". `draw(rng, shape, sizes)` makes its values."""

    spec: str
    draw: Callable

    def shape(self, sizes):
        return eval(f"({self.spec},)", {}, sizes) if self.spec else ()

    def map(self, function):
        """This argument after `function`, which must keep its shape."""
        return Arg(self.spec, lambda *args: function(self.draw(*args)))


def reals(spec):
    return Arg(spec, lambda rng, shape, _: rng.standard_normal(shape))


def uniform(spec, low, high):
    return Arg(spec, lambda rng, shape, _: rng.uniform(low, high, shape))


def positive(spec):
    return uniform(spec, 0.5, 3.0)


def complexes(spec):
    return Arg(spec, lambda rng, shape, _: rng.standard_normal(shape) + 1j * rng.standard_normal(shape))


def integers(spec, low=-9, high=10, dtype=np.int64):
    return Arg(spec, lambda rng, shape, _: rng.integers(low, high, shape, dtype))


def bools(spec):
    return Arg(spec, lambda rng, shape, _: rng.random(shape) < 0.5)


def indices(spec, into):
    """Positions, from either end, along an axis whose size has the name `into`."""
    return Arg(spec, lambda rng, shape, sizes: rng.integers(-sizes[into], max(sizes[into], 1), shape))


def one_of(spec, values):
    return Arg(spec, lambda rng, shape, _: rng.choice(values, shape))


@dataclass(frozen=True)
class Row:
    """`f(*args)` should equal `reference(*args)`, which takes NumPy arrays. Both may return pytrees."""

    name: str
    """A public function, as in "scipy.special.erf", with any note that tells rows apart after a colon."""
    f: Callable
    reference: Callable
    args: Sequence[Arg]
    _: KW_ONLY
    covers: Sequence[str] = ()
    """The public functions that the row tests, if they are not just the one in `name`."""
    least: int = 0
    """The least size at which `f` must have a value. Below it, a run-time size may raise instead."""
    smooth: bool = True
    """Whether `f` has derivatives at the arguments drawn, with respect to all of those that are floats."""
    single: bool = True
    """Whether 32-bit floats in give 32-bit floats out, of nearly the same values."""
    rtol: float = 1e-12
    """The error allowed, relative to an element or to the largest finite one of its array."""
    fixed: str = ""
    """Why the sizes cannot be run-time sizes, if so. Such a call must raise."""
    eager: str = ""
    """Why `f` cannot be traced at all, if so. Such a call must raise."""

    @property
    def functions(self):
        return self.covers or [self.name.split(":")[0]]

    @property
    def size_names(self):
        return sorted({name for arg in self.args for name in re.findall("[a-z]+", arg.spec)})

    def draw(self, sizes, seed=0):
        rng = np.random.default_rng([seed, *sizes.values()])
        return [np.asarray(arg.draw(rng, arg.shape(sizes), sizes)) for arg in self.args]

    def trial_sizes(self, least=None):
        """Sizes of 0, 1, an odd number and the capacity, none of them below `least`."""
        least = self.least if least is None else least
        trials = [(0, 2, 1), (1, 1, 3), (4, 0, 0), (3, 3, 2), tuple(CAPACITY.values())]
        sizes = [{name: max(size, least) for name, size in zip(CAPACITY, trial)} for trial in trials]
        return list({tuple(trial[name] for name in self.size_names): trial for trial in sizes}.values())


def _attributes(code):
    nested = (name for const in code.co_consts if isinstance(const, CodeType) for name in _attributes(const))
    return {*code.co_names, *nested}


def used_in(f, module):
    """The public functions of `module` that the source of `f` names."""
    prefix = module.__name__.removeprefix("anyshape.")
    return [f"{prefix}.{name}" for name in sorted(_attributes(f.__code__) & set(module.__all__))]


def like_numpy(name, f, *args, **options):
    """A row for `f(xp, *args)`, whose reference is `f(numpy, *args)`."""
    ours, theirs = (lambda *xs: f(xp, *xs)), (lambda *xs: f(np, *xs))
    return Row(f"numpy.{name}", ours, theirs, args, **{"covers": used_in(f, xp), **options})


def each_like_numpy(names, *args, call=lambda function, *xs: function(*xs), note="", **options):
    """One row for several functions of NumPy, each called as `call(function, *args)`."""
    first, *_ = names = names.split()
    every = lambda module, *xs: [call(getattr(module, name), *xs) for name in names]
    covers = [f"numpy.{name}" for name in names]
    return like_numpy(f"{first}: {note}" if note else first, every, *args, covers=covers, **options)
