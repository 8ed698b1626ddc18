"""Runs host programs on a GPU, through CuPy, or on the emulator."""
