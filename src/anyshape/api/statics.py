"""The static arguments of `jit`: plain Python values, each of which gets its own trace."""

import inspect
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from anyshape.core import Tracer
from anyshape.errors import located

Place: TypeAlias = int | str
_BY_POSITION = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD


class Arguments(NamedTuple):
    """A call's arguments, with `None` in the places of the `static` ones."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    static: dict[Place, Any]

    def static_key(self) -> Hashable:
        return tuple((place, key_of(value)) for place, value in self.static.items())


def key_of(value: Any) -> tuple[Any, ...]:
    """Equal for values that act alike: not for 1 and 1.0, 0.0 and -0.0, or an object that has changed."""
    if type(value) is tuple:
        return tuple(map(key_of, value))
    if isinstance(value, float | complex):
        return type(value), repr(value)
    return type(value), hash(value), value


def _parameters(fun: Callable[..., Any]) -> list[inspect.Parameter] | None:
    try:
        return list(inspect.signature(fun).parameters.values())
    except ValueError:  # Some built-in functions have no signature.
        return None


def positional_names(fun: Callable[..., Any]) -> list[str]:
    return [parameter.name for parameter in _parameters(fun) or () if parameter.kind in _BY_POSITION]


def static_places(
    fun: Callable[..., Any], numbers: int | Sequence[int] | None, names: str | Iterable[str] | None
) -> list[Place]:
    """The positions and names of the static parameters, so that callers may pass each in either way."""
    places: list[Place] = [] if numbers is None else list(map(operator.index, np.ravel(numbers)))
    places += [names] if isinstance(names, str) else names or ()
    if not places or (parameters := _parameters(fun)) is None:
        return places
    kinds, count = {x.kind for x in parameters}, sum(x.kind in _BY_POSITION for x in parameters)
    for place in places:
        if isinstance(place, int):
            exists = -count <= place < count or inspect.Parameter.VAR_POSITIONAL in kinds
        else:
            exists = place in (x.name for x in parameters) or inspect.Parameter.VAR_KEYWORD in kinds
        if not exists:
            listing = ", ".join(x.name for x in parameters)
            raise ValueError(located(f"{place!r} cannot be static: the parameters are ({listing})."))
    if inspect.Parameter.VAR_POSITIONAL not in kinds:
        places = [place % count if isinstance(place, int) else place for place in places]
    for position, parameter in enumerate(parameters):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and {position, parameter.name} & set(places):
            places += position, parameter.name
    return list(dict.fromkeys(places))


def split(places: Sequence[Place], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
    if not places:
        return Arguments(args, kwargs, {})
    given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
    found = (place + len(args) if isinstance(place, int) and place < 0 else place for place in places)
    static = {place: given[place] for place in found if place in given}
    for place, value in static.items():
        try:
            hash(value)
        except TypeError:
            remedy = (
                "Make it static in the enclosing transform too, or not static here."
                if isinstance(value, Tracer)
                else "Pass a tuple for a list, and leave arrays out of the static arguments."
            )
            kind = "traced array" if isinstance(value, Tracer) else type(value).__name__
            problem = f"The static argument {place!r} must be hashable, unlike this {kind}."
            raise TypeError(located(f"{problem} {remedy}")) from None
    return Arguments(
        tuple(None if position in static else arg for position, arg in enumerate(args)),
        {name: None if name in static else arg for name, arg in kwargs.items()},
        static,
    )
