"""The parts of SciPy that differentiable programs use."""

from . import linalg, sparse, special, stats
