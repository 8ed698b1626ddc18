"""Counts of events."""

from anyshape import lax
from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.core.dtypes import FLOAT64
from anyshape.ops.choice import convert
from anyshape.scipy import special
from anyshape.typing import ArrayLike, DTypeLike

from ._draw import Draw, checked_dtype, open_unit
from ._gamma import one_log_gamma
from ._keys import ShapeLike, branch
from ._rejection import first_accepted, for_each_element

_LEAST_RATE_FOR_REJECTION = 10
_State = tuple[Array, Array, Array]


def _poisson_by_search(word: Array, rate: Array) -> Array:
    """Take the probability of each count in turn off a uniform draw, until that is used up."""

    def step(state: _State) -> _State:
        count, probability, left = state
        return count + 1, probability * rate / (count + 1), left - probability

    # Rounding could leave a sliver that no count uses up.
    goes_on = lambda state: (state[2] > state[1]) & (state[1] > 1e-20)
    count: Array = lax.while_loop(
        goes_on, step, (xp.zeros_like(rate), xp.exp(-rate), open_unit(word, FLOAT64))
    )[0]
    return count


def _poisson_by_rejection(word: Array, rate: Array) -> Array:
    """Hörmann, "The transformed rejection method for generating Poisson random variables", 1993."""
    b = 0.931 + 2.53 * xp.sqrt(rate)
    a, area = 0.02483 * b - 0.059, 1.1239 + 1.1328 / (b - 3.4)

    def propose(first: Array, second: Array) -> tuple[Array, Array]:
        centred = open_unit(first, FLOAT64) - 0.5
        margin = 0.5 - abs(centred)
        count = xp.floor((2 * a / margin + b) * centred + rate + 0.43)
        log_hat = xp.log(open_unit(second, FLOAT64) * area / (a / margin**2 + b))
        return count, (count < 0) | (log_hat > count * xp.log(rate) - rate - special.gammaln(count + 1))

    return first_accepted(word, propose)


def _one_poisson(word: Array, rate: Array) -> Array:
    count = lax.cond(rate < _LEAST_RATE_FOR_REJECTION, _poisson_by_search, _poisson_by_rejection, word, rate)
    return xp.where((rate >= 0) & (rate < xp.inf), count, -1)


def _one_binomial(word: Array, trials: Array, p: Array) -> Array:
    """Count the uniform draws below `p` by bisection: the median of them is a beta draw (Devroye, X.4.3)."""

    def halve(state: tuple[Array, ...]) -> tuple[Array, ...]:
        seed, count, trials, p = state
        rank = xp.ceil(trials / 2)
        odds = one_log_gamma(branch(seed, 0), rank) - one_log_gamma(branch(seed, 1), trials + 1 - rank)
        median = special.expit(odds)
        upper = count + rank, trials - rank, (p - median) / special.expit(-odds)
        lower = count, rank - 1, p / median
        return branch(seed, 2), *(xp.where(median < p, *pair) for pair in zip(upper, lower))

    is_valid = (trials >= 0) & (trials < xp.inf) & (p >= 0) & (p <= 1)
    start = word, xp.zeros_like(p), xp.where(is_valid, xp.floor(trials), 0), p
    return xp.where(is_valid, lax.while_loop(lambda state: state[2] > 0, halve, start)[1], xp.nan)


_poissons, _binomials = for_each_element(_one_poisson, 1), for_each_element(_one_binomial, 2)


def poisson(
    key: ArrayLike, lam: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """Poisson counts of mean `lam`. One that is negative or not finite gives -1."""
    draw = Draw("poisson", key, shape, FLOAT64, lax.stop_gradient(lam))
    return convert(_poissons(draw.words, *draw.parameters), checked_dtype(draw.name, dtype, "iu"))


def binomial(
    key: ArrayLike, n: ArrayLike, p: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """The successes in `n` trials of probability `p`, as floats. Parameters out of range give NaN."""
    draw = Draw("binomial", key, shape, FLOAT64, *lax.stop_gradient((n, p)))
    return convert(_binomials(draw.words, *draw.parameters), checked_dtype(draw.name, dtype))


def geometric(
    key: ArrayLike, p: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """The number of trials up to and including the first success, each of which has probability `p`."""
    draw = Draw("geometric", key, shape, FLOAT64, p)
    failures = xp.log(draw.open_unit()) / xp.log1p(-draw.parameters[0])
    return convert(xp.floor(failures) + 1, checked_dtype(draw.name, dtype, "iu"))
