"""Sizes as polynomials, checked against integers."""

import itertools
import pickle
import random

import pytest

from anyshape import ShapeError, dims
from anyshape.dims import Symbol, parse_spec

N, M = Symbol("n"), Symbol("m")
n, m = N.size, M.size
POINTS = list(itertools.product(range(8), repeat=2))


def at(size, point):
    return dims.substitute(size, dict(zip((N, M), point)))


def random_size(rng, depth):
    """A size, and the same as a function of two integers."""
    if not depth:
        number = rng.randint(-4, 5)
        return rng.choice([(n, lambda n, m: n), (m, lambda n, m: m), (number, lambda n, m: number)])
    (a, f), (b, g), divisor = (
        random_size(rng, depth - 1),
        random_size(rng, rng.randrange(depth)),
        rng.choice([2, 3, -2]),
    )
    return rng.choice(
        [
            (a + b, lambda *p: f(*p) + g(*p)),
            (a - b, lambda *p: f(*p) - g(*p)),
            (a * b, lambda *p: f(*p) * g(*p)),
            (a // divisor, lambda *p: f(*p) // divisor),
            (a % divisor, lambda *p: f(*p) % divisor),
            (a // (m + 1), lambda *p: f(*p) // (p[1] + 1)),
            (dims.maximum(a, b), lambda *p: max(f(*p), g(*p))),
            (dims.minimum(a, b), lambda *p: min(f(*p), g(*p))),
        ]
    )


@pytest.mark.parametrize("seed", range(10))
def test_arithmetic_proofs_and_bounds_agree_with_integers(seed):
    rng = random.Random(seed)
    for _ in range(30):
        size, function = random_size(rng, 3)
        values = [function(*point) for point in POINTS]
        assert [at(size, point) for point in POINTS] == values
        assert dims.upper_bound(size, {N: 7, M: 7}) >= max(values)
        for shift in range(-2, 3):
            assert not dims.is_nonnegative(size + shift) or min(values) + shift >= 0


def test_slices_agree_with_python():
    bounds = [None, 0, 1, 3, -1, -4, n // 2, m, -m, n - m]
    for start, stop, step in itertools.product(bounds, bounds, [1, 2, -1, -3]):
        symbolic = slice(start, stop, step)
        extent, indices = dims.slice_extent(symbolic, n), dims.slice_indices(symbolic, n)
        for point in POINTS[::5]:
            plain = slice(*(None if x is None else at(x, point) for x in (start, stop, step)))
            first, count, stride = (at(x, point) for x in extent)
            assert [first + k * stride for k in range(count)] == list(range(point[0])[plain])
            assert tuple(at(x, point) for x in indices) == plain.indices(point[0])


def test_slices_of_one_length_have_one_size():
    length = lambda *bounds: dims.slice_extent(slice(*bounds), n)[1]
    assert length(1, None) == length(None, -1) == length(None, 0, -1)
    assert length(1, -1) == length(2, None)
    assert length(None, 3) + length(3, None) == n


def test_bounds_are_tight_for_common_sizes():
    bound = lambda size: dims.upper_bound(size, {N: 9, M: 4})
    assert [bound(size) for size in (n - m, dims.minimum(n, 3), n - n // 2, n * m + 1)] == [9, 3, 5, 37]


def test_exact_division():
    assert (n * m + 2 * n) // n == m + 2
    assert (n * n - 1) // (n + 1) == n - 1


def test_comparisons():
    assert n + 1 > n and n - n // 2 >= 0 and not n + 2 <= 1
    with pytest.raises(ShapeError, match="known only at run time"):
        bool(n > 3)


def test_two_symbols_with_one_name_differ():
    assert Symbol("n").size != n
    assert str(pickle.loads(pickle.dumps(dims.positive(2 * n - m)))) == str(dims.positive(2 * n - m))


@pytest.mark.parametrize(
    "spec, text",
    [
        ("(n - 1, 3,)", "n + -1, 3"),
        ("2*n*n - -m", "2 n**2 + m"),
        (" ..., größe, _ ", "..., größe, _"),
        ("()", ""),
    ],
)
def test_specs(spec, text):
    assert str(parse_spec(spec)) == f"ShapeSpec({text})"


@pytest.mark.parametrize(
    "spec", ["n m", "n +", "(n", "n,,m", "n, ...", "2.5", "n / 2", "_ + 1", "n**2", "n;", "n" * 1001]
)
def test_malformed_specs(spec):
    with pytest.raises(ShapeError, match="spec"):
        parse_spec(spec)


def test_random_text_is_a_spec_or_a_shape_error():
    rng, accepted = random.Random(0), 0
    for _ in range(3000):
        try:
            parse_spec("".join(rng.choices("nm_12 +-*,().\n²é\0", k=rng.randrange(7))))
            accepted += 1
        except ShapeError:
            pass
    assert 0 < accepted < 3000


def test_solving():
    specs = parse_spec("2 * n + m, m + 1, n * k")
    assert dims.solve_sizes(list(zip(specs, (11, 4, 8)))) == {"m": 3, "n": 4, "k": 2}
    with pytest.raises(ShapeError, match="Cannot work out"):
        dims.solve_sizes([(parse_spec("n * m")[0], 6)])
