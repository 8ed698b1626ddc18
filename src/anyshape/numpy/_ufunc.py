"""The factory of every elementwise function: it promotes, broadcasts, and keeps eager calls short."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, overload

import numpy as np

from anyshape import config
from anyshape.api.boundary import without_library_frames
from anyshape.core import (
    EAGER,
    Array,
    Concrete,
    DType,
    Ragged,
    as_array,
    dtypes,
    quietly,
    stage_closed,
    state,
)
from anyshape.core.resident import Resident
from anyshape.core.values import SCALAR_KINDS
from anyshape.ops.conform import broadcast_together
from anyshape.ops.elementwise import ANY, Elementwise

from ._promotion import ArrayLike, promote
from ._replay import replayed

_Body = Callable[..., Array]
_Prepare = Callable[..., list[Array]]


class _Decorator(Protocol):
    @overload
    def __call__(self, body: Callable[[Array], Array], /) -> Callable[[ArrayLike], Array]: ...
    @overload
    def __call__(
        self, body: Callable[[Array, Array], Array], /
    ) -> Callable[[ArrayLike, ArrayLike], Array]: ...
    @overload
    def __call__(self, body: _Body, /) -> _Body: ...


class _Shortcut(NamedTuple):
    """What a function comes to, for operands of some types, if that is a single primitive."""

    compute: Callable[..., Any]
    casts: tuple[tuple[int, DType], ...]
    """The positions of the operands that must be converted first, and the dtype that each takes."""
    is_swapped: bool
    dtype: DType
    weak: bool

    def run(self, values: list[Any]) -> Array:
        compute, casts, is_swapped, dtype, weak = self
        for position, operand_dtype in casts:
            values[position] = np.array(values[position], operand_dtype)
        if is_swapped:
            values.reverse()
        return Concrete(np.asarray(compute(*values), dtype), weak)


def _find_shortcut(prepare: _Prepare, body: _Body, args: Sequence[Any]) -> _Shortcut | None:
    """Trace the general path, so that the short cut cannot disagree with it."""
    probes = [Concrete(np.zeros((), x.dtype), x.weak) if isinstance(x, Concrete) else type(x)() for x in args]
    operands = prepare(*probes)
    program = stage_closed(lambda *xs: [body(*xs)], [x.type for x in operands])
    if len(program.equations) != 1:
        return None
    (equation,), (result,) = program.equations, program.outputs
    used, given = [id(x) for x in equation.inputs], [id(x) for x in program.inputs]
    is_direct = used in (given, given[::-1]) and result is equation.outputs[0]
    if not (is_direct and isinstance(equation.primitive, Elementwise)):
        return None
    compute = functools.partial(equation.primitive.compute, **equation.params)
    is_ready = [isinstance(x, Concrete) and x.dtype == y.dtype for x, y in zip(args, operands)]
    casts = tuple((position, y.dtype) for position, y in enumerate(operands) if not is_ready[position])
    return _Shortcut(compute, casts, used != given, result.type.dtype, result.type.weak)


def _by_position(body: _Body, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """`accuracy` is a hint: each function has one kernel."""
    if keywords.pop("out", None) is not None or keywords.pop("where", None) is not None:
        raise TypeError(f"Arrays are immutable, so {body.__name__} takes no out or where. Use its result.")
    keywords.pop("accuracy", None)
    return inspect.signature(body).bind(*args, **keywords).args


def ufunc(prepare: _Prepare = promote, kinds: str = ANY) -> _Decorator:
    """Make a public function from a body whose operands have one shape, or are scalars.

    `prepare` gives the operands their dtype, which must be one of NumPy's `kinds`.
    """

    def decorate(body: _Body) -> _Body:
        name = body.__name__.lstrip("_")
        arity = body.__code__.co_argcount
        shortcuts: dict[tuple[Any, ...], _Shortcut | None] = {}

        def operands(*args: ArrayLike) -> list[Array]:
            if len(args) != arity:
                raise TypeError(f"{name} takes {arity} argument{'s' * (arity > 1)}, not {len(args)}.")
            arrays = prepare(*args)
            if arrays[-1].dtype.kind not in kinds:
                raise TypeError(f"{name} does not take {dtypes.describe(arrays[-1].dtype)}.")
            return arrays

        @replayed
        def general(*args: ArrayLike) -> Array:
            return body(*broadcast_together(name, operands(*args), keep_scalars=True))

        def eagerly(args: Sequence[Any]) -> Array | None:
            types: list[Any] = [config.default_float]
            values = []
            for x in args:
                if type(x) is Concrete:
                    types += x.data.dtype, x.weak
                    values.append(x.data)
                elif type(x) in SCALAR_KINDS:
                    types += type(x), None
                    values.append(x)
                elif isinstance(x, np.generic | np.ndarray):
                    return eagerly([as_array(y) if y is x else y for y in args])
                else:
                    return None
            if (shortcut := shortcuts.get(key := tuple(types))) is None and key not in shortcuts:
                shortcut = shortcuts[key] = _find_shortcut(operands, body, args)
            try:
                return quietly(shortcut.run, values) if shortcut else None
            except (ValueError, OverflowError):  # The general path words the error, or avoids it.
                return None

        @functools.wraps(body)
        def function(*args: ArrayLike, **keywords: Any) -> Array:
            try:
                if keywords:
                    args = _by_position(body, args, keywords)
                if state.trace is EAGER and (result := eagerly(args)) is not None:
                    return result
                if Ragged in map(type, args):
                    from anyshape.api.ragged.methods import elementwise  # It is written with these functions.

                    return elementwise(function, args)  # type: ignore[no-any-return]
                return general(*args)
            except Exception as error:
                without_library_frames(error)
                raise

        return function

    return decorate


def is_eager(x: Array) -> bool:
    """Whether NumPy may compute on `x` directly, because it is on the CPU and no transform is watching."""
    return state.trace is EAGER and isinstance(x, Concrete) and type(x) is not Resident
