"""Densities and distribution functions, with SciPy's parameters."""

from . import norm

__all__ = ["norm"]
