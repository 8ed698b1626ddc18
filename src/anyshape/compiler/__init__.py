"""The bridge from `Program` to the loop IR: simplify, fuse, lower."""

from .executable import Executable, compile_program

__all__ = ["Executable", "compile_program"]
