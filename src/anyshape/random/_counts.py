"""Counts of events."""

from collections.abc import Callable

from anyshape import lax
from anyshape import numpy as xp
from anyshape.core import Array
from anyshape.core.dtypes import FLOAT64
from anyshape.ops.choice import convert
from anyshape.ops.gamma import beta_density
from anyshape.scipy import special
from anyshape.typing import ArrayLike, DTypeLike

from ._draw import Draw, check_method, checked_dtype, open_unit
from ._keys import ShapeLike
from ._rejection import first_accepted, for_each_element

_LEAST_RATE_FOR_REJECTION = 10
_State = tuple[Array, Array, Array]


def _by_search(word: Array, of_zero: Array, ratio: Callable[[Array], Array]) -> Array:
    """Take each count's probability off a uniform draw until that is used up. `ratio` leads to the next."""

    def step(state: _State) -> _State:
        count, probability, left = state
        return count + 1, probability * ratio(count), left - probability

    # Rounding could leave a sliver that no count uses up.
    goes_on = lambda state: (state[2] > state[1]) & (state[1] > 1e-20)
    count: Array = lax.while_loop(goes_on, step, (xp.zeros_like(of_zero), of_zero, open_unit(word, FLOAT64)))[
        0
    ]
    return count


def _poisson_by_search(word: Array, rate: Array) -> Array:
    return _by_search(word, xp.exp(-rate), lambda count: rate / (count + 1))


def _under_hat(first: Array, second: Array, a: Array, b: Array, centre: Array) -> tuple[Array, Array]:
    """A count and a height, uniform under the hat function of transformed rejection."""
    centred = open_unit(first, FLOAT64) - 0.5
    margin = 0.5 - abs(centred)
    return xp.floor((2 * a / margin + b) * centred + centre), open_unit(second, FLOAT64) / (a / margin**2 + b)


def _poisson_by_rejection(word: Array, rate: Array) -> Array:
    """Hörmann, "The transformed rejection method for generating Poisson random variables", 1993."""
    b = 0.931 + 2.53 * xp.sqrt(rate)
    a, area = 0.02483 * b - 0.059, 1.1239 + 1.1328 / (b - 3.4)

    def propose(first: Array, second: Array) -> tuple[Array, Array]:
        count, hat = _under_hat(first, second, a, b, rate + 0.43)
        log_hat = xp.log(hat * area)
        return count, (count < 0) | (log_hat > count * xp.log(rate) - rate - special.gammaln(count + 1))

    return first_accepted(word, propose)


def _one_poisson(word: Array, rate: Array) -> Array:
    count = lax.cond(rate < _LEAST_RATE_FOR_REJECTION, _poisson_by_search, _poisson_by_rejection, word, rate)
    return xp.where((rate >= 0) & (rate < xp.inf), count, -1)


def _binomial_by_search(word: Array, trials: Array, p: Array) -> Array:
    odds = p / (1 - p)
    count = _by_search(
        word, xp.exp(trials * xp.log1p(-p)), lambda count: odds * (trials - count) / (count + 1)
    )
    return xp.minimum(count, trials)


def _binomial_by_rejection(word: Array, trials: Array, p: Array) -> Array:
    """Hörmann, "The generation of binomial random variates", 1993."""
    deviation = xp.sqrt(trials * p * (1 - p))
    b = 1.15 + 2.53 * deviation
    a = 0.0248 * b + 0.01 * p - 0.0873
    # A multiple of the probability. Differences of `gammaln` would cancel for many trials.
    weight: Callable[[Array], Array] = lambda count: beta_density(count + 1, trials - count + 1, p)
    area = (2.83 + 5.1 / b) * deviation * weight(xp.floor((trials + 1) * p))

    def propose(first: Array, second: Array) -> tuple[Array, Array]:
        count, hat = _under_hat(first, second, a, b, trials * p + 0.5)
        return count, (count < 0) | (count > trials) | (hat * area > weight(count))

    return first_accepted(word, propose)


def _one_binomial(word: Array, trials: Array, p: Array) -> Array:
    is_valid = (trials >= 0) & (trials < xp.inf) & (p >= 0) & (p <= 1)
    trials, rarer = xp.where(is_valid, xp.floor(trials), 0), xp.where(is_valid, xp.minimum(p, 1 - p), 0)
    is_few = trials * rarer < _LEAST_RATE_FOR_REJECTION
    count = lax.cond(is_few, _binomial_by_search, _binomial_by_rejection, word, trials, rarer)
    return xp.where(is_valid, xp.where(p > 0.5, trials - count, count), xp.nan)


_poissons, _binomials = for_each_element(_one_poisson, 1), for_each_element(_one_binomial, 2)


def poisson(
    key: ArrayLike,
    lam: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    method: str = "exact",
) -> Array:
    """Poisson counts of mean `lam`. One that is negative or not finite gives -1."""
    check_method(method)
    draw = Draw("poisson", key, shape, FLOAT64, lax.stop_gradient(lam))
    return convert(_poissons(draw.words, *draw.parameters), checked_dtype(draw.name, dtype, "iu"))


def binomial(
    key: ArrayLike, n: ArrayLike, p: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """The successes in `n` trials of probability `p`, as floats. Parameters out of range give NaN."""
    draw = Draw("binomial", key, shape, FLOAT64, *lax.stop_gradient((n, p)))
    return convert(_binomials(draw.words, *draw.parameters), checked_dtype(draw.name, dtype))


def multinomial(
    key: ArrayLike,
    n: ArrayLike,
    p: ArrayLike,
    *,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    unroll: int | bool = 1,
) -> Array:
    """How `n` trials fall into classes of the probabilities `p[..., :]`, as floats. `unroll` is a hint."""
    draw = Draw(
        "multinomial", key, shape, FLOAT64, *lax.stop_gradient((xp.expand_dims(n, -1), xp.asarray(p)))
    )
    words, trials, shares = (xp.moveaxis(x, -1, 0) for x in (draw.words, *draw.parameters))
    tails = lax.cumsum(shares, reverse=True)

    def deal(left: Array, row: tuple[Array, Array]) -> tuple[Array, Array]:
        count = _binomials(row[0], left, row[1])
        return left - count, count

    counts = lax.scan(deal, xp.max(trials, 0, initial=-1), (words, shares / xp.where(tails == 0, 1, tails)))[
        1
    ]
    return convert(xp.moveaxis(counts, 0, -1), checked_dtype(draw.name, dtype))


def geometric(
    key: ArrayLike, p: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike | None = None
) -> Array:
    """The number of trials up to and including the first success, each of which has probability `p`."""
    draw = Draw("geometric", key, shape, FLOAT64, p)
    failures = xp.log(draw.open_unit()) / xp.log1p(-draw.parameters[0])
    return convert(xp.floor(failures) + 1, checked_dtype(draw.name, dtype, "iu"))
