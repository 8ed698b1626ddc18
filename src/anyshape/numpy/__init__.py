"""NumPy's functions, for arrays that can be traced."""

import operator as _operator

from anyshape.core import Array as _Array
from anyshape.core import dtypes as _dtypes
from anyshape.ops import arithmetic as _a
from anyshape.ops import elementwise as _e

from ._promotion import elementwise_operands as _operands


def _attach(name, primitive, widen=None, swap=False):
    def method(x, y):
        return primitive(*_operands(name, x, y, widen=widen)[:: -1 if swap else 1])

    setattr(_Array, f"__{name}__", method)
    setattr(_Array, f"__r{name}__", lambda x, y: method(y, x))


for _row in [
    ("add", _e.add),
    ("sub", _e.sub),
    ("mul", _e.mul),
    ("truediv", _a.div, _dtypes.inexact_of),
    ("floordiv", _a.floor_divide),
    ("mod", _a.remainder),
    ("and", _a.bitwise_and),
    ("or", _a.bitwise_or),
    ("eq", _a.eq),
    ("ne", _a.ne),
    ("lt", _a.lt),
    ("le", _a.le),
    ("gt", _a.lt, None, True),
    ("ge", _a.le, None, True),
]:
    _attach(*_row)
_Array.__neg__ = lambda x: _e.neg(x)
_Array.__abs__ = lambda x: _a.absolute(x)
_Array.__invert__ = lambda x: _a.invert(x)
