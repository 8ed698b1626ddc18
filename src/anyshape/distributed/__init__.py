"""One program on several processes or machines, under `mpiexec`. It needs the extra `mpi`."""

from .sharding import gather, shard
from .spmd import spmd
from .world import rank, size

__all__ = ["gather", "rank", "shard", "size", "spmd"]
