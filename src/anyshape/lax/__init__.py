"""Control flow, and the operations that JAX spells in `lax`."""

from ._control import cond, fori_loop, map, scan, switch, while_loop
