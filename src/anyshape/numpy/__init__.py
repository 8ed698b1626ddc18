"""NumPy's functions, for arrays that can be traced."""

# ruff: isort: skip_file
from numpy import (
    complexfloating, dtype, e, euler_gamma, floating, generic, index_exp, inexact, inf, integer, nan, newaxis,
    number, pi, s_, signedinteger, unsignedinteger,
)  # fmt: skip

from anyshape.core import Array as ndarray

from . import _methods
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
from ._dtypes import (
    bool, bool_, can_cast, complex128, complex64, complex_, double, finfo, float32, float64, float_, iinfo,
    int16, int32, int64, int8, int_, iscomplexobj, isdtype, isrealobj, isscalar, issubdtype, promote_types,
    result_type, single, uint, uint16, uint32, uint64, uint8,
)  # fmt: skip
from ._elementary import cos, exp, expm1, log, log1p, logaddexp, pow, power, sin, tanh
from ._joining import (
    append, array_split, block, column_stack, concat, concatenate, dsplit, dstack, hsplit, hstack, split,
    stack, unstack, vsplit, vstack,
)  # fmt: skip
from ._logic import (
    bitwise_and, bitwise_count, bitwise_invert, bitwise_left_shift, bitwise_not, bitwise_or,
    bitwise_right_shift, bitwise_xor, copysign, equal, greater, greater_equal, invert, isclose, iscomplex,
    isfinite, isinf, isnan, isneginf, isposinf, isreal, left_shift, less, less_equal, logical_and,
    logical_not, logical_or, logical_xor, nan_to_num, not_equal, right_shift, select, signbit, where,
)  # fmt: skip
from ._moments import average, corrcoef, cov, mean, std, var
from ._padding import pad
from ._products import cross, dot, inner, kron, matmul, matvec, outer, tensordot, vdot, vecdot, vecmat
from ._quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from ._reductions import (
    all, amax, amin, any, argmax, argmin, count_nonzero, cumprod, cumsum, cumulative_prod, cumulative_sum,
    max, min, prod, ptp, sum,
)  # fmt: skip
from ._shape import (
    atleast_1d, atleast_2d, atleast_3d, broadcast_arrays, broadcast_shapes, broadcast_to, expand_dims, flip,
    fliplr, flipud, matrix_transpose, moveaxis, ndim, permute_dims, ravel, reshape, rot90, shape, size,
    squeeze, swapaxes, transpose,
)  # fmt: skip
from ._sorting import argpartition, argsort, digitize, lexsort, partition, searchsorted, sort, sort_complex

__all__ = [
    "abs", "absolute", "add", "all", "amax", "amin", "any", "append", "arange", "argmax", "argmin",
    "argpartition", "argsort", "around", "array", "array_split", "asarray", "astype", "atleast_1d",
    "atleast_2d", "atleast_3d", "average", "bitwise_and", "bitwise_count", "bitwise_invert",
    "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "block", "bool",
    "bool_", "broadcast_arrays", "broadcast_shapes", "broadcast_to", "can_cast", "ceil", "clip",
    "column_stack", "complex64", "complex128", "complex_", "complexfloating", "concat", "concatenate", "conj",
    "conjugate", "copy", "copysign", "corrcoef", "cos", "count_nonzero", "cov", "cross", "cumprod", "cumsum",
    "cumulative_prod", "cumulative_sum", "deg2rad", "degrees", "digitize", "divide", "divmod", "dot",
    "double", "dsplit", "dstack", "dtype", "e", "empty", "empty_like", "equal", "euler_gamma", "exp",
    "expand_dims", "expm1", "eye", "fabs", "finfo", "fix", "flip", "fliplr", "flipud", "float32", "float64",
    "float_", "floating", "floor", "floor_divide", "fmax", "fmin", "fmod", "from_dlpack", "full", "full_like",
    "generic", "greater", "greater_equal", "heaviside", "hsplit", "hstack", "identity", "iinfo", "imag",
    "index_exp", "inexact", "inf", "inner", "int8", "int16", "int32", "int64", "int_", "integer", "invert",
    "isclose", "iscomplex", "iscomplexobj", "isdtype", "isfinite", "isinf", "isnan", "isneginf", "isposinf",
    "isreal", "isrealobj", "isscalar", "issubdtype", "kron", "left_shift", "less", "less_equal", "lexsort",
    "linspace", "log", "log1p", "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor",
    "matmul", "matrix_transpose", "matvec", "max", "maximum", "mean", "median", "min", "minimum", "mod",
    "modf", "moveaxis", "multiply", "nan", "nan_to_num", "nanmedian", "nanpercentile", "nanquantile",
    "ndarray", "ndim", "negative", "newaxis", "not_equal", "number", "ones", "ones_like", "outer", "pad",
    "partition", "percentile", "permute_dims", "pi", "positive", "pow", "power", "prod", "promote_types",
    "ptp", "quantile", "rad2deg", "radians", "ravel", "real", "reciprocal", "remainder", "reshape",
    "result_type", "right_shift", "rint", "rot90", "round", "s_", "searchsorted", "select", "shape", "sign",
    "signbit", "signedinteger", "sin", "single", "size", "sort", "sort_complex", "split", "sqrt", "square",
    "squeeze", "stack", "std", "subtract", "sum", "swapaxes", "tanh", "tensordot", "transpose", "true_divide",
    "trunc", "uint", "uint8", "uint16", "uint32", "uint64", "unsignedinteger", "unstack", "var", "vdot",
    "vecdot", "vecmat", "vsplit", "vstack", "where", "zeros", "zeros_like",
]  # fmt: skip

_methods.attach(globals())
