"""Dtypes: promotion, weak types, and the eager short cut against the general path."""

import itertools

import numpy as np
import pytest

import anyshape as ax
import anyshape.numpy as xp

DTYPES = list(xp.__array_namespace_info__().dtypes())
OPERANDS = [
    True,
    3,
    2.5,
    1j,
    np.float32(2),
    *map(xp.asarray, (3, 2.5)),
    *(xp.array([1, 2], dtype) for dtype in DTYPES),
]


@pytest.fixture
def single_precision():
    ax.config.update("default_float", "float32")
    yield
    ax.config.update("default_float", "float64")


@pytest.mark.parametrize(
    "first, second, promoted",
    [
        ("int8", "uint8", "int16"),
        ("int64", "uint64", "float64"),
        ("int64", "float32", "float32"),
        ("float64", "complex64", "complex128"),
        ("bool", "int8", "int8"),
        ("int8", 1, "int8"),
        ("int8", 1.0, "float64"),
        ("float32", 1.0, "float32"),
        ("float32", 1j, "complex64"),
        ("bool", 1, "int64"),
    ],
)
def test_promotion_follows_the_lattice(first, second, promoted):
    other = xp.ones(2, second) if isinstance(second, str) else second
    assert (xp.ones(2, first) + other).dtype == (other * xp.ones(2, first)).dtype == promoted
    assert xp.result_type(first, second) == promoted


def outcome(function, args):
    try:
        result = function(*args)
    except TypeError as error:
        return str(error)
    return result.dtype, result.weak_type, repr(result.tolist())


@pytest.mark.parametrize(
    "function, arity",
    [
        (xp.sqrt, 1),
        (xp.abs, 1),
        (xp.square, 1),
        (xp.add, 2),
        (xp.divide, 2),
        (xp.greater, 2),
        (xp.bitwise_or, 2),
    ],
)
def test_the_eager_short_cut_agrees_with_the_general_path(function, arity):
    # Under any transform, even one that has nothing to do, a call takes the general path.
    general = lambda *args: ax.jvp(lambda: function(*args), (), ())[0]
    for args in itertools.product(OPERANDS, repeat=arity):
        assert outcome(function, args) == outcome(general, args), args


def test_python_scalars_stay_weak_until_they_meet_an_array():
    weak = xp.sqrt(xp.asarray(2) + 1)
    assert weak.weak_type and (weak * xp.ones(1, xp.float32)).dtype == np.float32
    assert xp.zeros_like(weak).weak_type and xp.full(2, 1.0).weak_type
    assert not (
        xp.asarray(2.0, float).weak_type or xp.array([2.0]).weak_type or xp.asarray(np.float64(2)).weak_type
    )


def test_a_python_integer_that_does_not_fit_raises():
    for make in (lambda: xp.ones(2, xp.uint8) + 300, lambda: xp.array([-1], xp.uint8), lambda: xp.int8(128)):
        with pytest.raises(OverflowError):
            make()


def test_a_list_has_the_promoted_dtype_of_its_items():
    assert xp.array([np.float32(1), 2.0]).dtype == xp.array([xp.float32(1), 2.0]).dtype == np.float32
    assert xp.array([np.ones(2, np.int64), np.ones(2, np.float32)]).dtype == np.float32


def test_large_integers_are_exact():
    assert xp.array([2**64 - 1, 1], xp.uint64).tolist() == [2**64 - 1, 1]
    assert xp.arange(2**62, 2**62 + 2).tolist() == [2**62, 2**62 + 1]


def test_floats_saturate_when_they_become_integers():
    assert xp.array([1e9, -1e9, np.nan, -1.9]).astype(xp.int8).tolist() == [127, -128, 0, -1]


def test_small_integers_are_summed_in_64_bits():
    assert xp.sum(xp.full(300, 100, xp.int8)).item() == 30000
    assert xp.sum(xp.ones(2, xp.uint8)).dtype == np.uint64


def test_the_default_float_does_not_narrow_input(single_precision):
    made = xp.ones(1), xp.linspace(0, 1, 2), xp.array([1.5]), xp.sqrt(2), xp.arange(2) / 2, xp.arange(0.0, 1)
    assert {x.dtype for x in made} == {np.dtype(np.float32)}
    assert (xp.asarray(np.ones(1)) + 1.0).dtype == np.float64
    assert xp.array([0.1], xp.float64).item() == xp.asarray(0.1, xp.float64).item() == 0.1


def test_scalar_types_name_dtypes_and_convert_traced_values():
    assert xp.float32 == np.float32 == xp.ones(1, xp.float32).dtype == xp.float32 != xp.float64
    assert ax.jit(xp.int32)(2.5).dtype == np.int32
    assert isinstance(xp.float32(1), ax.typing.ArrayLike) and not isinstance([1], ax.typing.ArrayLike)


def test_questions_about_dtypes():
    assert xp.issubdtype(xp.float32, xp.floating) and not xp.issubdtype(xp.int8, xp.inexact)
    assert xp.isdtype(xp.uint8, ("integral", xp.float32)) and not xp.isdtype(xp.bool, "numeric")
    assert xp.can_cast(xp.ones(1, xp.int8), xp.int16) and not xp.can_cast(xp.int16, xp.int8)
    assert xp.finfo(xp.ones(1, xp.float32)).eps == 2.0**-23 and xp.iinfo(xp.int8).min == -128
    assert xp.promote_types(xp.int32, xp.float32) == ax.dtypes.canonicalize_dtype("f4") == np.float32
    assert xp.iscomplexobj([1j]) and xp.isrealobj(1.0) and xp.isscalar(xp.ones(())) and not xp.isscalar([1])
    assert not ax.dtypes.issubdtype(xp.uint64, ax.dtypes.prng_key)


def test_an_unsupported_dtype_is_refused_unless_it_is_converted():
    half = np.ones(2, np.float16)
    with pytest.raises(TypeError, match="no dtype float16"):
        xp.asarray(half)
    assert xp.asarray(half, xp.float32).tolist() == [1, 1]
