"""Running totals by many threads: each takes a chunk, and then the chunks' own totals are run through."""

from collections.abc import Callable

from anyshape.loops import Dense, Extent, Scalar, Value, View, array, ceil_divide, minimum, parallel
from anyshape.loops.gpu.ir import Level, at_level

from .. import prefix

_Term = Callable[[Value], Scalar]
_CHUNKS_IN_TEAM, _LONGEST_FOR_THREAD = 128, 64
_CHUNK_ON_GRID, _LONGEST_FOR_TEAM = 32, 1 << 14


def _by_chunks(
    result: View, term: _Term, combine: str, length: Extent, totals: Dense, of_totals: Callable[[View], None]
) -> None:
    (count,), chunks = result.shape, ceil_divide(result.shape[0], length)
    for chunk in parallel(chunks):
        start = chunk * length
        part = result.mapped([minimum(length, count - start)], lambda index: [index[0] + start])  # noqa: B023
        prefix.running_totals(part, lambda k: term(k + start), combine)  # noqa: B023
        totals[chunk] = part[part.shape[0] - 1]
    of_totals(totals.mapped([chunks], lambda index: index))
    for k in parallel(length, count):
        result[k] = prefix.joined(combine, totals[ceil_divide(k + 1, length) - 2], result[k])


def _on_device(result: View, term: _Term, combine: str) -> None:
    (count,) = result.shape
    for is_together in at_level(Level.TEAM, count > _LONGEST_FOR_THREAD):
        if is_together:
            in_place = lambda totals: prefix.running_totals(totals, totals.__getitem__, combine)
            totals = array(result.dtype, [_CHUNKS_IN_TEAM])
            _by_chunks(result, term, combine, ceil_divide(count, _CHUNKS_IN_TEAM), totals, in_place)
        else:
            prefix.running_totals(result, term, combine)


def _on_grid(result: View, term: _Term, combine: str, stages: int) -> None:
    if not stages:
        return _on_device(result, term, combine)
    totals = array(result.dtype, [ceil_divide(result.shape[0], _CHUNK_ON_GRID)])
    in_place = lambda totals: _on_grid(totals, totals.__getitem__, combine, stages - 1)
    _by_chunks(result, term, combine, _CHUNK_ON_GRID, totals, in_place)


def running_totals(result: View, term: _Term, combine: str) -> None:
    # The product of a chunk may overflow where no running product does.
    if combine == "prod":
        return prefix.running_totals(result, term, combine)
    for on_host in at_level(Level.HOST, result.shape[0] > _LONGEST_FOR_TEAM):
        _on_grid(result, term, combine, stages=2 * on_host)
