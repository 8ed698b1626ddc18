"""Drawing arguments from a whole domain, and measuring errors in units in the last place."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import mpmath as mp
import numpy as np

import anyshape as ax


def between(low, high):
    return lambda rng, count, info: rng.uniform(low, high, count)


def magnitudes(low=0.0, high=np.inf, signs=(1,)):
    """Uniform in the exponent. By default that covers every positive float, subnormals included."""

    def draw(rng, count, info):
        ends = np.log2([max(low, float(info.smallest_subnormal)), min(high, 0.999 * float(info.max))])
        return np.exp2(rng.uniform(*ends, count)) * rng.choice(signs, count)

    return draw


def beside(*points, signs=(-1, 1)):
    """From the neighbouring floats of the points out to a tenth of their size."""

    def draw(rng, count, info):
        return rng.choice(points, count) * (1 + magnitudes(float(info.epsneg), 0.1, signs)(rng, count, info))

    return draw


def exponents(transform=lambda x: x):
    """`transform` of the numbers whose exponentials span all floats, and a little more."""

    def draw(rng, count, info):
        return transform(rng.uniform(np.log(float(info.smallest_subnormal)) - 2, np.log(info.max) + 2, count))

    return draw


def together(*draws):
    return lambda *args: [draw(*args) for draw in draws]


class Case(NamedTuple):
    name: str
    function: Callable
    exact: Callable
    regions: Sequence[Callable]
    """Each draws an equal share of the arguments."""
    bound: float
    """The error allowed to compiled code, in ulp."""
    floor: Callable = lambda *args: 0
    """A result below this has its error measured in the ulp of this instead."""
    cost: int = 1
    """How many times fewer points to take, because mpmath is slow."""


class Sample(NamedTuple):
    args: list
    nearest: np.ndarray
    remainder: np.ndarray
    """What rounding the exact results to `nearest` left out, in `unit`s."""
    unit: np.ndarray


def sample(case, dtype, count, seed=0):
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    share = max(count // case.cost // len(case.regions), 1)
    with np.errstate(all="ignore"), mp.workdps(50):
        args = np.hstack([np.atleast_2d(region(rng, share, info)) for region in case.regions]).astype(dtype)
        exact = [case.exact(*map(mp.mpf, point)) for point in args.T.tolist()]
        nearest = np.array([float(y) for y in exact]).astype(dtype)
        unit = np.spacing(np.maximum(abs(nearest), case.floor(*args)).astype(dtype)).astype(float)
        remainder = np.array([float((y - float(x)) / u) for y, x, u in zip(exact, nearest, unit.tolist())])
    return Sample(list(args), nearest, remainder, unit)


def worst_error(function, points):
    """The largest error in ulp, and the arguments that have it. An infinity or NaN must be met exactly."""
    got = np.asarray(function(*points.args))
    assert got.dtype == points.nearest.dtype
    with np.errstate(all="ignore"):
        errors = abs((got.astype(float) - points.nearest) / points.unit - points.remainder)
    is_met = (np.isinf(got) & (got == points.nearest)) | (np.isnan(got) & np.isnan(points.nearest))
    errors = np.where(is_met, 0, np.where(np.isnan(errors), np.inf, errors))
    return float(errors.max()), [x[errors.argmax()].item() for x in points.args]


def compiled(function):
    """`function` for vectors of any length. A later call with another length reuses the machine code."""
    return lambda *args: ax.jit(function, shapes=["n"] * len(args))(*args)
