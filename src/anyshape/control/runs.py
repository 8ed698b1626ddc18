"""The plain Python evaluator of the regions that run a body many times."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from anyshape.core import Array, Concrete, evaluate, quietly
from anyshape.dims import Dim, Symbol, eval_poly_shape

from .region import Role, carried_pairs


class Runs:
    """Feeds a body its inputs for one run after another, and collects the outputs, by their roles."""

    def __init__(self, operands: Sequence[Array], params: dict[str, Any]) -> None:
        self.params, self.operands = params, list(operands)
        self.results: list[Any] = [np.zeros(type_.shape, type_.dtype) for type_ in params["out_types"]]
        self.read, self.written = [0] * len(operands), [0] * len(self.results)

    def run(self, row: int, sizes: Mapping[Symbol, Dim] | None = None) -> None:
        (body,) = self.params["bodies"]
        inputs = list(self.operands)
        for k, (role, var) in enumerate(zip(self.params["takes"], body.inputs)):
            data = np.asarray(inputs[k])
            if role is Role.STACKED:
                inputs[k] = Concrete(data[row, ...])
            elif role is Role.PACKED:
                shape: Any = eval_poly_shape(var.type.shape, sizes or {})
                start, self.read[k] = self.read[k], self.read[k] + math.prod(shape)
                inputs[k] = Concrete(data[start : self.read[k]].reshape(shape))
        outputs = evaluate(body, inputs, sizes)
        for taken, given in carried_pairs(self.params):
            self.operands[taken] = outputs[given]
        for k, (role, data) in enumerate(zip(self.params["gives"], map(np.asarray, outputs))):
            if role is Role.STACKED:
                self.results[k][row] = data
            elif role is Role.SHARED:
                quietly(np.add, self.results[k], data, out=self.results[k])
            elif role is Role.PACKED:
                start, self.written[k] = self.written[k], self.written[k] + data.size
                self.results[k][start : self.written[k]] = data.ravel()

    def finish(self) -> list[Array]:
        for taken, given in carried_pairs(self.params):
            self.results[given] = np.asarray(self.operands[taken])
        types: Iterable[Any] = self.params["out_types"]
        return [Concrete(data, type_.weak) for data, type_ in zip(self.results, types)]
