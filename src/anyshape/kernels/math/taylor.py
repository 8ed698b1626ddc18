"""Truncated Taylor series, with which the code for a value gives its derivatives too."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass

from anyshape.loops import Value, as_value, variable
from anyshape.loops.arithmetic import Number, select

Orders = tuple[int, ...]


def _up_to(orders: Orders) -> Iterator[Orders]:
    return itertools.product(*(range(order + 1) for order in orders))


@dataclass(frozen=True, eq=False)
class Taylor:
    """The coefficients for all powers up to `orders`, which has an entry for each parameter."""

    orders: Orders
    terms: dict[Orders, Value]
    """Those that are missing are zero."""

    @staticmethod
    def parameters(orders: Orders, *values: Value) -> list[Taylor]:
        def parameter(position: int, value: Value) -> Taylor:
            first = tuple(int(k == position) for k in range(len(orders)))
            slope = {first: as_value(1, value)} if orders[position] else {}
            return Taylor(orders, {(0,) * len(orders): value, **slope})

        return [parameter(position, value) for position, value in enumerate(values)]

    @property
    def value(self) -> Value:
        return self[(0,) * len(self.orders)]

    @property
    def derivative(self) -> Value:
        """The mixed derivative of `orders`."""
        return self[self.orders] * math.prod(map(math.factorial, self.orders))

    def __getitem__(self, powers: Orders) -> Value:
        return self.terms[powers] if powers in self.terms else as_value(0, next(iter(self.terms.values())))

    def with_value(self, value: Value) -> Taylor:
        return Taylor(self.orders, {**self.terms, (0,) * len(self.orders): value})

    def lift(self, x: Taylor | Number) -> Taylor:
        """`x` as a series in the same parameters."""
        return x if isinstance(x, Taylor) else Taylor(self.orders, {}).with_value(as_value(x, self.value))

    def _products(self, other: Taylor, powers: Orders) -> list[Value]:
        pairs = ((own, tuple(map(operator.sub, powers, own))) for own in self.terms)
        return [self[own] * other[rest] for own, rest in pairs if rest in other.terms]

    def __neg__(self) -> Taylor:
        return Taylor(self.orders, {powers: -term for powers, term in self.terms.items()})

    def __add__(self, other: Taylor | Number) -> Taylor:
        terms = dict(self.terms)
        for powers, term in self.lift(other).terms.items():
            terms[powers] = terms[powers] + term if powers in terms else term
        return Taylor(self.orders, terms)

    def __sub__(self, other: Taylor | Number) -> Taylor:
        return self + -other

    def __mul__(self, other: Taylor | Number) -> Taylor:
        products = ((powers, self._products(self.lift(other), powers)) for powers in _up_to(self.orders))
        return Taylor(self.orders, {powers: sum(terms[1:], terms[0]) for powers, terms in products if terms})

    def __truediv__(self, divisor: Taylor) -> Taylor:
        quotient = Taylor(self.orders, {})
        for powers in _up_to(self.orders):
            known = quotient._products(divisor, powers)
            quotient.terms[powers] = sum((-term for term in known), self[powers]) / divisor.value
        return quotient


def either(condition: Value, if_true: Taylor, if_false: Taylor) -> Taylor:
    present = {**if_true.terms, **if_false.terms}
    return Taylor(if_true.orders, {k: select(condition, if_true[k], if_false[k]) for k in present})


class TaylorVariable:
    """A mutable series, read and written as `.value`."""

    def __init__(self, initial: Taylor) -> None:
        self._orders = initial.orders
        self._cells = {powers: variable(initial[powers]) for powers in _up_to(initial.orders)}

    @property
    def value(self) -> Taylor:
        return Taylor(self._orders, {powers: cell.value for powers, cell in self._cells.items()})

    @value.setter
    def value(self, series: Taylor) -> None:
        for powers, cell in self._cells.items():
            cell.value = series[powers]
