"""Scalar math, matrix products, factorisations and sorting, written with the builder of `loops`."""
