"""NumPy's functions, for arrays that can be traced."""

# ruff: isort: skip_file
from numpy import (
    complexfloating, dtype, e, euler_gamma, floating, generic, get_printoptions, index_exp, inexact, inf,
    integer, nan, newaxis, number, pi, printoptions, s_, set_printoptions, signedinteger, unsignedinteger,
)  # fmt: skip

from anyshape.core import Array as ndarray

from . import _methods, _ufunc_methods, fft, linalg
from ._arithmetic import (
    abs, absolute, add, around, ceil, clip, conj, conjugate, deg2rad, degrees, divide, divmod, fabs, fix,
    floor, floor_divide, fmax, fmin, fmod, heaviside, imag, maximum, minimum, mod, modf, multiply, negative,
    positive, rad2deg, radians, real, reciprocal, remainder, rint, round, sign, sqrt, square, subtract,
    true_divide, trunc,
)  # fmt: skip
from ._creation import (
    arange, array, asarray, astype, copy, empty, empty_like, eye, from_dlpack, full, full_like, identity,
    linspace, ones, ones_like, zeros, zeros_like,
)  # fmt: skip
from ._divisors import gcd, lcm
from ._dtypes import (
    bool, bool_, can_cast, cdouble, complex128, complex64, complex_, csingle, double, finfo, float32, float64,
    float_, iinfo, int16, int32, int64, int8, int_, iscomplexobj, isdtype, isrealobj, isscalar, issubdtype,
    promote_types, result_type, single, uint, uint16, uint32, uint64, uint8,
)  # fmt: skip
from ._einsum import einsum
from ._elementary import (
    acos, acosh, angle, arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh, asin, asinh, atan, atan2,
    atanh, cbrt, cos, cosh, exp, exp2, expm1, float_power, hypot, i0, log, log10, log1p, log2, logaddexp,
    logaddexp2, pow, power, sin, sinc, sinh, tan, tanh,
)  # fmt: skip
from ._equality import allclose, array_equal, array_equiv
from ._floats import frexp, ldexp, nextafter, spacing
from ._functional import apply_along_axis, apply_over_axes, fromfunction, piecewise, vectorize
from ._grids import c_, geomspace, indices, ix_, logspace, meshgrid, mgrid, ogrid, r_
from ._histograms import bincount, histogram, histogram2d, histogram_bin_edges, histogramdd
from ._joining import (
    append, array_split, block, column_stack, concat, concatenate, dsplit, dstack, hsplit, hstack, split,
    stack, unstack, vsplit, vstack,
)  # fmt: skip
from ._logic import (
    bitwise_and, bitwise_count, bitwise_invert, bitwise_left_shift, bitwise_not, bitwise_or,
    bitwise_right_shift, bitwise_xor, copysign, equal, greater, greater_equal, invert, isclose, iscomplex,
    isfinite, isinf, isnan, isneginf, isposinf, isreal, left_shift, less, less_equal, logical_and,
    logical_not, logical_or, logical_xor, nan_to_num, not_equal, right_shift, select, signbit,
)  # fmt: skip
from ._moments import average, corrcoef, cov, mean, std, var
from ._nan import (
    nanargmax, nanargmin, nancumprod, nancumsum, nanmax, nanmean, nanmin, nanprod, nanstd, nansum, nanvar,
)  # fmt: skip
from ._nonzero import argwhere, compress, extract, flatnonzero, nonzero, where
from ._padding import pad
from ._polynomials import polyadd, polyder, polyint, polymul, polysub, polyval, vander
from ._products import cross, dot, inner, kron, matmul, matvec, outer, tensordot, vdot, vecdot, vecmat
from ._quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from ._reductions import (
    all, amax, amin, any, argmax, argmin, count_nonzero, cumprod, cumsum, cumulative_prod, cumulative_sum,
    max, min, prod, ptp, sum,
)  # fmt: skip
from ._repeating import repeat, resize, roll, tile
from ._sequences import convolve, correlate, diff, ediff1d, gradient, interp, trapezoid, unwrap
from ._sets import (
    intersect1d, isin, setdiff1d, setxor1d, union1d, unique, unique_all, unique_counts, unique_inverse,
    unique_values,
)  # fmt: skip
from ._shape import (
    atleast_1d, atleast_2d, atleast_3d, broadcast_arrays, broadcast_shapes, broadcast_to, expand_dims, flip,
    fliplr, flipud, matrix_transpose, moveaxis, ndim, permute_dims, ravel, reshape, rot90, shape, size,
    squeeze, swapaxes, transpose,
)  # fmt: skip
from ._sorting import argpartition, argsort, digitize, lexsort, partition, searchsorted, sort, sort_complex
from ._standard import __array_api_version__, __array_namespace_info__
from ._taking import (
    choose, delete, insert, place, put, put_along_axis, ravel_multi_index, take, take_along_axis,
    unravel_index,
)  # fmt: skip
from ._tapers import bartlett, blackman, hamming, hanning
from ._triangles import (
    diag, diag_indices, diag_indices_from, diagflat, diagonal, fill_diagonal, trace, tri, tril, tril_indices,
    tril_indices_from, triu, triu_indices, triu_indices_from,
)  # fmt: skip

