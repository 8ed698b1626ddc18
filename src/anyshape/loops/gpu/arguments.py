"""What the host passes to a kernel."""

import enum
from dataclasses import dataclass, field
from typing import TypeAlias

from anyshape.core import DType

from .. import builder
from ..ir import Buffer, Space, Value
from .ir import parameter


class Channel(enum.Enum):
    STATUS = enum.auto()
    """Where failures are reported."""
    NEEDS = enum.auto()
    """Where a probe leaves the largest size of each buffer that it measures."""


@dataclass(frozen=True, eq=False)
class Scratch:
    """Memory for one launch, of which each team has `size * copies` elements."""

    dtype: DType
    size: Value
    copies: int = 1


@dataclass(frozen=True, eq=False)
class Partials:
    """What a launch leaves to be combined into `total`: a copy from each team, or one that all add to."""

    total: Buffer
    combine: str
    dtype: DType
    is_common: bool


Source: TypeAlias = Buffer | Channel | Scratch | Partials


@dataclass
class Arguments:
    """The passes add to it as they make a kernel."""

    memory: list[Source] = field(default_factory=list)
    """What the buffer at each position is."""
    values: dict[Value, Value] = field(default_factory=dict)
    """The host's value for each parameter."""
    capacities: list[Value] = field(default_factory=list)
    """The parameters that a probe finds."""

    def copy(self) -> "Arguments":
        return Arguments(list(self.memory), dict(self.values), list(self.capacities))

    def value(self, outer: Value) -> Value:
        inner = parameter(outer.dtype)
        self.values[inner] = outer
        return inner

    def buffer(self, source: Source, dtype: DType, is_written: bool, size: Value | None = None) -> Buffer:
        """Declare an argument. Only a buffer that a loop reduces into needs its `size`."""
        self.memory.append(source)
        shape, space = builder.const(0) if size is None else size, Space.OUTPUT if is_written else Space.INPUT
        return builder.declare(Buffer(dtype, (shape,), space, len(self.memory) - 1))
