"""Initializers. As with samplers, each is its own reference, and `test_random.py` checks the variances."""

from anyshape import random
from anyshape.nn import initializers

from .row import Row, integers, positive, used_in

MODULES = ["nn.initializers"]


def row(name, make, **options):
    draw = lambda like, scale: [
        initialize(random.key(0), like.shape) for initialize in make(initializers, scale)
    ]
    args, covers = [integers("n, m"), positive("")], used_in(make, initializers)
    return Row(f"nn.initializers.{name}", draw, draw, args, covers=covers, single=False, **options)


ROWS = [
    row(
        "normal",
        lambda m, s: [m.zeros, m.ones, m.constant(s), m.uniform(s), m.normal(s), m.truncated_normal(s)],
    ),
    row("variance_scaling", lambda m, s: [m.variance_scaling(s, "fan_geo_avg", "normal")]),
    row("he_uniform", lambda m, _: [m.glorot_uniform(), m.he_uniform(), m.lecun_uniform()]),
    row("he_normal", lambda m, _: [m.glorot_normal(), m.he_normal(), m.lecun_normal()]),
    row("orthogonal", lambda m, s: [m.orthogonal(s)]),
]
