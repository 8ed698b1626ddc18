"""Checks for the tests of your own functions and derivative rules."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anyshape.api.autodiff import jvp, vjp
from anyshape.api.boundary import Leaves
from anyshape.core import Concrete, Data, dtypes

__all__ = ["check_grads"]

_MODES = {"fwd": "forward", "rev": "reverse"}


def check_grads(
    f: Callable[..., Any],
    args: Sequence[Any],
    order: int = 1,
    modes: Sequence[str] = ("fwd", "rev"),
    atol: float | None = None,
    rtol: float | None = None,
    eps: float | None = None,
) -> None:
    """Raise `AssertionError` unless the derivatives of `f` at `args` match central differences.

    They are compared along random directions, up to `order`, in every combination of the `modes` "fwd" and
    "rev". Arguments and results may be pytrees of arrays and `Ragged` batches; integers are held fixed. The
    step `eps` and the tolerances default to what suits the least precise dtype.
    """
    if order < 1 or not modes or not set(modes) <= _MODES.keys():
        raise ValueError(f"check_grads needs an order of 1 or more and modes from {list(_MODES)}.")
    rng = np.random.default_rng(0)

    def check(f: Callable[..., Any], args: tuple[Any, ...], outer: tuple[str, ...]) -> None:
        inputs, outputs = Leaves(args), Leaves(f(*args))
        precisions = [np.finfo(x.dtype).eps for x in _values(inputs) + _values(outputs) if _varies(x)]
        if not any(map(_varies, _values(inputs))):
            raise TypeError("check_grads needs a float or complex argument to vary.")
        default = float(max(precisions)) ** (1 / 3)
        step, relative, absolute = (default if given is None else given for given in (eps, rtol, atol))
        direction, weights = _random_like(inputs, rng), _random_like(outputs, rng)
        expected = _differences(f, inputs, direction, step)

        def compare(mode: str, found: Any, wanted: Any, scale: Any) -> None:
            if not np.all(np.abs(found - wanted) <= absolute + relative * scale):
                route = " over ".join(_MODES[each] for each in (mode, *outer))
                raise AssertionError(f"By {route} mode the derivative is {found}, by differences {wanted}.")

        derivatives = {
            "fwd": lambda *xs: jvp(f, xs, _tree(inputs, direction))[1],
            "rev": lambda *xs: vjp(f, *xs)[1](_tree(outputs, weights)),
        }
        for mode in modes:
            found = _values(Leaves(derivatives[mode](*args)))
            if mode == "fwd":
                for tangent, difference in zip(found, expected):
                    if _varies(tangent):
                        compare(mode, tangent, difference, np.abs(difference))
            else:
                # The transpose satisfies <pulled back weights, direction> = <weights, tangent>.
                terms = _products(weights, expected)
                compare(mode, _products(found, direction).sum(), terms.sum(), np.linalg.norm(terms))
            if len(outer) + 1 < order:
                check(derivatives[mode], args, (mode, *outer))

    check(f, tuple(args), ())


def _values(leaves: Leaves) -> list[Data]:
    return [np.asarray(x) for x in leaves.arrays]


def _varies(x: Data) -> bool:
    return dtypes.is_inexact(x.dtype)


def _tree(leaves: Leaves, values: Sequence[Data]) -> Any:
    return leaves.rebuild([Concrete(np.asarray(x), old.weak_type) for x, old in zip(values, leaves.arrays)])


def _random_like(leaves: Leaves, rng: np.random.Generator) -> list[Data]:
    def draw(x: Data) -> Data:
        if not _varies(x):
            return np.zeros_like(x)
        real, imaginary = rng.standard_normal((2, *x.shape))
        return np.asarray(real + 1j * imaginary if x.dtype.kind == "c" else real, x.dtype)

    return list(map(draw, _values(leaves)))


def _differences(f: Callable[..., Any], inputs: Leaves, direction: Sequence[Data], step: float) -> list[Data]:
    def at(offset: float) -> list[Data]:
        moved = [x + offset * d if _varies(x) else x for x, d in zip(_values(inputs), direction)]
        return _values(Leaves(f(*_tree(inputs, moved))))

    return [(a - b) / (2 * step) if _varies(a) else np.zeros_like(a) for a, b in zip(at(step), at(-step))]


def _products(xs: Sequence[Data], ys: Sequence[Data]) -> Data:
    return np.concatenate([np.zeros(0), *(np.real(x * y).ravel() for x, y in zip(xs, ys) if _varies(x))])
