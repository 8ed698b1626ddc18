"""Best polynomial and rational approximations, by the Remez exchange on a fine grid."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp

GRID_SIZE = 400
MOST_EXCHANGES = 12


class Sample(NamedTuple):
    x: mp.mpf
    value: mp.mpf
    weight: mp.mpf


class Approximation(NamedTuple):
    """Coefficients from the constant term up. The denominator's starts with 1."""

    numerator: list
    denominator: list
    error: mp.mpf


def chebyshev_grid(low: float, high: float, pole: float | None = None) -> list:
    """Points that crowd towards both ends. With a `pole`, they do so in the variable `1 / (x - pole)`."""
    if pole is not None:
        return [pole + 1 / t for t in chebyshev_grid(1 / (mp.mpf(low) - pole), 1 / (mp.mpf(high) - pole))]
    angles = ((k + mp.mpf(0.5)) * mp.pi / GRID_SIZE for k in range(GRID_SIZE))
    return [low + (mp.mpf(high) - low) * (1 - mp.cos(angle)) / 2 for angle in angles]


def _evaluate(coefficients: list, x: mp.mpf) -> mp.mpf:
    total = mp.mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def _level(reference: list[Sample], top: int, denominator: list) -> Approximation:
    """The approximation whose weighted error has one size and alternating signs on `reference`.

    The equations are linear once the error's factor of the denominator is taken from the previous round.
    """
    bottom = len(denominator)
    for _ in range(3 if bottom > 1 else 1):
        rows = [
            [x**k for k in range(top)]
            + [-value * x**k for k in range(1, bottom)]
            + [(-1) ** row * _evaluate(denominator, x) / weight]
            for row, (x, value, weight) in enumerate(reference)
        ]
        with mp.extradps(200):  # The powers span hundreds of orders of magnitude.
            *solution, error = mp.lu_solve(rows, [sample.value for sample in reference])
        denominator = [mp.mpf(1), *solution[top:]]
    return Approximation(solution[:top], denominator, abs(error))


def _peaks(errors: list, count: int) -> list[int]:
    """The position of the largest error in each run of one sign, without the smallest runs at the ends."""
    runs = itertools.groupby(range(len(errors)), lambda k: errors[k] > 0)
    peaks = [max(run, key=lambda k: abs(errors[k])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def minimax(samples: list[Sample], top: int, bottom: int, tolerance: float) -> Approximation | None:
    """The best ratio of polynomials with `top` and `bottom` coefficients, if it is within `tolerance`."""
    count = top + bottom
    positions = [round((k + 0.1) * (len(samples) - 1) / (count - 0.8)) for k in range(count)]
    denominator = [mp.mpf(1)] + [mp.mpf(0)] * (bottom - 1)
    for _ in range(MOST_EXCHANGES):
        numerator, denominator, level = _level([samples[k] for k in positions], top, denominator)
        if level > tolerance:  # By de la Vallee Poussin's theorem, no approximation does better.
            return None
        errors = [w * (_evaluate(numerator, x) / _evaluate(denominator, x) - y) for x, y, w in samples]
        worst, positions = max(map(abs, errors)), _peaks(errors, count)
        if worst < 1.02 * level or len(positions) < count:
            break
    return Approximation(numerator, denominator, worst) if worst <= tolerance else None


def shortest(
    samples: list[Sample], shape: Callable[[int], tuple[int, int]], tolerance: float
) -> Approximation:
    """The first approximation within `tolerance`, among those with `shape(1)`, `shape(2)`... coefficients."""
    for size in range(1, 36):
        if found := minimax(samples, *shape(size), tolerance):
            return found
    raise ArithmeticError("No approximation of a sensible degree is close enough.")
