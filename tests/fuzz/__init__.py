"""Random programs, and the ways of running them that must agree.

`test_fuzz.py` draws them with Hypothesis.
"""
