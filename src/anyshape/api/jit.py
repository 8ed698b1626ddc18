"""`jit`: trace once for each signature, compile, and call the machine code quickly."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, overload

from anyshape.control.calls import compiled_call
from anyshape.core import EAGER, state

from .boundary import nested, without_library_frames
from .dispatch import MISS, Dispatcher
from .inspection import Lowered, with_stand_ins
from .specs import check_specs
from .statics import split, static_places
from .traces import Traces
from .wrapper import Wrapper


class Compiled(Wrapper):
    """A function under `jit`."""

    _local: Dispatcher

    def __init__(
        self,
        fun: Callable[..., Any],
        shapes: Sequence[Any] | None,
        static_argnums: int | Sequence[int] | None,
        static_argnames: str | Iterable[str] | None,
    ) -> None:
        if shapes is not None:
            check_specs(shapes, "shapes")
        self._shapes = shapes
        self._places = static_places(fun, static_argnums, static_argnames) if callable(fun) else []
        super().__init__(fun)

    def _make_local(self) -> Dispatcher:
        return Dispatcher(Traces(self.__wrapped__, self._shapes), self._places)

    def __repr__(self) -> str:
        return f"jit({self.__wrapped__!r})"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            if state.jit_is_disabled:
                if self._shapes is None:
                    return self.__wrapped__(*args, **kwargs)
            elif state.trace is EAGER and (
                (result := self._local.latest(args, kwargs)) is not MISS
                or (result := self._local(args, kwargs)) is not MISS
            ):
                return result
            with nested:
                return self._call_traced(args, kwargs)
        except Exception as error:
            without_library_frames(error)
            raise

    def _call_traced(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        traced, signature, arrays = self._local.traces.find(split(self._places, args, kwargs))
        pairs = zip(traced.signature.outer_symbols, signature.outer_symbols)
        program = traced.program.with_sizes({old: new.size for old, new in pairs if old is not new})
        operands = [*traced.captured, *signature.fit(arrays)]
        return traced.out_tree.unflatten(compiled_call(program, list(signature.sizes.values()), operands))

    def lower(self, /, *args: Any, **kwargs: Any) -> Lowered:
        """Trace for these arguments without running, to look at the program or to compile it ahead of time.

        A `ShapeDtypeStruct` may stand for an array.
        """
        call = split(self._places, args, kwargs)
        args, kwargs = with_stand_ins(call[:2])
        traced = self._local.traces.find(call._replace(args=args, kwargs=kwargs))[0]
        return Lowered(traced.program, self)

    def explain(self) -> str:
        """A line for each trace of the function: the call that needed it, and what was new in that call."""
        return self._local.traces.explain()

    def clear_cache(self) -> None:
        """Forget the traces, so that the next call runs the function's Python again."""
        self._local = self._make_local()


@overload
def jit(
    fun: Callable[..., Any],
    *,
    shapes: Sequence[Any] | None = None,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    **hints: Any,
) -> Compiled: ...
@overload
def jit(
    *,
    shapes: Sequence[Any] | None = None,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    **hints: Any,
) -> Callable[[Callable[..., Any]], Compiled]: ...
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

    `shapes` has a spec such as "(n, 3)" for each positional argument, or `None` to fix its shape. The names
    in the specs are run-time sizes, as are the sizes of a `Ragged`. Static arguments are plain Python values,
    and each new one compiles anew. The other options are hints that have no effect here.
    """
    compiled: Callable[..., Compiled] = lambda fun: Compiled(fun, shapes, static_argnums, static_argnames)
    return compiled if fun is None else compiled(fun)


@contextlib.contextmanager
def disable_jit(disable: bool = True) -> Iterator[None]:
    """A block in which nothing is compiled: `jit` calls its function, and control flow runs in Python."""
    previous, state.jit_is_disabled = state.jit_is_disabled, disable
    try:
        yield
    finally:
        state.jit_is_disabled = previous
