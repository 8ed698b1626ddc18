"""The elementary functions."""

import numpy as np

from anyshape import lax

from .row import Row, complexes, each_like_numpy, integers, like_numpy, positive, reals, uniform

ANALYTIC = "exp exp2 expm1 sin cos tan sinh cosh tanh arctan arcsinh sinc"
LOGARITHMS = "log log2 log10 log1p"

ROWS = [
    each_like_numpy(f"{ANALYTIC} cbrt i0", reals("n")),
    each_like_numpy(LOGARITHMS, positive("n")),
    each_like_numpy("arcsin arccos arctanh", uniform("n", -0.99, 0.99)),
    each_like_numpy("arccosh", uniform("n", 1.01, 9)),
    each_like_numpy("exp exp2 expm1 sin cosh tanh sinc angle", complexes("n"), note="complex"),
    each_like_numpy("cos tan sinh", complexes("n"), note="complex"),
    each_like_numpy(LOGARITHMS, complexes("n"), note="complex"),
    each_like_numpy("arcsin arccos arctan arcsinh arccosh arctanh", complexes("n"), note="complex"),
    each_like_numpy("logaddexp logaddexp2 hypot arctan2 nextafter", reals("n, 1"), reals("m")),
    each_like_numpy("power float_power", positive("n"), reals("n")),
    each_like_numpy("power", complexes("n"), complexes("n"), note="complex"),
    each_like_numpy("power float_power", integers("n"), integers("n", 0, 30), note="integer"),
    like_numpy(
        "power: constant", lambda xp, x: [xp.power(x, y) for y in (-1.0, 0.5, 2.0, 2.5, 3)], positive("n")
    ),
    like_numpy("angle", lambda xp, x: (xp.angle(x), xp.angle(x + 1j, deg=True)), reals("n")),
    like_numpy("ldexp", lambda xp, x, k: (xp.ldexp(x, k), xp.frexp(x)), reals("n"), integers("n")),
    like_numpy("spacing", lambda xp, x: xp.spacing(x) * 2.0**52, reals("n"), single=False),
    Row("lax.exp2: of integers", lax.exp2, np.exp2, [integers("n")]),
]
