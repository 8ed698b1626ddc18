"""The source of all random bits."""

from .compiled import Compiled

threefry_p = Compiled("threefry", None, None, kinds="u")
"""The block cipher `threefry_p(key, counter)`, all uint64."""
