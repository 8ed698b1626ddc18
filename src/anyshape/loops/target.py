"""What the passes know about the machine."""

from dataclasses import dataclass

from anyshape.core import DType


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str
    vector_bytes: int
    vector_registers: int

    def lanes(self, dtype: DType) -> int:
        """How many elements one register holds."""
        return max(self.vector_bytes // dtype.itemsize, 1)
