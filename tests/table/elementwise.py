"""Elementwise arithmetic and logic."""

import numpy as np

from .row import bools, complexes, each_like_numpy, integers, like_numpy, one_of, positive, reals

MODULES = ["numpy"]

ODD = [0.0, -0.0, 1.0, -1.5, 2.5, np.inf, -np.inf, np.nan]
COMPARISONS = "equal not_equal less less_equal greater greater_equal"

ROWS = [
    each_like_numpy("add subtract multiply divide", reals("n, m"), positive("m")),
    each_like_numpy("add subtract multiply divide", complexes("n"), complexes("n"), note="complex"),
    each_like_numpy("add multiply maximum minimum", bools("n"), bools("n"), note="bool"),
    each_like_numpy("floor_divide remainder fmod divmod", reals("n"), reals("n")),
    each_like_numpy("floor_divide remainder fmod gcd lcm", integers("n"), integers("n"), note="integer"),
    each_like_numpy("maximum minimum fmax fmin copysign heaviside", reals("n, 1"), reals("m")),
    each_like_numpy(
        f"maximum minimum fmax fmin heaviside {COMPARISONS}",
        one_of("n, 1", ODD),
        one_of("m", ODD),
        note="odd values",
        smooth=False,
    ),
    like_numpy(
        "maximum: complex",
        lambda xp, z, w: (xp.maximum(z, w), xp.minimum(z, w), z < w, z >= w, xp.max(z), xp.min(z, initial=0)),
        *[complexes("n").map(np.round)] * 2,
        least=1,
        smooth=False,
    ),
    each_like_numpy("negative positive abs fabs sign square reciprocal deg2rad rad2deg", reals("n")),
    each_like_numpy("abs sign square sqrt real imag conj isreal iscomplex", complexes("n"), note="complex"),
    each_like_numpy("floor ceil trunc rint round modf", reals("n").map(lambda x: 4 * x)),
    each_like_numpy(
        "isnan isinf isfinite isposinf isneginf signbit modf sign rint",
        one_of("n, 3", ODD),
        smooth=False,
    ),
    each_like_numpy("logical_and logical_or logical_xor", integers("n", 0, 3), bools("n")),
    each_like_numpy("invert logical_not bitwise_count abs sign floor", integers("n", dtype=np.int16)),
    each_like_numpy(
        "bitwise_and bitwise_or bitwise_xor left_shift right_shift", integers("n"), integers("n", 0, 70)
    ),
    like_numpy("sqrt", lambda xp, x: xp.sqrt(x), positive("n")),
    like_numpy(
        "round: decimals",
        lambda xp, x, i: (xp.round(x, 2), xp.round(100 * x, -1), xp.round(5 * i, -1)),
        reals("n"),
        integers("n"),
    ),
    like_numpy(
        "clip",
        lambda xp, x, low: (xp.clip(x, low, 1.0), xp.clip(x, max=0.3), x.clip(-0.2)),
        reals("n, m"),
        reals("m"),
    ),
    like_numpy(
        "where",
        lambda xp, c, x, y: (xp.where(c, x, y), xp.where(x > 0, 0, x), xp.select([c, x > y], [x, y], 2.0)),
        bools("n, 1"),
        reals("n, m"),
        reals("m"),
    ),
    like_numpy(
        "nan_to_num",
        lambda xp, x: (xp.nan_to_num(x, nan=2.0, posinf=3.0, neginf=-4.0), xp.nan_to_num(x) > 1e30),
        one_of("n, 3", ODD),
    ),
    like_numpy(
        "isclose",
        lambda xp, x, y: (xp.isclose(x, y, 0.5, 0.1), xp.isclose(x, y, equal_nan=True), xp.allclose(x, x)),
        one_of("n, 3", ODD),
        one_of("n, 3", ODD),
    ),
    like_numpy(
        "array_equal",
        lambda xp, x, y: (xp.array_equal(x, x), xp.array_equal(x, y), xp.array_equiv(x[:, None], y)),
        integers("n", 0, 1),
        integers("m", 0, 1),
    ),
    like_numpy(
        "add: operators",
        lambda xp, x, i: (
            2 - x,
            1 / x,
            x**3,
            x**-2,
            -x % 2,
            abs(x) ** x,
            7 // i,
            i << 2,
            ~i ^ 5,
            (i > 0) | (x < 0),
        ),
        reals("n"),
        integers("n"),
    ),
    like_numpy(
        "astype",
        lambda xp, x: (xp.astype(5 * x, xp.int32), x.astype(bool), (x + 1j).conj(), xp.copy(x)),
        reals("n"),
    ),
    like_numpy(
        "astype: view",
        lambda xp, i: (
            i.view(xp.uint8),
            i.view(xp.int64),
            i.view(xp.float32).view(xp.complex64).view(xp.int32),
        ),
        integers("n, 2", 0, 2**30, np.int32),
    ),
]
