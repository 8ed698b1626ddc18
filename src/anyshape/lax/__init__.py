"""Control flow, and the operations that JAX spells in `lax`."""

# ruff: isort: skip_file
from anyshape.numpy._indexing import GatherScatterMode

from . import linalg
from ._associative import associative_scan
from ._control import cond, fori_loop, map, scan, switch, while_loop
from ._convolution import (
    ConvDimensionNumbers, conv, conv_dimension_numbers, conv_general_dilated, conv_transpose,
    conv_with_general_padding,
)  # fmt: skip
from ._elementwise import (
    RoundingMethod, abs, add, bitcast_convert_type, bitwise_and, bitwise_not, bitwise_or, bitwise_xor, ceil,
    clamp, clz, complex, conj, convert_element_type, cos, div, eq, exp, expm1, floor, ge, gt, imag,
    integer_pow, is_finite, le, log, log1p, logistic, lt, max, min, mul, ne, neg, population_count, pow, real,
    reciprocal, rem, round, rsqrt, select, select_n, shift_left, shift_right_arithmetic, shift_right_logical,
    sign, sin, sqrt, square, stop_gradient, sub, tanh,
)  # fmt: skip
from ._implicit import custom_linear_solve, custom_root
from ._parallel import all_gather, axis_index, axis_size, pmax, pmean, pmin, psum
from ._products import Precision, batch_matmul, dot, dot_general
from ._reductions import (
    argmax, argmin, cummax, cummin, cumprod, cumsum, reduce_and, reduce_max, reduce_min, reduce_or,
    reduce_prod, reduce_sum, sort, sort_key_val, top_k,
)  # fmt: skip
from ._slicing import (
    dynamic_index_in_dim, dynamic_slice, dynamic_slice_in_dim, dynamic_update_index_in_dim,
    dynamic_update_slice, dynamic_update_slice_in_dim, index_in_dim, slice, slice_in_dim,
)  # fmt: skip
from ._special import (
    acos, acosh, asin, asinh, atan, atan2, atanh, bessel_i0e, bessel_i1e, betainc, cbrt, cosh, digamma, erf,
    erf_inv, erfc, exp2, igamma, igamma_grad_a, igammac, lgamma, nextafter, polygamma, sinh, tan, zeta,
)  # fmt: skip
from ._structure import (
    broadcast, broadcast_in_dim, broadcast_shapes, broadcast_to_rank, broadcasted_iota, collapse, concatenate,
    expand_dims, full, full_like, iota, pad, reshape, rev, split, squeeze, stack, tile, transpose, unstack,
)  # fmt: skip
from ._windows import cumlogsumexp, reduce, reduce_window

__all__ = [
    "ConvDimensionNumbers", "GatherScatterMode", "Precision", "RoundingMethod", "abs", "acos", "acosh", "add",
    "all_gather", "argmax", "argmin", "asin", "asinh", "associative_scan", "atan", "atan2", "atanh",
    "axis_index", "axis_size", "batch_matmul", "bessel_i0e", "bessel_i1e", "betainc", "bitcast_convert_type",
    "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "broadcast", "broadcast_in_dim",
    "broadcast_shapes", "broadcast_to_rank", "broadcasted_iota", "cbrt", "ceil", "clamp", "clz", "collapse",
    "complex", "concatenate", "cond", "conj", "conv", "conv_dimension_numbers", "conv_general_dilated",
    "conv_transpose", "conv_with_general_padding", "convert_element_type", "cos", "cosh", "cumlogsumexp",
    "cummax", "cummin", "cumprod", "cumsum", "custom_linear_solve", "custom_root", "digamma", "div", "dot",
    "dot_general", "dynamic_index_in_dim", "dynamic_slice", "dynamic_slice_in_dim",
    "dynamic_update_index_in_dim", "dynamic_update_slice", "dynamic_update_slice_in_dim", "eq", "erf",
    "erf_inv", "erfc", "exp", "exp2", "expand_dims", "expm1", "floor", "fori_loop", "full", "full_like", "ge",
    "gt", "igamma", "igamma_grad_a", "igammac", "imag", "index_in_dim", "integer_pow", "iota", "is_finite",
    "le", "lgamma", "linalg", "log", "log1p", "logistic", "lt", "map", "max", "min", "mul", "ne", "neg",
    "nextafter", "pad", "pmax", "pmean", "pmin", "polygamma", "population_count", "pow", "psum", "real",
    "reciprocal", "reduce", "reduce_and", "reduce_max", "reduce_min", "reduce_or", "reduce_prod",
    "reduce_sum", "reduce_window", "rem", "reshape", "rev", "round", "rsqrt", "scan", "select", "select_n",
    "shift_left", "shift_right_arithmetic", "shift_right_logical", "sign", "sin", "sinh", "slice",
    "slice_in_dim", "sort", "sort_key_val", "split", "sqrt", "square", "squeeze", "stack", "stop_gradient",
    "sub", "switch", "tan", "tanh", "tile", "top_k", "transpose", "unstack", "while_loop", "zeta",
]  # fmt: skip