__all__ = [
    "__array_api_version__", "__array_namespace_info__", "abs", "absolute", "acos", "acosh", "add", "all",
    "allclose", "amax", "amin", "angle", "any", "append", "apply_along_axis", "apply_over_axes", "arange",
    "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin",
    "argpartition", "argsort", "argwhere", "around", "array", "array_equal", "array_equiv", "array_split",
    "asarray", "asin", "asinh", "astype", "atan", "atan2", "atanh", "atleast_1d", "atleast_2d", "atleast_3d",
    "average", "bartlett", "bincount", "bitwise_and", "bitwise_count", "bitwise_invert", "bitwise_left_shift",
    "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "blackman", "block", "bool", "bool_",
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "c_", "can_cast", "cbrt", "cdouble", "ceil",
    "choose", "clip", "column_stack", "complex64", "complex128", "complex_", "complexfloating", "compress",
    "concat", "concatenate", "conj", "conjugate", "convolve", "copy", "copysign", "corrcoef", "correlate",
    "cos", "cosh", "count_nonzero", "cov", "cross", "csingle", "cumprod", "cumsum", "cumulative_prod",
    "cumulative_sum", "deg2rad", "degrees", "delete", "diag", "diag_indices", "diag_indices_from", "diagflat",
    "diagonal", "diff", "digitize", "divide", "divmod", "dot", "double", "dsplit", "dstack", "dtype", "e",
    "ediff1d", "einsum", "empty", "empty_like", "equal", "euler_gamma", "exp", "exp2", "expand_dims", "expm1",
    "extract", "eye", "fabs", "fft", "fill_diagonal", "finfo", "fix", "flatnonzero", "flip", "fliplr",
    "flipud", "float32", "float64", "float_", "float_power", "floating", "floor", "floor_divide", "fmax",
    "fmin", "fmod", "frexp", "from_dlpack", "fromfunction", "full", "full_like", "gcd", "generic",
    "geomspace", "get_printoptions", "gradient", "greater", "greater_equal", "hamming", "hanning",
    "heaviside", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd", "hsplit", "hstack",
    "hypot", "i0", "identity", "iinfo", "imag", "index_exp", "indices", "inexact", "inf", "inner", "insert",
    "int8", "int16", "int32", "int64", "int_", "integer", "interp", "intersect1d", "invert", "isclose",
    "iscomplex", "iscomplexobj", "isdtype", "isfinite", "isin", "isinf", "isnan", "isneginf", "isposinf",
    "isreal", "isrealobj", "isscalar", "issubdtype", "ix_", "kron", "lcm", "ldexp", "left_shift", "less",
    "less_equal", "lexsort", "linalg", "linspace", "log", "log1p", "log2", "log10", "logaddexp", "logaddexp2",
    "logical_and", "logical_not", "logical_or", "logical_xor", "logspace", "matmul", "matrix_transpose",
    "matvec", "max", "maximum", "mean", "median", "meshgrid", "mgrid", "min", "minimum", "mod", "modf",
    "moveaxis", "multiply", "nan", "nan_to_num", "nanargmax", "nanargmin", "nancumprod", "nancumsum",
    "nanmax", "nanmean", "nanmedian", "nanmin", "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum",
    "nanvar", "ndarray", "ndim", "negative", "newaxis", "nextafter", "nonzero", "not_equal", "number",
    "ogrid", "ones", "ones_like", "outer", "pad", "partition", "percentile", "permute_dims", "pi",
    "piecewise", "place", "polyadd", "polyder", "polyint", "polymul", "polysub", "polyval", "positive", "pow",
    "power", "printoptions", "prod", "promote_types", "ptp", "put", "put_along_axis", "quantile", "r_",
    "rad2deg", "radians", "ravel", "ravel_multi_index", "real", "reciprocal", "remainder", "repeat",
    "reshape", "resize", "result_type", "right_shift", "rint", "roll", "rot90", "round", "s_", "searchsorted",
    "select", "set_printoptions", "setdiff1d", "setxor1d", "shape", "sign", "signbit", "signedinteger", "sin",
    "sinc", "single", "sinh", "size", "sort", "sort_complex", "spacing", "split", "sqrt", "square", "squeeze",
    "stack", "std", "subtract", "sum", "swapaxes", "take", "take_along_axis", "tan", "tanh", "tensordot",
    "tile", "trace", "transpose", "trapezoid", "tri", "tril", "tril_indices", "tril_indices_from", "triu",
    "triu_indices", "triu_indices_from", "true_divide", "trunc", "uint", "uint8", "uint16", "uint32",
    "uint64", "union1d", "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values",
    "unravel_index", "unsignedinteger", "unstack", "unwrap", "vander", "var", "vdot", "vecdot", "vecmat",
    "vectorize", "vsplit", "vstack", "where", "zeros", "zeros_like",
]  # fmt: skip

_methods.attach(globals())
_ufunc_methods.attach(globals())
