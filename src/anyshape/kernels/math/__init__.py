"""Elementary and special functions as scalar code, written once for float32 and float64.

They select where libm would branch, so that they vectorise. Only rare input takes a `when`.
"""
