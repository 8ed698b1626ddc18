"""Lets a function of arrays take a `Ragged` that has a method of its name."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from anyshape.core import Ragged

_Function = TypeVar("_Function", bound=Callable[..., Any])


def or_method_of_ragged(function: _Function) -> _Function:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if args and type(args[0]) is Ragged:
            return getattr(args[0], function.__name__)(*args[1:], **kwargs)
        return function(*args, **kwargs)

    return cast(_Function, call)
