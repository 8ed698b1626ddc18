"""Questions about dtypes, where JAX keeps them."""

from typing import Any

from anyshape.core import DType, dtypes
from anyshape.numpy._dtypes import finfo, iinfo, issubdtype, prng_key, result_type

__all__ = ["canonicalize_dtype", "finfo", "iinfo", "issubdtype", "prng_key", "result_type"]


def canonicalize_dtype(dtype: Any) -> DType:
    """The dtype that `dtype` names. Python's `float` and `complex` mean the defaults; nothing is narrowed."""
    return dtypes.canonical(dtype)
