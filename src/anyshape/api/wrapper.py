"""The base of the callable objects that transforms return."""

import functools
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any


class Wrapper:
    """It has the name and documentation of a function, binds as a method, and can be pickled.

    Its attributes travel with it. `_local` stays behind, and `_make_local` makes it again from them.
    """

    __slots__ = ("__dict__", "__weakref__", "_local")
    __wrapped__: Callable[..., Any]
    _local: Any

    def __init__(self, fun: Callable[..., Any]) -> None:
        if not callable(fun):
            raise TypeError(f"Expected a function to transform, not {type(fun).__name__}.")
        functools.update_wrapper(self, fun, updated=())
        self._local = self._make_local()

    def _make_local(self) -> Any:
        return None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    @functools.cached_property
    def _courier(self) -> Any:
        """A function that holds the attributes, for a wrapper that has taken its function's name.

        That function cannot be pickled by name any more. This one can, and cloudpickle, which sends the
        functions of a script by value, sends the attributes with it.
        """
        courier: Any = lambda: None
        courier.__module__, courier.__qualname__ = self.__module__, f"{vars(self)['__qualname__']}._courier"
        courier.attributes = vars(self)
        return courier

    def _holder_of_name(self) -> Any:
        found: Any = sys.modules.get(self.__module__)
        for name in vars(self).get("__qualname__", "").split("."):
            found = getattr(found, name, None)
        return found

    def __getstate__(self) -> Any:
        if self._holder_of_name() is self:
            return self._courier
        return {name: value for name, value in vars(self).items() if name != "_courier"}

    def __setstate__(self, state: Any) -> None:
        vars(self).update(getattr(state, "attributes", state))
        original = self._holder_of_name()
        is_here = isinstance(original, Wrapper) and vars(original).get("_courier") is state
        self._local = original._local if is_here else self._make_local()
