"""Linear algebra for matrices that are known only by their products."""

from . import linalg
