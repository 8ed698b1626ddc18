"""`einsum`: a sum of products over labelled axes, as a sequence of contractions of two arrays."""

import collections
import functools
from collections.abc import Hashable, Sequence
from typing import Any

from anyshape.core import Array
from anyshape.dims import Dim, Poly
from anyshape.errors import ShapeError
from anyshape.ops import indexing, indexmap

from . import _reductions
from ._products import Labels, contract, factors, fitted, label_sizes
from ._promotion import DTypeLike, reject_out
from ._replay import replayed

_Term = tuple[Array, list[Hashable]]

# The order of the contractions is chosen as if each run-time size were this.
_TYPICAL_SIZE = 128


def _letters(text: str) -> list[Any]:
    parts = text.split("...")
    if len(parts) > 2 or not all(letter.isalpha() for part in parts for letter in part):
        raise ValueError(f"The subscripts of one array are letters and at most one '...', not {text!r}.")
    return [*parts[0], *([..., *parts[1]] if len(parts) == 2 else [])]


def _parse(args: Sequence[Any]) -> tuple[Sequence[Any], list[list[Any]], list[Any] | None]:
    """The arrays, their subscripts and those of the result, from either of NumPy's two spellings."""
    if not isinstance(args[0], str):
        count = len(args) // 2 * 2
        return args[:count:2], list(map(list, args[1:count:2])), list(args[-1]) if count < len(args) else None
    inputs, arrow, output = args[0].replace(" ", "").partition("->")
    return args[1:], list(map(_letters, inputs.split(","))), _letters(output) if arrow else None


def _expanded(subscripts: list[Any], count: int) -> list[Hashable]:
    """The subscripts with `count` labels for their `...`, numbered from the end so that they broadcast."""
    return [
        label
        for name in subscripts
        for label in ([(k,) for k in range(-count, 0)] if name is ... else [name])
    ]


def _labels(
    arrays: Sequence[Array], inputs: list[list[Any]], output: list[Any] | None
) -> tuple[list[Labels], Labels]:
    if len(inputs) != len(arrays):
        raise ValueError(f"einsum has subscripts for {len(inputs)} arrays, but got {len(arrays)}.")
    unnamed = [x.ndim - len(names) + (... in names) for x, names in zip(arrays, inputs)]
    for x, names, count in zip(arrays, inputs, unnamed):
        if count < 0 or (count and ... not in names):
            raise ShapeError(f"The subscripts {names} of einsum do not fit the shape {x.shape}.")
    uses = collections.Counter(name for names in inputs for name in names if name is not ...)
    if output is None:
        output = [..., *sorted(name for name, count in uses.items() if count == 1)]
    if len(set(output)) < len(output) or not set(output) <= {..., *uses}:
        raise ValueError(f"The subscripts {output} of the result must be distinct, and appear in the inputs.")
    return list(map(_expanded, inputs, unnamed)), _expanded(output, max(unnamed))


def _without_repeats(x: Array, labels: list[Hashable]) -> _Term:
    """A repeated label takes a diagonal."""
    distinct = list(dict.fromkeys(labels))
    if len(distinct) == len(labels):
        return x, labels
    shape = [x.shape[labels.index(label)] for label in distinct]
    positions = [indexmap.iota(shape, distinct.index(label)) for label in labels]
    return indexing.gather(x, positions, unique=True), distinct


def _summed(term: _Term, needed: set[Hashable]) -> _Term:
    x, labels = term
    axes = [axis for axis, label in enumerate(labels) if label not in needed]
    return _reductions.sum(x, axes, x.dtype) if axes else x, [label for label in labels if label in needed]


@functools.lru_cache(256)
def _path(
    labels: tuple[Labels, ...], shapes: tuple[tuple[int, ...], ...], output: Labels, method: Any
) -> Any:
    import opt_einsum

    distinct = dict.fromkeys(label for names in labels for label in names)
    letters = {label: opt_einsum.get_symbol(number) for number, label in enumerate(distinct)}
    *inputs, result = ("".join(letters[label] for label in names) for names in (*labels, output))
    return opt_einsum.contract_path(f"{','.join(inputs)}->{result}", *shapes, shapes=True, optimize=method)[0]


def _estimate(size: Dim) -> int:
    return _TYPICAL_SIZE if isinstance(size, Poly) else max(size, 1)


def _order(terms: list[_Term], output: Labels, optimize: Any) -> Sequence[Sequence[int]]:
    """Which terms to multiply at each step. Their product goes to the end of the list."""
    if isinstance(optimize, list | tuple):
        return [step for step in optimize if not isinstance(step, str)]
    if len(terms) <= 2 or optimize is False:
        return [range(len(terms))]
    shapes = tuple(tuple(map(_estimate, x.shape)) for x, _ in terms)
    method = "auto" if optimize is True else optimize
    inputs = tuple(tuple(labels) for _, labels in terms)
    steps: Sequence[Sequence[int]] = _path(inputs, shapes, tuple(output), method)
    return steps


def _multiplied(first: _Term, second: _Term, others: list[_Term], output: Labels) -> _Term:
    needed = {*output, *(label for _, labels in others for label in labels)}
    (x, left), (y, right) = _summed(first, needed | {*second[1]}), _summed(second, needed | {*first[1]})
    labels = [label for label in dict.fromkeys((*left, *right) if others else output) if label in needed]
    return contract(x, y, left, right, labels), labels


@replayed
def einsum(
    *operands: Any,
    out: None = None,
    optimize: Any = "auto",
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """A sum of products in Einstein's notation: `einsum("ij,jk->ik", a, b)`.

    `optimize` is a method of opt_einsum for ordering the products, or a path that it gave.
    """
    reject_out("einsum", out)
    if len(operands) < 2:
        raise TypeError("einsum needs subscripts and at least one array.")
    values, inputs, wanted = _parse(operands)
    arrays = factors(*values, dtype=preferred_element_type)
    labels, output = _labels(arrays, inputs, wanted)
    sizes = label_sizes(arrays, labels)
    problem = f"einsum cannot match {inputs} with the shapes {' and '.join(str(x.shape) for x in arrays)}"
    terms = [_without_repeats(*fitted(x, names, sizes, names, problem)) for x, names in zip(arrays, labels)]
    for step in _order(terms, output, optimize):
        (result, *chosen), terms = [terms[k] for k in step], [t for k, t in enumerate(terms) if k not in step]
        while chosen:
            result = _multiplied(result, chosen.pop(0), [*chosen, *terms], output)
        terms.append(result)
    if len(terms) > 1:
        raise ValueError(f"The path {optimize} leaves {len(terms)} arrays that are not multiplied.")
    x, names = _summed(terms[0], set(output))
    return indexmap.transpose(x, [names.index(label) for label in output])
