"""Matrix products on every path of the kernel. Small integers in floats make every sum exact."""

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax
from anyshape.runtime import threads

# Rows, inner size and columns: around the edges of tiles, panels, stages and blocks, and with each side tiny.
SHAPES = [
    (1, 300, 1), (1, 40, 19), (1, 700, 600), (33, 300, 1), (7, 3, 50), (5, 16, 16), (3, 1000, 4),
    (12, 20, 32), (13, 257, 17), (101, 30, 3), (4, 600, 70), (20, 2500, 21), (130, 40, 300),
    (790, 515, 270), (90, 400, 16), (1, 30, 43), (1, 17, 90), (1, 64, 150), (1, 9, 200),
]  # fmt: skip
LAYOUTS = ["ik,kj->ij", "ki,kj->ij", "ik,jk->ij", "ki,jk->ji"]
DTYPES = ["float32", "float64", "complex64", "int32"]


def integers(shape, dtype, seed=0):
    real, imaginary = np.random.default_rng(seed).integers(-4, 5, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def check(product, layout, shape, dtype):
    sizes, terms = dict(zip("ikj", shape)), layout.split("->")[0].split(",")
    a, b = (integers([sizes[label] for label in term], dtype, seed) for seed, term in enumerate(terms))
    want = np.einsum(layout, a * 1.0, b * 1.0, optimize=True).astype(dtype)
    np.testing.assert_array_equal(product(a, b), want, f"at {shape}", strict=True)


@pytest.mark.parametrize("turn", range(2))
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_constant_sizes(shape, turn):
    number = SHAPES.index(shape)
    layout, dtype = LAYOUTS[(number + 2 * turn) % 4], DTYPES[(number // 2 + turn) % 4]
    check(ax.jit(lambda a, b: xp.einsum(layout, a, b)), layout, shape, dtype)


@pytest.mark.parametrize(("layout", "dtype"), list(zip(LAYOUTS, DTYPES)))
def test_run_time_sizes(layout, dtype):
    specs = [f"({', '.join(term)})" for term in layout.split("->")[0].split(",")]
    product = ax.jit(lambda a, b: xp.einsum(layout, a, b), shapes=specs)
    for shape in [*SHAPES, (0, 5, 5), (5, 0, 5), (5, 5, 0)]:
        check(product, layout, shape, dtype)


@pytest.mark.parametrize(("layout", "dtype"), list(zip(LAYOUTS * 2, DTYPES + DTYPES[::-1])))
def test_a_few_rows_or_columns_beside_a_large_matrix(layout, dtype):
    for few, shape_at in [("i", lambda n: (2, n, n)), ("j", lambda n: (n, n, 3))]:
        sizes = dict.fromkeys("ikj", "n") | {few: str(min(shape_at(9)))}
        specs = [f"({sizes[rows]}, {sizes[columns]})" for rows, columns in layout.split("->")[0].split(",")]
        product = lambda a, b: xp.einsum(layout, a, b)
        any_size = ax.jit(product, shapes=specs)
        for length in (0, 1, 13, 301):
            check(any_size, layout, shape_at(length), dtype)
        check(ax.jit(product), layout, (4, 70, 131)[:: 1 if few == "i" else -1], dtype)


@pytest.mark.parametrize("spec", ["(n, m)", "(n, 45)", None])
def test_gram_matrices(spec):
    both = ax.jit(lambda x: (x.T @ x, x[:300] @ x[:300].T, x @ x.T if spec else ()), shapes=[spec])
    for shape in [(0, 45), (7, 45), (600, 45), *[(97, 290)] * (spec != "(n, 45)")]:
        x = integers(shape, "float64")
        for got, want in zip(ax.tree.leaves(both(x)), (x.T @ x, x[:300] @ x[:300].T, x @ x.T)):
            np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize("layout", LAYOUTS[1:3])
def test_products_of_bools(layout):
    product = lambda a, b: xp.einsum(layout, a, b)
    specs = [f"({', '.join(term)})" for term in layout.split("->")[0].split(",")]
    any_size, draw = ax.jit(product, shapes=specs), np.random.default_rng(0).uniform
    for inner in (0, 5, 63, 64, 65, 300):
        a, b = (draw(size=(rows, inner)) < (inner + 1) ** -0.5 for rows in (30, 41))
        args = (a.T, b.T) if layout.startswith("k") else (a, b)
        for call in (product, any_size, ax.jit(product)):
            np.testing.assert_array_equal(call(*args), a @ b.T, strict=True)


def test_products_add_up_over_a_ragged_batch():
    items = [integers((n, 40), "float32", n) for n in (0, 3, 50, 600)]
    left, right = integers((40, 20), "float32"), integers((20,), "float32")
    loss = lambda w, xs: ax.vmap(lambda x: xp.sum((x @ w) * right * x[:, :20]))(xs).sum()
    want = sum(x.T @ (right * x[:, :20]) for x in items)
    np.testing.assert_array_equal(ax.jit(ax.grad(loss))(left, ax.ragged(items)), want, strict=True)


def test_bits_do_not_depend_on_the_number_of_threads():
    x, results = np.random.default_rng(0).standard_normal((3000, 200)), []
    work = ax.jit(lambda x: (x @ x[:200], x[:, :30].T @ x[:, 30:50], *xp.linalg.eigh(x.T @ x)))
    try:
        for count in (1, 3):
            threads.set_thread_count(count)
            results.append(work(x))
    finally:
        threads.set_thread_count(threads.default_thread_count())
    for alone, shared in zip(*results):
        np.testing.assert_array_equal(alone, shared)


@pytest.mark.parametrize(
    ("taps", "spread", "strides", "gaps", "filters"),
    [
        ((3, 4), (2, 3), (1, 1), (1, 1), 5),
        ((1, 2), (3, 1), (1, 1), (1, 1), 2),
        ((2, 3), (4, 6), (2, 4), (3, 2), 2),
        ((2, 3), (2, 3), (3, 3), (2, 3), 5),
    ],
    ids=str,
)
def test_spread_input_is_convolved_phase_by_phase(taps, spread, strides, gaps, filters):
    def convolve(x, w):
        return lax.conv_general_dilated(x, w, strides, [(2, 1), (-3, 3)], spread, gaps)

    compiled, w = ax.jit(convolve, shapes=["(2, 3, n, 5)", None]), integers((filters, 3, *taps), "float32")
    for height in (1, 2, 7):
        x = integers((2, 3, height, 5), "float32")
        np.testing.assert_array_equal(compiled(x, w), convolve(x, w), strict=True)
