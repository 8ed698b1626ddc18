"""Errors against mpmath, shared by `test_accuracy.py` and `benchmarks/accuracy.py`."""
