"""`jit`: trace once for each signature, compile, and call the machine code quickly."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from types import MethodType
from typing import Any, NamedTuple, overload

import numpy as np
import optree

from anyshape import config, hooks
from anyshape.control.calls import compiled_call
from anyshape.core import EAGER, Array, Concrete, Program, as_array, pytrees, stage, state
from anyshape.core.ragged import Sizes
from anyshape.core.values import numpy_data
from anyshape.dims import Symbol

from .boundary import without_library_frames
from .signature import Signature, signature_of
from .specs import leaf_specs

_MOST_REMEMBERED_CALLS = 2048
_flatten = optree._C.flatten  # Saves a Python frame on a path where that is a tenth of the time.


class _Trace(NamedTuple):
    program: Program
    captured: list[Array]
    out_tree: pytrees.TreeDef
    outer_symbols: list[Symbol]


class _Call(NamedTuple):
    """All that is needed to repeat a call with arrays of the same shapes."""

    run: Callable[[list[Any]], list[Any]]
    weak: list[bool]
    unflatten: Callable[[Iterable[Any]], Any]


class Compiled:
    """A function under `jit`."""

    def __init__(
        self,
        fun: Callable[..., Any],
        shapes: Any,
        static_argnums: int | Sequence[int],
        static_argnames: str | Iterable[str],
    ) -> None:
        if not callable(fun):
            raise TypeError(f"jit needs a function, not {type(fun).__name__}.")
        functools.update_wrapper(self, fun, updated=())
        self._options = fun, shapes, static_argnums, static_argnames
        self._fun, self._shapes = fun, shapes
        self._static = _static_parameters(fun, static_argnums, static_argnames)
        self._traces: dict[Hashable, _Trace] = {}
        self._calls: dict[Hashable, _Call] = {}

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, self._options

    def __repr__(self) -> str:
        return f"jit({self._fun!r})"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            static = None
            if state.jit_is_disabled and self._shapes is None:
                return self._fun(*args, **kwargs)
            if self._static:
                args, kwargs, static = self._without_static(args, kwargs)
            if state.trace is not EAGER or state.jit_is_disabled:
                return self._call_traced(args, kwargs, static)

            leaves, structure = _flatten((args, kwargs) if kwargs else args, None, False, pytrees.ARRAYS)
            key: list[Any] = [structure, bool(kwargs), static, config.default_float]
            inputs = []
            for leaf in leaves:
                kind = type(leaf)
                if kind is Concrete:
                    data = leaf.data
                    key += data.shape, data.dtype, leaf.weak
                elif kind is np.ndarray:
                    data = leaf if leaf.dtype.isnative else numpy_data(leaf, copy=None)
                    key += data.shape, data.dtype, False
                else:
                    array = as_array(leaf)
                    if not isinstance(array, Concrete):
                        return self._call_traced(args, kwargs, static)
                    data = array.data
                    first = (
                        next(k for k, other in enumerate(leaves) if other is leaf) if kind is Sizes else None
                    )
                    key += data.shape, data.dtype, (array.weak, first)
                inputs.append(data)
            call = self._calls.get(hashable := tuple(key)) or self._prepare(hashable, args, kwargs, static)
            if call is None:
                return self._call_traced(args, kwargs, static)
            return call.unflatten(map(Concrete, call.run(inputs), call.weak))
        except Exception as error:
            without_library_frames(error)
            raise

    def _without_static(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any, Any]:
        """The arguments with `None` for the static ones, and those as (position or name, type, value)."""
        given = {**dict(enumerate(args)), **kwargs}
        places = [
            place + len(args) if isinstance(place, int) and place < 0 else place for place in self._static
        ]
        static = tuple((place, type(given[place]), given[place]) for place in places if place in given)
        for place, _, value in static:
            try:
                hash(value)
            except TypeError:
                raise TypeError(
                    f"The static argument {place} must be hashable, but is a {type(value).__name__}. Pass a tuple "
                    "for a list, and leave arrays out of the static arguments."
                ) from None
        blanked = tuple(None if position in places else arg for position, arg in enumerate(args))
        return blanked, {name: arg for name, arg in kwargs.items() if name not in places}, static

    def _trace(self, args: Any, kwargs: Any, static: Any) -> tuple[_Trace, Signature, list[Array]]:
        leaves, structure = pytrees.flatten_through_ragged((args, kwargs))
        # Only the types are read, so NumPy's arrays need no copy.
        borrow = state.trace is EAGER and not state.jit_is_disabled
        arrays = [
            Concrete(numpy_data(x, None)) if borrow and type(x) is np.ndarray else as_array(x) for x in leaves
        ]
        specs = [] if self._shapes is None else leaf_specs(self._shapes, args, "shapes")
        signature = signature_of((args, kwargs), arrays, specs)
        key = structure, static, config.default_float, signature.key()
        if key in self._traces:
            return self._traces[key], signature, arrays

        def call(args: Any, kwargs: Any) -> Any:
            given = {**dict(enumerate(args)), **kwargs, **{place: value for place, _, value in static or ()}}
            return self._fun(*[given.pop(position) for position in range(len(args))], **given)

        flat = pytrees.Flattened(call, structure)
        sharing_sizes = lambda *xs: flat(*(xs[source] for source in signature.sources))
        program, captured = stage(sharing_sizes, signature.types, signature.sizes, captures_arrays=False)
        trace = _Trace(program, captured, flat.out_tree, signature.outer_symbols)
        if not captured and set(trace.outer_symbols).issuperset(program.free_symbols):
            self._traces[key] = trace
        return trace, signature, arrays

    def _prepare(self, key: Hashable, args: Any, kwargs: Any, static: Any) -> _Call | None:
        trace, signature, _ = self._trace(args, kwargs, static)
        if trace.captured:
            return None
        if len(self._calls) >= _MOST_REMEMBERED_CALLS:
            self._calls.clear()
        run = hooks.compile_program(trace.program).at_sizes(list(signature.sizes.values()))
        call = self._calls[key] = _Call(
            run, [t.weak for t in trace.program.out_types], trace.out_tree.unflatten
        )
        return call

    def _call_traced(self, args: Any, kwargs: Any, static: Any) -> Any:
        trace, signature, arrays = self._trace(args, kwargs, static)
        renamed = {
            old: new.size for old, new in zip(trace.outer_symbols, signature.outer_symbols) if old is not new
        }
        operands = [*trace.captured, *signature.fit(arrays)]
        results = compiled_call(trace.program.with_sizes(renamed), list(signature.sizes.values()), operands)
        return trace.out_tree.unflatten(results)


def _static_parameters(
    fun: Callable[..., Any], numbers: int | Sequence[int], names: str | Iterable[str]
) -> list[Any]:
    """The positions and names of the static parameters, so that callers may pass each in either way."""
    places: list[Any] = [
        *([numbers] if isinstance(numbers, int) else numbers),
        *([names] if isinstance(names, str) else names),
    ]
    if places:
        with contextlib.suppress(ValueError):
            for position, parameter in enumerate(inspect.signature(fun).parameters.values()):
                if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and {position, parameter.name} & set(
                    places
                ):
                    places += position, parameter.name
    return list(dict.fromkeys(places))


@overload
def jit(fun: Callable[..., Any], **options: Any) -> Compiled: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], Compiled]: ...
def jit(  # type: ignore[misc]
    fun: Callable[..., Any] | None = None,
    *,
    shapes: Sequence[Any] | None = None,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    donate_argnums: Any = None,
    donate_argnames: Any = None,
    inline: bool = False,
    keep_unused: bool = False,
) -> Any:
    """Compile `fun` to machine code when it is first called, and again only for new dtypes or fixed sizes.

    `shapes` has a spec such as "(n, 3)" for each positional argument, or `None` to fix its shape. The names in
    the specs are run-time sizes, as are the sizes of a `Ragged`. Static arguments are plain Python values, and
    each new one compiles anew. The other options are hints that have no effect here.
    """
    numbers = () if static_argnums is None else static_argnums
    compiled = lambda fun: Compiled(fun, shapes, numbers, static_argnames or ())
    return compiled if fun is None else compiled(fun)


@contextlib.contextmanager
def disable_jit(disable: bool = True) -> Iterator[None]:
    """A block in which nothing is compiled: `jit` calls its function, and control flow runs in Python."""
    previous, state.jit_is_disabled = state.jit_is_disabled, disable
    try:
        yield
    finally:
        state.jit_is_disabled = previous
